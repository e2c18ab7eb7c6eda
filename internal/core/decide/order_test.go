package decide_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/holdfast/holdfast/internal/core/alert"
	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/decide"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// act has people drop and create two children, and perhaps delete the instance, and returns the entries in the order of events.
func act(w *World, seed int) (entries []audit.Operation) {
	exists := map[resource.Ref]bool{Shop: true, App: true}
	for _, n := range rapid.SliceOfN(rapid.IntRange(0, 255), 2, 7).Example(seed) {
		ref, verb := []resource.Ref{Shop, App}[n%2], audit.Create
		if exists[ref] {
			verb = audit.Delete
		}
		op := w.After(time.Minute).Op(verb, ref, []string{Robot, Person}[n/2%2])
		first := with(op, audit.Started)
		if n/4%4 == 0 {
			op.Outcome = audit.Failed
		} else {
			exists[ref] = !exists[ref]
		}
		// As in Cloud SQL, only the first entry names the child.
		op.Name = ""
		entries = append(entries, first, op)
	}
	w.Children = nil
	for _, ref := range []resource.Ref{Shop, App} {
		if exists[ref] {
			w.Children = append(w.Children, cloud.Resource{Ref: ref})
		}
	}
	if seed%3 == 0 {
		op := w.After(time.Minute).Op(audit.Delete, Orders, Robot)
		entries, w.Live = append(entries, with(op, audit.Started), op), nil
	}
	w.Operations = nil
	return entries
}

// openAfter delivers the entries, with a read after each that asks for one, and sums up the alerts that are left open without their keys.
func openAfter(w *World, entries []audit.Operation) string {
	history, open := map[string]state.Operation{}, map[string]string{}
	note := func() {
		for _, row := range w.Last.History {
			history[row.ID] = history[row.ID].Merge(row)
		}
		for _, change := range w.Last.Alerts {
			if change.Alert == nil {
				delete(open, change.Key)
			} else if deleted, is := change.Alert.Finding.(alert.Deleted); is {
				open[change.Key] = fmt.Sprint(deleted.Operation.Ref, " ", deleted.Operation.ID, " ", deleted.Operation.Principal, " ", change.Alert.Severity)
			}
		}
	}
	for _, entry := range entries {
		w.After(time.Minute).Decide(func() decide.Result { return decide.Entry(w.Family, history[entry.ID], entry, w.Env, w.Now) })
		note()
		if w.Last.Reconcile {
			w.Reconcile()
			note()
		}
	}
	w.After(2 * time.Hour).Reconcile()
	note()
	return strings.Join(slices.Sorted(maps.Values(open)), "\n")
}

func TestAnyOrderAndRepetitionOfTheEntriesLeavesTheSameAlertsOpen(t *testing.T) {
	start := func(seed int) (*World, []audit.Operation) {
		w := newWorld(t).Has(Shop, App).Declare(Shop, "").Reconcile()
		if seed%2 == 0 {
			w.Hold([]resource.Ref{Shop, App, Orders}[seed/2%3], "deletion: true, by: "+Robot).Reconcile()
		}
		entries := act(w, seed)
		return w.After(time.Minute), entries
	}
	alerted := 0
	for seed := range 150 {
		want := openAfter(start(seed))
		alerted += min(len(want), 1)
		for order := range 3 {
			w, entries := start(seed)
			shuffled := rapid.Permutation(slices.Concat(entries, entries[:len(entries)*order/2])).Example(seed + order)
			if got := openAfter(w, shuffled); got != want {
				t.Fatalf("story %d, in order %d, leaves open:\n%s\nwant:\n%s", seed, order, got, want)
			}
		}
	}
	if alerted < 100 {
		t.Errorf("only %d stories raised an alert", alerted)
	}
}
