package decide

import (
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// staleReadsFor is how long after a deletion a sight of the same resource is put down to a lagging read.
const staleReadsFor = 20 * time.Minute

// continues settles which life a sighting belongs to, and reports false if it is of one that has already ended.
func (p *pass) continues(m *state.Status, live cloud.Resource) bool {
	life := m.Current()
	switch {
	case life == nil:
	case life.Tombstone == nil && (life.CreateTime.IsZero() || life.CreateTime.Equal(live.CreateTime)):
		life.CreateTime = live.CreateTime
		if life.FirstSeen.IsZero() && live.Phase != cloud.Deleting {
			life.FirstSeen = p.facts.ReadAt
		}
		return true
	case life.Tombstone == nil && live.CreateTime.Before(life.CreateTime):
		return false
	case life.Tombstone == nil:
		p.vanished(m, live.CreateTime)
	case !live.CreateTime.After(life.Tombstone.Operation.Time) && !life.Tombstone.Gone:
		if polled := p.facts.Polled[life.Tombstone.Operation.ID]; !p.endedBeforeRead(life.Tombstone.Operation) || polled.OK() {
			return true
		}
		// The operation cannot be found, and the resource is still here.
		p.reprieve(m, life)
		return p.continues(m, live)
	case p.lagging(life, live):
		return false
	default:
		p.complete(m, life)
	}
	p.begin(m, live)
	return true
}

func (p *pass) lagging(ended *state.Incarnation, live cloud.Resource) bool {
	op := ended.Tombstone.Operation
	same := live.CreateTime.Equal(ended.CreateTime) || op.ID != "" && !live.CreateTime.After(op.Time)
	return (live.Phase == cloud.Deleting || !live.CreateTime.IsZero() && same) && p.now.Sub(op.Time) < staleReadsFor
}

func (p *pass) begin(m *state.Status, live cloud.Resource) {
	life := state.Incarnation{CreateTime: live.CreateTime, FirstSeen: p.facts.ReadAt}
	life.ID = born(life).UTC().Format(time.RFC3339Nano)
	if slices.ContainsFunc(m.Incarnations, func(other state.Incarnation) bool { return other.ID == life.ID }) {
		life.ID = p.now.UTC().Format(time.RFC3339Nano)
	}
	if live.Phase == cloud.Deleting && live.CreateTime.IsZero() {
		// Its delete operation began earlier, and must still find it.
		life.FirstSeen = time.Time{}
	}
	again := len(m.Incarnations) > 0
	m.Incarnations = latest(append(m.Incarnations, life), maxLives)
	m.Live, m.Events, m.Differences, m.Attempts, m.Password, m.DocumentsDigest = nil, nil, nil, nil, nil, ""
	if again && m.IsRoot() && !p.ephemeral(m) {
		p.halt(m, p.creator(m).Actor, born(life), "was created anew under the name of a deleted one")
	}
}

func (p *pass) creator(m *state.Status) audit.Operation {
	for _, op := range p.operations() {
		if op.Verb == audit.Create && !op.Refused() && m.Names(m.Ref, op.Ref) {
			return op
		}
	}
	return audit.Operation{}
}

// missed records that a true not-found, or a complete list, shows m to be absent.
func (p *pass) missed(m *state.Status) {
	p.readings[m] = &reading{absent: true}
	if life := m.Current(); life != nil && life.Tombstone == nil {
		p.vanished(m, p.now)
	}
	for i := range m.Incarnations {
		if life := &m.Incarnations[i]; life.Tombstone != nil && !life.Tombstone.Gone {
			p.complete(m, life)
		}
	}
	if m.IsRoot() && m.Tombstone() != nil {
		// A child may have been left out of the commit that buried its parent.
		p.bury(m)
	}
}

func (p *pass) complete(m *state.Status, life *state.Incarnation) {
	life.Tombstone.Gone = true
	if life == m.Current() {
		p.bury(m)
	}
}

// vanished ends a life that no audit entry has ended, and that was over by the given time.
// The alert goes out whether or not the operations can be listed.
func (p *pass) vanished(m *state.Status, by time.Time) {
	life := m.Current()
	if !p.facts.Operations.Tried {
		p.Need |= NeedOperations
	}
	op, found := p.deleter(m, by)
	if !found && m.Live != nil && m.Live.Phase == cloud.Creating && p.failedToCreate(m) {
		m.Incarnations, m.Live = m.Incarnations[:len(m.Incarnations)-1], nil
		return
	}
	if !found {
		op = audit.Operation{Time: p.now, Ref: m.Ref, Verb: audit.Delete, Outcome: audit.Succeeded}
	}
	p.end(m, life, op)
	p.complete(m, life)
	if found {
		verdict := state.VerdictUnexpectedDeletion
		if p.endingExpected(life.Tombstone) {
			verdict = state.VerdictExpectedDeletion
		}
		p.record(op, verdict)
	}
}

// deleter finds the operation that deleted m's current life: the first after its birth that names it or,
// where operations name no child, the only one that could have.
func (p *pass) deleter(m *state.Status, by time.Time) (audit.Operation, bool) {
	var named, nameless []audit.Operation
	for _, op := range p.operations() {
		inLife := op.Time.After(born(*m.Current())) && !op.Time.After(by.Add(clockSkew))
		if op.Verb != audit.Delete || op.Refused() || !inLife || !touches(op, m) || p.accountedFor(op) {
			continue
		}
		if op.Name != "" {
			named = append(named, op)
		} else if !p.beforeDepartures(op) {
			nameless = append(nameless, op)
		}
	}
	switch {
	case len(named) > 0:
		return named[len(named)-1], true
	case len(nameless) == 1 && p.onlyAbsentee(m):
		nameless[0].Ref = m.Ref
		return nameless[0], true
	}
	return audit.Operation{}, false
}

func (j *judge) accountedFor(op audit.Operation) bool {
	return slices.ContainsFunc(j.family.Members, func(m *state.Status) bool { return endedBy(m, op.ID) != nil }) ||
		slices.ContainsFunc(j.control().ChildDeletions, func(d state.ChildDeletion) bool { return d.OperationID == op.ID })
}

// onlyAbsentee reports whether m is the one child of its kind that this read found gone.
func (p *pass) onlyAbsentee(m *state.Status) bool {
	return !slices.ContainsFunc(p.family.Members, func(other *state.Status) bool {
		life := other.Current()
		if other == m || other.Kind != m.Kind || life == nil || p.reading(other).live != nil {
			return false
		}
		return life.Tombstone == nil || life.Tombstone.Operation.ID == "" && life.Tombstone.Operation.Time.Equal(p.now)
	})
}

func (p *pass) failedToCreate(m *state.Status) bool {
	return slices.ContainsFunc(p.facts.Operations.Value, func(op audit.Operation) bool {
		return op.Verb == audit.Create && op.Refused() && m.Names(m.Ref, op.Ref)
	})
}

// unclaimed alerts on the deletion of a child that no entry named and that was never seen.
func (j *judge) unclaimed(op audit.Operation) {
	parent := j.root().Tombstone()
	explained := j.accountedFor(op) || parent != nil && !parent.Operation.Time.Before(op.Time) ||
		slices.ContainsFunc(j.departures(), func(d state.ChildDeletion) bool {
			return d.Ref.Kind == op.Kind && d.OperationID == "" && !d.At.Before(op.Time)
		})
	stranger := &state.Status{Ref: op.Ref}
	if _, expected := j.excuse(stranger, op); !explained && !expected {
		j.raise(deletionAlert(stranger, &state.Incarnation{Inferred: true, Tombstone: &state.Tombstone{Operation: op, Gone: true, Severity: j.severity(stranger)}}))
	}
}

// recoveryPatience is how long a follow-up waits for a list of backups that keeps failing.
const recoveryPatience = 15 * time.Minute

// followUp adds the outcome and the way back to the alerts on deletions that are complete.
func (p *pass) followUp() {
	for _, m := range p.family.Members {
		for i := range m.Incarnations {
			life := &m.Incarnations[i]
			ending := life.Tombstone
			if ending != nil && ending.Provisional && p.parentOutlivedHold() {
				p.recall(m, life)
			}
			switch {
			case ending == nil:
			case !ending.Gone:
				p.follow(ending.Operation.Time)
			case !ending.Expected && !ending.WithParent && ending.Recovery == nil:
				p.recover(m, life)
			}
		}
	}
}

func (p *pass) parentOutlivedHold() bool {
	root := p.root()
	announced := slices.ContainsFunc(p.holdsOn(root, p.now), func(doc resource.Document) bool { return doc.Hold.Deletion })
	return p.reading(root).live != nil && root.Tombstone() == nil && !announced && p.reading(root).live.Phase != cloud.Deleting
}

// recall takes back a child's excuse, which was that its parent was about to go.
func (p *pass) recall(m *state.Status, life *state.Incarnation) {
	ending := life.Tombstone
	ending.Expected, ending.Provisional = false, false
	ending.LeadUp = append(ending.LeadUp, state.Event{At: ending.Operation.Time, What: "its parent's deletion stood announced, but it has not followed"})
	p.raise(deletionAlert(m, life))
	if ending.Operation.ID != "" {
		p.record(ending.Operation, state.VerdictUnexpectedDeletion)
	}
}

func (p *pass) recover(m *state.Status, life *state.Incarnation) {
	key, began := deletionKey(m, life), life.Tombstone.Operation.Time
	found := p.facts.Recovery[key]
	switch {
	case !found.Tried:
		p.Need |= NeedRecovery
		p.Recover = append(p.Recover, Deleted{Key: key, Ref: m.Ref, At: began})
		return
	case cloud.FaultOf(found.Err).Retryable() && p.now.Sub(began) < recoveryPatience:
		p.lookAt(p.now.Add(time.Minute))
		return
	case found.Err != nil:
		found.Value.Note = "Its backups could not be listed: " + found.Err.Error()
	}
	life.Tombstone.Recovery = &found.Value
	p.raise(deletionAlert(m, life))
}
