package diff

import (
	"strings"
	"testing"

	"github.com/holdfast/holdfast/internal/core/schema"
)

// undecided returns the fields at or under f that some call writes, and that the kind's harms do not name.
func undecided(f field) (found []string) {
	rules := f.in.Rules
	if rules.creationOnly.cover(f.path) {
		return nil
	}
	for _, row := range rules.effects {
		if row.effect == Immutable && row.when == nil && row.paths.cover(f.path) {
			return nil
		}
	}
	if f.schema.Type == schema.Object {
		for key, member := range f.schema.Fields {
			if member.Access == schema.ReadWrite {
				found = append(found, undecided(f.member(key))...)
			}
		}
		return found
	}
	for _, s := range rules.steps {
		if (s.paths == nil || s.paths.cover(f.path)) && !rules.harms.decides(f.path) {
			return []string{f.path}
		}
	}
	return nil
}

func TestEveryWritableFieldIsKnownToDisconnectToBeIrreversibleOrToBeNeither(t *testing.T) {
	for name, kind := range map[string]Target{"instance": sqlInstance, "database": sqlDatabase, "user": sqlUser, "cluster": gkeCluster, "pool": gkeNodePool} {
		if fields := undecided(rootField(Input{Target: kind})); fields != nil {
			t.Errorf("the harms of a %s have no decision on %v", name, fields)
		}
		blank := *kind.Rules
		blank.harms, kind.Rules = harms{}, &blank
		if undecided(rootField(Input{Target: kind})) == nil {
			t.Errorf("no writable field of a %s was found", name)
		}
	}
}

func harmsOf(result Result) string {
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
		kind             Target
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
		result := Compare(input(t, c.kind, c.spec, c.live))
		if got := harmsOf(result); got != c.want || result.Action != ActionPatch {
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
		if got := PutsBack(input(t, gkeCluster, c.spec, "name: a"), path, obj(t, c.earlier)); got != c.want {
			t.Errorf("%s puts back %s: %t", c.spec, c.earlier, got)
		}
	}
}
