package resource

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

const (
	instance = "kind: SQLInstance\nproject: p\nname: i\n"
	user     = "kind: SQLUser\nproject: p\ninstance: i\nname: u\n"
	hold     = "kind: Hold\nresource: sql/p/i\n"

	everyKind = instance + `mode: Enforce
allow: [Upgrade, restart, restart]
window: {days: [Sun], start: 2:00, hours: 1.5, timeZone: Europe/Paris}
managedBy: serviceAccount:ci@example.com
passwordSecret: projects/p/secrets/root
spec:
  settings:
    dataDiskSizeGb: 10.0
    dataDiskType: pd-ssd
    storageAutoResize: off
    maintenanceWindow: {day: "7", updateTrack: STABLE}
    backupConfiguration: {startTime: 02:00}
    passwordValidationPolicy: {passwordChangeInterval: 1h0.5s}
    databaseFlags: [{name: a, value: on}, {name: b, value: 1.10}]
    userLabels: {id: 007, old: null}
---
` + user + `spec: {host: 10.%}
---
- {kind: SQLDatabase, project: example.com:p, instance: i, name: My Data}
- {kind: GKECluster, project: p, location: l, name: c, spec: {location: l, resourceLabels: {a: b}}}
- {kind: GKENodePool, project: p, location: l, cluster: c, name: n, spec: {config: {diskSizeGb: "50"}}}
---
` + hold + `until: 2027-03-01T01:00:00+01:00
deletion: true
by: [dev@example.com]
---
kind: Config
grace: 90m
critical: ["sql/*-prod/*"]
`
)

func readOne(t *testing.T, text string) Document {
	t.Helper()
	docs, err := Read("f.yaml", []byte(text), ReadOptions{})
	if err != nil || len(docs) != 1 {
		t.Fatalf("got %d documents and %v", len(docs), err)
	}
	return docs[0]
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got error %v, want one with %q", err, part)
		}
	}
}

func TestReadNormalises(t *testing.T) {
	docs, err := Read("f.yaml", []byte(everyKind), ReadOptions{})
	if err != nil {
		t.Fatal(err)
	}
	want, err := ReadObject("want", []byte(`{"kind": "SQLInstance", "project": "p", "name": "i", "mode": "enforce",
		"allow": ["restart", "upgrade"], "managedBy": ["ci@example.com"], "passwordSecret": "projects/p/secrets/root/versions/latest",
		"window": {"days": ["sun"], "start": "02:00", "hours": 1.5, "timeZone": "Europe/Paris"},
		"spec": {"settings": {"dataDiskSizeGb": "10", "dataDiskType": "PD_SSD", "storageAutoResize": false,
			"maintenanceWindow": {"day": 7, "updateTrack": "stable"}, "backupConfiguration": {"startTime": "02:00"},
			"passwordValidationPolicy": {"passwordChangeInterval": "3600.5s"},
			"databaseFlags": [{"name": "a", "value": "on"}, {"name": "b", "value": "1.10"}], "userLabels": {"id": "007", "old": null}}}}`))
	if d := cmp.Diff(want, docs[0].Fields); err != nil || d != "" {
		t.Error(err, d)
	}
	if got := docs[1]; got.Target.Host != "10.%" || got.Desired.Mode != Observe || got.Source != "f.yaml:20" {
		t.Errorf("the user is %+v", got)
	}
	wantHold := &Hold{Resource: docs[0].Target, Until: time.Date(2027, 3, 1, 0, 0, 0, 0, time.UTC), Deletion: true, By: []string{"dev@example.com"}}
	wantConfig := &Config{Grace: 90 * time.Minute, MaxResourcesPerHour: 25, Critical: []string{"sql/*-prod/*"}}
	if d := cmp.Diff(wantHold, docs[5].Hold) + cmp.Diff(wantConfig, docs[6].Config); d != "" {
		t.Error(d)
	}
}

func TestReadRefuses(t *testing.T) {
	settings := instance + "spec:\n  settings:\n    "
	for text, want := range map[string]string{
		"just text":                     "f.yaml:1: a document must be a mapping",
		"name: i":                       "kind: is required",
		"kind: SQLInstanse":             "did you mean SQLInstance?",
		"kind: ' Hold'":                 "starts with a space or an odd character: did you mean Hold?",
		"apiVersion: v1\nkind: Secret":  "Kubernetes manifest",
		"kind: GKECluster\nproject: p":  "location: is required",
		"{kind: SQLInstance, name: Db}": "did you mean db?",

		"{kind: SQLInstance, project: p/../q, name: i}":           "project: must be a project id",
		"{kind: SQLInstance, project: p, name: 'i?x=1'}":          "name: must be made of",
		"{kind: SQLDatabase, project: p, instance: i, name: ..}":  "name: must be printable",
		"{kind: Hold, resource: sql/p/a%2Fb, until: 2027-01-01}":  "its name must be",
		instance + "mod: enforce":                                 "f.yaml:4: mod: unknown field: did you mean mode?",
		instance + "allow: [delete]":                              `allow[0]: unknown value "delete": use one of create, restart, upgrade`,
		instance + "managedBy: [terraform]":                       "managedBy[0]: must be one principal",
		instance + "window: {start: '25:00', hours: 1}":           "window.start: must be a time of day",
		instance + "window: {start: 02:00, hours: 0}":             "window.hours: must be from",
		instance + "window: {start: 2:00, hours: 1, days: [sum]}": "did you mean sun?",
		instance + "window: {timeZone: Local}":                    "must be an IANA time zone",
		instance + "spec: {name: j}":                              `spec.name: differs from the document's name, "i"`,

		settings + "teir: x":                               "f.yaml:6: spec.settings.teir: unknown field: did you mean tier?",
		settings + "deletion_protection: true":             "did you mean deletionProtectionEnabled?",
		settings + "availabilityType: REGONAL":             "did you mean REGIONAL?",
		settings + "tier:":                                 "tier: has no value",
		settings + "tier: [a]":                             "tier: must be a single value",
		settings + "dataDiskSizeGb: 010":                   "no leading zero",
		settings + "dataDiskSizeGb: 10.5":                  "must be a whole number",
		settings + "maintenanceWindow: {day: 3000000000}":  "fits in 32 bits",
		settings + "storageAutoResize: 1":                  "must be true or false",
		settings + "databaseFlags: {a: b}":                 "must be a list",
		settings + "databaseFlags: [{name: a}, {name: a}]": "databaseFlags[1].name: a is set twice",
		settings + "userLabels: {__a__: b}":                "Firestore cannot store",

		hold:                                    "until: is required",
		hold + "until: 2027-03-01":              "until: must be a time with its zone",
		hold + "until: 2027-03-01 00:00:00 CST": "until: must be a time with its zone",
		"kind: Config\ngrace: 15":               "with its unit",
		"kind: Config\nmaxResourcesPerHour: 0":  "set paused: true",
		"kind: Config\ncritical: ['sql/*']":     "critical[0]: must be a pattern",
		"kind: Config\ncritical: ['sql/*/[']":   "critical[0]: must be a pattern",
	} {
		_, err := Read("f.yaml", []byte(text), ReadOptions{})
		wantError(t, err, want)
	}
}

func TestReadReportsEveryProblem(t *testing.T) {
	_, err := Read("f.json", []byte("[{\"kind\": \"Config\",\n\"pause\": true,\n\"grace\": 1},\n{}]"), ReadOptions{})
	wantError(t, err, "f.json:2: pause", "f.json:3: grace", "f.json:4: kind")
}

func TestReadGivesUpOnAListOfSomethingElse(t *testing.T) {
	docs, err := Read("f.yaml", []byte(strings.Repeat("- a\n", 1000)), ReadOptions{})
	if len(docs) != 100 {
		t.Fatalf("got %d documents", len(docs))
	}
	wantError(t, err, "f.yaml:101: is not checked from here on")
}

func TestTimesAsToolsWriteThem(t *testing.T) {
	for _, until := range []string{"2027-03-01T00:00:00+0000", "2027-03-01 05:30:00.000 +0530", "2027-02-28 23:00:00-01", "2027-03-01 00:00:00 UTC", "2027-03-01t00:00:00z"} {
		if got := readOne(t, hold+"until: "+until).Fields["until"]; got != "2027-03-01T00:00:00Z" {
			t.Errorf("%s is read as %s", until, got)
		}
	}
}

func TestPastedOutputIsAccepted(t *testing.T) {
	doc := readOne(t, instance+"spec: {kind: 'sql#instance', name: i, region: r, serverCaCert: {cert: x}, settings: {settingsVersion: '3'}}")
	if d := cmp.Diff(map[string]any{"region": "r", "settings": map[string]any{}}, doc.Desired.Spec); d != "" {
		t.Error(d)
	}
	want := []string{"f.yaml:4: spec: output-only fields are ignored: kind, serverCaCert, settings.settingsVersion"}
	if d := cmp.Diff(want, doc.Warnings); d != "" {
		t.Error(d)
	}
	readOne(t, "{kind: SQLUser, project: p, instance: i, name: dev@example.com, spec: {name: dev}}")
}

func TestBetaFieldsAreIgnoredWithAWarning(t *testing.T) {
	doc := readOne(t, "{kind: GKENodePool, project: p, location: l, cluster: c, name: n, spec: {config: {spot: true, ephemeralStorageConfig: {localSsdCount: 1}}}}")
	if d := cmp.Diff(map[string]any{"config": map[string]any{"spot": true}}, doc.Desired.Spec); d != "" {
		t.Error(d)
	}
	if len(doc.Warnings) != 1 || !strings.Contains(doc.Warnings[0], "spec.config.ephemeralStorageConfig: is ignored: only the beta API") {
		t.Errorf("warned %q", doc.Warnings)
	}
}

func TestPasswordsAreNeverEchoed(t *testing.T) {
	for _, text := range []string{
		user + "spec: {password: hunter2}",
		user + "password: hunter2",
		user + "passwordSecret: hunter2",
		user + "spec: {password:hunter2}",
		user + "spec: {password: a,hunter2}",
		user + "spec:\n  type: x\n   password:hunter2",
		user + "spec:\n  password: *hunter2",
		user + "spec:\n  password: !hunter2",
		user + "spec:\n  password: !!int hunter2",
		user + "spec:\n  password: \"hunter2",
		user + "spec:\n  password: {hunter2}",
		instance + "spec: {settings: {root_password: hunter2}}",
		instance + "spec: {replicaConfiguration: {mysqlReplicaConfiguration: {clientKey: hunter2}}}",
		`{"spec": {"password": hunter2"}`,
	} {
		if _, err := Read("f.json", []byte(text), ReadOptions{}); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s\ngave the error %v", text, err)
		}
	}
	docs, err := Read("f.yaml", []byte(user+"spec: {password: hunter2}"), ReadOptions{IgnorePasswords: true})
	if err != nil || docs[0].Desired.Spec != nil || !cmp.Equal(docs[0].Warnings, []string{"f.yaml:5: spec.password: is a secret, and is ignored"}) {
		t.Errorf("got %+v and %v", docs, err)
	}
}

// FuzzRead checks that no input panics, and that whatever is accepted means the same once stored.
func FuzzRead(f *testing.F) {
	f.Add([]byte(everyKind))
	f.Add([]byte(`[{"kind": "Config", "grace": "1h"}, null]`))
	f.Add([]byte("a: &a {b: 1}\n<<: *a"))
	f.Fuzz(func(t *testing.T, data []byte) {
		docs, _ := Read("f.yaml", data, ReadOptions{})
		for _, doc := range docs {
			if doc.Err != nil {
				continue
			}
			doc.Source, doc.Warnings = "", nil
			sameZone := cmp.Comparer(func(a, b *time.Location) bool { return a.String() == b.String() })
			if d := cmp.Diff(doc, Decode("", time.Time{}, doc.Fields), sameZone); d != "" {
				t.Error(d)
			}
		}
	})
}
