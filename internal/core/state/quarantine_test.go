package state

import (
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/service/cloudsql"
)

func TestAFreshStatusAssumesOnlyWhatMakesADeletionAlert(t *testing.T) {
	orders := resource.Ref{Kind: cloudsql.Instance, Project: "p", Name: "orders"}
	for _, existed := range []time.Time{{}, noon.Add(-time.Hour)} {
		if got := FreshStatus(orders, existed, noon); got.Alive() == existed.IsZero() || !got.Seen {
			t.Errorf("for one that existed by %s, got %+v", existed, got)
		}
	}
}
