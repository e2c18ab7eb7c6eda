package state

import (
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/resource"
)

// WarningTTL is how long a warning about an event stays open if nobody resolves it.
const WarningTTL = 7 * Day

// expiring are the alert types that report an event. Any other alert stays open for as long as its condition holds.
var expiring = []AlertType{UnexpectedDeletion, MassDeletion, AttemptedDeletion, ProtectionRemoved, RiskyChange, Restored, DesiredRemoved, GuardChanged}

// ExpiresAt is the earliest that the alert may resolve itself, or zero if it never does.
func (a *Alert) ExpiresAt() time.Time {
	isEvent := slices.Contains(expiring, a.Type) || a.Type == Pipeline && a.Kind == resource.LogSink
	switch {
	case a.Resolved || a.Severity != Warning || !isEvent:
		return time.Time{}
	case a.Attempts != nil && a.Attempts.Last.After(a.Time):
		return a.Attempts.Last.Add(WarningTTL)
	}
	return a.Time.Add(WarningTTL)
}

// Expire resolves a warning that nobody has dealt with, and reports whether its time had come.
func (a *Alert) Expire(now time.Time) bool {
	if at := a.ExpiresAt(); at.IsZero() || now.Before(at) {
		return false
	}
	a.Resolved, a.Resolution, a.ExpiredAt = true, "it expired after seven days", now
	a.reviseSilently(now)
	return true
}

// Expired reports whether the alert resolved itself, which means that nobody has dealt with its cause.
func (a *Alert) Expired() bool { return !a.ExpiredAt.IsZero() }

// DealtWith reports whether the alert was resolved, and did not merely expire.
func (a *Alert) DealtWith() bool { return a.Resolved && !a.Expired() }
