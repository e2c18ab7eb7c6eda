package decide

import (
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

const (
	// maxUnjudged bounds the root's record. Older operations keep the verdict "change".
	maxUnjudged = 20
	// maxUnnamed bounds the deletions that wait to learn which child they were of. Any more alert without.
	maxUnnamed = 100
	// callWindow is how long after its intent a call of this release, or an earlier one, may begin.
	callWindow = 3 * time.Minute
)

// Routine reports whether an entry will probably lead to a look, and holds nothing that must not wait for one.
func Routine(entry audit.Operation) bool {
	return entry.Done() && entry.Verb != audit.Delete && inFamily(entry)
}

func inFamily(op audit.Operation) bool {
	return op.Root() != resource.Ref{} && op.Kind != resource.SQLBackup
}

// NeedsWholeFamily reports whether judging op takes the documents and children, or only the root's status.
func NeedsWholeFamily(op audit.Operation) bool {
	return op.Verb == audit.Delete || op.Verb == audit.Create && op.Kind != resource.SQLBackup
}

// Watches reports whether op is Holdfast's concern. Of the log sinks, only its own is.
func (e Env) Watches(op audit.Operation) bool {
	if op.Kind != resource.LogSink {
		return true
	}
	return op.Name == e.Sink || e.Sink == "" && strings.Contains(op.Name, "holdfast")
}

// Entry judges an audit entry, given what history already holds of its operation. It needs no live read.
func Entry(family *state.Family, stored state.Operation, entry audit.Operation, env Env, now time.Time) Result {
	j := newJudge(family, env, now)
	op := stored.Operation.Merge(entry)
	if stored.ID != "" && state.Canonical(op) == state.Canonical(stored.Operation) {
		// A redelivery, perhaps because the worker died before the read that should have followed.
		j.Look = inFamily(op) && len(family.Members) > 0 && entry.Done() && j.control().Dirty && !InBurst(j.control())
		return j.Result
	}
	echo := stored.Echo || j.claim(op)
	if !echo && op.Principal != "" && strings.EqualFold(op.Principal, env.Self) {
		j.misuse(op)
	}
	row := state.Operation{Operation: op, Verdict: j.verdict(op, echo), Echo: echo}
	j.History = append(j.History, row)
	if inFamily(op) {
		j.await(row, stored.Refined())
	}
	return j.Result
}

func (j *judge) verdict(op audit.Operation, echo bool) state.Verdict {
	if op.Verb == audit.Delete && op.Kind != resource.LogSink {
		return j.deletion(op)
	}
	switch {
	case op.Refused():
		if op.Hint == audit.HintRestore && len(j.family.Members) > 0 {
			j.restoreFailed(op)
		}
		return state.VerdictFailed
	case op.Kind == resource.LogSink:
		alert := aboutOperation(op, state.Pipeline, state.Critical, "The log sink %s was %sd by %s", op.Name, op.Verb, who(op.Actor))
		alert.Details = []string{"If it no longer delivers audit entries, deletions are found only by the hourly sweep."}
		alert.Command = command("doctor")
		j.raise(alert)
	case op.Hint == audit.HintProtectionOff && j.env.Offline:
		// With no read to come, the request is the only witness.
		note(j.member(op.Ref), state.Event{At: op.Time, What: protectionOff, By: op.Principal})
	case op.Hint == audit.HintRestore:
		j.restored(op)
	case op.Verb == audit.Create && op.Kind != resource.SQLBackup && op.Name != "":
		j.created(op)
	}
	switch {
	case echo:
		return state.VerdictSelf
	case op.System:
		return state.VerdictSystem
	}
	return state.VerdictChange
}

// claim reports whether op is our own write, and gives its id to an intent that never learned it.
func (j *judge) claim(op audit.Operation) bool {
	ourPrincipal := op.Principal != "" && strings.EqualFold(op.Principal, j.env.Self)
	if j.env.Offline {
		return ourPrincipal
	}
	if j.isOurs(op.ID) {
		return true
	}
	if !ourPrincipal || len(j.family.Members) == 0 {
		return false
	}
	intents := j.control().Intents
	for i := len(intents) - 1; i >= 0; i-- {
		intent := &intents[i]
		if op.Refused() && explains(*intent, op) {
			// A rejected call has no operation id to record. If it had one, the list of operations gives it.
			return true
		}
		if intent.OperationID == "" && !intent.Rejected && explains(*intent, op) {
			intent.OperationID = op.ID
			if !intent.Settled {
				// The call has been made, whether or not its worker manages to say so.
				j.control().Lease = nil
			}
			return true
		}
	}
	return false
}

func (j *judge) isOurs(operationID string) bool {
	return len(j.family.Members) > 0 && operationID != "" &&
		slices.ContainsFunc(j.control().Intents, func(intent state.Intent) bool { return intent.OperationID == operationID })
}

// clockSkew is how far our clock and Google's may be taken to differ.
const clockSkew = 5 * time.Second

// explains reports whether op could be the call that intent announced.
func explains(intent state.Intent, op audit.Operation) bool {
	within := callWindow
	if op.Principal == "" {
		// Nothing else tells a nameless caller's operation from ours.
		within = 30 * time.Second
	}
	inTime := !op.Time.Before(intent.At.Add(-clockSkew)) && op.Time.Before(intent.At.Add(within))
	// A child's operation may name its parent, or nothing. One that has our principal may use a user's shorter name.
	onTarget := op.Ref == intent.Ref || op.Ref == intent.Ref.Root() || op.Kind == intent.Ref.Kind && (op.Name == "" || op.Principal != "")
	return inTime && onTarget && op.Verb == intent.Verb
}

func (j *judge) misuse(op audit.Operation) {
	alert := aboutOperation(op, state.IdentityMisuse, state.Critical,
		"Holdfast's own identity called %s on %s, and Holdfast did not ask for that", op.Method, op.Ref)
	alert.Details = append([]string{"It began at " + when(op.Time) + "."}, actorDetails(op.Actor)...)
	j.raise(alert)
}

// created counts an accepted create as a sighting, so that the resource is never created by us, and is missed if it goes.
func (j *judge) created(op audit.Operation) {
	m := j.member(op.Ref)
	m.Seen = true
	if len(m.Incarnations) == 0 && op.Done() {
		m.Incarnations = []state.Incarnation{{ID: op.ID, FirstSeen: op.Time}}
	}
}

// restored stops writes, since the data and settings may now be meant for something else.
func (j *judge) restored(op audit.Operation) {
	root, control := j.root(), j.control()
	if last := control.Restore; last != nil && (last.OperationID == op.ID || op.Time.Before(last.At)) {
		return
	}
	control.Restore = &state.Restore{OperationID: op.ID, At: op.Time, Halts: root.Halted == ""}
	j.halt(root, op.Actor, op.Time, wasRestored)
}

const wasRestored = "was restored from a backup"

func (j *judge) restoreFailed(op audit.Operation) {
	root, last := j.root(), j.control().Restore
	if last != nil && last.OperationID == op.ID && last.Halts && root.Halted == "it "+wasRestored {
		root.Halted = ""
		j.close(root, state.Restored, "the restore failed")
		MarkDirty(j.control(), j.now)
	}
}

func (j *judge) halt(m *state.Status, actor audit.Actor, at time.Time, what string) {
	m.Halted = "it " + what
	note(m, state.Event{At: at, What: m.Halted, By: actor.Principal})
	alert := about(m, state.Restored, state.Warning, "%s %s%s", m.Ref, what, by(actor.Principal))
	alert.Actor = actor
	alert.Details = []string{"This was at " + when(at) + ". Holdfast writes nothing to it until it is released."}
	alert.Command = command("release", m.String())
	j.open(m, alert)
}

// await arranges for a read to follow the operation: at once if it has ended, else later in case its last entry is lost.
func (j *judge) await(row state.Operation, judged bool) {
	if j.env.Offline || len(j.family.Members) == 0 && row.Refused() {
		return
	}
	control, op := j.control(), row.Operation
	before := len(control.Unjudged)
	control.Unjudged = slices.DeleteFunc(control.Unjudged, func(other audit.Operation) bool { return other.ID == op.ID })
	followed := len(control.Unjudged) < before
	switch {
	case row.Echo && control.Pending() == nil, judged:
		return
	case isUnnamedDeletion(op):
		j.awaitName(op)
	case row.Verdict == state.VerdictChange && (followed || !InBurst(control) || j.leadsUp(op)):
		control.Unjudged = append(control.Unjudged, op)
		j.evict()
	case row.Verdict == state.VerdictFailed && !row.Echo && op.Verb != audit.Create:
		return
	}
	control.ListChildren = control.ListChildren || !op.IsRoot()
	if !op.Done() {
		mark(control, j.now.Add(pollAfter))
		return
	}
	MarkDirty(control, j.now)
	j.Look = !InBurst(control) || op.Verb == audit.Delete && op.IsRoot()
}

func isUnnamedDeletion(op audit.Operation) bool {
	return op.Verb == audit.Delete && op.Name == "" && !op.Refused()
}

func (j *judge) awaitName(op audit.Operation) {
	control := j.control()
	if others := slices.DeleteFunc(slices.Clone(control.Unjudged), isUnnamedDeletion); len(control.Unjudged)-len(others) < maxUnnamed {
		control.Unjudged = append(control.Unjudged, op)
	} else {
		j.unclaimed(op)
	}
}

// leadsUp reports whether the judging of a deletion may turn on op, and on no other that is kept.
func (j *judge) leadsUp(op audit.Operation) bool {
	live := j.root().Live
	unprotects := op.Hint == audit.HintProtectionOff && live != nil && live.Protected
	return op.IsRoot() && (op.Verb == audit.Create || unprotects) && !slices.ContainsFunc(j.control().Unjudged, func(other audit.Operation) bool {
		return other.ID != op.ID && other.IsRoot() && other.Verb == op.Verb && other.Hint == op.Hint
	})
}

// evict drops the oldest operation that no deletion depends on, if there are too many.
func (j *judge) evict() {
	control := j.control()
	spare := func(op audit.Operation) bool { return !isUnnamedDeletion(op) && !j.leadsUp(op) }
	count := 0
	for _, op := range control.Unjudged {
		if spare(op) {
			count++
		}
	}
	if oldest := slices.IndexFunc(control.Unjudged, spare); count > maxUnjudged {
		control.Unjudged = slices.Delete(control.Unjudged, oldest, oldest+1)
	}
}
