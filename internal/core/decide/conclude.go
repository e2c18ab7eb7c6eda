package decide

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/holdfast/holdfast/internal/core/alert"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/decide/draft"
	"github.com/holdfast/holdfast/internal/core/decide/enforce"
	"github.com/holdfast/holdfast/internal/core/decide/password"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// conclude gives m the first state that fits, makes the write that is due, and opens and closes its alerts.
func conclude(d *draft.Draft, m *state.Status) {
	desired := d.Wanted(m)
	_, problem := d.Desired(m)
	invalid := alert.On(m.Ref, state.InvalidDesired, alert.InvalidDocuments{Problem: problem})
	if problem == "" {
		d.End(m, alert.Resolve(invalid.Key, "the documents were corrected or removed"))
	} else {
		d.Open(m, invalid)
	}
	if record := m.Deletion(); record != nil {
		m.State, m.Reason = state.Deleted, record.Reason()
		return
	}
	found := d.Reading(m)
	heldUntil, holdReason := enforce.HeldUntil(d, m)
	held := !heldUntil.IsZero()
	if found.Live != nil {
		exists(d, m, found.Live.Phase)
	}
	if !m.Declared {
		d.Supersede(m, "it is no longer declared", state.MissingResource, state.UnhealthyResource)
		d.End(m, alert.Supersede(password.AlertKey(m), "it is no longer declared"))
	}
	if !m.Governed() {
		d.Supersede(m, "it is no longer declared", againstDocument...)
	} else if held {
		d.Close(m, "the resource is held", againstDocument...)
	}
	switch {
	case found.Absent && m.Declared:
		missing(d, m, desired, held)
	case found.Unknown != "":
		m.State, m.Reason = state.Unknown, found.Unknown
	case found.Live == nil && !found.Absent:
		unread(m)
	case problem != "":
		m.State, m.Reason = state.Invalid, problem
	case found.Absent:
		m.State, m.Reason = state.Unmanaged, "it does not exist"
	case desired == nil:
		m.State, m.Reason = state.Unmanaged, ""
	case held:
		m.State, m.Reason = state.Held, strings.TrimSuffix("until "+state.When(heldUntil)+": "+holdReason, ": ")
	default:
		manage(d, m, desired, found.Live)
	}
	for i := range m.Differences {
		switch m.State {
		case state.Held:
			m.Differences[i].Wait = "it is held " + m.Reason
		case state.Unhealthy:
			m.Differences[i].Wait = "it is unhealthy"
		}
	}
}

// againstDocument are the alert types that do not apply to a resource that is held or undeclared.
var againstDocument = []state.AlertType{
	state.Drift, state.BlockedField, state.MissingResource, state.UnhealthyResource, state.NotConverging, state.Fight,
}

func exists(d *draft.Draft, m *state.Status, phase cloud.Phase) {
	d.Close(m, "it exists now", state.MissingResource)
	if phase == cloud.Deleting {
		// No audit entry has reported this deletion, but the list of operations can.
		d.WantOperations()
	}
	// A new resource is polled until it is ready, since a change shows only against that read. A busy one is polled if a document or policy waits for it.
	awaited := phase == cloud.Busy && len(d.Declarations)+len(d.Policies.Policies) > 0
	if phase == cloud.Deleting || phase == cloud.Creating || awaited {
		d.Follow(m.Live.PhaseSince)
	}
}

// unread handles a member that this read says nothing about. Its state mostly stays as it was.
func unread(m *state.Status) {
	switch {
	case m.Declared && !m.Seen:
		m.State, m.Reason = state.Missing, "its parent is not ready"
	case !m.Governed() && m.Live != nil && m.State != state.Unknown:
		m.State, m.Reason = state.Unmanaged, ""
	}
}

func missing(d *draft.Draft, m *state.Status, desired *resource.Desired, held bool) {
	m.State, m.Reason = state.Missing, "it does not exist"
	if m.IsRoot() && d.Control().OperationsListedAt.IsZero() && d.Control().Pending() == nil && len(m.Open) == 0 {
		// If the status was removed from the store, only the list of operations can show that the resource was deleted.
		d.WantOperations()
	}
	if desired == nil || held {
		return
	}
	blocker := enforce.Blocker{Reason: "its parent does not exist", Temporary: d.Root().Declared}
	if m.IsRoot() || d.Reading(d.Root()).Live != nil {
		blocker = enforce.Create(d, m, desired)
	}
	m.Reason = cmp.Or(blocker.Reason, "it is being created")
	d.OpenWhile(m, !blocker.Temporary, alert.On(m.Ref, state.MissingResource, alert.Missing{Reason: blocker.Reason}), "it is being created")
}

func manage(d *draft.Draft, m *state.Status, desired *resource.Desired, live *cloud.Resource) {
	if live.Phase == cloud.Unhealthy {
		m.State, m.Reason = state.Unhealthy, live.Message
		if m.Declared {
			d.Open(m, alert.On(m.Ref, state.UnhealthyResource, alert.Unhealthy{Message: live.Message}))
		}
		return
	}
	if live.Phase == cloud.Deleting || live.Phase == cloud.Stopped {
		d.Supersede(m, "it is being deleted, or has been stopped", state.UnhealthyResource)
	}
	d.Close(m, "it is healthy again", state.UnhealthyResource)
	if d.Comparable(m) {
		enforce.Differences(d, m, desired)
		return
	}
	m.State, m.Reason = state.Waiting, fmt.Sprintf("Google is %s it", live.Phase)
	if d.Control().IsWriting(m.Ref, enforce.CreatePath) {
		m.State = state.Updating
	}
}
