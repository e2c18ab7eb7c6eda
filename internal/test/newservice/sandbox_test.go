package newservice

import (
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/sandbox"
	"github.com/holdfast/holdfast/internal/sandbox/scene"
	"github.com/holdfast/holdfast/internal/service/clients"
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
