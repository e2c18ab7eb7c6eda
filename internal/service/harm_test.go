package service_test

import (
	"strings"
	"testing"

	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/schema"
)

// undecided returns the fields at or under f that some call writes, and that the kind's harms do not name.
func undecided(f diff.Field) (found []string) {
	rules := f.In.Rules
	if rules.CreationOnly.Cover(f.Path) {
		return nil
	}
	for _, row := range rules.Effects {
		if row.Effect == diff.Immutable && row.When == nil && row.Paths.Cover(f.Path) {
			return nil
		}
	}
	if f.Schema.Type == schema.Object {
		for key, member := range f.Schema.Fields {
			if member.Access == schema.ReadWrite {
				found = append(found, undecided(f.Member(key))...)
			}
		}
		return found
	}
	for _, s := range rules.Steps {
		if (s.Paths == nil || s.Paths.Cover(f.Path)) && !rules.Harms.Decides(f.Path) {
			return []string{f.Path}
		}
	}
	return nil
}

func TestEveryWritableFieldIsKnownToDisconnectToBeIrreversibleOrToBeNeither(t *testing.T) {
	for name, kind := range map[string]diff.Target{"instance": sqlInstance, "database": sqlDatabase, "user": sqlUser, "cluster": gkeCluster, "pool": gkeNodePool} {
		if fields := undecided(diff.RootField(diff.Input{Target: kind})); fields != nil {
			t.Errorf("the harms of a %s have no decision on %v", name, fields)
		}
		blank := *kind.Rules
		blank.Harms, kind.Rules = diff.Harms{}, &blank
		if undecided(diff.RootField(diff.Input{Target: kind})) == nil {
			t.Errorf("no writable field of a %s was found", name)
		}
	}
}

func harmsOf(result diff.Result) string {
	var words []string
	for _, c := range result.Changes {
		if c.Weakens {
			words = append(words, "weakens")
		}
		if c.Disconnects {
			words = append(words, "disconnects")
		}
		if c.Irreversible {
			words = append(words, "irreversible")
		}
	}
	return strings.Join(words, " ")
}

func TestHarm(t *testing.T) {
	networks := func(ranges ...string) string {
		return authorizedNetworks + ": [{value: " + strings.Join(ranges, "}, {value: ") + "}]"
	}
	blocks := func(ranges ...string) string {
		return masterNetworks + ".cidrBlocks: [{cidrBlock: " + strings.Join(ranges, "}, {cidrBlock: ") + "}]"
	}
	const office, vpn, all, public, on = "192.0.2.0/24", "198.51.100.0/24", "0.0.0.0/0", publicIP + ": true, ", masterNetworks + ".enabled: true"
	for _, c := range []struct {
		kind             diff.Target
		spec, live, want string
	}{
		{sqlInstance, protection + ": false", protection + ": true", "weakens"},
		{sqlInstance, protection + ": true", "region: a", ""},
		{sqlInstance, networks(office, all), public + networks(office), "weakens"},
		{sqlInstance, networks(office, vpn), public + networks(office), ""},
		{sqlInstance, networks(office), public + networks(office, vpn), "disconnects"},
		{sqlInstance, networks("192.0.2.0/25"), public + networks(office), "disconnects"},
		{sqlInstance, networks(office), public + networks(office, all), ""},
		{sqlInstance, networks(office), public + networks(office, "0.0.0.0/1", "128.0.0.0/1"), ""},
		{sqlInstance, networks(office), public + networks(vpn, all), "disconnects"},
		{sqlInstance, networks(all), public + networks(vpn, all), "disconnects"},
		{sqlInstance, public + networks(all), "masterInstanceName: a", "weakens weakens"},
		{sqlInstance, publicIP + ": false", public + networks(all), "disconnects"},
		{sqlInstance, publicIP + ": true", "region: a", "weakens"},
		{sqlInstance, sslMode + ": ENCRYPTED_ONLY", "region: a", "disconnects"},
		{sqlInstance, requireSSL + ": true", sslMode + ": ENCRYPTED_ONLY", "disconnects"},
		{sqlInstance, requireSSL + ": false", sslMode + ": TRUSTED_CLIENT_CERTIFICATE_REQUIRED", "weakens"},
		{sqlInstance, sslMode + ": ENCRYPTED_ONLY", sslMode + ": TRUSTED_CLIENT_CERTIFICATE_REQUIRED", "weakens"},
		{sqlInstance, backups + ".backupRetentionSettings.retainedBackups: 89", backups + ": {enabled: true, backupRetentionSettings: {retainedBackups: 90}}", "weakens"},
		{sqlInstance, backups + ".backupRetentionSettings.retainedBackups: 30", backups + ".enabled: true", ""},
		{sqlInstance, logArchiving + ": false", "databaseVersion: POSTGRES_15, " + backups + ": {enabled: true, pointInTimeRecoveryEnabled: true}", "weakens"},
		{sqlInstance, activationPolicy + ": NEVER", "region: a", "weakens"},
		{sqlInstance, availabilityType + ": ZONAL", availabilityType + ": REGIONAL", "weakens"},
		{sqlInstance, diskSize + ": '10000'", diskSize + ": '10'", "irreversible"},
		{sqlInstance, privateNetwork + ": vpc", "region: a", "irreversible"},
		{sqlInstance, privateNetwork + ": vpc", privateNetwork + ": other", "disconnects"},
		{sqlInstance, "settings.connectorEnforcement: REQUIRED", "region: a", "disconnects"},
		{sqlInstance, "settings.databaseFlags: []", "settings.databaseFlags: [{name: cloudsql.iam_authentication, value: 'on'}]", "disconnects"},
		{sqlInstance, "settings.databaseFlags: []", "settings.databaseFlags: [{name: log_connections, value: 'on'}]", ""},
		{sqlUser, "sqlserverUserDetails.disabled: true", "name: a", "disconnects"},
		{gkeCluster, on, "name: a", "disconnects"},
		{gkeCluster, on + ", " + blocks(office), "name: a", "disconnects disconnects"},
		{gkeCluster, masterNetworks + ".enabled: false", on, "weakens"},
		{gkeCluster, blocks(office), on + ", " + blocks(office, all), ""},
		{gkeCluster, blocks(office), on + ", " + blocks(office, vpn), "disconnects"},
		{gkeCluster, blocks(office, all), on + ", " + blocks(office), "weakens"},
		{gkeCluster, privateEndpoint + ": true", "name: a", "disconnects"},
		{gkeCluster, publicEndpoint + ": true", privateEndpoint + ": true", "weakens"},
		{gkeCluster, "legacyAbac.enabled: true", "name: a", "weakens"},
		{gkeNodePool, "config.tags: [a]", "config.tags: [a, b]", "disconnects"},
		{gkeNodePool, "config.tags: [a, b]", "config.tags: [a]", ""},
	} {
		result := diff.Compare(input(t, c.kind, c.spec, c.live))
		if got := harmsOf(result); got != c.want || result.Action != diff.ActionPatch {
			t.Errorf("from %s to %s is a %s that %q, want %q", c.live, c.spec, result.Action, got, c.want)
		}
	}
}

func TestSwitchingNetworksBackOnPutsNothingBackOnceTheirListIsEmpty(t *testing.T) {
	const path, listed = masterNetworks + ".enabled", masterNetworks + ": {enabled: true, cidrBlocks: [{cidrBlock: 192.0.2.0/24}]}"
	for _, c := range []struct {
		spec, earlier string
		want          bool
	}{{path + ": true", listed, false}, {path + ": true", path + ": true", true}, {listed, listed, true}, {listed, "name: a", false}} {
		if got := diff.PutsBack(input(t, gkeCluster, c.spec, "name: a"), path, obj(t, c.earlier)); got != c.want {
			t.Errorf("%s puts back %s: %t", c.spec, c.earlier, got)
		}
	}
}
