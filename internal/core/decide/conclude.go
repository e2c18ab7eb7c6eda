package decide

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// conclude gives m the first state that fits, makes the write that is due, and opens and closes its alerts.
func (p *pass) conclude(m *state.Status) {
	desired, problem := p.desired(m)
	found := p.reading(m)
	p.reportInvalid(m, problem)
	if m.Tombstone() != nil {
		m.State, m.Reason = state.Deleted, deletedReason(m.Tombstone())
		return
	}
	heldUntil, holdReason := p.heldUntil(m)
	held := !heldUntil.IsZero()
	if found.live != nil {
		p.arm(m, found.live.Phase)
		p.close(m, state.MissingResource, "it exists now")
		p.awaitPhase(m, found.live.Phase)
	}
	if !m.Declared {
		p.quiet(m, "it is no longer declared")
	} else if held {
		p.quiet(m, "the resource is held")
	}
	switch {
	case found.absent && m.Declared:
		p.missing(m, desired, held)
	case found.unknown != "":
		m.State, m.Reason = state.Unknown, found.unknown
	case found.live == nil && !found.absent:
		p.unread(m)
	case problem != "":
		m.State, m.Reason = state.Invalid, problem
	case found.absent:
		m.State, m.Reason = state.Unmanaged, "it does not exist"
	case desired == nil:
		m.State, m.Reason = state.Unmanaged, ""
	case held:
		m.State, m.Reason = state.Held, strings.TrimSuffix("until "+when(heldUntil)+": "+holdReason, ": ")
	default:
		p.manage(m, desired, found.live)
	}
}

// unread keeps the state of a member that this look says nothing about.
func (p *pass) unread(m *state.Status) {
	switch {
	case m.Declared && !m.Seen:
		m.State, m.Reason = state.Missing, "its parent is not ready"
	case !m.Declared && m.Live != nil && m.State != state.Unknown:
		m.State, m.Reason = state.Unmanaged, ""
	}
}

// arm notes the announcements that were in place while m was still whole.
func (p *pass) arm(m *state.Status, phase cloud.Phase) {
	if phase == cloud.Deleting {
		return
	}
	m.ArmedHolds = nil
	for _, doc := range p.holdsOn(m, p.now) {
		if doc.Hold.Deletion && doc.StoredAt.Before(p.facts.ReadAt) {
			m.ArmedHolds = append(m.ArmedHolds, holdID(doc))
		}
	}
}

// awaitPhase follows a passing phase to its end, where a document is waiting for that.
func (p *pass) awaitPhase(m *state.Status, phase cloud.Phase) {
	passing := phase == cloud.Creating || phase == cloud.Busy || phase == cloud.Deleting
	if passing && (len(p.declarations) > 0 || phase == cloud.Deleting) {
		p.follow(m.Live.PhaseSince)
	}
}

func (p *pass) quiet(m *state.Status, why string) {
	for _, kind := range []state.AlertType{
		state.Drift, state.BlockedField, state.MissingResource, state.UnhealthyResource, state.NotConverging, state.Fight,
	} {
		p.close(m, kind, why)
	}
	if !m.Declared {
		p.closeKey(m, secretKey(m), why)
	}
}

func (p *pass) reportInvalid(m *state.Status, problem string) {
	alert := about(m, state.InvalidDesired, state.Warning, "The documents for %s are invalid, so nothing is written to it", m.Ref)
	if problem == "" {
		p.closeKey(m, alert.Key, "the documents were corrected or removed")
		return
	}
	alert.Details = []string{problem}
	p.open(m, alert)
}

func (p *pass) missing(m *state.Status, desired *resource.Desired, held bool) {
	m.State, m.Reason = state.Missing, "it does not exist"
	root := p.root()
	if desired == nil || held {
		return
	}
	stop := obstacle{state: state.Waiting, reason: "its parent does not exist", passes: root.Declared}
	if m.IsRoot() || p.reading(root).live != nil {
		stop = p.create(m, desired)
	}
	m.Reason = cmp.Or(stop.reason, "it is being created")
	if stop.passes {
		p.close(m, state.MissingResource, "it is being created")
		return
	}
	alert := about(m, state.MissingResource, state.Warning, "%s is declared, and does not exist", m.Ref)
	alert.Details = []string{"Holdfast is not creating it: " + stop.reason}
	p.open(m, alert)
}

// precedence orders the states that differences can put a resource in.
var precedence = []state.State{state.Updating, state.Parked, state.Blocked, state.Waiting, state.Drifted, state.InSync}

func (p *pass) manage(m *state.Status, desired *resource.Desired, live *cloud.Resource) {
	if live.Phase == cloud.Unhealthy {
		m.State, m.Reason = state.Unhealthy, live.Message
		alert := about(m, state.UnhealthyResource, state.Warning, "%s is unhealthy, so nothing is written to it", m.Ref)
		alert.Details = []string{"Google says: " + live.Message}
		p.open(m, alert)
		return
	}
	p.close(m, state.UnhealthyResource, "it is healthy again")
	if !p.comparable(m) {
		m.State, m.Reason = state.Waiting, fmt.Sprintf("Google is %s it", live.Phase)
		if p.ourWriteCarries(m, createPath) {
			m.State = state.Updating
		}
		return
	}
	obstacles := p.enforce(m, desired)
	standing := p.standing(m)
	for i := range m.Differences {
		d := &m.Differences[i]
		stop := obstacles[d.Path]
		d.Wait = stop.reason
		if slices.Index(precedence, stop.state) < slices.Index(precedence, standing.state) {
			standing = obstacle{state: stop.state, reason: d.Path + ": " + cmp.Or(stop.reason, "being written")}
		}
	}
	m.State, m.Reason = standing.state, standing.reason
	p.reportDrift(m, obstacles)
	p.reportBlocked(m)
	p.reportParked(m)
}

// standing is m's state as far as it does not come from a difference.
func (p *pass) standing(m *state.Status) obstacle {
	_, badSecret := m.Open[secretKey(m)]
	switch intent := p.control().Pending(); {
	case intent != nil && intent.Ref == m.Ref:
		return obstacle{state: state.Updating, reason: intent.Method + " is in flight"}
	case p.root().Halted != "":
		return obstacle{state: state.Parked, reason: "writes are stopped until it is released, because " + p.root().Halted}
	case badSecret:
		return obstacle{state: state.Waiting, reason: "its password secret cannot be used"}
	}
	return obstacle{state: state.InSync}
}
