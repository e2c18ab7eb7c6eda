package store

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"cloud.google.com/go/firestore"

	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// Alerts are kept for ever, so these queries filter on the fields open and time. The migration adds those fields to an earlier release's alerts.

// OpenAlerts returns the unresolved alerts on ref and its children or, for the zero Ref, on everything, oldest first.
func (s *Store) OpenAlerts(ctx context.Context, ref resource.Ref) ([]*state.Alert, error) {
	rows, err := s.indexedAlerts(ctx, ref, s.alertsAbout(ref).Where(openField, "==", true))
	return slices.DeleteFunc(rows, func(row *state.Alert) bool { return row.Resolved }), err
}

// OpenInIncident returns the unresolved alerts of an incident, except any that the migration has yet to reach.
func (s *Store) OpenInIncident(ctx context.Context, incident string) ([]*state.Alert, error) {
	rows, err := list[state.Alert](ctx, s.alerts().Where(incidentField, "==", documentID(incident)).Where(openField, "==", true))
	return slices.DeleteFunc(rows, func(row *state.Alert) bool { return row.Resolved }), err
}

// InIncident is OpenInIncident with the resolved alerts too.
func (s *Store) InIncident(ctx context.Context, incident string) ([]*state.Alert, error) {
	members, err := list[state.Alert](ctx, s.alerts().Where(incidentField, "==", documentID(incident)))
	mass := state.First(members, func(a *state.Alert) bool { return a.Key == incident && state.IsMass(incident) && a.Opened == 0 })
	if mass == nil {
		return members, err
	}
	outside, failure := s.outsideFormat1Mass(ctx, mass)
	return append(members, outside...), cmp.Or(failure, err)
}

// Incident returns the alert with this key, and then the rest of its incident, resolved or not. It returns none if no alert has the key.
func (s *Store) Incident(ctx context.Context, key string) (found []*state.Alert, unreadable error) {
	named, err := s.Begin(ctx).Alert(key)
	if err != nil || named.Revision == 0 {
		return nil, err
	}
	found, seen := []*state.Alert{named}, map[string]bool{key: true}
	// An incident that is being merged into this one may still have alerts under its own key.
	incidents := append([]string{named.IncidentKey()}, named.Merges...)
	for i := 0; i < len(incidents); i++ {
		members, err := s.InIncident(ctx, incidents[i])
		if state.IgnoreUnreadable(err) != nil {
			return nil, err
		}
		unreadable = cmp.Or(unreadable, err)
		for _, member := range members {
			if !seen[member.Key] {
				seen[member.Key], found = true, append(found, member)
				incidents = append(incidents, slices.DeleteFunc(slices.Clone(member.Merges), func(merged string) bool { return slices.Contains(incidents, merged) })...)
			}
		}
	}
	return found, unreadable
}

// ExpiringAlerts returns the open warnings that could first expire between the two times, except any that an earlier release last wrote.
func (s *Store) ExpiringAlerts(ctx context.Context, after, until time.Time) ([]*state.Alert, error) {
	return list[state.Alert](ctx, s.alerts().Where(autoResolveField, ">", after).Where(autoResolveField, "<=", until))
}

// CurrentAlerts returns at least the open alerts, the undelivered alerts and the given number of latest alerts, oldest first.
func (s *Store) CurrentAlerts(ctx context.Context, latest int) ([]*state.Alert, error) {
	all := s.alerts()
	return s.indexedAlerts(ctx, resource.Ref{},
		all.Where(openField, "==", true), all.OrderBy(dueField, firestore.Asc), all.OrderBy(timeField, firestore.Desc).Limit(latest))
}

// indexedAlerts returns what the queries find. Until the migration is done they could miss an alert, so it returns all the alerts about ref.
func (s *Store) indexedAlerts(ctx context.Context, ref resource.Ref, queries ...firestore.Query) ([]*state.Alert, error) {
	switch complete, err := s.migrated(ctx); {
	case err != nil:
		return nil, err
	case !complete:
		return s.Alerts(ctx, ref)
	}
	return findAlerts(ctx, ref, queries...)
}

// Alerts returns the alerts on ref and its children or, for the zero Ref, all alerts, oldest first.
func (s *Store) Alerts(ctx context.Context, ref resource.Ref) ([]*state.Alert, error) {
	return findAlerts(ctx, ref, s.alertsAbout(ref))
}

func (s *Store) alertsAbout(ref resource.Ref) firestore.Query {
	if ref == (resource.Ref{}) {
		return s.alerts().Query
	}
	return inFamily(s.alerts(), ref.Root())
}

// findAlerts returns the alerts about ref that any of the queries finds, oldest first.
func findAlerts(ctx context.Context, ref resource.Ref, queries ...firestore.Query) ([]*state.Alert, error) {
	found, err := runAll(ctx, queries)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(found, func(a, b *firestore.DocumentSnapshot) int { return strings.Compare(a.Ref.ID, b.Ref.ID) })
	rows, err := decodeAll[state.Alert](slices.CompactFunc(found, func(a, b *firestore.DocumentSnapshot) bool { return a.Ref.ID == b.Ref.ID }))
	rows = slices.DeleteFunc(rows, func(row *state.Alert) bool { return !covers(ref, row.Ref) })
	slices.SortStableFunc(rows, func(a, b *state.Alert) int { return a.Time.Compare(b.Time) })
	return rows, err
}
