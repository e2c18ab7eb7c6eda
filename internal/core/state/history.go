package state

import "github.com/holdfast/holdfast/internal/core/audit"

// Verdict is Holdfast's judgement of an operation.
type Verdict string

// The verdicts. An operation has the first that fits; a live read refines Change to one of the last three.
const (
	VerdictExpectedDeletion   Verdict = "expected-deletion"
	VerdictAttemptedDeletion  Verdict = "attempted-deletion"
	VerdictUnexpectedDeletion Verdict = "unexpected-deletion"
	VerdictFailed             Verdict = "failed"
	VerdictSelf               Verdict = "self"
	VerdictSystem             Verdict = "system"
	VerdictChange             Verdict = "change"
	VerdictDrift              Verdict = "drift"
	VerdictConforming         Verdict = "conforming"
	VerdictNoop               Verdict = "noop"
)

// Operation is one row of history.
type Operation struct {
	audit.Operation
	Verdict Verdict `json:"verdict"`
	// Echo marks an operation that Holdfast itself started.
	Echo bool `json:"echo,omitempty"`
	// Paths are the fields that the operation was seen to change.
	Paths []string `json:"paths,omitempty"`
	// Alert is the key of a deletion's alert. It stays the same whatever becomes of the resource's status.
	Alert string `json:"alert,omitempty"`
}

// Refined reports whether a live read has judged the operation.
func (o Operation) Refined() bool {
	return o.Verdict == VerdictDrift || o.Verdict == VerdictConforming || o.Verdict == VerdictNoop
}

// Merge adds a newer judgement to the stored row, without undoing what a live read found.
func (o Operation) Merge(newer Operation) Operation {
	o.Operation = o.Operation.Merge(newer.Operation)
	if newer.Verdict != VerdictChange || !o.Refined() {
		o.Verdict = newer.Verdict
	}
	o.Echo = o.Echo || newer.Echo
	if len(newer.Paths) > 0 {
		o.Paths = newer.Paths[:min(len(newer.Paths), maxPaths)]
	}
	return o
}
