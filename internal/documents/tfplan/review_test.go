package tfplan_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/documents/tfplan"
	_ "github.com/holdfast/holdfast/internal/service"
)

const (
	instance = "google_sql_database_instance"
	cluster  = "google_container_cluster"
	pool     = "google_container_node_pool"
	key      = "projects/keys/locations/eu/keyRings/r/cryptoKeys/k"
)

var names = map[string]string{
	instance: "project: acme, name: db, ",
	cluster:  "project: acme, location: eu, name: c, ",
	pool:     "project: acme, location: eu, cluster: c, name: p, ",
}

// change is an entry of a plan, in YAML. Its values are the members of before and after, and then of the change itself.
func change(typeName, actions, before, after, more string) string {
	before, after = "{"+names[typeName]+before+"}", "{"+names[typeName]+after+"}"
	switch actions {
	case "create":
		before = "null"
	case "delete":
		after = "null"
	}
	return fmt.Sprintf("{address: %s.a, mode: managed, type: %[1]s, change: {actions: [%s], before: %s, after: %s, %s}}", typeName, actions, before, after, more)
}

func update(typeName, before, after string, more ...string) string {
	return change(typeName, "update", before, after, strings.Join(more, ", "))
}

func destroy(typeName, before string) string { return change(typeName, "delete", before, "", "") }

func settings(members string) string { return "settings: [{" + members + "}]" }

func network(members string) string { return settings("ip_configuration: [{" + members + "}]") }

func unknown(members string) string { return "after_unknown: {" + members + "}" }

func read(t *testing.T, changes, drift string) (tfplan.Review, error) {
	t.Helper()
	var plan any
	if err := yaml.Unmarshal([]byte("{format_version: '1.2', planned_values: {}, resource_changes: ["+changes+"], resource_drift: ["+drift+"]}"), &plan); err != nil {
		t.Fatal(err)
	}
	return tfplan.Read("-", strings.NewReader(diff.Encode(plan)))
}

func review(t *testing.T, changes, drift string) tfplan.Review {
	t.Helper()
	found, err := read(t, changes, drift)
	if err != nil {
		t.Fatal(err)
	}
	return found
}

// wantRows compares each plan's rows, as their action, resource, safeguards and what they take.
func wantRows(t *testing.T, cases [][2]string) {
	t.Helper()
	for _, c := range cases {
		var got []string
		for _, row := range review(t, c[0], "").Rows {
			got = append(got, strings.Join(slices.Concat([]string{row.Action, row.Resource}, row.Safeguards, row.Takes), " "))
		}
		if strings.Join(got, "; ") != c[1] {
			t.Errorf("%s\ngot %q, want %q", c[0], got, c[1])
		}
	}
}

func TestUpdatesThatDestroy(t *testing.T) {
	const backup, removes = "restore_backup_context: [{backup_run_id: 1}]", "remove_default_node_pool: true"
	const pools, deleted = "node_pool: [{name: default-pool}], ", "gke/acme/eu/c/pools/default-pool"
	database := change("google_sql_database", "no-op", "project: acme, instance: db, name: shop", "", "")
	wantRows(t, [][2]string{
		{update(instance, "", backup) + "," + database, "overwrite sql/acme/db sql/acme/db/databases/shop"},
		{update(instance, backup, "restore_backup_context: [{backup_run_id: 2}]"), "overwrite sql/acme/db"},
		{update(instance, backup, "restore_backup_context: [{}]", unknown("restore_backup_context: [{backup_run_id: true}]")), "overwrite sql/acme/db"},
		{update(instance, "", "", unknown("restore_backup_context: true")), "overwrite sql/acme/db"},
		{update(instance, "backupdr_backup: a", "backupdr_backup: b"), "overwrite sql/acme/db"},
		{update(instance, backup, "restore_backup_context: [{backup_run_id: 1, project: ''}]"), ""},
		{update(instance, backup+", backupdr_backup: a", "restore_backup_context: []"), ""},
		{change(instance, "create", "", backup, ""), ""},

		{update(cluster, pools, pools+removes), "delete " + deleted},
		{update(cluster, pools, "node_pool: [], "+removes), "delete " + deleted},
		{update(cluster, "", removes), "delete " + deleted},
		{update(cluster, pools, pools, unknown(removes)), "unknown " + deleted},
		{update(cluster, "node_pool: [{name: web}]", "node_pool: [{name: web}], "+removes), ""},
		{update(cluster, pools+removes, pools+removes), ""},
		{update(cluster, pools+removes, pools), ""},
		{change(cluster, "create", "", removes, ""), ""},
	})
}

func TestDependencies(t *testing.T) {
	const project, api, billing = "google_project", "google_project_service", "google_billing_project_info"
	const version, gke = "google_kms_crypto_key_version", "project: acme, service: container.googleapis.com, "
	const compute = "project: acme, service: compute.googleapis.com, disable_on_destroy: true, "
	const first = "name: " + key + "/cryptoKeyVersions/1, "
	staying := "," + change(instance, "no-op", "encryption_key_name: "+key, "", "") + "," + change(cluster, "no-op", "description: "+key+"2", "", "")
	wantRows(t, [][2]string{
		{destroy(project, "project_id: acme") + staying, "delete project/acme sql/acme/db gke/acme/eu/c"},
		{destroy(project, "project_id: other") + staying, "delete project/other"},
		{change(project, "delete, create", "project_id: acme", "project_id: new", ""), "replace project/acme"},
		{destroy(project, "project_id: acme, deletion_policy: ABANDON"), ""},
		{destroy(project, "project_id: acme, skip_delete: true"), ""},
		{change(project, "forget", "project_id: acme", "", ""), ""},

		{update(project, "project_id: acme, billing_account: A", "project_id: acme") + staying, "disable projects/acme/billingInfo sql/acme/db gke/acme/eu/c"},
		{update(project, "project_id: acme, billing_account: A", "project_id: acme", unknown("billing_account: true")), "unknown projects/acme/billingInfo"},
		{update(project, "project_id: acme, billing_account: A", "project_id: acme, billing_account: B"), ""},
		{update(project, "project_id: acme", "project_id: acme, billing_account: ''"), ""},
		{change(project, "create", "", "project_id: acme, billing_account: ''", ""), ""},
		{destroy(billing, "project: projects/acme, billing_account: A"), "delete projects/acme/billingInfo"},
		{change(billing, "create", "", "project: acme, billing_account: ''", ""), "disable projects/acme/billingInfo"},
		{change(billing, "create", "", "project: acme", unknown("billing_account: true")), ""},

		{destroy(api, gke+"disable_on_destroy: true") + staying, "delete projects/acme/services/container.googleapis.com gke/acme/eu/c"},
		{destroy(api, gke+"disable_on_destroy: false"), ""},
		{destroy(api, gke), ""},
		{destroy(api, gke+"disable_on_destroy: true, deletion_policy: ABANDON"), ""},
		{destroy(api, compute+"disable_dependent_services: true") + staying, "delete projects/acme/services/compute.googleapis.com gke/acme/eu/c"},
		{destroy(api, compute), ""},
		{destroy(api, "project: acme, service: sqladmin.googleapis.com, disable_on_destroy: true"), ""},

		{destroy("google_kms_crypto_key", "id: "+key) + staying, "delete " + key + " sql/acme/db"},
		{destroy("google_kms_crypto_key", "key_ring: keys/eu/r, name: k"), "delete " + key},
		{destroy("google_kms_crypto_key", "id: "+key+", deletion_policy: ABANDON"), ""},
		{destroy("google_kms_key_ring", "id: projects/keys/locations/eu/keyRings/r"), ""},
		{destroy(version, first+"state: ENABLED") + staying, "delete " + key + "/cryptoKeyVersions/1 sql/acme/db"},
		{destroy(version, first+"state: DESTROYED"), ""},
		{update(version, first+"state: ENABLED", first+"state: DISABLED"), "disable " + key + "/cryptoKeyVersions/1"},
		{update(version, first+"state: DISABLED", first+"state: ENABLED"), ""},
	})
	if rows := review(t, destroy(project, "project_id: acme, deletion_policy: PREVENT"), "").Rows; len(rows) != 1 || !rows[0].Protected {
		t.Errorf("a protected project gives %+v", rows)
	}
	if _, err := read(t, destroy("google_kms_crypto_key", "name: k"), ""); err == nil || !strings.Contains(err.Error(), "cannot tell which") {
		t.Errorf("a key with no ring gives %v", err)
	}
}

func TestUnknownSafeguards(t *testing.T) {
	const office = "ipv4_enabled: true, authorized_networks: [{value: 192.0.2.1}]"
	const listed = "master_authorized_networks_config: [{cidr_blocks: [{cidr_block: 192.0.2.0/24}]}]"
	blank, value := network("ipv4_enabled: true, authorized_networks: [{}]"), unknown(network("authorized_networks: [{value: true}]"))
	wantRows(t, [][2]string{
		{update(instance, network(office), blank, value), "unknown sql/acme/db internet"},
		{update(instance, network(office), network("ipv4_enabled: true"), unknown(network("authorized_networks: true"))), "unknown sql/acme/db internet"},
		{update(instance, network(office), network("ipv4_enabled: true, authorized_networks: [null]"), unknown(network("authorized_networks: [true]"))), "unknown sql/acme/db internet"},
		{update(instance, network(office), settings(""), unknown(settings("ip_configuration: true"))), "unknown sql/acme/db internet"},
		{update(instance, network(office), network(office), unknown(network("authorized_networks: [{name: true}]"))), ""},
		{update(instance, network("ipv4_enabled: false"), network("ipv4_enabled: false, authorized_networks: [{}]"), value), ""},
		{
			update(instance, network("ssl_mode: ENCRYPTED_ONLY, "+office), blank, value),
			"weaken sql/acme/db ssl; unknown sql/acme/db internet",
		},
		{update(instance, settings(""), settings(""), unknown(settings("backup_configuration: true, ip_configuration: true"))), ""},
		{update(cluster, listed, "", unknown("master_authorized_networks_config: true")), "unknown gke/acme/eu/c authorized-networks"},

		{change(instance, "create", "", blank, value), "unknown sql/acme/db internet"},
		{change(instance, "create", "", settings(""), unknown(settings("ip_configuration: true"))), ""},
		{change(cluster, "create", "", "", unknown("master_authorized_networks_config: true")), ""},
		{
			change(cluster, "create", "", strings.Replace(listed, "192.0.2.0/24", "0.0.0.0/0", 1), unknown("project: true")),
			"weaken gke/known-after-apply/eu/c authorized-networks",
		},
	})
}

// A safeguard that is added to a kind's rules fails here until its arguments are among the kind's weakest values.
func TestEverySafeguardCanBeLeftUnjudged(t *testing.T) {
	safest := func(version, logs string) string {
		return "database_version: " + version + ", " + settings(`availability_type: REGIONAL, retain_backups_on_delete: true, deletion_protection_enabled: true,
			final_backup_config: [{enabled: true, retention_days: 30}], ip_configuration: [{ipv4_enabled: false, ssl_mode: TRUSTED_CLIENT_CERTIFICATE_REQUIRED}],
			backup_configuration: [{enabled: true, `+logs+`: true, transaction_log_retention_days: 7, backup_retention_settings: [{retained_backups: 7}]}]`)
	}
	for typeName, plans := range map[string][]string{
		instance: {
			update(instance, safest("POSTGRES_16", "point_in_time_recovery_enabled"), "database_version: POSTGRES_16", unknown("settings: true")),
			update(instance, safest("MYSQL_8_0", "binary_log_enabled"), "database_version: MYSQL_8_0", unknown("settings: true")),
		},
		cluster: {update(cluster, "private_cluster_config: [{enable_private_endpoint: true}], master_authorized_networks_config: [{}]", "",
			unknown("private_cluster_config: true, master_authorized_networks_config: true, enable_legacy_abac: true"))},
	} {
		kind := resource.KindWhere(func(d *resource.Definition) bool { return d.External.Terraform.Type == typeName })
		for _, plan := range plans {
			rows := review(t, plan, "").Rows
			if len(rows) != 1 || rows[0].Action != tfplan.Unknown {
				t.Fatalf("%s gives %+v", typeName, rows)
			}
			for _, safeguard := range kind.Definition().Rules.Safeguards {
				// The loss of SSL includes that of client certificates.
				if safeguard.Name != "client-certificates" && !slices.Contains(rows[0].Safeguards, safeguard.Name) {
					t.Errorf("%s: %s is not among %v", typeName, safeguard.Name, rows[0].Safeguards)
				}
			}
		}
	}
}

func TestDowntime(t *testing.T) {
	nodes := func(members string) string { return "node_config: [{" + members + "}]" }
	const running = "master_version: 1.33.5-gke.1, "
	for _, c := range [][2]string{
		{update(instance, settings("tier: a"), settings("tier: b")), "db settings.tier restarts it"},
		{update(instance, settings("tier: a"), settings(""), unknown(settings("tier: true"))), "db settings.tier may cause downtime"},
		{update(instance, settings("availability_type: REGIONAL"), settings("")), "db settings.availabilityType restarts it"},
		{update(instance, settings("database_flags: [{name: a, value: b}]"), settings("database_flags: []")), "db settings.databaseFlags may cause downtime"},
		{update(instance, "database_version: POSTGRES_15", "database_version: POSTGRES_16"), "db databaseVersion upgrades it"},
		{update(instance, settings("activation_policy: ALWAYS"), settings("activation_policy: NEVER")), "db settings.0.activation_policy stops it"},
		{update(instance, "instance_type: READ_REPLICA_INSTANCE, master_instance_name: a", "instance_type: CLOUD_SQL_INSTANCE"), "db instance_type promotes it, or switches over to it"},
		{update(instance, "", "instance_type: CLOUD_SQL_INSTANCE"), ""},
		{update(instance, settings("activation_policy: NEVER"), settings("activation_policy: ALWAYS")), ""},
		{update(instance, settings("activation_policy: ALWAYS"), settings(""), unknown(settings("activation_policy: true"))), "db settings.0.activation_policy may cause downtime"},
		{update(instance, settings("activation_policy: NEVER"), settings(""), unknown(settings("activation_policy: true"))), "db settings.activationPolicy may cause downtime"},
		{update(instance, settings("activation_policy: ALWAYS"), settings("activation_policy: ON_DEMAND")), ""},
		{update(instance, settings("tier: a, disk_size: 10, user_labels: {a: b}"), settings("tier: a, disk_size: 20")), ""},

		{update(pool, nodes("machine_type: a"), nodes("machine_type: b")), "p config.machineType recreates or drains its nodes"},
		{update(pool, nodes("gvnic: [{enabled: true}]"), nodes("gvnic: []")), "p config.gvnic.enabled recreates or drains its nodes"},
		{update(pool, "version: 1.32.1-gke.1", "version: 1.33.1-gke.1"), "p version upgrades it"},
		{update(pool, "version: 1.33.1-gke.1", "version: 1.32.1-gke.1"), "p version recreates its nodes at an older version"},
		{update(pool, "version: 1.33.1-gke.1", "version: '1.33'"), ""},
		{update(pool, "version: 1.33.1-gke.1", "", unknown("version: true")), "p version may cause downtime"},
		{update(pool, "node_count: 3", "node_count: 0"), "p node_count removes all its nodes"},
		{update(pool, "node_count: 3, "+nodes("labels: {a: b}"), "node_count: 2, "+nodes("")), ""},

		{update(cluster, running, running+"min_master_version: '1.34'"), "c min_master_version upgrades its control plane"},
		{update(cluster, running, running+"min_master_version: '1.33'"), ""},
		{update(cluster, running+"min_master_version: '1.32'", running+"min_master_version: '1.33'"), ""},
		{update(cluster, "node_version: 1.32.1-gke.1", "node_version: 1.33.1-gke.1"), "default-pool version upgrades it"},
		{update(cluster, nodes("image_type: COS_CONTAINERD"), nodes("image_type: UBUNTU_CONTAINERD")), "default-pool config.imageType recreates or drains its nodes"},
		{update(cluster, "node_pool: [{name: a, node_count: 1}, {name: b, node_count: 1}]", "node_pool: [{name: a, node_count: 1}, {name: b, node_count: 0}]"), "b node_count removes all its nodes"},
	} {
		found := review(t, c[0], "")
		var got []string
		for _, row := range found.WithDowntime() {
			for _, change := range row.Changes {
				if row.Action == tfplan.Disrupt {
					got = append(got, row.Name+" "+change.Path+" "+change.Consequence)
				}
			}
		}
		if strings.Join(got, "; ") != c[1] || slices.ContainsFunc(found.Rows, func(row tfplan.Row) bool { return row.Action == tfplan.Disrupt }) {
			t.Errorf("%s\ngot %q, want %q only with downtime", c[0], got, c[1])
		}
	}
}

func TestReverts(t *testing.T) {
	tier := func(name string) string { return settings("tier: " + name) }
	networks := func(values ...string) string {
		return network("authorized_networks: [{value: " + strings.Join(values, "}, {value: ") + "}]")
	}
	for _, c := range []struct{ stored, live, planned, want string }{
		{tier("a"), tier("b"), tier("a"), `[{"path":"settings.0.tier","before":"b","after":"a"}]`},
		{tier("a"), tier("b"), tier("c"), `[{"path":"settings.0.tier","before":"b","after":"c"}]`},
		{tier("a"), tier("b"), tier("b") + ", deletion_protection: true", "null"},
		{tier("a") + ", maintenance_version: x", tier("a") + ", maintenance_version: y", tier("b") + ", maintenance_version: y", "null"},
		{"", "deletion_policy: DELETE", "deletion_policy: ABANDON", "null"},
		{networks("a"), networks("a", "b"), networks("a"), `"removed":[{"value":"b"}]`},
		{networks("a", "b"), networks("a"), networks("a", "b"), `"added":[{"value":"b"}]`},
		{networks("a"), networks("a", "b"), networks("a", "b", "c"), "null"},
	} {
		var changes []tfplan.Change
		for _, revert := range review(t, update(instance, c.live, c.planned), update(instance, c.stored, c.live)).Reverts {
			changes = append(changes, revert.Change)
		}
		if got := diff.Encode(changes); !strings.Contains(got, c.want) || len(changes) > 1 {
			t.Errorf("%+v gives %s", c, got)
		}
	}
	if got := review(t, change(instance, "create", "", "", ""), destroy(instance, "")).Reverts; len(got) != 1 || !got[0].Deleted {
		t.Errorf("a deletion that is undone gives %+v", got)
	}
}

func TestAListIsShownByItsDifferingEntries(t *testing.T) {
	for _, c := range []struct{ before, after, unknown, want string }{
		{"[a, b, c]", "[c, d, a]", "[]", `[["b"],["d"]]`},
		{"[a, b]", "[a, null]", "[false, true]", `[["b"],["(known after apply)"]]`},
		{"[{name: a, size: 1, config: [{x: 1}]}, {name: b, id: 7}]", "[{name: b}]", "[{id: true}]", `[[{"name":"a","size":1}],null]`},
		{"[{name: a, size: 1, config: [{x: 1, z: 1}]}]", "[{name: a, size: 1, config: [{x: 2, z: 1}]}]", "[]", `[[{"config":[{"x":1}],"name":"a"}],[{"config":[{"x":2}],"name":"a"}]]`},
		{"[]", "[{size: 1}]", "[{id: true}]", `[null,[{"id":"(known after apply)","size":1}]]`},
	} {
		plan := change(cluster, "delete, create", "list: "+c.before, "list: "+c.after, "replace_paths: [[list]], "+unknown("list: "+c.unknown))
		shown := review(t, plan, "").Rows[0].Changes[0]
		if got := diff.Encode([]any{shown.Removed, shown.Added}); got != c.want {
			t.Errorf("%+v gives %s", c, got)
		}
	}
}

func TestNoSecretLeaves(t *testing.T) {
	flags := func(value string) string { return settings("database_flags: [{name: a, value: " + value + "}]") }
	sysctls := func(value string) string {
		return "node_config: [{linux_node_config: [{sysctls: {net.core.somaxconn: " + value + "}}]}]"
	}
	inline := func(members string) string { return "node_pool: [{name: a, " + members + "}]" }
	for _, c := range [][2]string{
		{update(instance, flags("planted"), flags("b"), "before_sensitive: {"+flags("true")+"}"), ""},
		{update(pool, sysctls("a"), sysctls("planted"), "after_sensitive: {"+sysctls("true")+"}"), ""},
		{update(cluster, inline(sysctls("a")), inline(sysctls("planted")), "after_sensitive: {node_pool: true}"), ""},
		{update(instance, "", "backupdr_backup: planted", "after_sensitive: {backupdr_backup: true}"), ""},
		{update(instance, "root_password: planted", "root_password: a"), update(instance, "root_password: a", "root_password: planted")},
		{update(instance, settings("tier: planted"), settings("tier: a")), update(instance, settings("tier: a"), settings("tier: planted"), "after_sensitive: {settings: true}")},
		{change(instance, "delete, create", "replica_configuration: [{client_key: planted}]", "", "replace_paths: [[replica_configuration]]"), ""},
	} {
		found := review(t, c[0], c[1])
		printed := []any{found.Reverts}
		if c[1] == "" {
			printed = append(printed, found.WithDowntime())
		}
		if text, _ := json.Marshal(printed); strings.Contains(string(text), "planted") || !strings.Contains(string(text), tfplan.Sensitive) {
			t.Errorf("%s\ngives %s", c[0], text)
		}
	}
}

func TestUpdatesThatOverwriteAPassword(t *testing.T) {
	const user, owner = "google_sql_user", "project: acme, instance: db, name: app, "
	for _, c := range []struct{ change, row, warning string }{
		{update(instance, "root_password: old", ""), "weaken", ""},
		{update(user, owner+"password: old", owner+"password: ''"), "weaken", ""},
		{update(instance, "root_password: old", "root_password: new"), "", "root_password changes, which overwrites"},
		{update(instance, "", "", unknown("root_password: true")), "", "root_password may change"},
		{update(instance, "root_password: old", "root_password_wo_version: '1'"), "", "root_password_wo_version changes"},
		{update(user, owner+"password_wo_version: 1", owner+"password_wo_version: 2"), "", "password_wo_version changes"},
		{update(user, owner+"database_roles: [a]", owner+"database_roles: [b]"), "", "revokes"},
		{update(instance, "deletion_protection: true", "", unknown("deletion_protection: true")), "", "known only after the apply"},
		{update(instance, "root_password: old", "root_password: old"), "", ""},
		{change(instance, "create", "", "root_password: new", ""), "", ""},
	} {
		found, row := review(t, c.change, ""), ""
		for _, r := range found.Rows {
			row += r.Action
		}
		warnings := strings.Join(found.Warnings, "\n")
		if row != c.row || !strings.Contains(warnings, c.warning) || (warnings == "") != (c.warning == "") {
			t.Errorf("%s\nhas the rows %q and the warnings %q", c.change, row, warnings)
		}
		if shown := diff.Encode(found); strings.Contains(shown, `"old"`) || strings.Contains(shown, `"new"`) {
			t.Errorf("a password is shown: %s", shown)
		}
	}
}
