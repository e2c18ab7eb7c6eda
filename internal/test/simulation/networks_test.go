package simulation

import (
	"encoding/json"
	"net/http"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/state"
)

const (
	// edge is an instance whose document names its authorized networks.
	edge                           = "edge"
	networksField                  = "settings.ipConfiguration.authorizedNetworks"
	office, vpn, partner, everyone = "192.0.2.0/24", "198.51.100.0/24", "203.0.113.0/24", "0.0.0.0/0"
)

func admitting(networks ...string) object {
	entries := []any{}
	for _, network := range networks {
		entries = append(entries, object{"value": network})
	}
	return object{"authorizedNetworks": entries}
}

func networksIn(body []byte) (networks []string) {
	var instance struct {
		Settings struct {
			IPConfiguration struct{ AuthorizedNetworks []struct{ Value string } }
		}
	}
	check(json.Unmarshal(body, &instance))
	for _, entry := range instance.Settings.IPConfiguration.AuthorizedNetworks {
		networks = append(networks, entry.Value)
	}
	return slices.Sorted(slices.Values(networks))
}

// contestNetworks has documents and people change who may reach edge, with and without the permissions that this takes.
func (s *sim) contestNetworks() {
	body := s.instanceBody(edge)
	body["settings"].(object)["ipConfiguration"] = object{"ipv4Enabled": true, "authorizedNetworks": admitting(office, vpn)["authorizedNetworks"]}
	check(s.sql.SeedInstance(project, body))
	s.networksHeld = [][]string{{office, vpn}}
	declare := func(networks ...string) {
		s.resetBounds(edge)
		s.declare(edge, declaration{enforce: true, team: "a", tier: smallTier, networks: networks, mayWeaken: s.chance(0.3), mayDisconnect: s.chance(0.3)})
	}
	declare(office, vpn)
	for range 3 {
		s.schedule(s.upTo(30*time.Minute), func() {
			networks := pick(s, []string{office, vpn, partner}, []string{everyone, office, vpn}, []string{office, vpn}, []string{vpn})
			s.call(pick(s, person, robot), http.MethodPatch, urlOf(edge), object{"settings": object{"ipConfiguration": admitting(networks...)}})
		})
	}
	s.schedule(s.upTo(30*time.Minute), func() { declare(pick(s, []string{office}, []string{everyone, office, vpn}, []string{office, vpn})...) })
}

// cutOff returns the networks that one list has and another lacks, but for the whole internet.
func cutOff(before, after []string) []string {
	return slices.DeleteFunc(slices.Clone(before), func(network string) bool { return network == everyone || slices.Contains(after, network) })
}

func opens(before, after []string) bool {
	return slices.Contains(after, everyone) && !slices.Contains(before, everyone)
}

// checkNetworks holds a write of them against the read that it followed.
func (s *sim) checkNetworks(r request, read []byte, d declaration) {
	before, after := networksIn(read), networksIn(r.body)
	lost := cutOff(before, after)
	// It puts a value back if the instance once did without every network that it removes.
	putsBack := slices.ContainsFunc(s.networksHeld, func(earlier []string) bool { return len(cutOff(lost, earlier)) == len(lost) })
	switch {
	case !slices.Equal(after, d.networks) || slices.Equal(after, before):
		s.violate(onlyDifference, "the networks of %s: sent %v, read %v, declared %v", r.root, after, before, d.networks)
	case opens(before, after) && !d.mayWeaken:
		s.violate(noSurpriseHarm, "%s was opened to the internet without allow", r.root)
	case len(lost) > 0 && !d.mayDisconnect && !putsBack:
		s.violate(noSurpriseHarm, "%v were cut off from %s without allow", lost, r.root)
	case opens(before, after):
		s.saw["an allowed weakening"]++
	case len(lost) > 0 && !d.mayDisconnect:
		s.saw["networks put back with no allow"]++
	}
}

// unsettledNetworks says why the networks are neither as declared nor left alone for a reason that an alert gives.
func (s *sim) unsettledNetworks(d declaration) string {
	body, _ := s.sql.Instance(project, edge)
	live := networksIn(body)
	lacksAllow := opens(live, d.networks) && !d.mayWeaken || len(cutOff(live, d.networks)) > 0 && !d.mayDisconnect
	switch matches := slices.Equal(live, d.networks); {
	case matches && slices.ContainsFunc(s.openOn(refOf(edge), state.Drift, state.Fight), s.keptUp):
		return "matches, yet its alert is open"
	case matches || s.exempt(edge, refOf(edge), lacksAllow) || s.outcome(s.ourLastOp[edge]) == "running":
		return ""
	}
	return "has other networks than its document, and no alert says why"
}
