package resource

import (
	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/schema"
)

// Kinds that a document can declare.
const (
	SQLInstance Kind = "SQLInstance"
	SQLDatabase Kind = "SQLDatabase"
	SQLUser     Kind = "SQLUser"
	GKECluster  Kind = "GKECluster"
	GKENodePool Kind = "GKENodePool"
)

// Kinds that appear only in audit entries and alerts.
const (
	SQLBackup Kind = "SQLBackup"
	Project   Kind = "Project"
	LogSink   Kind = "LogSink"
)

const refForms = "sql/PROJECT/INSTANCE, optionally with /databases/NAME or /users/NAME, or gke/PROJECT/LOCATION/CLUSTER, optionally with /pools/NAME"

// definitions says what each kind is. Other code asks a Kind for its Definition.
var definitions = []*Definition{
	{
		Kind: SQLInstance, Word: "sql", APIKind: "sql#instance", Audited: []string{"instances"},
		Imported: []string{"google_sql_database_instance", "sql/SQLInstance", "sql/DatabaseInstance", "database/CloudSQLInstance", "database/CloudsqlInstance"},
		schema:   schema.SQLAdmin("DatabaseInstance"), rules: &diff.SQLInstance, Chosen: instanceChoices, OptIn: "HOLDFAST_SQL_WRITE_PROJECTS",
		Password: PasswordAtCreation, Labels: "settings.userLabels", Protection: "settings.deletionProtectionEnabled", BackedUp: true, HoldsData: true,
		Required: "settings.tier",
	},
	{
		Kind: SQLDatabase, Parent: SQLInstance, Word: "databases", freeName: true, APIKind: "sql#database", Audited: []string{"databases"},
		Imported: []string{"google_sql_database", "sql/SQLDatabase", "sql/Database"},
		schema:   schema.SQLAdmin("Database"), rules: &diff.SQLDatabase, Chosen: databaseChoices, HoldsData: true, OptIn: "HOLDFAST_SQL_WRITE_PROJECTS",
		builtIn: map[string]string{
			"MYSQL": "mysql sys information_schema performance_schema", "POSTGRES": "postgres template0 template1 cloudsqladmin",
			"SQLSERVER": "master model msdb tempdb",
		},
	},
	{
		Kind: SQLUser, Parent: SQLInstance, Word: "users", freeName: true, Account: true, APIKind: "sql#user", Audited: []string{"users"},
		Imported: []string{"google_sql_user", "sql/SQLUser", "sql/User"},
		schema:   schema.SQLAdmin("User"), rules: &diff.SQLUser, Chosen: userChoices, OptIn: "HOLDFAST_PASSWORD_WRITE_PROJECTS",
		Password: PasswordKept, placeholder: "root",
		// The default administrator is not among these, since people use it.
		builtIn: map[string]string{"": `mysql.sys mysql.session mysql.infoschema cloudsqladmin cloudsqlagent cloudsqlapplier cloudsqlexport
			cloudsqlimport cloudsqlimportexport cloudsqlobservability cloudsqloneshot cloudsqlreplica cloudsqlsuperuser`},
	},
	{Kind: SQLBackup, Parent: SQLInstance, Word: "backups", freeName: true, Backup: true, Audited: []string{"backupRuns", "backups"}},
	{
		Kind: GKECluster, Word: "gke", Located: true, Audited: []string{"Cluster"},
		Imported: []string{"google_container_cluster", "container/ContainerCluster", "container/Cluster", "container/GKECluster"},
		schema:   schema.Container("Cluster"), rules: &diff.GKECluster, Chosen: clusterChoices, OptIn: "HOLDFAST_GKE_WRITE_PROJECTS",
		Labels: "resourceLabels", NeedsAPI: true,
	},
	{
		Kind: GKENodePool, Parent: GKECluster, Word: "pools", Located: true, Audited: []string{"NodePool"},
		Imported: []string{"google_container_node_pool", "container/ContainerNodePool", "container/NodePool"},
		schema:   schema.Container("NodePool"), rules: &diff.GKENodePool, Chosen: poolChoices, OptIn: "HOLDFAST_GKE_WRITE_PROJECTS",
		placeholder: "default-pool",
	},
}
