package replay

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/service/cloudsql"
)

// A repeated update takes the verdict of the first. This test fails if the decision comes to depend on more than such an update's signature.
func TestRepeatedUpdatesAreClassifiedAsIfEachWereDecided(t *testing.T) {
	instance := resource.Ref{Kind: cloudsql.Instance, Project: "acme", Name: "orders"}
	hints := []audit.Hint{"", audit.HintPassword, audit.HintRoles, audit.HintLeaseLabels, audit.HintEmpty, audit.HintProtectionOff, audit.HintRestore}
	log, at := New(Options{Self: "self"}), time.Date(2027, 1, 4, 0, 0, 0, 0, time.UTC)
	add := func(op audit.Operation) {
		at = at.Add(7 * time.Hour)
		op.ID, op.Time, op.End = fmt.Sprint(log.operations.count), at, at
		log.operations.add(&op)
	}
	for _, verb := range []audit.Verb{audit.Other, audit.Create, audit.Delete, audit.Create, audit.Delete} {
		add(audit.Operation{Ref: instance, Verb: verb, Outcome: audit.Succeeded})
		for _, ref := range []resource.Ref{instance, instance.Child(cloudsql.User, "app"), {Kind: resource.LogSink, Project: "acme", Name: "holdfast"}} {
			for _, hint := range hints {
				for _, outcome := range []audit.Outcome{audit.Started, audit.Succeeded, audit.Denied} {
					for _, principal := range []string{"self", "bob"} {
						add(audit.Operation{Ref: ref, Verb: audit.Update, Hint: hint, Outcome: outcome, Actor: audit.Actor{Principal: principal}})
					}
				}
			}
		}
	}
	var want []state.Operation
	stored := newRecords(nil)
	for _, number := range log.operations.oldestFirst() {
		want = append(want, stored.replay(log.operations.operation(number), log.env).History...)
	}
	slices.SortStableFunc(stored.raised, func(a, b *state.Alert) int { return a.Time.Compare(b.Time) })
	got := log.Classify()
	if diff := cmp.Diff(want, got.Operations) + cmp.Diff(stored.raised, got.Alerts); diff != "" {
		t.Error(diff)
	}
}
