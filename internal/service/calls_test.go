package service_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/holdfast/holdfast/internal/core/diff"
)

func TestInstanceCalls(t *testing.T) {
	const version = ", settings.settingsVersion: '7'"
	for name, tc := range map[string]struct {
		spec, live string
		bodies     []string
	}{
		"only what differs, zeros included": {
			"region: b, settings: {tier: a, storageAutoResize: false, storageAutoResizeLimit: '0', databaseFlags: [], userLabels: {a: null, b.c: d}}",
			"region: a, settings: {tier: a, storageAutoResize: true, storageAutoResizeLimit: '9', databaseFlags: [{name: f}], userLabels: {a: b, x: y}}",
			[]string{"settings: {storageAutoResize: false, storageAutoResizeLimit: '0', databaseFlags: [], userLabels: {a: null, b.c: d}}" + version},
		},
		"the API's spelling": {
			privateNetwork + ": vpc, " + backups + ".startTime: '2:00'", "region: a",
			[]string{privateNetwork + ": projects/p/global/networks/vpc, " + backups + ".startTime: '02:00'" + version},
		},
		"an entry that stays keeps its unnamed fields": {
			authorizedNetworks + ": [{value: 10.0.0.1}]", authorizedNetworks + ": [{value: 0.0.0.0/0}, {value: 10.0.0.1, name: vpn, kind: k}]",
			[]string{authorizedNetworks + ": [{value: 10.0.0.1, name: vpn}]" + version},
		},
		"start first, then versions and edition alone": {
			"databaseVersion: POSTGRES_16, maintenanceVersion: POSTGRES_16_2, skipPrecheck: true, " +
				"settings: {activationPolicy: ALWAYS, edition: ENTERPRISE_PLUS, tier: b, userLabels: {a: b}}",
			"databaseVersion: POSTGRES_15, settings: {activationPolicy: NEVER, tier: a}",
			[]string{
				activationPolicy + ": ALWAYS" + version, "databaseVersion: POSTGRES_16, skipPrecheck: true", "maintenanceVersion: POSTGRES_16_2",
				"settings: {edition: ENTERPRISE_PLUS, tier: b}" + version, "settings.userLabels.a: b" + version,
			},
		},
		"stop last": {
			"settings: {activationPolicy: NEVER, tier: b, userLabels: {a: b}}", "settings: {activationPolicy: ALWAYS, tier: a}",
			[]string{"settings: {tier: b, userLabels: {a: b}}" + version, activationPolicy + ": NEVER" + version},
		},
		"an edition takes the live tier": {
			edition + ": ENTERPRISE_PLUS", tier + ": a", []string{"settings: {edition: ENTERPRISE_PLUS, tier: a}" + version},
		},
		"the data cache goes with the edition": {
			edition + ": ENTERPRISE, " + dataCache + ": false", "settings: {edition: ENTERPRISE_PLUS, tier: a}, " + dataCache + ": true",
			[]string{"settings: {edition: ENTERPRISE, tier: a}, " + dataCache + ": false" + version},
		},
		"backups go whole, without what only the server writes": {
			pointInTime + ": false",
			backups + ": {enabled: true, startTime: '03:00', pointInTimeRecoveryEnabled: true, replicationLogArchivingEnabled: true, backupTier: STANDARD}",
			[]string{backups + ": {enabled: true, startTime: '03:00', pointInTimeRecoveryEnabled: false}" + version},
		},
		"sslMode takes requireSsl": {
			sslMode + ": ENCRYPTED_ONLY", "databaseVersion: POSTGRES_15, " + requireSSL + ": true",
			[]string{"settings.ipConfiguration: {sslMode: ENCRYPTED_ONLY, requireSsl: false}" + version},
		},
		"requireSsl takes the engine's sslMode": {
			requireSSL + ": true", "databaseVersion: SQLSERVER_2022_WEB",
			[]string{"settings.ipConfiguration: {sslMode: ENCRYPTED_ONLY, requireSsl: true}" + version},
		},
	} {
		in := input(t, sqlInstance, tc.spec, tc.live+version)
		var got, want []map[string]any
		for _, call := range diff.Calls(in, diff.Compare(in).Changes) {
			got = append(got, call.Body)
		}
		for _, body := range tc.bodies {
			want = append(want, obj(t, body))
		}
		if d := cmp.Diff(want, got); d != "" {
			t.Errorf("%s: %s", name, d)
		}
	}
}

func TestCallsCarryOnlyTheGivenChanges(t *testing.T) {
	in := input(t, sqlInstance, "settings: {tier: b, deletionProtectionEnabled: true}", tier+": a")
	const path = "settings.deletionProtectionEnabled"
	if d := cmp.Diff([]diff.Call{{Method: "instances.patch", Body: obj(t, path+": true"), Paths: []string{path}}}, diff.Calls(in, diff.Compare(in).Changes[:1])); d != "" {
		t.Error(d)
	}
}

func TestUserUpdatesKeepWhatAPutWouldReset(t *testing.T) {
	const kept = "name: short, host: h, type: CLOUD_IAM_USER, passwordPolicy.passwordExpirationDuration: 60s, passwordPolicy.allowedFailedAttempts: "
	in := input(t, sqlUser, "passwordPolicy.allowedFailedAttempts: 3", kept+"9, etag: e, password: x, passwordPolicy.status.locked: true")
	want := []diff.Call{{Method: "users.update", Body: obj(t, kept+"3"), Paths: []string{"passwordPolicy.allowedFailedAttempts"}}}
	if d := cmp.Diff(want, diff.Calls(in, diff.Compare(in).Changes)); d != "" {
		t.Error(d)
	}
	if d := cmp.Diff(diff.Call{Method: "users.update", Body: obj(t, kept+"9"), Paths: []string{}}, diff.PasswordUpdate(in)); d != "" {
		t.Error(d)
	}
}

func TestCreation(t *testing.T) {
	const account, child = "ci@p.iam.gserviceaccount.com", ", project: p, instance: i"
	for _, tc := range []struct {
		kind                             diff.Target
		name, parent, spec, method, body string
	}{
		{
			sqlInstance, "n", "",
			"maintenanceVersion: v, rootPassword: x, tags: {a: b}, settings: {activationPolicy: NEVER, userLabels: {a: b, c: null}}, " + privateNetwork + ": vpc",
			"instances.insert", "name: n, project: p, tags: {a: b}, settings.userLabels.a: b, " + privateNetwork + ": projects/p/global/networks/vpc",
		},
		{sqlDatabase, "n", "MYSQL_8_0", "charset: utf8", "databases.insert", "name: n, charset: utf8" + child},
		{sqlUser, "n", "MYSQL_8_0", "", "users.insert", "name: n, host: '%'" + child},
		{sqlUser, "n", "POSTGRES_15", "host: '%'", "users.insert", "name: n" + child},
		{sqlUser, account, "MYSQL_8_0", "type: CLOUD_IAM_SERVICE_ACCOUNT", "users.insert", "type: CLOUD_IAM_SERVICE_ACCOUNT, name: " + account + child},
		{sqlUser, account, "POSTGRES_15", "type: CLOUD_IAM_SERVICE_ACCOUNT", "users.insert", "type: CLOUD_IAM_SERVICE_ACCOUNT, name: ci@p.iam" + child},
	} {
		in := input(t, tc.kind, tc.spec, "")
		in.Name, in.Live, in.Parent = tc.name, nil, map[string]any{"databaseVersion": tc.parent}
		if d := cmp.Diff(diff.Call{Method: tc.method, Body: obj(t, tc.body), Paths: []string{}}, diff.Creation(in)); d != "" {
			t.Errorf("%s on %s: %s", tc.method, tc.parent, d)
		}
	}
}

func TestTogether(t *testing.T) {
	if !sqlInstance.Together(tier, edition) || sqlInstance.Together(tier, sslMode) {
		t.Error("a tier goes with its edition, and with nothing else")
	}
}
