package state

import (
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/core/resource"
)

func TestAFreshStatusAssumesOnlyWhatMakesADeletionAlert(t *testing.T) {
	orders := resource.Ref{Kind: resource.SQLInstance, Project: "p", Name: "orders"}
	for _, existed := range []bool{true, false} {
		if got := FreshStatus(orders, existed, noon); got.Alive() != existed || !got.Seen {
			t.Errorf("for one that existed (%t), got %+v", existed, got)
		}
	}
	assumed := FreshStatus(orders, true, noon).Current()
	if assumed.AssumedBefore(noon.Add(-time.Hour)) || !assumed.AssumedBefore(noon.Add(time.Hour)) {
		t.Error("want only an instance created after the damage taken for another")
	}
}
