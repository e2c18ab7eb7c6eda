package newservice

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/sandbox"
	"github.com/holdfast/holdfast/internal/sandbox/scene"
	"github.com/holdfast/holdfast/internal/service/clients"
	"github.com/holdfast/holdfast/internal/tools/report"
	"github.com/holdfast/holdfast/internal/tools/ui"
)

func start(t *testing.T) (box *scene.Scene, advance func(time.Duration)) {
	box, err := scene.Start(t.Context(), sandbox.Options{Env: map[string]string{"HOLDFAST_PROJECTS": "acme-prod"}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(box.Close)
	return box, func(by time.Duration) {
		if err := box.Advance(t.Context(), by); err != nil {
			t.Fatal(err)
		}
	}
}

// A client with no endpoint calls Google itself.
func TestTheSandboxKeepsAServiceThatItDoesNotFakeOnLoopback(t *testing.T) {
	box, _ := start(t)
	for _, s := range clients.All {
		if url := box.FunctionEnv()[s.Variable]; !strings.HasPrefix(url, "http://127.0.0.1:") {
			t.Errorf("%s is %q", s.Variable, url)
		}
	}
}

func TestAMassDeletionOffersNoRecoveryOfWhatIsOnlyWatched(t *testing.T) {
	box, advance := start(t)
	names := []string{"one", "two", "three"}
	for _, name := range names {
		buckets.Store(resource.Ref{Kind: bucket, Project: "acme-prod", Name: name}, true)
	}
	advance(90 * time.Minute)
	buckets.Clear()
	for _, name := range names {
		box.Log(bucketDeletion(name, box.Now()))
	}
	advance(30 * time.Minute)
	alerts, err := box.Records.OpenAlerts(t.Context(), resource.Ref{})
	mass := state.First(alerts, func(a *state.Alert) bool { return a.Type == state.MassDeletion })
	if err != nil || mass == nil {
		t.Fatalf("the alerts are %s (%v)", state.Canonical(alerts), err)
	}
	if !strings.Contains(mass.RecoveryNote, "3 are only watched") || strings.Contains(mass.RecoveryNote, "can be restored") || mass.Command != "holdfast alerts --open" {
		t.Errorf("it says %q, and to run %s", mass.RecoveryNote, mass.Command)
	}
}

func TestAReportDoesNotVouchForWhatAServiceHasNoRuleFor(t *testing.T) {
	box, _ := start(t)
	buckets.Store(resource.Ref{Kind: bucket, Project: "acme-prod", Name: "invoices"}, true)
	defer buckets.Clear()
	records, err := report.Load(t.Context(), box.Records, box.Now())
	if err != nil {
		t.Fatal(err)
	}
	rows := report.Build(t.Context(), cloud.Services{bucket: &buckets}, nil, records, []string{"acme-prod"}, box.Now()).Rows
	if len(rows) != 1 || rows[0].Exposed != nil || rows[0].Exposure().Text != "not checked" {
		t.Errorf("the rows are %s", state.Canonical(rows))
	}
}

func TestThePagesOfferNoRecoveryOfWhatIsOnlyWatched(t *testing.T) {
	box, advance := start(t)
	buckets.Store(resource.Ref{Kind: bucket, Project: "acme-prod", Name: "invoices"}, true)
	advance(90 * time.Minute)
	buckets.Clear()
	box.Log(bucketDeletion("invoices", box.Now()))
	advance(30 * time.Minute)
	page := httptest.NewRecorder()
	ui.Server{Connect: func(ctx context.Context, read func(context.Context, ui.Store, time.Time) error) error {
		return read(ctx, box.Records, box.Now())
	}}.ServeHTTP(page, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "http://localhost/", nil))
	if text := page.Body.String(); !strings.Contains(text, "only watches it") || strings.Contains(text, "can be restored") {
		t.Errorf("the page is:\n%s", text)
	}
}
