package state

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/resource"
)

// Verdict is how Holdfast classifies an operation.
type Verdict string

// The verdicts. An operation has the first that fits; a live read refines Change to one of the last four.
const (
	VerdictExpectedDeletion   Verdict = "expected-deletion"
	VerdictAttemptedDeletion  Verdict = "attempted-deletion"
	VerdictUnexpectedDeletion Verdict = "unexpected-deletion"
	VerdictFailed             Verdict = "failed"
	VerdictSelf               Verdict = "self"
	VerdictSystem             Verdict = "system"
	VerdictChange             Verdict = "change"
	VerdictDrift              Verdict = "drift"
	VerdictRisky              Verdict = "risky"
	VerdictConforming         Verdict = "conforming"
	VerdictNoop               Verdict = "noop"
)

// Risky returns the verdict that replaces v once the operation is known to have removed a safeguard or deletion protection.
func (v Verdict) Risky() Verdict {
	if v == VerdictChange || v == VerdictConforming || v == VerdictNoop {
		return VerdictRisky
	}
	return v
}

// Operation is one row of history.
type Operation struct {
	audit.Operation
	Verdict Verdict `json:"verdict"`
	// Echo marks an operation that Holdfast itself started.
	Echo bool `json:"echo,omitempty"`
	// Paths are the fields that the operation was seen to change.
	Paths []string `json:"paths,omitempty"`
	// Changes has the values of the first few paths.
	Changes []Change `json:"changes,omitempty"`
	// Found marks an operation that a read discovered, and for which no audit entry has arrived.
	Found bool `json:"found,omitempty"`
	// Document is the id of the edited document, if the row records an edit and not a call to Google.
	Document string `json:"document,omitempty"`
	// Alert is the key of a deletion's alert. It stays the same whatever becomes of the resource's status.
	Alert string `json:"alert,omitempty"`
}

// Refined reports whether a live read has classified the operation for good. A risky operation may still be running, or turn out to be drift.
func (o Operation) Refined() bool {
	return o.Verdict == VerdictDrift || o.Verdict == VerdictConforming || o.Verdict == VerdictNoop
}

// Merge adds a newer row to the stored row, without undoing what a live read found.
func (o Operation) Merge(newer Operation) Operation {
	risky := o.Verdict == VerdictRisky || newer.Verdict == VerdictRisky
	if o.ID == "" || !newer.Found {
		if o.Found {
			// An audit entry has more detail than the list of operations, so its fields win.
			o.Operation, newer.Operation = newer.Operation, o.Operation
		}
		o.Operation, o.Found, o.Document = o.Operation.Merge(newer.Operation), newer.Found, newer.Document
		provisional := newer.Verdict == VerdictChange || newer.Verdict == VerdictRisky
		if !provisional || !o.Refined() {
			o.Verdict = newer.Verdict
		}
		o.Echo = o.Echo || newer.Echo
	}
	if risky {
		o.Verdict = o.Verdict.Risky()
	}
	paths := slices.Concat(o.Paths, newer.Paths)
	o.Changes = slices.Clone(o.Changes)
	for _, change := range newer.Changes {
		paths, o.Changes = append(paths, change.Path), withChange(o.Changes, change.Bounded())
	}
	slices.Sort(paths)
	paths = slices.Compact(paths)
	o.Paths = paths[:min(len(paths), maxPaths)]
	return o
}

// Edited returns the row of history for an edit of a document. The values of an invalid document are left out, since they may be secrets.
func Edited(id string, before, after resource.Document, edit Edit) Operation {
	row := Operation{Verdict: VerdictChange, Document: id, Operation: audit.Operation{
		ID: "edit-" + DigestOf([]any{id, edit.At}), Time: edit.At, Ref: cmp.Or(after.Target, before.Target), Verb: audit.Update,
		Actor: audit.Actor{Principal: edit.By}, Outcome: audit.Succeeded,
	}}
	if e := cmp.Or(after.Exemption, before.Exemption); e != nil && e.Root() != (resource.Ref{}) {
		row.Ref, _ = resource.ParseRef(e.Resource) // Root has parsed it.
	}
	switch {
	case edit.Removed:
		row.Verb = audit.Delete
	case before.ID == "":
		row.Verb = audit.Create
	}
	if after.Err != nil {
		row.Error = "the document is invalid"
		return row
	}
	for _, move := range diff.Edits(before.Fields, after.Fields) {
		row.Changes = append(row.Changes, Change{Move: move})
	}
	return row
}

// Search selects rows of history. A zero field excludes nothing.
type Search struct {
	// Ref selects a resource together with its children.
	Ref                resource.Ref
	Project, Principal string
	// Since is included, and Until is not.
	Since, Until time.Time
	// Edits asks for changes to documents, and not for operations.
	Edits bool
	// Limit keeps only that many of the latest rows.
	Limit int
}

// Fits reports whether the search selects a row, ignoring Limit.
func (s Search) Fits(row *Operation) bool {
	ofResource := s.Ref == resource.Ref{} || row.Within(s.Ref)
	inProject := s.Project == "" || row.Project == s.Project
	byPrincipal := s.Principal == "" || strings.EqualFold(row.Principal, s.Principal)
	inPeriod := !row.Time.Before(s.Since) && (s.Until.IsZero() || row.Time.Before(s.Until))
	return ofResource && inProject && byPrincipal && inPeriod && s.Edits == (row.Document != "")
}
