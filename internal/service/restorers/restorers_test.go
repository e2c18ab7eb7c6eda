package restorers

import (
	"testing"

	"github.com/holdfast/holdfast/internal/core/resource"
	_ "github.com/holdfast/holdfast/internal/service"
)

// An alert offers holdfast recover for every kind that is not watch-only.
func TestEveryKindThatIsNotWatchOnlyCanBeRecovered(t *testing.T) {
	kinds := resource.Declarable()
	if len(kinds) == 0 {
		t.Fatal("no kind is registered")
	}
	for _, kind := range kinds {
		if recoverable := All[kind.Root()] != nil; recoverable == kind.IsWatchOnly() {
			t.Errorf("%s: recoverable is %t, and so is watch-only", kind, recoverable)
		}
	}
}
