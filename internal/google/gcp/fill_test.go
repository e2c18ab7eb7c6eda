package gcp

import (
	"encoding/json"
	"testing"

	"github.com/google/go-cmp/cmp"
	container "google.golang.org/api/container/v1"
	sqladmin "google.golang.org/api/sqladmin/v1"
)

func decoded(t *testing.T, text string) (object map[string]any) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &object); err != nil {
		t.Fatal(err)
	}
	return object
}

func checkWire[T any](t *testing.T, body string) {
	t.Helper()
	filled, err := Fill[T](decoded(t, body))
	if err != nil {
		t.Fatal(err)
	}
	wire, err := json.Marshal(filled)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(decoded(t, body), decoded(t, string(wire))); diff != "" {
		t.Error(diff)
	}
}

func TestFillPutsExactlyTheBodyOnTheWire(t *testing.T) {
	checkWire[sqladmin.DatabaseInstance](t, `{"settings":{"deletionProtectionEnabled":false,"storageAutoResize":false,"storageAutoResizeLimit":"0",
		"dataDiskSizeGb":"20","databaseFlags":[],"insightsConfig":{},"sqlServerAuditConfig":null,"maintenanceWindow":{"hour":0},
		"userLabels":{"team":null},"ipConfiguration":{"authorizedNetworks":[{"name":"","value":"192.0.2.0/24"}]}}}`)
	checkWire[container.UpdateNodePoolRequest](t, `{"labels":{"labels":{"example.com/a.b":null,"c":""}},"resourceLabels":{"labels":{}},"tags":{"tags":["a"]},
		"upgradeSettings":{"blueGreenSettings":{"standardRolloutPolicy":{"batchPercentage":0.5,"batchNodeCount":0}}}}`)
	checkWire[container.MaintenanceWindow](t, `{"maintenanceExclusions":{"freeze":{"startTime":""},"old":null}}`)
}

func TestFillNamesTheFieldItCannotSend(t *testing.T) {
	for body, want := range map[string]string{
		`{"settings":{"teir":"a"}}`:                 "cannot send settings.teir: the API's client has no such field",
		`{"settings":{"dataDiskSizeGb":"hunter2"}}`: "cannot send settings.dataDiskSizeGb: it must be of type int64",
		`{"settings":[]}`:                           "cannot send settings: it must be an object",
		`{"replicaNames":"a"}`:                      "cannot send replicaNames: it must be a list",
		`{"replicaNames":[null]}`:                   "cannot send replicaNames[]: a list cannot hold null",
	} {
		if _, err := Fill[sqladmin.DatabaseInstance](decoded(t, body)); err == nil || err.Error() != want {
			t.Errorf("%s: got %v", body, err)
		}
	}
}
