package ui

import (
	"slices"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/core/state"
)

func TestALostDependencyCountsDown(t *testing.T) {
	now := time.Date(2027, time.January, 4, 12, 0, 0, 0, time.UTC)
	for left, want := range map[time.Duration]string{30*day - time.Hour: "29 days left", day: "24 hours left", time.Minute: "1 minute left", 0: "deadline passed"} {
		alert := &state.Alert{Content: state.Content{Dependency: &state.Dependency{Deadline: now.Add(left)}}}
		if got := newFleet(records{now: now}).card(alert).Due.Left; got != want {
			t.Errorf("with %s left, the card says %q", left, got)
		}
	}
}

func TestOnlyTheCommandsThatAnAlertListsAreOffered(t *testing.T) {
	var card alertCard
	card.Mentioned = []string{"holdfast recover a", "holdfast recover a --run"}
	got := card.Phrases("Run holdfast recover a --run, or holdfast recover a. The reason was: holdfast release b")
	want := []phrase{{"Run ", "holdfast recover a --run"}, {", or ", "holdfast recover a"}, {". The reason was: holdfast release b", ""}}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestAReplayPromisesNoFollowUp(t *testing.T) {
	deleted := &state.Alert{Content: state.Content{Key: "k", Deletion: &state.Deletion{}, RecoveryNote: "Not known yet. A follow-up will give it."}}
	if note := newFleet(records{}).card(deleted).RecoveryNote; note != "" {
		t.Errorf("the card says %q", note)
	}
}

func TestTheHeadlineCountsAlertsAndNotIncidents(t *testing.T) {
	alerts := []*state.Alert{
		{Content: state.Content{Key: "a", Severity: state.Warning}},
		{Content: state.Content{Key: "b", Severity: state.Warning, Incident: "a"}},
	}
	if got := newFleet(records{alerts: alerts, now: time.Now()}).overview(filter{}, extent{}).Headline; got != "2 open alerts" {
		t.Errorf("the headline is %q", got)
	}
}
