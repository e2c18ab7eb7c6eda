package decide

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// obstacle is why a write is not made now. Its zero value lets the write through.
type obstacle struct {
	state  state.State
	reason string
	// passes is set if Holdfast will make the write without anyone doing anything.
	passes bool
}

func (o obstacle) blocks() bool { return o.state != "" }

func until(reason string, args ...any) obstacle {
	return obstacle{state: state.Waiting, reason: fmt.Sprintf(reason, args...), passes: true}
}

// forbidden returns what stops every write to m, by the documents alone.
func (p *pass) forbidden(m *state.Status, desired *resource.Desired) obstacle {
	root := p.root()
	_, parentProblem := p.desired(root)
	brokenHold := slices.ContainsFunc(p.holds, func(doc resource.Document) bool { return doc.Err != nil && doc.Target == root.Ref })
	switch {
	case desired.Mode != resource.Enforce:
		return obstacle{state: state.Drifted, reason: "its document only observes"}
	case root.Halted != "":
		return obstacle{state: state.Parked, reason: "writes are stopped until it is released, because " + root.Halted}
	case brokenHold:
		return obstacle{state: state.Drifted, reason: parentProblem}
	case len(p.family.Unreadable) > 0:
		return obstacle{state: state.Drifted, reason: p.family.Unreadable[0].String() + " cannot be read"}
	case p.configProblem != "" || slices.ContainsFunc(p.facts.UnknownKinds, func(doc resource.Document) bool { return doc.MaybeConfig }):
		return obstacle{state: state.Drifted, reason: "the Config is invalid"}
	case p.config.Paused:
		return obstacle{state: state.Drifted, reason: "the Config has paused all writes"}
	case !p.env.Writable.Allows(m.Kind, m.Project):
		return obstacle{state: state.Drifted, reason: "Holdfast was deployed with no permission for this write in " + m.Project}
	}
	return obstacle{}
}

// obstacleTo returns what stops one difference from being written, short of what the service is doing just now.
func (p *pass) obstacleTo(m *state.Status, desired *resource.Desired, d state.Difference) obstacle {
	if d.Effect == diff.Immutable {
		return obstacle{state: state.Blocked, reason: "it cannot be changed in place"}
	}
	if attempt := attemptFor(m, d); attempt.Parked != "" {
		return obstacle{state: state.Parked, reason: strings.TrimSuffix(string(attempt.Parked)+": "+attempt.Detail, ": ")}
	}
	if stop := p.forbidden(m, desired); stop.blocks() {
		return stop
	}
	if stop := othersChange(desired, d); stop.blocks() {
		return stop
	}
	permission := map[diff.Effect]resource.Permission{diff.Restart: resource.AllowRestart, diff.Upgrade: resource.AllowUpgrade}[d.Effect]
	if permission != "" && !slices.Contains(desired.Allow, permission) {
		return obstacle{state: state.Waiting, reason: fmt.Sprintf("it needs allow: [%s]", permission)}
	}
	graceEnds := d.Since.Add(p.config.Grace)
	if (d.Cause == state.ByPerson || d.Cause == state.ByUnknown) && d.Safeguard != diff.RestoresProtection && !p.reached(graceEnds) {
		p.lookAt(graceEnds)
		return until("the grace period ends at %s", when(graceEnds))
	}
	if opens := desired.Window.Next(p.now); permission != "" && opens.After(p.now) {
		p.lookAt(opens)
		return until("its window opens at %s", when(opens))
	}
	if p.exhausted(m, d) {
		return obstacle{state: state.Parked, reason: string(state.Fight)}
	}
	return obstacle{}
}

// othersChange protects the changes that are reported and never reverted.
func othersChange(desired *resource.Desired, d state.Difference) obstacle {
	for _, principal := range d.By {
		if listed(desired.ManagedBy, principal) {
			return obstacle{state: state.Drifted, reason: principal + " is in managedBy"}
		}
	}
	switch {
	case d.Cause == state.ByUnknown && len(desired.ManagedBy) > 0:
		return obstacle{state: state.Drifted, reason: "it may have been changed by someone in managedBy"}
	case d.Path == passwordPath && d.Cause != state.ByDocument:
		return obstacle{state: state.Drifted, reason: "someone else's password is never reverted"}
	}
	return obstacle{}
}

// busy returns what the service is doing that stops any write now. It may need the list of operations.
func (p *pass) busy(m *state.Status) obstacle {
	control := p.control()
	for _, member := range []*state.Status{p.root(), m} {
		if live := p.reading(member).live; live != nil && live.Phase != cloud.Ready && live.Phase != cloud.Stopped {
			return until("%s is %s", member.Ref, live.Phase)
		}
	}
	if !p.reached(control.NoWriteBefore) {
		p.lookAt(control.NoWriteBefore)
		return until("Google asked for the write to be tried later")
	}
	if !need(p, NeedOperations, p.facts.Operations) {
		return until("its operations could not be listed")
	}
	for _, op := range p.operations() {
		running := !op.Done() && p.now.Sub(op.Time) < overdueAfter
		if running || op.End.After(p.facts.ReadAt) && !op.Refused() {
			// Either way, what was read may already be out of date.
			p.follow(op.Time)
			return until("another operation is running")
		}
	}
	return obstacle{}
}

// noteRestores stops writes after a restore whose audit entries were lost.
func (p *pass) noteRestores() {
	life := p.root().Current()
	for _, op := range p.facts.Operations.Value {
		if op.Hint == audit.HintRestore && !op.Refused() && life != nil && op.Time.After(life.FirstSeen) && p.now.Sub(op.Time) < 30*day {
			p.restored(op)
		}
	}
}

// heldUntil returns when the last hold on m runs out, with its reason, and looks again whenever one does.
func (p *pass) heldUntil(m *state.Status) (end time.Time, reason string) {
	for _, doc := range p.holdsOn(m, p.now) {
		p.lookAt(doc.Hold.Until.Add(time.Second - time.Nanosecond))
		if doc.Hold.Until.After(end) {
			end, reason = doc.Hold.Until, doc.Hold.Reason
		}
	}
	return end, reason
}
