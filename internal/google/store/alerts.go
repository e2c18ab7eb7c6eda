package store

import (
	"context"
	"maps"
	"slices"

	"cloud.google.com/go/firestore"
	"cloud.google.com/go/firestore/apiv1/firestorepb"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// Alerts are kept for ever, so these queries go by the fields open and time. An earlier release writes neither,
// and drops both when it rewrites an alert: while any alert lacks them, the queries read every one.

const indexedAtOnce = 200

// OpenAlerts returns the unresolved alerts on ref and its children or, for the zero Ref, on everything, oldest first.
func (s *Store) OpenAlerts(ctx context.Context, ref resource.Ref) ([]*state.Alert, error) {
	rows, err := s.someAlerts(ctx, ref, s.about(alertsCollection, ref).Where(openField, "==", true))
	return slices.DeleteFunc(rows, func(row *state.Alert) bool { return row.Resolved }), err
}

// OpenInIncident returns the unresolved alerts of an incident, but for any that an earlier release stored.
func (s *Store) OpenInIncident(ctx context.Context, incident string) ([]*state.Alert, error) {
	rows, err := list[state.Alert](ctx, s, s.client.Collection(alertsCollection).Where(incidentField, "==", documentID(incident)).Where(openField, "==", true))
	return slices.DeleteFunc(rows, func(row *state.Alert) bool { return row.Resolved }), err
}

// CurrentAlerts returns at least the open alerts, the undelivered ones and the latest so many raised, oldest first.
func (s *Store) CurrentAlerts(ctx context.Context, latest int) ([]*state.Alert, error) {
	all := s.client.Collection(alertsCollection)
	return s.someAlerts(ctx, resource.Ref{},
		all.Where(openField, "==", true), all.OrderBy(dueField, firestore.Asc), all.OrderBy(timeField, firestore.Desc).Limit(latest))
}

// someAlerts returns what the queries find or, if they could miss one, all the alerts about ref.
func (s *Store) someAlerts(ctx context.Context, ref resource.Ref, queries ...firestore.Query) ([]*state.Alert, error) {
	switch complete, err := indexed(ctx, s.about(alertsCollection, ref)); {
	case err != nil:
		return nil, err
	case !complete:
		return s.Alerts(ctx, ref)
	}
	found := map[string]*firestore.DocumentSnapshot{}
	for _, query := range queries {
		snapshots, err := query.Documents(ctx).GetAll()
		if err != nil {
			return nil, err
		}
		for _, snapshot := range snapshots {
			found[snapshot.Ref.ID] = snapshot
		}
	}
	var snapshots []*firestore.DocumentSnapshot
	for _, id := range slices.Sorted(maps.Keys(found)) {
		snapshots = append(snapshots, found[id])
	}
	rows, err := decodeAll[state.Alert](ctx, s, snapshots)
	rows = slices.DeleteFunc(rows, func(row *state.Alert) bool { return !covers(ref, row.Ref) })
	slices.SortStableFunc(rows, func(a, b *state.Alert) int { return a.Time.Compare(b.Time) })
	return rows, err
}

// IndexAlerts adds the query fields to one page of alerts after the given id, and returns the id to go on from, or "" at the end.
// It leaves alone the alerts that it cannot read.
func (s *Store) IndexAlerts(ctx context.Context, after string) (next string, err error) {
	all := s.client.Collection(alertsCollection)
	page := all.OrderBy(firestore.DocumentID, firestore.Asc).Limit(indexedAtOnce)
	if after != "" {
		page = page.StartAfter(after)
	} else if complete, err := indexed(ctx, all.Query); complete || err != nil {
		return "", err
	}
	snapshots, err := page.Documents(ctx).GetAll()
	if err != nil {
		return "", err
	}
	for _, snapshot := range snapshots {
		var alert state.Alert
		_, has := snapshot.Data()[openField].(bool)
		if _, unreadable := decode(snapshot, &alert); has || unreadable != nil {
			continue
		}
		fields := []firestore.Update{{Path: openField, Value: !alert.Resolved}, {Path: timeField, Value: alert.Time}}
		// One that changed meanwhile either has the fields now, or is found the next time.
		_, err := snapshot.Ref.Update(ctx, fields, firestore.LastUpdateTime(snapshot.UpdateTime))
		if code := status.Code(err); err != nil && code != codes.FailedPrecondition && code != codes.NotFound {
			return "", err
		}
	}
	if len(snapshots) < indexedAtOnce {
		return "", nil
	}
	return snapshots[len(snapshots)-1].Ref.ID, nil
}

// indexed reports whether all the alerts have the query fields. Counting costs one read for each thousand.
func indexed(ctx context.Context, alerts firestore.Query) (bool, error) {
	// In this order, an alert raised between the counts cannot hide one that lacks the fields.
	with, err := count(ctx, alerts.Where(openField, "in", []bool{true, false}))
	if err != nil {
		return false, err
	}
	all, err := count(ctx, alerts)
	return with == all, err
}

func count(ctx context.Context, query firestore.Query) (int64, error) {
	result, err := query.NewAggregationQuery().WithCount("n").Get(ctx)
	n, _ := result["n"].(*firestorepb.Value)
	return n.GetIntegerValue(), err
}
