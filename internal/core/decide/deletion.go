package decide

import (
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// deletion judges a delete operation. Judging the same one again, with more known, only refines the result.
func (j *judge) deletion(op audit.Operation) state.Verdict {
	if j.family.Root != (resource.Ref{}) {
		j.bindDocuments()
	}
	if op.Name == "" || op.Kind == resource.SQLBackup || op.Kind == resource.Project {
		return j.untrackedDeletion(op)
	}
	m := j.member(op.Ref)
	life := endedBy(m, op.ID)
	// A caller who was denied proves nothing about whether the name exists.
	m.Seen = m.Seen || op.Outcome != audit.Denied
	if op.Refused() {
		_, expected := j.excuse(m, op)
		if life != nil {
			expected = life.Tombstone.Expected
			j.reprieve(m, life)
		} else {
			// It may have alerted while the status was unreadable.
			j.resolveDeletion(deletionKey(m, &state.Incarnation{Inferred: true, Tombstone: &state.Tombstone{Operation: op}}), op, "the deletion failed")
		}
		return j.attempted(op, expected)
	}
	if life == nil {
		life = j.lifeAt(m, op)
	}
	j.end(m, life, op)
	if j.endingExpected(life.Tombstone) {
		return state.VerdictExpectedDeletion
	}
	return state.VerdictUnexpectedDeletion
}

func (j *judge) endingExpected(ending *state.Tombstone) bool {
	parent := j.root().Tombstone()
	return ending.Expected || ending.WithParent && parent != nil && parent.Expected
}

func (j *judge) attempted(op audit.Operation, expected bool) state.Verdict {
	if expected {
		return state.VerdictExpectedDeletion
	}
	alert := aboutOperation(op, state.AttemptedDeletion, state.Warning, "%s tried to delete %s (%s)", who(op.Actor), subject(op.Ref), op.Outcome)
	alert.Details = append([]string{"The attempt was made at " + when(op.Time) + "."}, actorDetails(op.Actor)...)
	if op.Error != "" {
		alert.Details = append(alert.Details, "Google said: "+op.Error)
	}
	j.raise(alert)
	return state.VerdictAttemptedDeletion
}

// untrackedDeletion covers what has no status: a project, a backup, or a child that the entry does not name.
func (j *judge) untrackedDeletion(op audit.Operation) state.Verdict {
	stranger := &state.Status{Ref: op.Ref}
	hasRoot := j.family.Root != resource.Ref{}
	stranger.WasDeclared = hasRoot && j.root().WasDeclared
	_, expected := j.excuse(stranger, op)
	life := &state.Incarnation{Inferred: true, Tombstone: &state.Tombstone{Operation: op, Gone: op.Done(), Severity: j.severity(stranger)}}
	key := deletionKey(stranger, life)
	switch {
	case op.Refused():
		j.resolveDeletion(key, op, "the deletion failed")
		return j.attempted(op, expected)
	case expected:
		j.resolveDeletion(key, op, "the deletion was expected")
		return state.VerdictExpectedDeletion
	case op.Kind == resource.Project:
		j.raise(projectDeleted(key, op))
	case op.Kind == resource.SQLBackup || j.env.Offline:
		j.raise(deletionAlert(stranger, life))
	}
	// An unnamed child is left to the list of children that follows, which tells which one it was.
	return state.VerdictUnexpectedDeletion
}

// placeholderPeriod is how long after a parent's creation the child it came with may go unremarked.
const placeholderPeriod = time.Hour

// excuse reports whether the deletion was expected, and returns the hold that announced it, if one did.
func (j *judge) excuse(m *state.Status, op audit.Operation) (hold string, expected bool) {
	if op.Kind == resource.Project {
		return "", false
	}
	if j.comesAndGoes(m, op) {
		return "", true
	}
	at := op.Time
	if op.ID == "" {
		// A look is made as a hold runs out, and what it finds gone went before then.
		at = at.Add(-2 * time.Minute)
	}
	for _, doc := range j.holdsOn(m, at) {
		id := holdID(doc)
		// Without the time at which the deletion began, the hold must predate a sighting of the resource alive.
		announced := !doc.StoredAt.After(op.Time) && (startKnown(op) || j.env.Offline || slices.Contains(m.ArmedHolds, id))
		used := slices.Contains(m.UsedHolds, id) || !m.IsRoot() && j.spentByParent(id, op)
		byAnyone := len(doc.Hold.By) == 0
		// Announcing an instance's deletion does not announce the loss of its backups.
		covers := op.Kind != resource.SQLBackup || doc.Target == op.Ref
		if doc.Hold.Deletion && announced && !used && covers && (byAnyone || listed(doc.Hold.By, op.Principal)) {
			return id, true
		}
	}
	return "", false
}

// startKnown reports whether op.Time is when op began. A last entry with no caller tells only when it ended.
func startKnown(op audit.Operation) bool {
	return op.ID != "" && (!op.Done() || op.Principal != "" || op.Time.Before(op.End))
}

// spentByParent reports whether the hold had already excused the parent's deletion when op began.
func (j *judge) spentByParent(hold string, op audit.Operation) bool {
	return slices.ContainsFunc(j.root().Incarnations, func(life state.Incarnation) bool {
		return life.Tombstone != nil && life.Tombstone.Hold == hold && life.Tombstone.Operation.Time.Before(op.Time)
	})
}

func (j *judge) comesAndGoes(m *state.Status, op audit.Operation) bool {
	if m.WasDeclared || m.IsRoot() && j.hasDeclaredChild() {
		return false
	}
	transient := op.Hint == audit.HintManagedPool || m.Live != nil && m.Live.Transient
	if j.family.Root != (resource.Ref{}) && !m.IsRoot() && m.Kind != resource.SQLBackup {
		// A replica's children follow its primary's, whose deletions are judged there.
		transient = transient || j.root().Live != nil && j.root().Live.Role != ""
	}
	// A pattern that fits a declared parent does not reach its children.
	overruled := j.family.Root != resource.Ref{} && j.root().WasDeclared && m.Root().Matches(j.config.Ephemeral)
	return transient || j.ephemeral(m) && !overruled || m.IsPlaceholder() && j.parentIsNew(op.Time)
}

func (j *judge) parentIsNew(at time.Time) bool {
	recent := func(created time.Time) bool { return !created.After(at) && at.Sub(created) < placeholderPeriod }
	return slices.ContainsFunc(j.root().Incarnations, func(life state.Incarnation) bool { return !life.Inferred && recent(born(life)) }) ||
		slices.ContainsFunc(j.control().Unjudged, func(op audit.Operation) bool {
			return op.Verb == audit.Create && op.IsRoot() && recent(op.Time)
		})
}

func (j *judge) hasDeclaredChild() bool {
	return j.control().HadDeclaredChild || slices.ContainsFunc(j.family.Members, func(m *state.Status) bool { return !m.IsRoot() && m.WasDeclared })
}

func (j *judge) severity(m *state.Status) state.Severity {
	if m.WasDeclared || m.Matches(j.config.Critical) || m.IsRoot() && j.hasDeclaredChild() {
		return state.Critical
	}
	return state.Warning
}
