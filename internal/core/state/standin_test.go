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
