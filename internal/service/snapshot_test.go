package service_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/holdfast/holdfast/internal/core/diff"
)

func TestSnapshotSurvivesAnEmptyWrite(t *testing.T) {
	const kept = "region: r, databaseVersion: POSTGRES_15, settings.userLabels.a: '', "
	want := obj(t, kept+"settings.databaseFlags: [{name: a}, {name: b}]")
	for _, live := range []string{
		"etag: a, state: RUNNABLE, rootPassword: x, serverCaCert.cert: c, newSecret: x, settings.databaseFlags: [{name: a}, {name: b}]",
		"settings: {settingsVersion: '2', edition: ENTERPRISE, storageAutoResizeLimit: '0', backupConfiguration: {kind: k, enabled: false}, " +
			"databaseFlags: [{name: b}, {name: a}]}",
	} {
		if d := cmp.Diff(want, sqlInstance.Snapshot(obj(t, kept+live))); d != "" {
			t.Error(d)
		}
	}
	if d := cmp.Diff(obj(t, "name: u"), sqlUser.Snapshot(obj(t, "name: u, passwordPolicy.status.passwordExpirationTime: t"))); d != "" {
		t.Error(d)
	}
}

func TestMoved(t *testing.T) {
	before := obj(t, "same: [{a: 1, b: false}, {a: 2}], zero: false, count: 3, list: [x, x], settings: {on: true, labels: {a: b}}")
	after := obj(t, "same: [{a: 2}, {a: 1}], empty: [], list: [x, y], settings: {labels: {c: d}}")
	after["count"] = int64(3)
	if d := cmp.Diff([]string{"list", "settings.labels.a", "settings.labels.c", "settings.on"}, diff.Moved(before, after)); d != "" {
		t.Error(d)
	}
}
