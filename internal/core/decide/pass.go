package decide

import (
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// pass is a decision that follows a live read.
type pass struct {
	*judge
	facts *Facts
	// lastRead is when the previous read began.
	lastRead time.Time
	// readings has an entry for each member that this look says something about.
	readings map[*state.Status]*reading
}

// reading is what this look found of one member.
type reading struct {
	live   *cloud.Resource
	absent bool
	// unknown says why it is neither live nor absent.
	unknown string
	// moved are the paths that changed since the last read.
	moved []string
	// reverted are paths that someone set back before our write could be checked.
	reverted []string
}

// Pass judges a family by a fresh read.
func Pass(family *state.Family, facts *Facts, env Env, now time.Time) Result {
	control := family.Control()
	p := &pass{judge: newJudge(family, env, now), facts: facts, lastRead: control.ReadAt, readings: map[*state.Status]*reading{}}
	endsBurst := InBurst(control)
	control.Due, control.Dirty, control.Marks = time.Time{}, false, 0

	p.bindDocuments()
	p.followOperations()
	p.absorb()
	p.bindDocuments()
	p.noteRestores()
	p.settle()
	for _, m := range family.Members {
		p.compare(m)
	}
	p.verify()
	p.refine()
	p.watchBackups()
	p.followUp()
	for _, m := range family.Members {
		p.conclude(m)
	}
	p.reportChurn()
	p.watchSecrets()
	p.archive()
	if endsBurst {
		// Events that came during this read have left no mark.
		control.ListChildren = true
		p.lookAt(now.Add(soon))
	}
	p.schedule()
	return p.Result
}

// need reports whether a fact is at hand. If it has not been fetched, the decision is void and will be made again.
func need[T any](p *pass, which Need, fact Fetched[T]) bool {
	if !fact.Tried {
		p.Need |= which
	} else if fact.Err != nil {
		p.failed(fact.Err)
	}
	return fact.OK()
}

func (p *pass) failed(err error) {
	if p.Failure == nil {
		p.Failure = err
	}
}

func (p *pass) reading(m *state.Status) *reading {
	if r := p.readings[m]; r != nil {
		return r
	}
	return &reading{}
}

// lostAfter is how long an operation that cannot be looked up is waited for.
const lostAfter = 15 * time.Minute

// followOperations stands in for last entries that have not come.
func (p *pass) followOperations() {
	control := p.control()
	for _, m := range p.family.Members {
		for _, life := range slices.Clone(m.Incarnations) {
			if life.Tombstone == nil || life.Tombstone.Gone {
				continue
			}
			op := life.Tombstone.Operation
			if polled := p.facts.Polled[op.ID]; polled.OK() && polled.Value.Done() {
				op = op.Merge(polled.Value)
				p.record(op, p.deletion(op))
			}
		}
	}
	control.Unjudged = slices.DeleteFunc(control.Unjudged, func(op audit.Operation) bool { return p.isOurs(op.ID) })
	for i, op := range control.Unjudged {
		if polled := p.facts.Polled[op.ID]; polled.OK() && polled.Value.Done() {
			control.Unjudged[i] = op.Merge(polled.Value)
		}
	}
}

// endedBeforeRead reports whether this read shows all that op did.
func (p *pass) endedBeforeRead(op audit.Operation) bool {
	polled := p.facts.Polled[op.ID]
	lost := polled.Tried && !polled.OK() && !cloud.FaultOf(polled.Err).Retryable() && p.now.Sub(op.Time) > lostAfter
	return lost || polled.OK() && polled.Value.Done() || slices.Contains(p.facts.Ended, op.ID)
}

// operations returns other parties' operations on the family, newest first: those that audit entries told of,
// and those that the service lists, if it was asked.
func (p *pass) operations() []audit.Operation {
	known := slices.Clone(p.control().Unjudged)
	for _, op := range p.facts.Operations.Value {
		if i := slices.IndexFunc(known, func(other audit.Operation) bool { return other.ID == op.ID }); i >= 0 {
			known[i] = known[i].Merge(op)
		} else if !p.isOurs(op.ID) {
			known = append(known, op)
		}
	}
	slices.SortStableFunc(known, func(a, b audit.Operation) int { return b.Time.Compare(a.Time) })
	return known
}

// suspects returns the operations that may have changed m between the two times, newest first.
func (p *pass) suspects(m *state.Status, after, before time.Time) []audit.Operation {
	return slices.DeleteFunc(p.operations(), func(op audit.Operation) bool {
		ended := op.End
		if ended.IsZero() {
			ended = op.Time
		}
		inTime := !op.Time.After(before.Add(clockSkew)) && (!op.Done() || ended.After(after))
		return !inTime || op.Refused() || op.System || op.Verb == audit.Delete || !touches(op, m)
	})
}

// touches reports whether op may have been aimed at m.
func touches(op audit.Operation, m *state.Status) bool {
	return m.Names(m.Ref, op.Ref) || op.Name == "" && op.Kind == m.Kind
}

// readRetryLongest is long, since the hourly sweep notices when a resource can be read again.
const readRetryLongest = 6 * time.Hour

// schedule sets the next look, for whatever reasons the members have not already given.
func (p *pass) schedule() {
	control := p.control()
	if p.facts.Root.OK() || cloud.FaultOf(p.facts.Root.Err) == cloud.NotFound {
		control.ReadAt = p.facts.ReadAt
	}
	control.Declared = slices.ContainsFunc(p.family.Members, func(m *state.Status) bool { return m.Declared })
	if !control.Declared && !slices.ContainsFunc(p.family.Members, Alive) && !cloud.FaultOf(p.Failure).Retryable() {
		// There is nothing here to be blind to, as after a mistyped document is removed.
		p.Failure = nil
		if p.reading(p.root()).unknown != "" {
			control.Unjudged = slices.DeleteFunc(control.Unjudged, func(op audit.Operation) bool { return !isUnnamedDeletion(op) })
		}
	}
	if p.Failure == nil {
		control.ReadFailures, control.FailingSince = 0, time.Time{}
	} else {
		if control.ReadFailures++; control.FailingSince.IsZero() {
			control.FailingSince = p.now
		}
		retry := p.now.Add(Backoff(control.ReadFailures, p.longestRetry(), p.family.Root.String())).Truncate(time.Second)
		if p.reading(p.root()).unknown != "" {
			// Whatever else is awaited must not hammer a service that is failing.
			control.Due = retry
			if i := slices.IndexFunc(control.Unjudged, isUnnamedDeletion); i >= 0 {
				p.lookAt(control.Unjudged[i].Time.Add(namePatience))
			}
			return
		}
		p.lookAt(retry)
	}
	for _, op := range control.Unjudged {
		p.follow(op.Time)
	}
	if intent := control.Pending(); intent != nil {
		p.follow(intent.At)
	}
	if p.Look = p.Look || control.Dirty; p.Look {
		p.lookAt(p.now)
	}
	control.Intents = slices.DeleteFunc(control.Intents, func(intent state.Intent) bool {
		// An echo can be redelivered for a day.
		return intent.Settled && p.now.Sub(intent.At) > 25*time.Hour
	})
}

func (p *pass) longestRetry() time.Duration {
	if cloud.FaultOf(p.Failure).Retryable() {
		return 15 * time.Minute
	}
	return readRetryLongest
}

// Unchanged reports whether a read that may be old, such as an entry of a list, leaves nothing to store or do.
func Unchanged(family *state.Family, facts *Facts, env Env, now time.Time) bool {
	trial := family.Clone()
	result := Pass(trial, facts, env, now)
	control := trial.Control()
	before := family.Control()
	control.Due, control.ReadAt, control.Intents, control.Dirty, control.Marks = before.Due, before.ReadAt, before.Intents, before.Dirty, before.Marks
	return result.Need == 0 && result.Write == nil && len(result.Alerts)+len(result.History) == 0 &&
		state.Canonical(trial.Members) == state.Canonical(family.Members)
}

// FirstSight records an undeclared resource straight from a list, since nothing will be done to it on that evidence.
// It reports false, having changed nothing, if the family is already known or has documents.
func FirstSight(family *state.Family, facts *Facts, env Env, now time.Time) (Result, bool) {
	mentioned := slices.ContainsFunc(family.Documents, func(doc resource.Document) bool { return doc.Kind != resource.KindConfig })
	if len(family.Members) > 0 || mentioned {
		return Result{}, false
	}
	return Pass(family, facts, env, now), true
}
