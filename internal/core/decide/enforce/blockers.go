package enforce

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/decide/backup"
	"github.com/holdfast/holdfast/internal/core/decide/declared"
	"github.com/holdfast/holdfast/internal/core/decide/draft"
	"github.com/holdfast/holdfast/internal/core/decide/facts"
	"github.com/holdfast/holdfast/internal/core/decide/password"
	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// Blocker is the reason why a write is not made now. Its zero value lets the write through.
type Blocker struct {
	State  state.State
	Reason string
	// Temporary is set if Holdfast will make the write without anyone doing anything.
	Temporary bool
}

var (
	// queued is the blocker of a write that only waits for one of Holdfast's own writes to end.
	queued  = Blocker{State: state.Updating, Temporary: true}
	overCap = Blocker{State: state.Parked, Reason: "the fleet's cap on writes was reached", Temporary: true}
)

func (o Blocker) blocks() bool { return o.State != "" }

func waiting(reason string, args ...any) Blocker {
	return Blocker{State: state.Waiting, Reason: fmt.Sprintf(reason, args...), Temporary: true}
}

func leftDrifted(reason string) Blocker { return Blocker{State: state.Drifted, Reason: reason} }

func needsAllow(since string, lacking ...resource.Permission) Blocker {
	return Blocker{State: state.Waiting, Reason: "it needs " + resource.FormatAllow(lacking) + since}
}

func suspended(because string) Blocker {
	return Blocker{State: state.Parked, Reason: "writes are stopped until it is released, because " + because}
}

// forbidden returns the blocker that stops every write to m, going by the documents and stored records alone.
func forbidden(d *draft.Draft, m *state.Status, required resource.Preconditions) Blocker {
	root := d.Root()
	switch {
	case required.Mode != resource.Enforce:
		return leftDrifted("its document only observes")
	case d.Suspension(m) != "":
		return suspended(d.Suspension(m))
	case slices.ContainsFunc(d.Holds, func(doc resource.Document) bool { return doc.Err != nil && doc.Target == root.Ref }):
		_, problem := d.Desired(root)
		return leftDrifted(problem)
	case len(root.Control.Quarantined) > 0:
		return suspended(root.Control.Quarantined[0] + " was corrupt")
	case d.Family.Newer() != nil:
		return leftDrifted("a newer Holdfast wrote the status of " + d.Family.Newer().String())
	case d.ConfigProblem != "" || slices.ContainsFunc(d.Facts.UnknownKinds, func(doc resource.Document) bool { return doc.MaybeConfig }):
		return leftDrifted("the Config is invalid")
	case d.Config.Paused:
		return leftDrifted("the Config has paused all writes")
	case !d.Env.Writable.Allows(m.Kind, m.Project):
		return leftDrifted("Holdfast was deployed with no permission for this write in " + m.Project)
	}
	return Blocker{}
}

// blockerFor returns the blocker of one difference, ignoring what the service is doing right now.
func blockerFor(d *draft.Draft, m *state.Status, desired *resource.Desired, f state.Difference) Blocker {
	if f.Effect == diff.Immutable {
		return Blocker{State: state.Blocked, Reason: "it cannot be changed in place"}
	}
	if attempt := attemptFor(m, f); attempt.Parked != "" {
		return Blocker{State: state.Parked, Reason: strings.TrimSuffix(string(attempt.Parked)+": "+attempt.Detail, ": ")}
	}
	for _, required := range d.Preconditions(m, desired, f.Path) {
		if blocker := checkPreconditions(d, m, required, f); blocker.blocks() {
			return blocker
		}
	}
	if parkIfExhausted(m, f, d.Now) {
		return Blocker{State: state.Parked, Reason: string(state.Fight)}
	}
	return Blocker{}
}

func checkPreconditions(d *draft.Draft, m *state.Status, required resource.Preconditions, f state.Difference) Blocker {
	if blocker := cmp.Or(forbidden(d, m, required), othersChange(required, f)); blocker.blocks() {
		return blocker
	}
	switch lacking := required.Lacks(f.Change); {
	case slices.Contains(lacking, resource.AllowRestart) && f.RestartIsAssumed():
		return needsAllow(", since it is assumed to restart", lacking...)
	case len(lacking) > 0:
		return needsAllow("", lacking...)
	}
	graceEnds := f.Since.Add(d.Config.Grace)
	maybeByPerson := f.Cause == state.ByPerson || f.Cause == state.ByUnknown
	if maybeByPerson && !f.Safeguard.SkipsGrace() && !d.Reached(graceEnds) {
		d.ReconcileAt(graceEnds)
		return waiting("the grace period ends at %s", state.When(graceEnds))
	}
	if opens := required.Window.Next(d.Now); f.Effect != diff.InPlace && opens.After(d.Now) {
		d.ReconcileAt(opens)
		return waiting("its window opens at %s", state.When(opens))
	}
	return Blocker{}
}

// othersChange blocks the repair of changes that are only reported and never reverted.
func othersChange(required resource.Preconditions, f state.Difference) Blocker {
	for _, principal := range f.By {
		if declared.Lists(required.ManagedBy, principal) {
			return leftDrifted(principal + " is in managedBy")
		}
	}
	switch {
	case f.Cause == state.ByUnknown && len(required.ManagedBy) > 0:
		return leftDrifted("it may have been changed by someone in managedBy")
	case f.Path == password.Path && f.Cause != state.ByDocument:
		return leftDrifted("someone else's password is never reverted")
	}
	return Blocker{}
}

// busy returns a blocker if Holdfast's own write or another operation is under way. It may need the list of operations.
func busy(d *draft.Draft, m *state.Status) Blocker {
	control := d.Control()
	if control.Pending() != nil {
		return queued
	}
	for _, member := range []*state.Status{d.Root(), m} {
		if live := d.Reading(member).Live; live != nil && live.Phase != cloud.Ready && live.Phase != cloud.Stopped {
			return waiting("%s is %s", member.Ref, live.Phase)
		}
	}
	switch {
	case !d.Reached(control.NoWriteBefore):
		d.ReconcileAt(control.NoWriteBefore)
		return waiting("Google asked for the write to be tried later")
	case d.Reading(d.Root()).Absent:
		// A resource that does not exist yet has no operations.
		return Blocker{}
	case !draft.Require(d, facts.NeedOperations, d.Facts.Operations):
		return waiting("its operations could not be listed")
	}
	for _, op := range d.Operations() {
		running := !op.Done() && d.Now.Sub(op.Time) < overdueAfter
		if running || op.End.After(d.Facts.ReadAt) && !op.Refused() {
			// Either way, what was read may already be out of date.
			d.Follow(op.Time)
			return waiting("another operation is running")
		}
	}
	return Blocker{}
}

// backupInTheWay waits for a daily backup that is due. A backup that is running is an operation, which holds writes back like any other.
func backupInTheWay(d *draft.Draft) Blocker {
	opened, closes, due := backup.OpenWindow(d.Root(), d.Now)
	if !due || draft.Require(d, facts.NeedBackups, d.Facts.Backups) && backup.RanSince(d.Facts.Backups.Value, opened) {
		return Blocker{}
	}
	d.ReconcileAt(d.Now.Add(5 * time.Minute))
	d.ReconcileAt(closes)
	return waiting("the daily backup is due and has not yet run")
}

// HeldUntil returns when the last hold on m expires, with that hold's reason. It schedules a reconcile for the expiry of each hold.
func HeldUntil(d *draft.Draft, m *state.Status) (end time.Time, reason string) {
	for _, doc := range d.ActiveHolds(m) {
		d.ReconcileAt(doc.Hold.Until.Add(time.Second - time.Nanosecond))
		if doc.Hold.Until.After(end) {
			end, reason = doc.Hold.Until, doc.Hold.Reason
		}
	}
	return end, reason
}
