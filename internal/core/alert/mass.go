package alert

import (
	"time"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/state"
)

// keepMass stores a mass deletion's members, and returns the finding with what is known of their recoveries.
func keepMass(stored *state.Alert, finding MassDeletion, now time.Time) MassDeletion {
	if stored.Mass == nil {
		stored.Mass = &state.Mass{}
	}
	if stored.Losses != nil {
		finding.Losses = new(*stored.Losses)
		finding.Losses.Unknown += max(finding.Count-stored.Mass.Count, 0)
	}
	finding.Stopped = finding.HasStopped(now)
	stored.Mass.MassMembers, stored.Mass.Stopped = finding.MassMembers, finding.Stopped
	stored.Mass.Recount = state.Sooner(stored.Mass.Recount, now.Add(state.RecountWait).Truncate(time.Second))
	return finding
}

// DescribeMass returns what a stored mass deletion says with these losses.
func DescribeMass(stored state.Alert, losses *state.Losses, describe Describe) state.Content {
	finding := MassDeletion{MassMembers: stored.Mass.MassMembers, Losses: losses, Stopped: stored.Mass.Stopped}
	content := describe(Alert{Key: stored.Key, Type: stored.Type, Severity: stored.Severity, Ref: stored.Ref, Actor: stored.Actor, Finding: finding})
	content.Key, content.Incident, content.Scopes = stored.Key, stored.Incident, stored.Scopes
	content.NotPaged, content.Losses = stored.NotPaged, losses
	return content
}

// Deadline is when a recovery stops being possible: its route expires, or its key is destroyed. It is zero for never.
func Deadline(recovery cloud.Recovery) time.Time {
	if !recovery.Blocked() {
		return recovery.Until
	}
	return state.Sooner(recovery.Until, recovery.Blocker.Deadline)
}
