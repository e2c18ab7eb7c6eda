package adopt

import (
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/resource"
)

// systemDatabases come with each engine. On another engine the same name is somebody's own.
var systemDatabases = map[string][]string{
	"MYSQL":     {"mysql", "sys", "information_schema", "performance_schema"},
	"POSTGRES":  {"postgres", "template0", "template1", "cloudsqladmin"},
	"SQLSERVER": {"master", "model", "msdb", "tempdb"},
}

// systemUsers belong to MySQL or to Cloud SQL. The default administrator is not one: people use it.
var systemUsers = []string{
	"mysql.sys", "mysql.session", "mysql.infoschema",
	"cloudsqladmin", "cloudsqlagent", "cloudsqlapplier", "cloudsqlexport", "cloudsqlimport", "cloudsqlimportexport",
	"cloudsqlobservability", "cloudsqloneshot", "cloudsqlreplica", "cloudsqlsuperuser",
}

func builtIn(parent cloud.Resource, child resource.Ref) bool {
	version, _ := parent.Raw["databaseVersion"].(string)
	engine, _, _ := strings.Cut(version, "_")
	return child.Kind == resource.SQLDatabase && slices.Contains(systemDatabases[engine], child.Name) ||
		child.Kind == resource.SQLUser && slices.Contains(systemUsers, child.Name)
}
