// Package cloudsql has all that Holdfast knows of Cloud SQL, short of calling it: its kinds, audit entries, comparison rules, safeguards,
// commands, and other tools' names for its fields.
package cloudsql

import (
	_ "embed" // for the schema
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/schema"
)

// The kinds. A backup appears only in audit entries and alerts.
const (
	Instance resource.Kind = "SQLInstance"
	Database resource.Kind = "SQLDatabase"
	User     resource.Kind = "SQLUser"
	Backup   resource.Kind = "SQLBackup"
)

//go:embed schema.txt
var schemaText string

//go:embed gcloud.txt
var gcloudText string

// Schemas are the objects of sqladmin/v1.
var Schemas = schema.NewTable(gcloudText, schemaText)

// Kinds says what each kind is.
var Kinds = []*resource.Definition{
	{
		Kind: Instance, Noun: "instance", Word: "sql", External: instanceExternal,
		Schema: Schemas.Object("DatabaseInstance"), Rules: &instanceRules, Chosen: instanceChoices, OptIn: "HOLDFAST_SQL_WRITE_PROJECTS",
		Password: resource.PasswordAtCreation, Labels: "settings.userLabels", Protection: protection, Required: tier,
	},
	{Kind: Backup, Parent: Instance, Noun: "backup", Word: "backups", FreeName: true},
	{
		Kind: Database, Parent: Instance, Noun: "database", Word: "databases", FreeName: true, External: databaseExternal,
		Schema: Schemas.Object("Database"), Rules: &databaseRules, Chosen: databaseChoices, OptIn: "HOLDFAST_SQL_WRITE_PROJECTS",
		BuiltIn: isSystemDatabase,
	},
	{
		Kind: User, Parent: Instance, Noun: "user", Word: "users", FreeName: true, Account: true, Shortens: shortensAddress, External: userExternal,
		Schema: Schemas.Object("User"), Rules: &userRules, Chosen: userChoices, OptIn: "HOLDFAST_PASSWORD_WRITE_PROJECTS",
		Password: resource.PasswordKept, Placeholder: "root", BuiltIn: isSystemUser,
		NotRebuilt: "Its grants must be made anew, and its password too unless its document names a secret.",
	},
}

var systemDatabases = map[string][]string{
	mysql:     {"mysql", "sys", "information_schema", "performance_schema"},
	postgres:  {"postgres", "template0", "template1", "cloudsqladmin"},
	sqlServer: {"master", "model", "msdb", "tempdb"},
}

func isSystemDatabase(name string, instance map[string]any) bool {
	return slices.Contains(systemDatabases[engineOf(instance["databaseVersion"])], name)
}

// systemUsers leaves out the default administrator, since people use that account.
var systemUsers = strings.Fields(`mysql.sys mysql.session mysql.infoschema cloudsqladmin cloudsqlagent cloudsqlapplier cloudsqlexport
	cloudsqlimport cloudsqlimportexport cloudsqlobservability cloudsqloneshot cloudsqlreplica cloudsqlsuperuser`)

func isSystemUser(name string, _ map[string]any) bool { return slices.Contains(systemUsers, name) }

// shortensAddress reports whether listed is an IAM user's address as Cloud SQL shortens it.
func shortensAddress(name, listed string) bool {
	rest, starts := strings.CutPrefix(strings.ToLower(name), strings.ToLower(listed))
	cutAtBoundary := rest == "" || rest[0] == '@' || rest == ".gserviceaccount.com"
	return starts && strings.Contains(name, "@") && cutAtBoundary
}
