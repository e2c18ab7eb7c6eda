package state

import (
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/core/resource"
)

func TestAStandInAssumesOnlyWhatMakesADeletionAlert(t *testing.T) {
	orders := resource.Ref{Kind: resource.SQLInstance, Project: "p", Name: "orders"}
	for lastKnown, alive := range map[State]bool{InSync: true, "": true, Deleted: false, Missing: false} {
		if got := StandIn(orders, lastKnown, noon).Alive(); got != alive {
			t.Errorf("one that was last %q is alive: %t", lastKnown, got)
		}
	}
	assumed := StandIn(orders, InSync, noon).Current()
	if assumed.AssumedBefore(noon.Add(-time.Hour)) || !assumed.AssumedBefore(noon.Add(time.Hour)) {
		t.Error("want only an instance created after the damage taken for another")
	}
}

func TestAMendedStatusKeepsTheDeletionThatItsStandInSaw(t *testing.T) {
	mended := &Status{State: InSync, Incarnations: []Incarnation{{ID: "old"}}, Open: map[string]OpenAlert{"drift": {Digest: "said"}}}
	mended.Resume(&Status{State: Deleted, Incarnations: []Incarnation{{Tombstone: &Tombstone{Gone: true}}}, Open: map[string]OpenAlert{"missing": {}}})
	if mended.Alive() || mended.State != Deleted || len(mended.Open) != 2 || mended.Open["drift"].Digest != "" {
		t.Errorf("got %+v", mended)
	}
}

func TestAMendedAlertKeepsWhatItsStandInSaid(t *testing.T) {
	start := time.Date(2027, 1, 4, 12, 0, 0, 0, time.UTC)
	raised := func(summary string, minute time.Duration) *Alert {
		a := &Alert{}
		a.Raise(Content{Summary: summary}, start.Add(minute*time.Minute))
		return a
	}
	for name, c := range map[string]struct {
		reason   string
		standIn  *Alert
		summary  string
		revision int
	}{
		"Later":   {"The follow-up replaces the first word, and is sent again in case that was.", raised("was deleted", 2), "was deleted", 2},
		"Earlier": {"What was raised after the mending stands.", raised("old", 0), "is being deleted", 1},
		"Blank":   {"A stand-in that was never raised says nothing.", &Alert{}, "is being deleted", 1},
	} {
		mended := raised("is being deleted", 1)
		if mended.Resume(c.standIn); mended.Summary != c.summary || mended.Revision != c.revision {
			t.Errorf("%s: %s Got %q in revision %d", name, c.reason, mended.Summary, mended.Revision)
		}
	}
}
