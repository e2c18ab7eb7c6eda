package report

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/resource"
	_ "github.com/holdfast/holdfast/internal/service"
	"github.com/holdfast/holdfast/internal/service/cloudsql"
	"github.com/holdfast/holdfast/internal/service/kms"
)

// The roots that a failed list leaves to the records come in no order.
func TestExposedReplicasAreInOrderOfName(t *testing.T) {
	primary := resource.NewRef(cloudsql.Instance, "acme", "orders")
	open := map[string]any{"settings": map[string]any{"ipConfiguration": map[string]any{
		"ipv4Enabled": true, "authorizedNetworks": []any{map[string]any{"value": "0.0.0.0/0"}},
	}}}
	var roots []cloud.Resource
	for _, name := range []string{"west", "east"} {
		roots = append(roots, cloud.Resource{Ref: resource.NewRef(cloudsql.Instance, "acme", name), Primary: primary, Role: "replica", Raw: open})
	}
	if got := exposedReplicas(roots)[primary]; !slices.Equal(got, []string{"sql/acme/east", "sql/acme/west"}) {
		t.Errorf("they are %v", got)
	}
}

// withBackup lists one instance, which has one backup.
type withBackup struct {
	cloud.Reader
	live   cloud.Resource
	backup cloud.Backup
}

func (s withBackup) List(context.Context, string) (cloud.Listing, error) {
	return cloud.Listing{Resources: []cloud.Resource{s.live}}, nil
}

func (s withBackup) ProjectBackups(context.Context, string) (cloud.ProjectBackups, error) {
	return cloud.ProjectBackups{ByRoot: map[resource.Ref]cloud.RetainedBackups{s.live.Ref: {Backups: []cloud.Backup{s.backup}}}}, nil
}

func TestABackupWhoseKeyCannotBeReadCountsOnlyIfTheInstanceRunsOnThatKey(t *testing.T) {
	const key = "projects/acme/locations/europe-west1/keyRings/sql/cryptoKeys/orders/cryptoKeyVersions/"
	now := time.Date(2027, 1, 4, 12, 0, 0, 0, time.UTC)
	live := cloud.Resource{
		Ref: resource.NewRef(cloudsql.Instance, "acme", "orders"), Phase: cloud.Ready,
		Retention: &cloud.Retention{Daily: 7, Retained: true}, Needs: []cloud.Need{kms.Need(key + "2")},
	}
	for version, want := range map[string]cloud.Route{"2": cloud.FromBackup, "1": Unknown} {
		backup := cloud.Backup{Outcome: audit.Succeeded, Began: now.Add(-time.Hour), Key: kms.Need(key + version), KeyError: errors.New("no entry")}
		made := Build(t.Context(), cloud.Services{cloudsql.Instance: withBackup{live: live, backup: backup}}, nil, &Records{}, []string{"acme"}, now)
		if made.Rows[0].Route != want || (len(made.Unread) > 0) != (want == Unknown) {
			t.Errorf("under version %s the route is %s, and these are unread: %v", version, made.Rows[0].Route, made.Unread)
		}
	}
}
