// Package sqldrill is Cloud SQL's part in a drill: the settings of a copy, its cost, and the only call in Holdfast that deletes.
// The functions never import it.
package sqldrill

import (
	"context"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	sqladmin "google.golang.org/api/sqladmin/v1"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/google/gcp"
	"github.com/holdfast/holdfast/internal/service/cloudsql"
	"github.com/holdfast/holdfast/internal/service/cloudsql/sqlclient"
)

// Scratch reads instances anywhere. It restores, patches and deletes them only in the scratch project.
type Scratch struct {
	*sqlclient.Service
	// deleter has a transport of its own, which lets through one call.
	deleter *sqladmin.Service
	project string
	// network is the private network of every copy. If it is empty, a copy has only a public address.
	network string
}

// writes are the drill's calls that do not delete.
var writes = []string{"instances.restoreBackup", "instances.patch"}

func deletion(project string) gcp.AllowedCall {
	return gcp.Write("instances.delete", http.MethodDelete, "/v1/projects/"+project+"/instances/{instance}", "cloudsql.instances.delete")
}

var networkName = regexp.MustCompile(`^projects/[a-z0-9][a-z0-9.:-]*/global/networks/[a-z][a-z0-9-]*$`)

// Open makes no call. network may be empty, a network's full name, or the name of one in the scratch project.
func Open(ctx context.Context, endpoint gcp.Endpoint, project, network string) (*Scratch, error) {
	// The id becomes part of the allowed paths, where a brace would make it match every project.
	if !resource.IsProjectID(project) {
		return nil, fmt.Errorf("--scratch-project takes a project's id, such as acme-drills, and %q is none", project)
	}
	networkPath := cloudsql.NetworkPath(project, network)
	if network != "" && !networkName.MatchString(networkPath) {
		return nil, fmt.Errorf("--network takes a network's name, or projects/PROJECT/global/networks/NAME, and %q is neither", network)
	}
	service, err := sqlclient.NewConfined(ctx, endpoint, project, writes...)
	if err != nil {
		return nil, err
	}
	deleter, _, err := gcp.Open(ctx, endpoint, gcp.API{URL: sqlclient.APIURL, AllowedCalls: []gcp.AllowedCall{deletion(project)}, Deletes: true}, sqladmin.NewService)
	return &Scratch{Service: service, deleter: deleter, project: project, network: networkPath}, err
}

// Kind is the kind whose backups are drilled.
func (*Scratch) Kind() resource.Kind { return cloudsql.Instance }

// Connection returns the name by which clients connect to an instance: project:region:name.
func (*Scratch) Connection(live cloud.Resource) string { return diff.Text(live.Raw["connectionName"]) }

// checkTarget refuses what cannot be a copy. It proves nothing of what passes.
func (s *Scratch) checkTarget(ref resource.Ref) error {
	if ref.Kind != cloudsql.Instance || ref.Project != s.project || !strings.HasPrefix(ref.Name, state.DrillPrefix) {
		return gcp.Failure(cloud.Refused, "Holdfast did not write to %s: a drill writes only to its copies in %s", ref, s.project)
	}
	return nil
}

// Send restores or patches a copy.
func (s *Scratch) Send(ctx context.Context, write cloud.Write) (audit.Operation, error) {
	if err := s.checkTarget(write.Ref); err != nil {
		return audit.Operation{}, err
	}
	return s.Service.Send(ctx, write)
}

// Delete deletes an instance without a final backup. The caller must have proved that the instance is the drill's own copy.
func (s *Scratch) Delete(ctx context.Context, copied resource.Ref) (audit.Operation, error) {
	if err := s.checkTarget(copied); err != nil {
		return audit.Operation{}, err
	}
	reply, err := s.deleter.Instances.Delete(copied.Project, copied.Name).EnableFinalBackup(false).Context(ctx).Do()
	if err != nil {
		return audit.Operation{}, gcp.Classify(err)
	}
	op, usable := cloudsql.FromOperation(*gcp.Typed[cloudsql.Operation](reply))
	return gcp.Started("instances.delete", copied, op, usable)
}
