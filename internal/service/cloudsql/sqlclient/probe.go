package sqlclient

import (
	"context"
	"net/http"
	"slices"
	"strings"

	sqladmin "google.golang.org/api/sqladmin/v1"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/google/gcp"
)

// probeCalls require no permission, since the call is meant to be refused. The probe has its own client, so that the main client stays read-only.
var probeCalls = []gcp.AllowedCall{gcp.Write("backupRuns.insert", http.MethodPost, instancePath+"/backupRuns")}

// NewProbe returns a function that sends probes. It makes no call.
func NewProbe(ctx context.Context, endpoint gcp.Endpoint) (cloud.Probe, error) {
	api, _, err := gcp.Open(ctx, endpoint, gcp.API{URL: APIURL, AllowedCalls: probeCalls}, sqladmin.NewService)
	return func(ctx context.Context, project, name string) error {
		if !strings.HasPrefix(name, audit.ProbePrefix) {
			return gcp.Failure(cloud.Refused, "%q is not the name of a probe", name)
		}
		_, err := api.BackupRuns.Insert(project, name, &sqladmin.BackupRun{}).Context(ctx).Do()
		err = gcp.Classify(err)
		if slices.Contains([]cloud.Fault{cloud.Denied, cloud.NotFound, cloud.Refused}, cloud.FaultOf(err)) {
			return nil
		}
		return err
	}, err
}
