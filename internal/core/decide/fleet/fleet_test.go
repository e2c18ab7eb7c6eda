package fleet

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/core/state"
)

func TestEverySecretIsReadOnceAndTakesItsTurnToBeFirst(t *testing.T) {
	using := func(names ...string) *state.Status {
		root := &state.Status{Live: &state.Observed{}, Control: &state.Control{}}
		root.Control.Secrets = map[string]string{}
		for _, name := range names {
			root.Control.Secrets[name] = "a version"
		}
		return root
	}
	gone := using("unused")
	gone.Generations = []state.Generation{{Deletion: &state.DeletionRecord{}}}
	first := map[string]bool{}
	for hour := range 24 {
		names := Secrets([]*state.Status{using("a", "b"), using("b", "c"), gone}, time.Date(2027, 1, 4, hour, 0, 0, 0, time.UTC))
		if !slices.Equal(slices.Sorted(slices.Values(names)), []string{"a", "b", "c"}) {
			t.Fatalf("got %q", names)
		}
		first[names[0]] = true
	}
	if len(first) != 3 {
		t.Errorf("only %v came first", first)
	}
}

func TestManyProjectsAreSweptEvenlyAndKeepTheirMinutes(t *testing.T) {
	minutesOf := func(count int) map[string]int {
		var projects []string
		for i := range count {
			projects = append(projects, fmt.Sprintf("acme-%04d", i))
		}
		minutes := map[string]int{}
		for minute := range 60 {
			swept := SweptAt(projects, nil, time.Date(2027, 1, 4, 12, minute, 0, 0, time.UTC))
			if len(swept) > count/60+1 {
				t.Fatalf("%d of %d projects are swept at minute %d", len(swept), count, minute)
			}
			for _, project := range swept {
				minutes[project] = minute
			}
		}
		if len(minutes) != count {
			t.Fatalf("%d of %d projects are swept", len(minutes), count)
		}
		return minutes
	}
	after := minutesOf(1010)
	for project, minute := range minutesOf(1000) {
		if moved := after[project] - minute; moved < -1 || moved > 1 {
			t.Errorf("ten more projects moved %s by %d minutes", project, moved)
		}
	}
}
