// Package alert holds what the decisions report, as data: which alert to raise or resolve, and the finding behind it.
// A Describe function adds the text before the alert is stored in the outbox.
package alert

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/importance"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// Alert is a finding, with the fields that decide who receives it.
type Alert struct {
	Key      string
	Type     state.AlertType
	Severity state.Severity
	// NotPaged says why an alert on a resource is not critical, as a clause such as "its label env is dev".
	NotPaged string `json:",omitempty"`
	// Importance is the resource's importance, if the alert is about a resource.
	Importance importance.Level `json:",omitempty"`
	// Incident is the key of the incident that the alert joins, if the alert is new.
	Incident string `json:",omitempty"`
	resource.Ref
	audit.Actor
	Finding Finding
}

// Describe puts an alert into words.
type Describe func(Alert) state.Content

// Key returns the key of an alert on a subject. The key is stable, so a condition that returns reopens the same alert.
func Key(kind state.AlertType, subject any) string { return fmt.Sprintf("%s/%s", kind, subject) }

// On returns a warning about a condition of a resource.
func On(ref resource.Ref, kind state.AlertType, finding Finding) Alert {
	return Alert{Key: Key(kind, ref), Type: kind, Severity: state.Warning, Ref: ref, Finding: finding}
}

// OnOperation returns an alert about one operation.
func OnOperation(op audit.Operation, kind state.AlertType, severity state.Severity, finding Finding) Alert {
	return Alert{Key: Key(kind, op.Key()), Type: kind, Severity: severity, Ref: op.Ref, Actor: op.Actor, Finding: finding}
}

// Change raises or updates the alert with this key or, if Alert is nil, resolves it.
type Change struct {
	Key        string
	Alert      *Alert
	Resolution string
	// Superseded is as in state.Alert.
	Superseded bool `json:",omitempty"`
	// News is set if the finding is known to differ from the one that was last raised.
	News bool `json:",omitempty"`
	// Operation is the key of the deletion's row of history, if there is one. If that row names an alert, that alert is changed instead.
	Operation string
	// UnlessOpen skips the change if the alert is open. Once skips it if the alert has ever been raised.
	UnlessOpen, Once bool
	// FollowUp does not reopen an alert that has been resolved. Quiet changes what an alert says, and notifies nobody.
	FollowUp, Quiet bool
	// Renew sends an update as a new alert would be sent.
	Renew bool `json:",omitempty"`
	// Replaced is as in state.Alert.
	Replaced string
	// Labels and FormerLabels are what receivers' filters match, as in state.Content.
	Labels       map[string]string   `json:",omitempty"`
	FormerLabels map[string][]string `json:",omitempty"`
}

// Raise is the change that raises a, or brings it up to date.
func Raise(a Alert) Change { return Change{Key: a.Key, Alert: &a} }

// Resolve is the change that resolves an alert, if it is open.
func Resolve(key, why string) Change { return Change{Key: key, Resolution: why} }

// Supersede is the change that closes an alert although its cause has not been put right.
func Supersede(key, why string) Change { return Change{Key: key, Resolution: why, Superseded: true} }

// Apply makes the change to the stored alert, and reports whether receivers must be notified.
func (c Change) Apply(stored *state.Alert, describe Describe, now time.Time) bool {
	raised, open := stored.Revision > 0, stored.IsOpen()
	switch {
	case c.Superseded:
		return stored.Supersede(c.Resolution, now)
	case c.Alert == nil:
		return stored.Resolve(c.Resolution, now)
	case raised && c.Once, open && c.UnlessOpen:
		return false
	}
	a, repeated := *c.Alert, raised && (c.Quiet || c.FollowUp && !open)
	if attempt, is := a.Finding.(DeletionAttempted); is {
		attempt.Attempts, repeated = countAttempt(stored, attempt.Op)
		if attempt.Count == 0 {
			return false
		}
		a.Finding = attempt
	}
	if _, is := a.Finding.(Churn); is {
		repeated = open
	}
	if stored.Type == state.UnexpectedDeletion && stored.Severity == state.Critical {
		// A page cannot be unsent, whatever is learned or forgotten afterwards.
		a.Severity = state.Critical
	}
	repeated = repeated || stored.Expired() && !reopens(a, stored.ExpiredAt)
	mass, isMass := a.Finding.(MassDeletion)
	if isMass {
		a.Finding = keepMass(stored, mass, now)
	}
	stored.Replaced = c.Replaced
	content := describe(a)
	content.Importance = a.Importance
	content.Labels, content.FormerLabels = c.Labels, c.FormerLabels
	repeated = repeated || isPartialRevert(a, content, stored) || !c.News && isOnlyReworded(stored, content)
	content.Key = c.Key
	if a.Incident != c.Key {
		content.Incident = a.Incident
	}
	if isMass {
		content.Scopes = state.WithScopes(stored.Scopes, mass.Scopes)
	}
	if repeated {
		stored.Amend(content, now)
		return false
	}
	minor, silent := isMinorFollowUp(stored.Content, content), stored.Silent
	notify := stored.Raise(content, now)
	if notify && minor {
		stored.Silent = silent + 1
	}
	for _, incident := range mass.Incidents {
		stored.Merge(incident)
	}
	if _, isLoss := a.Finding.(DependencyLost); isLoss || mass.Escalated {
		stored.Hurry()
	}
	if notify && c.Renew {
		stored.Renew()
	}
	return notify
}

// reopens reports whether a finding is more than a follow-up of a warning that expired at the given time.
func reopens(a Alert, expired time.Time) bool {
	if a.Severity == state.Critical {
		return true
	}
	if risks, is := a.Finding.(RiskyChange); is {
		return slices.ContainsFunc(risks, func(risk state.Risk) bool { return risk.At.After(expired) })
	}
	return a.Type != state.UnexpectedDeletion && a.Type != state.MassDeletion
}

// isPartialRevert reports whether a risky change that a person has resolved has only been reverted in part, which must not reopen its alert.
func isPartialRevert(a Alert, content state.Content, stored *state.Alert) bool {
	risks, isRisk := a.Finding.(RiskyChange)
	escalates := content.Severity == state.Critical && stored.Severity != state.Critical
	if !isRisk || stored.ResolvedBy == "" || escalates {
		return false
	}
	isNew := func(move diff.Move) bool {
		return !slices.ContainsFunc(stored.Changes, func(known diff.Move) bool { return state.Canonical(known) == state.Canonical(move) })
	}
	return !slices.ContainsFunc(content.Changes, isNew) && !slices.ContainsFunc(risks, func(risk state.Risk) bool { return risk.At.After(stored.Time) })
}

// countAttempt adds an attempt to the alert's count, and reports whether the attempt only repeats earlier ones.
// The result has a Count of zero if the alert has already counted this operation.
func countAttempt(stored *state.Alert, op audit.Operation) (_ state.Attempts, repeated bool) {
	last := stored.Attempts
	switch {
	case last != nil && last.Operation == op.ID:
		return state.Attempts{}, true
	case last == nil || stored.Resolved || op.Time.Sub(last.Last) > state.Day:
		return state.Attempts{Count: 1, First: op.Time, Last: op.Time, Operation: op.ID}, false
	}
	return state.Attempts{Count: last.Count + 1, First: last.First, Last: op.Time, Operation: op.ID}, true
}

// MayJoin reports whether alerts of a type can share an incident.
func MayJoin(kind state.AlertType) bool {
	return slices.Contains([]state.AlertType{
		state.UnexpectedDeletion, state.MassDeletion, state.RiskyChange, state.PolicyViolation, state.ProtectionRemoved, state.Pipeline,
	}, kind)
}

// Dismissable reports whether a person may resolve an alert. That is so if it reports an event, since no condition need ever clear it.
func Dismissable(c state.Content) bool {
	events := []state.AlertType{
		state.UnexpectedDeletion, state.MassDeletion, state.AttemptedDeletion, state.IdentityMisuse, state.RiskyChange, state.GuardChanged, state.ProtectionRemoved,
		state.DrillFailed, state.DrillLeftover, state.DependencyLost,
	}
	onPolicy := c.Type == state.InvalidDesired && c.Key == Key(c.Type, "policy/"+c.Name)
	onSinkOrRecord := c.Type == state.Pipeline && (c.Kind == resource.LogSink || strings.HasPrefix(c.Key, unreadableKeyPrefix))
	return slices.Contains(events, c.Type) || onPolicy || onSinkOrRecord
}
