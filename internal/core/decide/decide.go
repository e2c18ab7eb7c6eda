// Package decide turns facts into verdicts, alerts, at most one write, and the time of the next look.
// It does no I/O and reads no clock: it changes the records it is given, and says what else should happen.
package decide

import (
	"crypto/sha256"
	"fmt"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// Env is what a deployment knows about itself.
type Env struct {
	// Self is the principal that Holdfast calls Google as.
	Self string
	// Sink is the name of the log sink that feeds it.
	Sink     string
	Writable resource.Writable
	// Offline is set when judging exported logs, where there are no intents and no reads to come.
	Offline bool
}

// Result is what should follow from a decision, beyond the changes made to the records.
type Result struct {
	Alerts  []AlertChange
	History []state.Operation
	// Write is the call to make once its intent is stored.
	Write *Write
	// Need lists facts that are missing. If it is not zero, nothing else counts, changes to the records included.
	Need Need
	// Recover lists the deletions that NeedRecovery is for.
	Recover []Deleted
	// Look is set when a fresh read should follow at once.
	Look bool
	// Failure is the first read that failed.
	Failure error
}

// AlertChange raises or updates the alert with this key or, if Content is nil, resolves it.
type AlertChange struct {
	Key        string
	Content    *state.Content
	Resolution string
	// Operation is the key of the deletion's row of history, if there is one. The alert that the row names comes first.
	Operation string
	// UnlessOpen leaves an open alert as it is.
	UnlessOpen bool
}

// Apply makes the change to the stored alert, and reports whether it was news.
func (c AlertChange) Apply(alert *state.Alert, now time.Time) bool {
	if c.Content == nil {
		return alert.Resolve(c.Resolution, now)
	}
	content := *c.Content
	content.Key = c.Key
	return !(c.UnlessOpen && alert.Revision > 0 && !alert.Resolved) && alert.Raise(content, now)
}

// Write is one call, and where its password comes from.
type Write struct {
	Ref  resource.Ref
	Call diff.Call
	// Secret is a secret version, or RandomPassword, or empty if the call carries no password.
	Secret string
}

func (r *Result) raise(content state.Content) {
	change := AlertChange{Key: content.Key, Content: &content}
	if deletion := content.Deletion; deletion != nil && deletion.Operation != "" {
		change.Operation = audit.Operation{Ref: content.Ref, ID: deletion.Operation}.Key()
	}
	r.Alerts = append(r.Alerts, change)
}

func (r *Result) resolveDeletion(key string, op audit.Operation, why string) {
	r.resolve(key, why)
	if op.ID != "" {
		r.Alerts = append(r.Alerts, AlertChange{Key: key, Resolution: why, Operation: op.Key()})
	}
}

func (r *Result) resolve(key, why string) {
	r.Alerts = append(r.Alerts, AlertChange{Key: key, Resolution: why})
}

// judge carries one decision on one family.
type judge struct {
	Result
	policy
	family *state.Family
	env    Env
	now    time.Time
}

func newJudge(family *state.Family, env Env, now time.Time) *judge {
	return &judge{policy: newPolicy(family.Documents), family: family, env: env, now: now}
}

func (j *judge) root() *state.Status     { return j.family.Ensure(j.family.Root) }
func (j *judge) control() *state.Control { return j.family.Control() }

// member returns the status that ref is a name for, adding one if there is none.
func (j *judge) member(ref resource.Ref) *state.Status {
	status := j.family.Member(ref)
	if status == nil {
		if i := slices.IndexFunc(j.family.Members, func(m *state.Status) bool { return m.Names(m.Ref, ref) }); i >= 0 {
			status = j.family.Members[i]
		} else {
			status = j.family.Ensure(ref)
		}
	}
	// The next look decides whether it can go back.
	status.Archived = false
	return status
}

func (j *judge) record(op audit.Operation, verdict state.Verdict) {
	j.History = append(j.History, state.Operation{Operation: op, Verdict: verdict, Echo: j.isOurs(op.ID)})
}

// lookAt brings the next look forward to at. Whole seconds keep it from just missing the tick that it aims for.
func (j *judge) lookAt(at time.Time) { LookAt(j.control(), at) }

// LookAt brings a family's next look forward to at.
func LookAt(control *state.Control, at time.Time) {
	if at = at.Truncate(time.Second); control.Due.IsZero() || at.Before(control.Due) {
		control.Due = at
	}
}

func (j *judge) reached(at time.Time) bool { return !j.now.Before(at.Truncate(time.Second)) }

// follow looks again at something that has been going on since then, less often the longer it takes.
func (j *judge) follow(since time.Time) {
	j.lookAt(j.now.Add(min(max(j.now.Sub(since)/5, soon), time.Hour)))
}

// soon is the next tick, or nearly always so.
const soon = 20 * time.Second

func digest(value any) string {
	sum := sha256.Sum256([]byte(state.Canonical(value)))
	return fmt.Sprintf("%x", sum[:8])
}

// latest keeps the last n items.
func latest[T any](items []T, n int) []T { return items[max(len(items)-n, 0):] }

// sortedPairs ranges over a map in a fixed order, so that a decision depends on nothing but its input.
func sortedPairs[V any](m map[string]V) iter.Seq2[string, V] {
	return func(yield func(string, V) bool) {
		for _, key := range slices.Sorted(maps.Keys(m)) {
			if !yield(key, m[key]) {
				return
			}
		}
	}
}
