package state

import "time"

const (
	// IncidentWindow is how close together one caller's actions must be to make an incident.
	IncidentWindow = 10 * time.Minute
	// ChatWait is how long chat waits for the rest of a caller's actions. With the wait for a tick, that is five minutes at most.
	ChatWait = 4 * time.Minute
	// RecountWait lets many members' follow-ups share one count of a mass deletion's losses.
	RecountWait = time.Minute
)

// Mass is what a mass deletion's alert keeps, so that it can be worded again as its members' recoveries become known.
type Mass struct {
	MassMembers
	// Stopped is set once the caller has added nothing for an IncidentWindow.
	Stopped bool `json:"stopped,omitempty"`
	// Recount is when to count the losses again. It is zero if no member has changed.
	Recount time.Time `json:"recount,omitzero"`
	// QuietedAs has the resolutions with which a person has closed the whole incident. A further deletion may open it again.
	QuietedAs []string `json:"quietedAs,omitempty"`
}

// HasStopped reports whether the time in which the caller could add a member has passed.
func (m MassMembers) HasStopped(now time.Time) bool { return !now.Before(m.Last.Add(IncidentWindow)) }

// Losses counts what a mass deletion lost, as holdfast recover --incident lists it. What was deleted with an instance or cluster is not counted again.
type Losses struct {
	Restorable int `json:"restorable"`
	Lost       int `json:"lost"`
	Unknown    int `json:"unknown"`
	// Replicas had no data of their own. InVault have backups that Holdfast cannot read. Closed have been recovered, or resolved by a person.
	Replicas int `json:"replicas,omitempty"`
	InVault  int `json:"inVault,omitempty"`
	Closed   int `json:"closed,omitempty"`
	// WatchOnly are of kinds that holdfast recover does not bring back.
	WatchOnly int `json:"watchOnly,omitempty"`
	// Expiring counts the restorable whose last recovery expires within a day.
	Expiring int `json:"expiring,omitempty"`
	// Deadline is the nearest among the restorable, and Nearest is the resource that has it.
	Deadline time.Time `json:"deadline,omitzero"`
	Nearest  string    `json:"nearest,omitempty"`
	// SupportDeadline is the nearest time at which Google stops taking requests to recover one of the lost.
	SupportDeadline time.Time `json:"supportDeadline,omitzero"`
	// LostNames names the first few of the lost.
	LostNames []string `json:"lostNames,omitempty"`
}

// InMassSummary reports whether a mass deletion's own message covers this alert. A warning is in its caller's batch instead.
func (c Content) InMassSummary() bool {
	return IsMass(c.Incident) && c.Type == UnexpectedDeletion && c.Severity == Critical
}

// RecountAt is when an open mass deletion's losses must be counted again, or zero.
func (a *Alert) RecountAt() time.Time {
	if a.Mass == nil || a.Resolved {
		return time.Time{}
	}
	return a.Mass.Recount
}

// RecountSoon has an open mass deletion's losses counted again shortly. It changes nothing if that is arranged already.
func (a *Alert) RecountSoon(now time.Time) {
	if a.Mass == nil || a.Resolved {
		return
	}
	soon := now.Add(RecountWait).Truncate(time.Second)
	a.Mass.Recount, a.Due = Sooner(a.Mass.Recount, soon), Sooner(a.Due, soon)
}
