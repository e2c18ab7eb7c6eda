package newservice

import (
	"context"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/google/gcp"
	"github.com/holdfast/holdfast/internal/service"
	"github.com/holdfast/holdfast/internal/service/clients"
)

// A made-up service has backups of its own, and children that are neither databases, users nor node pools.
const volume, mount, snapshot resource.Kind = "Volume", "Mount", "Snapshot"

func init() {
	fields := schemas.Object("Bucket")
	service.Register(service.Service{
		Kinds: []*resource.Definition{
			{Kind: volume, Noun: "volume", Word: "vol", Schema: fields},
			{Kind: mount, Parent: volume, Noun: "mount", Word: "mounts", Schema: fields},
			{Kind: snapshot, Parent: volume, Noun: "snapshot", Word: "snapshots"},
		},
		Backups: snapshotRules{},
		Audit:   audit.Source{Root: volume, Service: "volumes.example.com", Read: func(*audit.LogEntry, *audit.Operation) error { return audit.ErrIgnored }},
	})
	clients.All = append(clients.All, gcp.Service{
		Root: volume, Variable: "HOLDFAST_VOLUMES_ENDPOINT",
		Open: func(context.Context, gcp.Endpoint, bool, []gcp.AllowedCall) (cloud.Reader, error) {
			return &volumes, nil
		},
	})
}

type snapshotRules struct{}

func (snapshotRules) Kind() resource.Kind               { return snapshot }
func (snapshotRules) Covers(kind resource.Kind) bool    { return kind == volume }
func (snapshotRules) IsExternal(map[string]any) bool    { return false }
func (snapshotRules) SupportPeriod() time.Duration      { return state.Day }
func (snapshotRules) LongestName(string) int            { return 63 }
func (snapshotRules) BackUpCommand(resource.Ref) string { return "gcloud volumes snapshot" }

func (snapshotRules) RestoreCommand(_ resource.Ref, chosen cloud.Recovery) string {
	if !chosen.Restores() {
		return ""
	}
	return "gcloud volumes restore " + chosen.Backup
}

func (snapshotRules) Remedy(resource.Ref, *cloud.Retention) (words, command string) {
	return "Keep its snapshots.", "gcloud volumes update"
}

// volumeClient maps each volume to the names of its mounts. Each volume leaves one snapshot.
type volumeClient struct {
	sync.Map
	deleted time.Time
}

var volumes volumeClient

func (c *volumeClient) Get(_ context.Context, ref resource.Ref) (cloud.Resource, error) {
	mounts, exists := c.Load(ref)
	if !exists {
		return cloud.Resource{}, gcp.Failure(cloud.NotFound, "there is no such volume")
	}
	raw := map[string]any{"storageClass": "STANDARD"}
	children := state.Map(mounts.([]string), func(name string) cloud.Resource { return cloud.Resource{Ref: ref.Child(mount, name), Raw: raw} })
	return cloud.Resource{Ref: ref, Raw: raw, Embedded: true, Children: children, Retention: &cloud.Retention{Daily: 7, Retained: true}}, nil
}

func (c *volumeClient) List(ctx context.Context, _ string) (listing cloud.Listing, _ error) {
	for key := range c.Range {
		if found, err := c.Get(ctx, key.(resource.Ref)); err == nil {
			listing.Resources = append(listing.Resources, found)
		}
	}
	return listing, nil
}

func (*volumeClient) Backups(context.Context, resource.Ref) ([]cloud.Backup, error) { return nil, nil }

func (*volumeClient) Logs(context.Context, resource.Ref, time.Time) (cloud.Span, error) {
	return cloud.Span{}, nil
}

func (c *volumeClient) RetainedBackups(context.Context, resource.Ref) (cloud.RetainedBackups, error) {
	taken := c.deleted.Add(-time.Hour)
	nightly := cloud.Backup{Name: "nightly", Type: cloud.Automated, Outcome: audit.Succeeded, Began: taken, Time: taken, Orphaned: c.deleted}
	return cloud.RetainedBackups{Backups: []cloud.Backup{nightly}}, nil
}

func TestASecondServiceWithBackupsIsGradedAndWordedAsItself(t *testing.T) {
	box, advance := start(t)
	defer volumes.Clear()
	kept, lost := resource.Ref{Kind: volume, Project: "acme-prod", Name: "kept"}, resource.Ref{Kind: volume, Project: "acme-prod", Name: "lost"}
	volumes.Store(kept, []string{"a", "b"})
	volumes.Store(lost, []string{})
	volumes.deleted = box.Now().Add(90 * time.Minute)
	advance(90 * time.Minute)
	volumes.Store(kept, []string{"a"})
	volumes.Delete(lost)
	advance(3 * time.Hour)

	foreign := regexp.MustCompile(`instance|database|cluster|pool|holdfast recover|[{}]`)
	for ref, command := range map[resource.Ref]string{lost: "gcloud volumes restore nightly", kept.Child(mount, "b"): "holdfast explain vol/acme-prod/kept/mounts/b"} {
		alerts, err := box.Records.OpenAlerts(t.Context(), ref)
		if err != nil || len(alerts) != 1 || alerts[0].Severity != state.Critical || alerts[0].Command != command {
			t.Fatalf("the alerts on %s are %s (%v)", ref, state.Canonical(alerts), err)
		}
		a := alerts[0]
		if said := strings.Join(append(a.Details, a.Summary, a.Impact, a.RecoveryNote, a.Next), "\n"); foreign.MatchString(said) {
			t.Errorf("the alert on %s says:\n%s", ref, said)
		}
	}
}
