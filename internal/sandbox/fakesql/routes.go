package fakesql

import (
	"net/http"
	"reflect"
	"strconv"

	sqladmin "google.golang.org/api/sqladmin/v1"

	"github.com/holdfast/holdfast/internal/sandbox/fakeapi"
)

type route struct {
	pattern string
	serve   func(*Server, *call) (any, error)
	// The other fields are for writes.
	method  string       // as audit logs name it, after "cloudsql."
	message string       // the request's protobuf type
	schema  reflect.Type // of the body, if there is one
}

func (r route) creates() bool { return r.method == "instances.create" }

// on finds a call's target instance, checks the precondition, and passes the instance to serve.
func on(requires precondition, serve func(*Server, *call, *instance) (any, error)) func(*Server, *call) (any, error) {
	return func(s *Server, c *call) (any, error) {
		in, err := s.find(c, requires)
		if err != nil {
			return nil, err
		}
		return serve(s, c, in)
	}
}

var (
	instanceSchema = reflect.TypeFor[sqladmin.DatabaseInstance]()
	databaseSchema = reflect.TypeFor[sqladmin.Database]()
	userSchema     = reflect.TypeFor[sqladmin.User]()
)

const (
	inProject  = " /projects/{project}"
	inInstance = inProject + "/instances/{instance}"
	inDatabase = inInstance + "/databases/{database}"
	inVault    = inProject + "/locations/{location}/backupVaults/{vault}/dataSources/{source}/backups"
)

var routes = []route{
	{pattern: "GET /flags", serve: (*Server).listFlags},
	{pattern: "GET" + inProject + "/instances", serve: (*Server).listInstances},
	{pattern: "GET" + inProject + "/operations", serve: (*Server).listOperations},
	{pattern: "GET" + inProject + "/operations/{operation}", serve: (*Server).getOperation},
	{pattern: "GET" + inProject + "/backups", serve: (*Server).listBackups},
	{pattern: "GET" + inProject + "/backups/{backup}", serve: (*Server).getBackup},
	{pattern: "GET" + inInstance, serve: (*Server).getInstance},
	{pattern: "GET" + inInstance + "/getLatestRecoveryTime", serve: (*Server).getRecoveryTimes},
	{pattern: "GET" + inVault, serve: (*Server).listVault},
	{pattern: "GET" + inVault + "/{backup}", serve: (*Server).getVaultBackup},
	{pattern: "GET" + inInstance + "/databases", serve: on(serving, (*Server).listDatabases)},
	{pattern: "GET" + inDatabase, serve: on(serving, (*Server).getDatabase)},
	{pattern: "GET" + inInstance + "/users", serve: on(serving, (*Server).listUsers)},
	{pattern: "GET" + inInstance + "/users/{name}", serve: on(serving, (*Server).getUser)},
	{pattern: "GET" + inInstance + "/backupRuns", serve: on(reachable, (*Server).listBackupRuns)},
	{pattern: "GET" + inInstance + "/backupRuns/{id}", serve: on(reachable, (*Server).getBackupRun)},

	{"POST" + inProject + "/instances", (*Server).insertInstance, "instances.create", "SqlInstancesInsertRequest", instanceSchema},
	{"PATCH" + inInstance, on(idle, (*Server).updateInstance), "instances.update", "SqlInstancesPatchRequest", instanceSchema},
	{"PUT" + inInstance, on(idle, (*Server).updateInstance), "instances.update", "SqlInstancesUpdateRequest", instanceSchema},
	{"DELETE" + inInstance, on(idle, (*Server).deleteInstance), "instances.delete", "SqlInstancesDeleteRequest", nil},
	{"POST" + inInstance + "/restart", on(serving, (*Server).restartInstance), "instances.restart", "SqlInstancesRestartRequest", nil},
	{"POST" + inInstance + "/promoteReplica", on(serving, (*Server).promoteReplica), "instances.promoteReplica", "SqlInstancesPromoteReplicaRequest", nil},
	{"POST" + inInstance + "/failover", on(serving, (*Server).failover), "instances.failover", "SqlInstancesFailoverRequest", reflect.TypeFor[sqladmin.InstancesFailoverRequest]()},
	{"POST" + inInstance + "/clone", (*Server).cloneInstance, "instances.clone", "SqlInstancesCloneRequest", reflect.TypeFor[sqladmin.InstancesCloneRequest]()},
	{"POST" + inInstance + "/restoreBackup", (*Server).restoreBackup, "instances.restoreBackup", "SqlInstancesRestoreBackupRequest", reflect.TypeFor[sqladmin.InstancesRestoreBackupRequest]()},

	{"POST" + inInstance + "/export", on(serving, (*Server).exportDatabase), "instances.export", "SqlInstancesExportRequest", reflect.TypeFor[sqladmin.InstancesExportRequest]()},
	{"POST" + inInstance + "/import", on(notReplica, (*Server).importDatabase), "instances.import", "SqlInstancesImportRequest", reflect.TypeFor[sqladmin.InstancesImportRequest]()},

	{"POST" + inInstance + "/databases", on(notReplica, (*Server).insertDatabase), "databases.create", "SqlDatabasesInsertRequest", databaseSchema},
	{"PATCH" + inDatabase, on(notReplica, (*Server).updateDatabase), "databases.update", "SqlDatabasesUpdateRequest", databaseSchema},
	{"PUT" + inDatabase, on(notReplica, (*Server).updateDatabase), "databases.update", "SqlDatabasesUpdateRequest", databaseSchema},
	{"DELETE" + inDatabase, on(notReplica, (*Server).deleteDatabase), "databases.delete", "SqlDatabasesDeleteRequest", nil},

	{"POST" + inInstance + "/users", on(notReplica, (*Server).insertUser), "users.create", "SqlUsersInsertRequest", userSchema},
	{"PUT" + inInstance + "/users", on(notReplica, (*Server).updateUser), "users.update", "SqlUsersUpdateRequest", userSchema},
	{"DELETE" + inInstance + "/users", on(notReplica, (*Server).deleteUser), "users.delete", "SqlUsersDeleteRequest", nil},

	{"POST" + inInstance + "/backupRuns", on(notReplica, (*Server).insertBackupRun), "backupRuns.create", "SqlBackupRunsInsertRequest", reflect.TypeFor[sqladmin.BackupRun]()},
	{"DELETE" + inInstance + "/backupRuns/{id}", on(reachable, (*Server).deleteBackupRun), "backupRuns.delete", "SqlBackupRunsDeleteRequest", nil},
	{"DELETE" + inProject + "/backups/{backup}", (*Server).deleteBackup, "backups.delete", "DeleteBackupRequest", nil},
}

// unknownCall does not answer 404, which a client could take for a missing resource.
func (*Server) unknownCall(c *call) (any, error) {
	return nil, fakeapi.Reasonf(http.StatusNotImplemented, "notImplemented", "The sandbox does not serve %s %s.", c.Method, c.URL.Path)
}

var (
	errNotFound   = fakeapi.Reasonf(http.StatusNotFound, "notFound", "Not Found")
	errNoInstance = fakeapi.Reasonf(http.StatusNotFound, "instanceDoesNotExist", "The Cloud SQL instance does not exist.")
	errNotRunning = invalid("Invalid request since instance is not running.")
	errBusy       = fakeapi.Reasonf(http.StatusConflict, "operationInProgress",
		"Operation failed because another operation was already in progress. Try your request after the current operation is complete.")
	errWrongState = fakeapi.Reasonf(http.StatusConflict, "invalidState",
		"The instance or operation is not in an appropriate state to handle the request.")
)

func invalid(format string, args ...any) error {
	return fakeapi.Reasonf(http.StatusBadRequest, "invalid", "Invalid request: "+format, args...)
}

func required(field string) error {
	return fakeapi.Reasonf(http.StatusBadRequest, "required", "Missing parameter: %s.", field)
}

// link is the URL by which the service names a resource.
func link(version, path string) string {
	if version != "v1" {
		version = "sql/" + version
	}
	return "https://sqladmin.googleapis.com/" + version + "/" + path
}

// listing is a list reply, which has no key for what is empty.
func listing[T any](kind string, items []T, nextPageToken string) object {
	return fakeapi.OmitEmpty(object{"kind": kind, "items": items, "nextPageToken": nextPageToken})
}

func (c *call) pageSize(parameter string) (int, error) {
	const byDefault, maxSize = 500, 1000
	given := c.Query(parameter)
	if given == "" || given == "0" {
		return byDefault, nil
	}
	n, err := strconv.Atoi(given)
	if err != nil || n < 1 {
		return 0, invalid("%s must be a positive number.", parameter)
	}
	return min(n, maxSize), nil
}

// newestFirst returns a page of items, which are in rising order of position.
// The token is a position, so that later additions shift nothing.
func newestFirst[T, R any](c *call, sizeParameter string, items []T, position func(T) int64, show func(T) R) (page []R, next string, err error) {
	size, err := c.pageSize(sizeParameter)
	if err != nil {
		return nil, "", err
	}
	i := len(items) - 1
	if token := c.Query("pageToken"); token != "" {
		from, err := strconv.ParseInt(token, 36, 64)
		if err != nil {
			return nil, "", invalid("The page token is not valid.")
		}
		for i >= 0 && position(items[i]) > from {
			i--
		}
	}
	for ; i >= 0 && len(page) < size; i-- {
		page = append(page, show(items[i]))
	}
	if i >= 0 {
		next = strconv.FormatInt(position(items[i]), 36)
	}
	return page, next, nil
}
