// Package drift compares each declared or selected member with what was read of it, and works out who caused each difference. It then
// classifies other people's operations as drift, conforming or noop, and reports a principal whose writes keep changing nothing.
package drift

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/decide/declared"
	"github.com/holdfast/holdfast/internal/core/decide/draft"
	"github.com/holdfast/holdfast/internal/core/decide/facts"
	"github.com/holdfast/holdfast/internal/core/decide/password"
	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// Input returns the differ's input for comparing m with its document.
func Input(d *draft.Draft, m *state.Status, desired *resource.Desired) diff.Input {
	in := diff.Input{Target: desired.DiffTarget(), Spec: desired.Spec, OptionRestarts: d.Facts.Options.Value}
	if live := d.Reading(m).Live; live != nil {
		in.Live = live.Raw
	}
	if !m.IsRoot() {
		in.Parent = d.Facts.Root.Value.Raw
	}
	return in
}

// Compare updates m's differences, and reports whether m could be compared.
func Compare(d *draft.Draft, m *state.Status) bool {
	desired := d.Wanted(m)
	if m.DocumentsDigest == state.LostDigest && !m.Governed() && d.Comparable(m) {
		// No document or policy applies to the resource now, so a document that appears later really is an edit.
		m.DocumentsDigest = ""
	}
	if desired == nil || !d.Comparable(m) {
		return false
	}
	digest, policiesDigest := d.DocumentsDigest(m), d.Reading(m).PoliciesDigest
	var differences []state.Difference
	for _, change := range diff.Compare(Input(d, m, desired)).Changes {
		field := Unattributed(d, m, change)
		edited := m.DocumentsDigest != digest || field.RetryKey != "" && m.PoliciesDigest != policiesDigest
		differences = append(differences, difference(d, m, desired, field, edited))
	}
	m.Differences, m.DocumentsDigest, m.PoliciesDigest = slices.Concat(differences, password.Compare(d, m, desired)), digest, policiesDigest
	return true
}

// Unattributed returns a change as a newly found difference, whose cause is not known yet.
func Unattributed(d *draft.Draft, m *state.Status, change diff.Change) state.Difference {
	field := state.Difference{Change: change, Since: d.Now, After: d.LastRead, Cause: state.ByUnknown}
	repair := d.Repair(m, change.Path)
	for _, p := range repair.Policies {
		field.Policies, field.RetryKey = append(field.Policies, p.Name), state.DigestOf(repair.RetryKey)
	}
	return field
}

func difference(d *draft.Draft, m *state.Status, desired *resource.Desired, field state.Difference, edited bool) state.Difference {
	found, change := d.Reading(m), field.Change
	moved := slices.ContainsFunc(found.Moved, func(path string) bool { return diff.Overlap(path, change.Path) })
	earlier := m.Difference(change.Path)
	same := earlier != nil && state.Canonical(earlier.Desired) == state.Canonical(change.Desired)
	if !same && (field.RetryKey == "" || edited) {
		earlier = nil
	}
	wasRead := wasReadWhole(found)
	if earlier != nil {
		field.PutsBack = earlier.PutsBack
	} else if wasRead && (moved || !edited) {
		field.PutsBack = diff.PutsBack(Input(d, m, desired), change.Path, found.Before.Config)
	}
	field.Disconnects = field.Disconnects && !field.PutsBack
	effectIsKnown := same && !earlier.Assumed && !moved
	if change.NeedsOptions && effectIsKnown {
		field.Effect = earlier.Effect
	} else if change.NeedsOptions {
		field.Assumed = !draft.Require(d, facts.NeedOptions, d.Facts.Options)
	}

	switch {
	case slices.Contains(found.Reverted, change.Path):
		field.After = d.Control().Pending().At
	case earlier != nil && !moved:
		inherit(&field, earlier)
	case m.DocumentsDigest == state.LostDigest:
		// To a fresh status every document looks new, which is no evidence that an edit made the difference.
	case edited && !moved:
		field.Cause, field.After = state.ByDocument, time.Time{}
		firstComparison := m.DocumentsDigest == "" || field.RetryKey != "" && m.PoliciesDigest == ""
		if firstComparison {
			attributeToManager(d, m, desired, &field)
		}
	}
	if field.Since.Equal(d.Now) && field.Cause == state.ByUnknown {
		d.WantOperations()
	}
	if !field.After.IsZero() {
		attribute(&field, d.Suspects(m, field.After, field.Since))
	}
	isNewAndInFlight := field.Since.Equal(d.Now) && d.Control().IsWriting(m.Ref, field.Path)
	if isNewAndInFlight && d.Facts.Operations.OK() && len(field.Suspects) == 0 {
		// Only Holdfast's own write changed the field: Google normalised the value, or the document was edited back during the write.
		field.Cause, field.After = state.ByDocument, time.Time{}
		if earlier != nil {
			inherit(&field, earlier)
		}
	}
	return field
}

// wasReadWhole reports whether an earlier read showed the resource's settings, which one that is being created may not.
func wasReadWhole(found *draft.Reading) bool {
	return found.Before != nil && found.Before.Phase != cloud.Creating
}

// attributeToManager attributes a difference to a managedBy caller who created m, or who changed the field before m was first read.
func attributeToManager(d *draft.Draft, m *state.Status, desired *resource.Desired, field *state.Difference) {
	var managers []string
	for _, required := range d.Preconditions(m, desired, field.Path) {
		managers = append(managers, required.ManagedBy...)
	}
	authors := []audit.Operation{d.Creator(m)}
	if found := d.Reading(m); !wasReadWhole(found) && found.Created && len(managers) > 0 {
		d.WantOperations()
		if !d.Facts.Operations.OK() {
			// Only the list of operations can rule out a change whose audit entries were lost.
			field.Cause, field.After = state.ByUnknown, m.Current().Began()
			return
		}
		authors = append(authors, d.Suspects(m, authors[0].Time, d.Now)...)
	}
	for _, op := range authors {
		if !op.CannotChange(field.Path) && declared.Lists(managers, op.Principal) {
			field.Cause, field.By = state.ByProgram, []string{op.Principal}
		}
	}
}

func inherit(f, earlier *state.Difference) {
	f.Since, f.After, f.Cause, f.By, f.Suspects = earlier.Since, earlier.After, earlier.Cause, earlier.By, earlier.Suspects
}

// maxSuspects limits a difference's suspects. With more than that, its cause counts as unknown.
const maxSuspects = 50

// attribute lists everyone who wrote to the resource while the difference arose. An audit entry that arrives late adds its caller.
// Among several, the cause that holds a write back longest wins: someone unknown, then a person, then a program.
func attribute(f *state.Difference, suspects []audit.Operation) {
	for _, op := range suspects {
		if _, known := f.Suspects[op.ID]; op.Time.After(f.Since) || !known && len(f.Suspects) > maxSuspects {
			continue
		}
		state.Put(&f.Suspects, op.ID, cmp.Or(f.Suspects[op.ID], op.Principal))
		if op.Principal != "" && !slices.Contains(f.By, op.Principal) {
			f.By = append(f.By, op.Principal)
		}
	}
	dropUnrelatedSuspects(f, suspects)
	switch {
	case len(f.By) == 0 || len(f.Suspects) > maxSuspects || slices.Contains(slices.Collect(maps.Values(f.Suspects)), ""):
		f.Cause = state.ByUnknown
	case slices.ContainsFunc(f.By, func(principal string) bool { return !audit.IsServiceAccount(principal) }):
		f.Cause = state.ByPerson
	default:
		f.Cause = state.ByProgram
	}
}

// dropUnrelatedSuspects drops the suspects whose requests left the field alone, unless none would remain: a setting can change with another.
func dropUnrelatedSuspects(f *state.Difference, suspects []audit.Operation) {
	left := maps.Clone(f.Suspects)
	for _, op := range suspects {
		if op.CannotChange(f.Path) {
			delete(left, op.ID)
		}
	}
	if len(left) > 0 && len(left) < len(f.Suspects) {
		principals := slices.Collect(maps.Values(left))
		f.Suspects, f.By = left, slices.DeleteFunc(slices.Clone(f.By), func(by string) bool { return !slices.Contains(principals, by) })
	}
}

// Classify returns the row of history for an operation that ended before the read. The members must have been compared first.
func Classify(d *draft.Draft, op audit.Operation) state.Operation {
	row := state.Operation{Operation: op, Verdict: state.VerdictChange}
	var read, changed, drifted, leased bool
	for _, m := range d.Family.Members {
		found := d.Reading(m)
		// If a parent's read includes its children, an operation on the parent may have changed one of the children.
		throughParent := op.IsRoot() && d.Facts.Root.Value.Embedded
		if found.Live == nil || !draft.Touches(op, m) && !throughParent {
			continue
		}
		read = true
		changed = changed || m.Live.ChangedAt.After(op.Time)
		leased = leased || m.Live.LeaseMovedAt.After(op.Time)
		drifted = drifted || slices.ContainsFunc(m.Differences, func(f state.Difference) bool {
			mayBeByOp := slices.Contains(f.By, op.Principal) || f.Cause == state.ByUnknown || op.Verb == audit.Create
			return !f.Since.Before(op.Time) && mayBeByOp
		})
		drifted = drifted || slices.ContainsFunc(m.Violations, func(v state.Violation) bool {
			mayFollowOp := !v.Since.Before(op.Time) && (v.By == op.Principal || v.By == "")
			return v.Reported && !v.Exempt && mayFollowOp
		})
	}
	switch {
	case !read:
	case drifted:
		row.Verdict = state.VerdictDrift
	case changed || op.Verb != audit.Update:
		row.Verdict = state.VerdictConforming
	default:
		row.Verdict = state.VerdictNoop
		if leased {
			op.Hint = audit.HintLeaseLabels
		}
		if op.Hint == audit.HintPassword || op.Hint == audit.HintRoles {
			// A read shows neither passwords nor roles, so it cannot prove that nothing changed.
			row.Verdict = state.VerdictConforming
		}
		if !isCompetitor(d.Family.Members, op.Principal) {
			d.Control().Churn = withChurn(d.Control().Churn, op)
		}
		if op.Hint != audit.HintRoles && password.ChangedBy(d, op) {
			row.Verdict = state.VerdictDrift
		}
	}
	return row
}
