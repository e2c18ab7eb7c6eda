package adopt

import (
	"maps"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/schema"
	"github.com/holdfast/holdfast/internal/service/cloudsql"
	"github.com/holdfast/holdfast/internal/service/gke"
)

func TestTablesNameSettableFields(t *testing.T) {
	for _, kind := range resource.Declarable() {
		table := kind.Definition().Chosen
		for _, path := range slices.Concat(table.Kept, table.OnByDefault, slices.Collect(maps.Keys(table.Defaults)), slices.Collect(maps.Keys(table.Unless))) {
			if field := kind.Schema().At(path); field == nil || field.Access != schema.ReadWrite {
				t.Errorf("%s has no settable %s", kind, path)
			}
		}
	}
}

func TestSpec(t *testing.T) {
	for name, test := range map[string]struct {
		kind       resource.Kind
		live, want string
	}{
		"what moves by itself is left out": {cloudsql.Instance,
			`{maintenanceVersion: X, settings: {settingsVersion: "4", storageAutoResize: true, dataDiskSizeGb: "57", locationPreference: {zone: a},
			userLabels: {team: data, cnrm-lease-holder-id: x, goog-terraform-provisioned: "true"}, backupConfiguration: {startTime: "19:00"},
			ipConfiguration: {ipv4Enabled: true, authorizedNetworks: [{value: 192.0.2.1, expirationTime: "2027-01-04T12:05:00Z"}]}}}`,
			`{settings: {userLabels: {team: data}}}`},
		"what was switched off is kept": {cloudsql.Instance,
			`{settings: {storageAutoResize: false, dataDiskSizeGb: "57", ipConfiguration: {}}}`,
			`{settings: {storageAutoResize: false, dataDiskSizeGb: "57", ipConfiguration: {ipv4Enabled: false}}}`},
		"a value newer than the schema is left out": {gke.Cluster, `{network: vpc, releaseChannel: {channel: GLACIAL}}`, `{network: vpc}`},
		"a version is kept only without auto-upgrade": {gke.NodePool,
			`{version: 1.33.2-gke.1, initialNodeCount: 3, management: {autoRepair: true}}`, `{version: 1.33.2-gke.1, management: {autoUpgrade: false}}`},
	} {
		live, err := resource.ReadObject(name, []byte(test.live))
		want, wantErr := resource.ReadObject(name, []byte(test.want))
		if err != nil || wantErr != nil {
			t.Fatal(err, wantErr)
		}
		if difference := cmp.Diff(want, Spec(test.kind, live)); difference != "" {
			t.Errorf("%s:\n%s", name, difference)
		}
	}
}
