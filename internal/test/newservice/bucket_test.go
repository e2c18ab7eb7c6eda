package newservice

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/schema"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/google/gcp"
	"github.com/holdfast/holdfast/internal/service"
	"github.com/holdfast/holdfast/internal/service/clients"
)

const bucket resource.Kind = "Bucket"

var schemas = schema.NewTable("Bucket labels rw map:string\nBucket storageClass rw string\n")

func init() {
	service.Register(service.Service{
		Kinds: []*resource.Definition{{
			Kind: bucket, Noun: "bucket", Word: "gcs", Schema: schemas.Object("Bucket"), Labels: "labels", NotRebuilt: "Its objects are gone.",
		}},
		Audit: audit.Source{Root: bucket, Service: "storage.googleapis.com", Methods: regexp.MustCompile(`^storage[.]buckets[.](create|update|delete)$`), Read: readEntry},
	})
	clients.All = append(clients.All, gcp.Service{
		Root: bucket, Variable: "HOLDFAST_STORAGE_ENDPOINT",
		Open: func(context.Context, gcp.Endpoint, bool, []gcp.AllowedCall) (cloud.Reader, error) {
			return &buckets, nil
		},
	})
}

func readEntry(e *audit.LogEntry, op *audit.Operation) error {
	verb, watched := map[string]audit.Verb{"create": audit.Create, "update": audit.Update, "delete": audit.Delete}[strings.TrimPrefix(e.Method, "storage.buckets.")]
	if !watched {
		return audit.ErrIgnored
	}
	ref := resource.Ref{Kind: bucket, Project: e.Project(), Name: e.Labels.Text("bucket_name")}
	*op = audit.Operation{Ref: ref, Verb: verb, Method: e.Method}
	return audit.CheckName("bucket", ref.Name)
}

// storage stands in for a client and the API behind it. It has no children, operations, backups or writes.
type storage struct{ sync.Map }

var buckets storage

func (s *storage) Get(_ context.Context, ref resource.Ref) (cloud.Resource, error) {
	if _, exists := s.Load(ref); !exists {
		return cloud.Resource{}, gcp.Failure(cloud.NotFound, "there is no such bucket")
	}
	return cloud.Resource{Ref: ref, Raw: map[string]any{"storageClass": "STANDARD"}}, nil
}

func (s *storage) List(ctx context.Context, project string) (listing cloud.Listing, _ error) {
	for key := range s.Range {
		if found, err := s.Get(ctx, key.(resource.Ref)); err == nil && found.Ref.Project == project {
			listing.Resources = append(listing.Resources, found)
		}
	}
	return listing, nil
}

func bucketDeletion(name string, at time.Time) []byte {
	return fmt.Appendf(nil, `{"logName": "projects/acme-prod/logs/cloudaudit.googleapis.com%%2Factivity", "insertId": %[1]q, "timestamp": %[2]q,
		"resource": {"labels": {"project_id": "acme-prod", "bucket_name": %[1]q}},
		"protoPayload": {"serviceName": "storage.googleapis.com", "methodName": "storage.buckets.delete", "authenticationInfo": {"principalEmail": "dev@example.com"}}}`,
		name, at.Format(time.RFC3339))
}

func TestItsDeletionPages(t *testing.T) {
	box, advance := start(t)
	wantPage := func(ref resource.Ref, summary string) {
		t.Helper()
		alerts, err := box.Records.OpenAlerts(t.Context(), ref)
		if err != nil || len(alerts) != 1 || alerts[0].Severity != state.Critical || alerts[0].Summary != summary {
			t.Fatalf("the alerts are %s (%v)", state.Canonical(alerts), err)
		}
		if a := alerts[0]; !strings.Contains(a.RecoveryNote, "Its objects are gone.") || a.Command != "holdfast explain "+ref.String() {
			t.Errorf("the alert says %q, and to run %s", a.RecoveryNote, a.Command)
		}
	}
	logged, unlogged := resource.Ref{Kind: bucket, Project: "acme-prod", Name: "invoices"}, resource.Ref{Kind: bucket, Project: "acme-prod", Name: "photos"}
	buckets.Store(logged, true)
	buckets.Store(unlogged, true)
	advance(90 * time.Minute)

	buckets.Clear()
	box.Log(bucketDeletion("invoices", box.Now()))
	advance(2 * time.Minute)
	wantPage(logged, "gcs/acme-prod/invoices was deleted by dev@example.com")

	// The sweep finds the one whose entry was lost.
	advance(2 * time.Hour)
	wantPage(unlogged, "gcs/acme-prod/photos was deleted by someone unknown")

	if parsed, err := resource.ParseRef("gcs/acme-prod/invoices"); err != nil || parsed != logged || !strings.Contains(audit.SinkFilter(), "storage.googleapis.com") {
		t.Errorf("its REF reads as %v (%v), and the sink's filter is:\n%s", parsed, err, audit.SinkFilter())
	}
}
