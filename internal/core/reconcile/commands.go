package reconcile

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/core/alert"
	"github.com/holdfast/holdfast/internal/core/decide"
	"github.com/holdfast/holdfast/internal/core/decide/deletion"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// ForCommands returns an engine for what people do from the command line. What it stores is published by the next tick.
func ForCommands(store Store, describe alert.Describe, now time.Time) *Engine {
	return &Engine{Store: store, Describe: describe, Now: func() time.Time { return now }}
}

// Release lets ref be written again.
func (e *Engine) Release(ctx context.Context, ref resource.Ref) error {
	return e.change(ctx, ref.Root(), func(family *state.Family) decide.Result { return decide.Release(family, ref, e.Now()) })
}

// RevokeAnnouncements must be called before ref's announcements are removed, so that they still cover a deletion that has already begun.
func (e *Engine) RevokeAnnouncements(ctx context.Context, ref resource.Ref) error {
	return e.change(ctx, ref.Root(), func(family *state.Family) decide.Result { return decide.Revoke(family, ref, e.Now()) })
}

// Found stores the evidence of deletions that a command has read in root's family.
func (e *Engine) Found(ctx context.Context, root resource.Ref, found deletion.Unstored) error {
	return e.change(ctx, root, func(family *state.Family) decide.Result { return decide.Found(family, found, e.Now()) })
}

// ErrOvertaken means that somebody else has acted since a recovery was planned.
var ErrOvertaken = errors.New("somebody else came first")

// Recovering stores the progress of a person's recovery of ref. A nil run ends the recovery with nothing recovered.
// known is the progress that the run last read or wrote. If another run has moved on from that, the error is ErrOvertaken.
func (e *Engine) Recovering(ctx context.Context, ref resource.Ref, known, run *state.Recovering) error {
	overtaken := func(family *state.Family) error {
		if m := family.Member(ref); m != nil && m.RecoveryOvertaken(known, run) {
			return fmt.Errorf("%w: another run has taken up the recovery of %s", ErrOvertaken, ref)
		}
		return nil
	}
	err := e.changeUnless(ctx, ref.Root(), overtaken, func(family *state.Family) decide.Result { return decide.Recovering(family, ref, run, e.Now()) })
	copyIsContested := run != nil && run.Contested && run.Operation != ""
	if err == nil && copyIsContested && run.Target != ref {
		// A copy under the old name needs no such step: the read that finds the new generation suspends the writes.
		err = e.change(ctx, run.Target, func(family *state.Family) decide.Result { return decide.Contested(family, e.Now()) })
	}
	return err
}

// IncidentRecovered resolves the alert with this key, if it is a mass deletion's.
func (e *Engine) IncidentRecovered(ctx context.Context, key string) error {
	return e.updateAlert(ctx, key, func(stored *state.Alert) {
		if stored.Type == state.MassDeletion {
			stored.Resolve("all that could be recovered is back", e.Now())
		}
	})
}

// Recovered ends the recovery of members of one family.
func (e *Engine) Recovered(ctx context.Context, replacements []deletion.Replacement) error {
	if err := e.passOnImportance(ctx, replacements[0]); err != nil {
		return err
	}
	err := e.change(ctx, replacements[0].Lost.Root(), func(family *state.Family) decide.Result { return decide.Recovered(family, replacements, e.Now()) })
	if err != nil {
		return err
	}
	// No audit entry reports the children that come with a copy, so they are listed.
	return e.markDue(ctx, []Request{{Root: replacements[0].As.Root(), Children: true}})
}

// passOnImportance makes the replacement of a critical instance or cluster critical too, whatever its name and labels.
func (e *Engine) passOnImportance(ctx context.Context, r deletion.Replacement) error {
	if !r.Lost.IsRoot() {
		return nil
	}
	lost, err := e.Store.Begin(ctx).Family(r.Lost)
	if err != nil || !decide.WasCritical(lost, r, e.Now()) {
		return err
	}
	return e.change(ctx, r.As, func(family *state.Family) decide.Result { return decide.Replaces(family, r.Lost, e.Now()) })
}

var (
	// ErrNoAlert means that no alert has the key.
	ErrNoAlert = errors.New("there is no such alert")
	// ErrNotDismissable is returned for an alert that resolves when its condition ends, and not at a person's request.
	ErrNotDismissable = errors.New("cannot be resolved by hand")
)

// Dismiss resolves an alert that only a person can resolve, and returns the alert.
func (e *Engine) Dismiss(ctx context.Context, key, who, why string) (stored *state.Alert, err error) {
	err = e.update(ctx, func(tx state.Tx) (err error) {
		stored, err = tx.Alert(key)
		switch {
		case err != nil:
			return err
		case stored.Revision == 0:
			return ErrNoAlert
		case !stored.Resolved && !alert.Dismissable(stored.Content) && !isForgotten(tx, stored):
			return ErrNotDismissable
		}
		resolution := strings.TrimSuffix("closed by "+who+": "+why, ": ")
		if stored.Resolve(resolution, e.Now()) {
			stored.ResolvedBy = who
		}
		if stored.Mass != nil && !slices.Contains(stored.Mass.QuietedAs, resolution) {
			stored.Mass.QuietedAs = append(stored.Mass.QuietedAs, resolution)
		}
		return nil
	})
	return stored, err
}

// isForgotten reports whether an alert on a resource's condition is missing from that resource's status, so that nothing else would resolve it.
func isForgotten(tx state.Tx, stored *state.Alert) bool {
	keptElsewhere := []state.AlertType{state.Pipeline, state.InvalidDesired, state.WriteCap, state.Test}
	if slices.Contains(keptElsewhere, stored.Type) || !stored.Kind.HasStatus() {
		return false
	}
	family, err := state.FamilyWith(tx, stored.Root(), stored.Ref)
	return err == nil && !slices.ContainsFunc(family.Members, func(m *state.Status) bool {
		_, isOpen := m.Open[stored.Key]
		return isOpen || m.Newer
	})
}

// OpenInIncident returns an incident's open alerts, after finishing any merge that the last delivery left undone.
func (e *Engine) OpenInIncident(ctx context.Context, key string) ([]*state.Alert, error) {
	leader, err := e.Store.Begin(ctx).Alert(key)
	if err == nil {
		err = e.merge(ctx, *leader)
	}
	if err != nil {
		return nil, err
	}
	return e.Store.OpenInIncident(ctx, key)
}

// TestAlert is an alert that someone requested as a test. It is routed and delivered like any other.
type TestAlert struct {
	// ID must be new each time, or the receivers of an earlier test would get this test whatever their filters.
	ID       string
	Severity state.Severity
	// Project and Labels are optional.
	Project string
	Labels  map[string]string
}

// StartTest puts the test alert in the outbox, due at the next tick.
func (e *Engine) StartTest(ctx context.Context, test TestAlert) (*state.Alert, error) {
	a := alert.Alert{Key: alert.Key(state.Test, test.ID), Type: state.Test, Severity: test.Severity, Finding: alert.Test{}}
	if test.Project != "" {
		a.Ref = resource.ProjectRef(test.Project)
	}
	return e.changeTest(ctx, alert.Change{Key: a.Key, Alert: &a, Labels: test.Labels})
}

// EndTest resolves the test alert, so that no incident stays open.
func (e *Engine) EndTest(ctx context.Context, key string) (*state.Alert, error) {
	return e.changeTest(ctx, alert.Resolve(key, "the test is over"))
}

func (e *Engine) changeTest(ctx context.Context, change alert.Change) (changed *state.Alert, err error) {
	err = e.updateAlert(ctx, change.Key, func(stored *state.Alert) {
		if change.Apply(stored, e.Describe, e.Now()) {
			stored.Due = e.Now().Truncate(time.Second)
		}
		changed = stored
	})
	return changed, err
}

// CheckTest reads the test alert, and reports whether each of its receivers has been tried.
func (e *Engine) CheckTest(ctx context.Context, key string) (stored *state.Alert, tried bool, err error) {
	stored, err = e.Store.Begin(ctx).Alert(key)
	if err != nil {
		return nil, false, err
	}
	tried = stored.Received > 0
	for _, delivery := range stored.Deliveries {
		tried = tried && (delivery.Revision > 0 || delivery.Error != "")
	}
	return stored, tried, nil
}
