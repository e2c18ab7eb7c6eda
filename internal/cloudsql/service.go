// Package cloudsql reads and writes Cloud SQL through the Admin API.
package cloudsql

import (
	"context"
	"fmt"
	"net/http"

	sqladmin "google.golang.org/api/sqladmin/v1"

	"github.com/holdfast/holdfast/internal/cloud"
	"github.com/holdfast/holdfast/internal/gcp"
)

const (
	projectPath  = "/v1/projects/{project}"
	instancePath = projectPath + "/instances/{instance}"
)

// Routes are the only calls that a Service can make.
var Routes = []gcp.Route{
	read("instances.list", projectPath+"/instances", "cloudsql.instances.list"),
	read("instances.get", instancePath, "cloudsql.instances.get"),
	read("databases.list", instancePath+"/databases", "cloudsql.databases.list"),
	read("users.list", instancePath+"/users", "cloudsql.users.list"),
	read("backupRuns.list", instancePath+"/backupRuns", "cloudsql.backupRuns.list"),
	read("backups.list", projectPath+"/backups", "cloudsql.backupRuns.list"),
	read("operations.list", projectPath+"/operations", "cloudsql.instances.get", "cloudsql.instances.list"),
	read("operations.get", projectPath+"/operations/{operation}", "cloudsql.instances.get"),
	read("flags.list", "/v1/flags"),

	write("instances.insert", http.MethodPost, projectPath+"/instances", "cloudsql.instances.create"),
	write("instances.patch", http.MethodPatch, instancePath, "cloudsql.instances.update", "cloudsql.instances.get"),
	write("databases.insert", http.MethodPost, instancePath+"/databases", "cloudsql.databases.create"),
	write("databases.patch", http.MethodPatch, instancePath+"/databases/{database}", "cloudsql.databases.update", "cloudsql.databases.get"),
	write("users.insert", http.MethodPost, instancePath+"/users", "cloudsql.users.create"),
	write("users.update", http.MethodPut, instancePath+"/users", "cloudsql.users.update"),
}

func read(name, path string, permissions ...string) gcp.Route {
	return gcp.Route{Name: name, Method: http.MethodGet, Path: path, Permissions: permissions}
}

func write(name, method, path string, permissions ...string) gcp.Route {
	return gcp.Route{Name: name, Method: method, Path: path, Permissions: permissions, Write: true}
}

// Service implements cloud.Service for instances, databases and users.
type Service struct{ api *sqladmin.Service }

var _ cloud.Service = (*Service)(nil)

// New returns a Service. It makes no call. If readOnly is set, every write fails with cloud.Denied.
func New(ctx context.Context, endpoint gcp.Endpoint, readOnly bool) (*Service, error) {
	options, err := endpoint.ClientOptions(ctx, gcp.API{URL: "https://sqladmin.googleapis.com/", Routes: Routes, ReadOnly: readOnly})
	if err != nil {
		return nil, err
	}
	api, err := sqladmin.NewService(ctx, options...)
	if err != nil {
		return nil, fmt.Errorf("starting the Cloud SQL client: %w", err)
	}
	return &Service{api: api}, nil
}

func failure(fault cloud.Fault, format string, args ...any) error {
	return &cloud.Error{Fault: fault, Message: fmt.Sprintf(format, args...)}
}
