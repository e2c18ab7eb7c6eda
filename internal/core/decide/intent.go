package decide

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/state"
)

const (
	// unansweredFor is how long a call with no reply may take to show among the operations.
	unansweredFor = 2 * time.Minute
	// overdueAfter is when an operation of ours that has not ended is reported.
	overdueAfter = 6 * time.Hour
	// lagsFor is how long a read with no trace of our write may be put down to a lagging replica.
	lagsFor    = 10 * time.Minute
	maxIntents = 200
)

// Sent records the answer to the call whose intent was stored at the given time, and ends its lease.
func Sent(family *state.Family, intended time.Time, op audit.Operation, err error, now time.Time) Result {
	j := newJudge(family, Env{}, now)
	intent := j.control().Pending()
	if intent == nil || !intent.At.Equal(intended) {
		return j.Result
	}
	j.control().Lease = nil
	switch fault := cloud.FaultOf(err); fault {
	case "":
		j.accepted(intent, op)
		j.Look = op.Done()
	case cloud.Uncertain:
		// The list of operations will tell whether it was made.
	case cloud.Later, cloud.NotFound:
		intent.Rejected = true
		j.abandon(intent)
	default:
		intent.Rejected = true
		j.uncount(intent)
		j.refused(intent, err.Error(), fault == cloud.Refused)
		j.Look = true
	}
	if j.lookAt(now.Add(soon)); j.Look {
		j.lookAt(now)
	}
	return j.Result
}

func (j *judge) accepted(intent *state.Intent, op audit.Operation) {
	intent.OperationID = op.ID
	j.control().WriteFailures = 0
	if intent.Verb == audit.Create {
		j.member(intent.Ref).Seen = true
	}
	op.Ref = intent.Ref
	verdict := state.VerdictSelf
	if op.Refused() {
		verdict = state.VerdictFailed
	}
	j.History = append(j.History, state.Operation{
		Operation: op, Verdict: verdict, Echo: true, Paths: slices.Sorted(maps.Keys(intent.Values)),
	})
}

// abandon gives up a write that was not made, and waits before another.
func (j *judge) abandon(intent *state.Intent) {
	control := j.control()
	intent.Settled = true
	j.uncount(intent)
	control.WriteFailures++
	control.NoWriteBefore = j.now.Add(Backoff(control.WriteFailures, time.Hour, intent.Ref.String()))
}

func (j *judge) uncount(intent *state.Intent) {
	m := j.member(intent.Ref)
	for i := range m.Attempts {
		m.Attempts[i].Writes = slices.DeleteFunc(m.Attempts[i].Writes, intent.At.Equal)
	}
}

// refused parks the field at fault. If the call carried several, they are first tried apart to find it.
func (j *judge) refused(intent *state.Intent, words string, split bool) {
	intent.Settled = true
	m := j.member(intent.Ref)
	paths := slices.Sorted(maps.Keys(intent.Values))
	split = split && slices.ContainsFunc(paths, func(path string) bool { return path != paths[0] && !m.DiffTarget().Together(path, paths[0]) })
	for _, path := range paths {
		attempt := attemptAt(m, path, intent.Values[path])
		if split && !attempt.Alone {
			attempt.Alone = true
		} else {
			attempt.Parked, attempt.Detail = state.NotConverging, "Google refused it: "+words
		}
	}
}

// settle finds out what became of our pending write, before the members are compared.
func (p *pass) settle() {
	intent := p.control().Pending()
	if intent == nil {
		return
	}
	m := p.member(intent.Ref)
	if p.root().Tombstone() != nil && p.root().Tombstone().Gone || m.Tombstone() != nil && m.Tombstone().Gone {
		intent.Settled = true
		return
	}
	if intent.OperationID == "" {
		p.seek(intent)
		return
	}
	if intent.Verb == audit.Create {
		m.Seen = true
	}
	polled := p.facts.Polled[intent.OperationID]
	if cloud.FaultOf(polled.Err).Retryable() {
		p.failed(polled.Err)
	}
	if !p.judgeable(intent) {
		return
	}
	if polled.OK() {
		p.accepted(intent, polled.Value)
	}
	if polled.Value.Refused() {
		p.refused(intent, cmp.Or(polled.Value.Error, "the operation failed"), true)
		return
	}
	if intent.Secret != "" && !m.IsRoot() {
		m.Password = &state.Password{Version: intent.Secret}
	}
	if p.comparable(m) {
		p.findReverts(m, intent)
	}
}

// judgeable reports whether our operation was done before this read, which only then may judge it.
func (p *pass) judgeable(intent *state.Intent) bool {
	return p.endedBeforeRead(audit.Operation{ID: intent.OperationID, Time: intent.At})
}

// seek looks for the operation of a call whose answer we never stored.
func (p *pass) seek(intent *state.Intent) {
	// There may be no list for what does not exist.
	listless := p.reading(p.root()).absent && p.facts.Operations.Tried && !cloud.FaultOf(p.facts.Operations.Err).Retryable()
	if !listless && !need(p, NeedOperations, p.facts.Operations) {
		return
	}
	for _, op := range slices.Backward(p.operations()) {
		// Where operations name no caller, one that an audit entry credits to someone else has a principal.
		if (op.Principal == "" && !op.System || strings.EqualFold(op.Principal, p.env.Self)) && explains(*intent, op) {
			p.accepted(intent, op)
			p.Look = true
			return
		}
	}
	if p.reached(intent.At.Add(unansweredFor)) {
		p.abandon(intent)
	}
}

// findReverts tells a value that a rival set back from one that never stuck.
func (p *pass) findReverts(m *state.Status, intent *state.Intent) {
	desired, _ := p.desired(m)
	if desired == nil || intent.Verb == audit.Create {
		return
	}
	for _, change := range diff.Compare(p.input(m, desired)).Changes {
		if intent.Values[change.Path] != state.Canonical(change.Desired) || !need(p, NeedOperations, p.facts.Operations) {
			continue
		}
		if slices.ContainsFunc(p.suspects(m, intent.At, p.now), func(op audit.Operation) bool { return op.Time.After(intent.At) }) {
			p.readings[m].reverted = append(p.readings[m].reverted, change.Path)
		}
	}
}

func (p *pass) ourWriteCarries(m *state.Status, path string) bool {
	intent := p.control().Pending()
	return intent != nil && intent.Ref == m.Ref && intent.Values[path] != ""
}

// verify closes our finished write. A value that did not stick is parked, once a second read agrees.
func (p *pass) verify() {
	intent := p.control().Pending()
	if intent == nil || intent.OperationID == "" {
		return
	}
	m := p.member(intent.Ref)
	found := p.reading(m)
	if !p.judgeable(intent) || found.live == nil && !found.absent && !p.childrenOutOfReach() || p.facts.Operations.Err != nil {
		return
	}
	if found.live != nil && (m.Tombstone() != nil || found.live.Phase == cloud.Deleting) {
		// If the deletion fails, the write is still to be judged.
		return
	}
	var unstuck []string
	for _, d := range m.Differences {
		if p.comparable(m) && intent.Values[d.Path] == state.Canonical(d.Desired) && !slices.Contains(found.reverted, d.Path) {
			unstuck = append(unstuck, d.Path)
		}
	}
	if len(unstuck) > 0 && !p.confirmed(intent, found.live) {
		return
	}
	for _, path := range unstuck {
		attempt := attemptAt(m, path, intent.Values[path])
		attempt.Parked, attempt.Detail = state.NotConverging, "Google accepted the write, and the value did not stick."
	}
	intent.Settled = true
}

// confirmed reports whether a write has looked unstuck for long enough to believe it.
func (p *pass) confirmed(intent *state.Intent, live *cloud.Resource) bool {
	if intent.DoubtedAt.IsZero() {
		intent.DoubtedAt = p.now
	}
	if digest(live.Raw) == intent.Before {
		return p.reached(intent.DoubtedAt.Add(lagsFor))
	}
	return p.reached(intent.DoubtedAt.Add(soon))
}
