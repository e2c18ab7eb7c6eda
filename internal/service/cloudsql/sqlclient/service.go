// Package sqlclient reads and writes Cloud SQL through the Admin API.
package sqlclient

import (
	"context"
	"net/http"
	"slices"
	"strings"

	sqladmin "google.golang.org/api/sqladmin/v1"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/google/gcp"
	"github.com/holdfast/holdfast/internal/service/cloudsql"
)

const (
	// APIURL is the API's public address.
	APIURL       = "https://sqladmin.googleapis.com/"
	projectPath  = "/v1/projects/{project}"
	instancePath = projectPath + "/instances/{instance}"
)

// AllowedCalls are the only calls that the functions can make, besides the probe.
var AllowedCalls = []gcp.AllowedCall{
	gcp.Read("instances.list", projectPath+"/instances", "cloudsql.instances.list"),
	gcp.Read("instances.get", instancePath, "cloudsql.instances.get"),
	gcp.Read("databases.list", instancePath+"/databases", "cloudsql.databases.list"),
	gcp.Read("users.list", instancePath+"/users", "cloudsql.users.list"),
	gcp.Read("backupRuns.list", instancePath+"/backupRuns", "cloudsql.backupRuns.list"),
	gcp.Read("backups.list", projectPath+"/backups", "cloudsql.backupRuns.list"),
	gcp.Read("instances.getLatestRecoveryTime", instancePath+"/getLatestRecoveryTime", "cloudsql.instances.get"),
	gcp.Read("operations.list", projectPath+"/operations", "cloudsql.instances.get", "cloudsql.instances.list"),
	gcp.Read("operations.get", projectPath+"/operations/{operation}", "cloudsql.instances.get"),
	gcp.Read("flags.list", "/v1/flags"),

	gcp.Write("instances.insert", http.MethodPost, projectPath+"/instances", "cloudsql.instances.create"),
	gcp.Write("instances.patch", http.MethodPatch, instancePath, "cloudsql.instances.update", "cloudsql.instances.get"),
	gcp.Write("databases.insert", http.MethodPost, instancePath+"/databases", "cloudsql.databases.create"),
	gcp.Write("databases.patch", http.MethodPatch, instancePath+"/databases/{database}", "cloudsql.databases.update", "cloudsql.databases.get"),
	gcp.Write("users.insert", http.MethodPost, instancePath+"/users", "cloudsql.users.create"),
	gcp.Write("users.update", http.MethodPut, instancePath+"/users", "cloudsql.users.update"),
}

// RecoveryCalls are used only by holdfast recover. The functions have neither these calls nor their permissions.
var RecoveryCalls = []gcp.AllowedCall{
	gcp.Write("instances.restoreBackup", http.MethodPost, instancePath+"/restoreBackup", "cloudsql.instances.restoreBackup", "cloudsql.backupRuns.get"),
	gcp.Write("instances.clone", http.MethodPost, instancePath+"/clone", "cloudsql.instances.clone"),
	gcp.Write("instances.export", http.MethodPost, instancePath+"/export", "cloudsql.instances.export"),
	gcp.Write("instances.import", http.MethodPost, instancePath+"/import", "cloudsql.instances.import"),
	gcp.Write("backupRuns.insert", http.MethodPost, instancePath+"/backupRuns", "cloudsql.backupRuns.create"),
}

// Variable is the environment variable that points this client at a sandbox.
const Variable = "HOLDFAST_SQLADMIN_ENDPOINT"

// Listing is this client's entry in the list of clients.
var Listing = gcp.Service{
	Root: cloudsql.Instance, Variable: Variable, AllowedCalls: AllowedCalls, RecoveryCalls: RecoveryCalls, OpenProbe: NewProbe, Saved: Saved,
	Open: func(ctx context.Context, endpoint gcp.Endpoint, readOnly bool, more []gcp.AllowedCall) (cloud.Reader, error) {
		return New(ctx, endpoint, readOnly, more...)
	},
	Quota:      500,
	DataWrites: &gcp.DataWrites{Service: cloudsql.Audit.Service, Title: "Cloud SQL", Singular: "database or user", Plural: "databases and users"},
	WriteRoles: []gcp.Role{
		{Name: "holdfastSQLWrite", Purpose: "write to Cloud SQL", Writes: cloudsql.Instance, Setting: "writes.sql", Permissions: gcp.WritePermissions(AllowedCalls, "instances.", "databases.")},
		{Name: "holdfastPasswordWrite", Purpose: "write passwords", Writes: cloudsql.User, Setting: "writes.passwords", Permissions: gcp.WritePermissions(AllowedCalls, "users.")},
	},
	Reasons: []gcp.Reason{
		{Permissions: "cloudsql.instances.get cloudsql.instances.list", Why: "Read settings, operations and how far back the logs reach; notice a missing instance"},
		{Permissions: "cloudsql.databases.list cloudsql.users.list", Why: "Notice a missing or changed database or user. Neither gives data or passwords"},
		{Permissions: "cloudsql.backupRuns.list", Why: "Notice a missed backup; say which backups survive a deletion"},
		{Permissions: "cloudsql.instances.update", Why: "Repair settings"},
		{Permissions: "cloudsql.databases.update cloudsql.databases.get", Why: "Repair a charset or collation; a patch needs both"},
		{Permissions: "cloudsql.instances.create cloudsql.databases.create", Why: "Create what is declared with `allow: [create]` and has never been seen"},
		{Permissions: "cloudsql.users.update", Why: "Set a password, once per secret version"},
		{Permissions: "cloudsql.users.create", Why: "Create a declared user"},
	},
}

// Service implements cloud.Writer for instances, databases and users.
type Service struct {
	api          *sqladmin.Service
	client       *gcp.Client
	endpoint     gcp.Endpoint
	dependencies cloud.Dependencies
}

// The reconciler looks for these interfaces at run time, so a wrong signature would otherwise go unnoticed.
var _ interface {
	cloud.Writer
	cloud.BackupReader
	cloud.BackupLister
	cloud.BackupFinder
	cloud.VaultReader
	cloud.DependencyUser
	cloud.OptionReader
} = (*Service)(nil)

// New returns a Service. It makes no call. If readOnly is set, every write fails with cloud.Denied.
func New(ctx context.Context, endpoint gcp.Endpoint, readOnly bool, more ...gcp.AllowedCall) (*Service, error) {
	api, client, err := gcp.Open(ctx, endpoint, gcp.API{URL: APIURL, AllowedCalls: slices.Concat(AllowedCalls, more), ReadOnly: readOnly}, sqladmin.NewService)
	return &Service{api: api, client: client, endpoint: endpoint}, err
}

// NewConfined returns a Service that reads anywhere, but whose transport lets through only the named writes, and only in one project.
// Their paths have that project in place of a write's own, so the caller must send no write that is meant for another.
func NewConfined(ctx context.Context, endpoint gcp.Endpoint, project string, writes ...string) (*Service, error) {
	var calls []gcp.AllowedCall
	for _, call := range slices.Concat(AllowedCalls, RecoveryCalls) {
		if call.Write {
			call.Path = strings.Replace(call.Path, "{project}", project, 1)
		}
		if !call.Write || slices.Contains(writes, call.Name) {
			calls = append(calls, call)
		}
	}
	api, client, err := gcp.Open(ctx, endpoint, gcp.API{URL: APIURL, AllowedCalls: calls}, sqladmin.NewService)
	return &Service{api: api, client: client, endpoint: endpoint}, err
}
