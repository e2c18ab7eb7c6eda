// Package incident decides which of one caller's alerts belong together: in a mass deletion, or in a batch of warnings.
package incident

import (
	"slices"

	"github.com/holdfast/holdfast/internal/core/alert"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/core/timeline"
)

// window is how close together one caller's actions must be to make an incident.
const window = state.IncidentWindow

// Concerns reports whether Join has anything to do with the alert.
func Concerns(a state.Alert) bool {
	if a.Type == state.UnexpectedDeletion && a.Deletion != nil {
		return a.Principal != "" || a.Incident != ""
	}
	return a.IsCallersWarning() && !a.Batched || isProtectionRemoval(a) || outgrewBatch(a)
}

// outgrewBatch reports whether a warning has turned critical while it is in another alert's incident.
func outgrewBatch(a state.Alert) bool {
	return a.Batched && a.Severity == state.Critical && !a.Resolved && a.Incident != "" && !state.IsMass(a.Incident)
}

// Join adds an alert to its caller's tally, and returns the changes to any mass deletion and the incident that the alert belongs in.
// leader is the alert that the present incident is named for, unless that is a itself.
func Join(tally *state.Tally, a *state.Alert, leader state.Content) (changes []alert.Change, incident string) {
	counted := *a
	if follows := leader.IncidentKey(); state.IsMass(follows) && MayMove(a.Content, follows) {
		// The alert follows its teardown into the mass deletion, however long the caller has paused.
		counted.Incident = follows
	}
	*tally, changes = Count(*tally, counted)
	incident = Of(*tally, *a, leader)
	// A critical alert leaves the batch, since resolving a warning on another resource would otherwise close its page.
	if outgrewBatch(*a) && !state.IsMass(incident) && leader.Root() != a.Root() {
		return changes, a.Key
	}
	if !a.IsCallersWarning() || a.Batched {
		return changes, incident
	}
	a.Batched = true
	if a.Time.Sub(tally.Batch.First) > window {
		tally.Batch = state.Batch{First: a.Time, Incident: incident}
	}
	// A warning that is part of a more severe incident stays in that incident.
	inSevereIncident := state.IsMass(incident) || leader.Severity == state.Critical && !leader.Resolved
	movable := !a.Resolved && MayMove(a.Content, tally.Batch.Incident)
	if InBatch(tally.Batch, *a) && !inSevereIncident && movable {
		incident = tally.Batch.Incident
	}
	return changes, incident
}

// Of returns an alert's incident, leaving batches aside: the mass deletion that is going on, or the incident that its leader has moved to.
// A backup whose entry names no instance joins the incident of the instance that was just deleted from its project.
func Of(tally state.Tally, a state.Alert, leader state.Content) string {
	mass := massNear(tally, a)
	orphan := a.Deletion != nil && a.Root() == (resource.Ref{})
	unplaced := mass == "" && a.Incident == "" && !a.Claimed()
	if orphan && unplaced {
		for _, d := range slices.Backward(tally.Deletions) {
			ref := refOf(d)
			isParent := !d.Unprotected && ref.Project == a.Project && !a.IsRoot() && ref.Kind == a.Kind.Root()
			hasOwnIncident := d.Incident == "" && d.Own != ""
			if isParent && hasOwnIncident && a.Deletion.Time.Sub(d.At).Abs() < timeline.ParentWait {
				return d.Own
			}
		}
	}
	for _, incident := range []string{mass, leader.IncidentKey()} {
		if incident != "" && !a.Resolved && MayMove(a.Content, incident) {
			return incident
		}
	}
	return a.IncidentKey()
}

// MayMove reports whether an alert may leave its incident for another. A critical alert leaves only for a mass deletion,
// since a move pages again. A mass deletion takes only alerts that a person can resolve, and never gives one up.
func MayMove(a state.Content, to string) bool {
	switch from := a.IncidentKey(); {
	case from == to || state.IsMass(from):
		return false
	case state.IsMass(to):
		return alert.Dismissable(a)
	}
	return a.Severity == state.Warning
}
