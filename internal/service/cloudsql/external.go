package cloudsql

import (
	"regexp"

	"github.com/holdfast/holdfast/internal/core/resource"
)

var instanceExternal = resource.External{
	APIKind: "sql#instance", Always: []string{"settings", "kind"}, AssetType: "sqladmin.googleapis.com/Instance", Link: regexp.MustCompile(`/projects/([^/]+)/instances/([^/]+)$`),
	Manifests: []string{"sql/SQLInstance", "sql/DatabaseInstance", "database/CloudSQLInstance", "database/CloudsqlInstance"},
	Terraform: resource.Terraform{
		Type: "google_sql_database_instance", ImportID: "projects/{project}/instances/{name}", Primary: "master_instance_name",
		Computed: []string{
			"ipAddress", "firstIpAddress", "publicIpAddress", "privateIpAddress", "maintenanceVersion", "instanceType",
			"settings.effectiveAvailabilityType", "settings.pricingPlan", "settings.replicationType", "settings.locationPreference",
		},
		Unread:   []string{"clone", "restore_backup_context", "backupdr_backup", "point_in_time_restore_context"},
		Triggers: instanceTriggers, Weakest: weakestInstance,
	},
	Conversion: instanceConversion,
}

var databaseExternal = resource.External{
	APIKind: "sql#database", NamesParent: true, Manifests: []string{"sql/SQLDatabase", "sql/Database"},
	Terraform: resource.Terraform{Type: "google_sql_database", ImportID: "projects/{project}/instances/{instance}/databases/{name}"},
}

var userExternal = resource.External{
	APIKind: "sql#user", NamesParent: true, Manifests: []string{"sql/SQLUser", "sql/User"},
	Terraform: resource.Terraform{
		Type: "google_sql_user", ImportID: "{project}/{instance}/{host}/{name}", Computed: []string{"sqlServerUserDetails"}, Triggers: userTriggers,
	},
}

var otherInstance = resource.Referent{Kinds: []string{"SQLInstance", "DatabaseInstance", "CloudSQLInstance"}, Format: "{project}:{name}"}

var instanceConversion = resource.Conversion{
	Renames: map[string][]string{
		"dataDiskSizeGb":              {"diskSize"},
		"dataDiskType":                {"diskType"},
		"storageAutoResize":           {"diskAutoresize"},
		"storageAutoResizeLimit":      {"diskAutoresizeLimit"},
		"denyMaintenancePeriods":      {"denyMaintenancePeriod"},
		"crashSafeReplicationEnabled": {"crashSafeReplication"},
		"settingsVersion":             {"version"},
		"consumerProject":             {"consumerServiceProjectId"},
		"masterInstanceName":          {"masterInstance"},
		"failoverDrReplicaName":       {"failoverDrReplica"},

		"diskEncryptionConfiguration.kmsKeyName": {"encryptionKeyName", "encryptionKMSCryptoKey"},
		"mysqlReplicaConfiguration.": {
			"caCertificate", "clientCertificate", "connectRetryInterval", "dumpFilePath", "masterHeartbeatPeriod", "sslCipher", "username",
			"verifyServerCertificate",
		},
	},
	References: map[string]resource.Referent{
		"privateNetwork": resource.VPCNetwork, "consumerNetwork": resource.VPCNetwork, "kmsKeyName": resource.CryptoKey,
		"masterInstanceName": otherInstance, "failoverDrReplicaName": otherInstance,
		"bucket":           {Kinds: []string{"StorageBucket", "Bucket"}, Format: "gs://{name}"},
		"allocatedIpRange": {Kinds: []string{"ComputeAddress", "GlobalAddress"}, Format: "{name}"},
	},
	Instructions: []string{"clone", "cloneSource", "restoreBackupContext", "pointInTimeRestoreContext", "backupdrBackup", "finalBackupDescription"},
	Secrets: []string{
		"rootPassword", "rootPasswordSecretRef", "rootPasswordWo", "rootPasswordWoVersion", "rootPasswordWoSecretRef", "clientKey", "clientKeySecretRef",
	},
	ExplicitZeros: []string{"ipConfiguration.ipv4Enabled", "settings.storageAutoResize", "maintenanceWindow.hour"},
}
