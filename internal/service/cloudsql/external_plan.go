package cloudsql

import (
	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/resource"
)

// instanceTriggers leave out clone and point_in_time_restore_context, which the provider reads only at creation.
var instanceTriggers = append(passwordTriggers("root_password", "the default user's password"), []resource.Trigger{
	{Argument: "restore_backup_context", Outcome: resource.Overwrites, Consequence: "restores that backup over all its data"},
	{Argument: "backupdr_backup", Outcome: resource.Overwrites, Consequence: "restores that backup over all its data"},
	{Argument: "settings.0.activation_policy", To: "NEVER", Outcome: resource.Disrupts, Consequence: "stops it"},
	{
		Argument: "instance_type", To: "CLOUD_SQL_INSTANCE", Outcome: resource.Disrupts, Consequence: "promotes it, or switches over to it",
		If: func(before, _ map[string]any) bool { return before["instance_type"] == "READ_REPLICA_INSTANCE" },
	},
}...)

var userTriggers = append(passwordTriggers("password", "its password"),
	resource.Trigger{Argument: "database_roles", Outcome: resource.Resets, Consequence: "revokes every role that is not listed"})

// passwordTriggers cover a password and its write-only form, of which a plan shows only a version.
func passwordTriggers(argument, password string) []resource.Trigger {
	version, overwrites := argument+"_wo_version", "overwrites "+password+", and cuts off the clients that use the old one"
	return []resource.Trigger{
		{Argument: argument, Outcome: resource.Resets, Consequence: overwrites},
		{Argument: version, Outcome: resource.Resets, Consequence: overwrites},
		{
			Argument: argument, To: "", Outcome: resource.Weakens, Consequence: "replaces " + password + " with an empty one",
			If: func(_, after map[string]any) bool { return diff.IsZero(after[version]) },
		},
	}
}

var weakestInstance = map[string]any{
	"settings.activation_policy":           "NEVER",
	"settings.availability_type":           "ZONAL",
	"settings.deletion_protection_enabled": false,
	"settings.retain_backups_on_delete":    false,

	"settings.final_backup_config.enabled":        false,
	"settings.final_backup_config.retention_days": 1.0,

	"settings.backup_configuration.enabled":                                    false,
	"settings.backup_configuration.binary_log_enabled":                         false,
	"settings.backup_configuration.point_in_time_recovery_enabled":             false,
	"settings.backup_configuration.transaction_log_retention_days":             1.0,
	"settings.backup_configuration.backup_retention_settings.retained_backups": 1.0,

	"settings.ip_configuration.ipv4_enabled":              true,
	"settings.ip_configuration.require_ssl":               false,
	"settings.ip_configuration.ssl_mode":                  anySSLMode,
	"settings.ip_configuration.authorized_networks":       []any{map[string]any{"value": "0.0.0.0/0"}},
	"settings.ip_configuration.authorized_networks.value": "0.0.0.0/0",
}
