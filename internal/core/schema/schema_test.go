package schema

import (
	"strings"
	"testing"
)

func TestFields(t *testing.T) {
	instance, pool := SQLAdmin("DatabaseInstance")(), Container("NodePool")()
	for _, tc := range []struct {
		root   *Field
		path   string
		typ    Type
		access Access
	}{
		{instance, "settings.dataDiskSizeGb", Int64, ReadWrite},
		{instance, "settings.userLabels", Map, ReadWrite},
		{instance, "settings.ipConfiguration.authorizedNetworks.expirationTime", Time, ReadWrite},
		{instance, "failoverReplica.name", String, ReadWrite},
		{instance, "createTime", Object, OutputOnly},
		{instance, "settings.settingsVersion", Object, OutputOnly},
		{instance, "tags", Map, InputOnly},
		{instance, "onPremisesConfiguration.clientKey", String, Secret},
		{pool, "config.taints.effect", Enum, ReadWrite},
		{pool, "status", Object, OutputOnly},
	} {
		field := tc.root
		for key := range strings.SplitSeq(tc.path, ".") {
			if field.Type == List {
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
	settings := SQLAdmin("Settings")().Fields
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
	for b.Loop() {
		parse(sqlAdminTable)
	}
}
