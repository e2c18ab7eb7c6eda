package importer

import (
	"fmt"
	"slices"
	"testing"
)

func state(typ, attributes, sensitive string) string {
	return fmt.Sprintf("{version: 4, resources: [{mode: managed, type: %s, name: x, instances: [{attributes: {project: p, name: a, %s}, sensitive_attributes: [%s]}]}]}",
		typ, attributes, sensitive)
}

func TestStateKeepsWhatWasChosen(t *testing.T) {
	wantFirst(t, importAll(t, "", state("google_sql_database_instance",
		"id: a, self_link: s, ip_address: [{type: PRIMARY}], maintenance_version: m, root_password: hunter2, clone: [], deletion_protection: false, novelty: 0, node_count: '0', "+
			"settings: [{tier: t, version: 3, collation: '', disk_autoresize: false, disk_autoresize_limit: 0, edition: EDITION_UNSPECIFIED, database_flags: [], "+
			"user_labels: {blank: ''}, data_cache_config: [{data_cache_enabled: false}], maintenance_window: [{day: 7, hour: 0}], location_preference: [{zone: z}]}]", "")),
		"settings: {tier: t, storageAutoResize: false, userLabels: {blank: ''}, maintenanceWindow: {day: 7, hour: 0}}", "root_password is left out: it is a secret")
	wantFirst(t, importAll(t, "", state("google_container_cluster",
		"location: l, endpoint: e, master_auth: [{client_key: hunter2}], node_pool: [{name: n}], networking_mode: VPC_NATIVE, enable_autopilot: false, "+
			"resource_labels: {a: b}, effective_labels: {a: b, c: d}, terraform_labels: {a: b}, master_authorized_networks_config: [], "+
			"maintenance_policy: [{maintenance_exclusion: [], daily_maintenance_window: [{start_time: '03:00', duration: PT4H}]}]", "")),
		"ipAllocationPolicy: {useIpAliases: true}, resourceLabels: {a: b, c: d}, maintenancePolicy: {window: {dailyMaintenanceWindow: {startTime: '03:00'}}}")
	wantFirst(t, importAll(t, "", state("google_container_node_pool",
		"location: l, cluster: c, node_count: 9, autoscaling: [], management: [{auto_repair: true, auto_upgrade: false}], "+
			"node_config: [{spot: false, effective_taints: [{key: k}], resource_manager_tags: {}, logging_variant: ''}]", "")),
		"management: {autoRepair: true, autoUpgrade: false}")
}

func TestSensitiveValuesAreLeftOut(t *testing.T) {
	const attributes = "settings: [{tier: t, user_labels: {a: b, token: hunter2}}]"
	const path = "[{type: get_attr, value: settings}, {type: index, value: {value: 0, type: number}}, {type: get_attr, value: user_labels}, " +
		"{type: index, value: {value: token, type: string}}]"
	const shown = "{format_version: '1.0', values: {root_module: {resources: [{mode: managed, type: google_sql_database_instance, " +
		"values: {project: p, name: a, " + attributes + "}, sensitive_values: {settings: [{user_labels: {token: true}}]}}]}}}"
	for _, text := range []string{state("google_sql_database_instance", attributes, path), shown} {
		wantFirst(t, importAll(t, "", text), "settings: {tier: t, userLabels: {a: b}}", "settings.user_labels.token is left out: it is marked sensitive")
	}
}

func TestModulesAndInstances(t *testing.T) {
	const file = `{version: 4, resources: [
		{mode: data, type: google_sql_database, instances: [{attributes: {instance: i, name: read}}]},
		{mode: managed, type: random_password, instances: [{attributes: {result: hunter2}}]},
		{mode: managed, module: module.db, type: google_sql_database, name: all, instances: [
			{index_key: 0, attributes: {instance: i, name: a}}, {deposed: x, attributes: {instance: i, name: old}},
			{index_key: b, attributes: {instance: i, name: b}}, {index_key: c, attributes: {name: c}}]}]}`
	const shown = `{format_version: '1.0', values: {root_module: {
		resources: [{mode: data, type: google_sql_database, values: {instance: i, name: read}}],
		child_modules: [{child_modules: [{resources: [{mode: managed, type: google_sql_user, values: {instance: i, name: u, host: '%'}}]}]}]}}}`
	result := importAll(t, "p", file, shown)
	if want := []string{"sql/p/i/databases/a", "sql/p/i/databases/b", "sql/p/i/users/u"}; !slices.Equal(result.refs(), want) {
		t.Errorf("got %q, want %q", result.refs(), want)
	}
	wantMessages(t, result.Skipped, `module.db.google_sql_database.all["c"] is skipped`)
	wantMessages(t, result.OtherKinds, "random_password")
}
