package service_test

import (
	"os"
	"strings"
	"testing"

	"github.com/holdfast/holdfast/internal/core/schema"
	"github.com/holdfast/holdfast/internal/service/cloudsql"
	"github.com/holdfast/holdfast/internal/service/gke"
)

func TestFields(t *testing.T) {
	instance, pool := cloudsql.Schemas.Object("DatabaseInstance")(), gke.Schemas.Object("NodePool")()
	for _, tc := range []struct {
		root   *schema.Field
		path   string
		typ    schema.Type
		access schema.Access
	}{
		{instance, "settings.dataDiskSizeGb", schema.Int64, schema.ReadWrite},
		{instance, "settings.userLabels", schema.Map, schema.ReadWrite},
		{instance, "settings.ipConfiguration.authorizedNetworks.expirationTime", schema.Time, schema.ReadWrite},
		{instance, "failoverReplica.name", schema.String, schema.ReadWrite},
		{instance, "createTime", schema.Object, schema.OutputOnly},
		{instance, "settings.settingsVersion", schema.Object, schema.OutputOnly},
		{instance, "tags", schema.Map, schema.InputOnly},
		{instance, "onPremisesConfiguration.clientKey", schema.String, schema.Secret},
		{pool, "config.taints.effect", schema.Enum, schema.ReadWrite},
		{pool, "status", schema.Object, schema.OutputOnly},
	} {
		field := tc.root
		for key := range strings.SplitSeq(tc.path, ".") {
			if field.Type == schema.List {
				field = field.Elem
			}
			field = field.Fields[key]
		}
		if field.Type != tc.typ || field.Access != tc.access {
			t.Errorf("%s is %s %s, want %s %s", tc.path, field.Access, field.Type, tc.access, tc.typ)
		}
	}
}

func TestEnumValue(t *testing.T) {
	settings := cloudsql.Schemas.Object("Settings")().Fields
	if got, _ := settings["dataDiskType"].EnumValue("pd-ssd"); got != "PD_SSD" {
		t.Errorf("pd-ssd is %q", got)
	}
	if got, _ := settings["maintenanceWindow"].Fields["updateTrack"].EnumValue("STABLE"); got != "stable" {
		t.Errorf("STABLE is %q", got)
	}
	if got, ok := settings["dataDiskType"].EnumValue("tape"); ok {
		t.Errorf("tape is %q", got)
	}
}

func BenchmarkColdStart(b *testing.B) {
	text, err := os.ReadFile("cloudsql/schema.txt")
	if err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		schema.NewTable(string(text)).Object("DatabaseInstance")()
	}
}
