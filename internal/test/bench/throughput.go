package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/sandbox"
	"github.com/holdfast/holdfast/internal/sandbox/platform"
)

// Of every eight instances, one is deleted, one drifts, and six have a label changed that no document names.
// The 16 entries of that come with 2 redeliveries and 2 entries to ignore.
const mixGroup = 8

const connectEntry = `{"insertId":"1","timestamp":"2027-01-04T12:00:00Z","logName":"projects/acme-000/logs/cloudaudit.googleapis.com%2Factivity",
	"resource":{"type":"cloudsql_database","labels":{"project_id":"acme-000","database_id":"acme-000:db-00000"}},
	"protoPayload":{"serviceName":"cloudsql.googleapis.com","methodName":"cloudsql.instances.connect",
	"resourceName":"instances/db-00000","authenticationInfo":{"principalEmail":"dev@example.com"}}}`

func throughput(ctx context.Context, r *report) error {
	for _, roundTrip := range roundTrips {
		if err := throughputAt(ctx, r, roundTrip); err != nil {
			return err
		}
	}
	return ignoredEntries(ctx, r)
}

func throughputAt(ctx context.Context, r *report, roundTrip time.Duration) error {
	groups := sized(100)
	w, err := declaredWorld(ctx, sandbox.Options{ManualClock: true}, newFleet(groups*mixGroup, perProject))
	if err != nil {
		return err
	}
	defer w.Close()
	entries, err := w.mix(ctx)
	if err != nil {
		return err
	}
	events := asEvents(entries...)
	var ours, floors time.Duration
	var ourCalls, floorCalls int
	err = w.withPair(ctx, roundTrip, func(p *pair) (err error) {
		before := w.Stats()
		if floors, err = handleAll(ctx, p.floor, events); err != nil {
			return err
		}
		floorCalls = w.since(before).StoreCalls
		ours, err = handleAll(ctx, p.holdfast, events)
		ourCalls = w.since(before).StoreCalls - floorCalls
		return err
	})
	if err := errors.Join(err, want("commits by the floor", floorCalls, len(events)), w.wantAlerts(ctx, state.UnexpectedDeletion, groups),
		w.wantVerdict(ctx, state.VerdictDrift, groups), w.wantVerdict(ctx, state.VerdictConforming, 6*groups)); err != nil {
		return err
	}
	n := float64(len(events))
	r.add(row{
		"Mixed entries a second; " + network(roundTrip),
		fmt.Sprintf("%.0f, %.2f× (%.1f Firestore calls each)", n/ours.Seconds(), ratio(floors, ours), float64(ourCalls)/n),
		fmt.Sprintf("floor: %.0f", n/floors.Seconds()), "at least 0.5×", ours <= 2*floors,
	})
	return nil
}

// mix changes every instance, and returns the entries in the order of their delivery.
func (w *world) mix(ctx context.Context) (mixed [][]byte, err error) {
	entries, err := w.entriesOf(func() (err error) {
		for group := range slices.Chunk(w.fleet, mixGroup) {
			err = errors.Join(err, w.call(ctx, http.MethodDelete, group[0], ""), w.label(ctx, group[1], "team", "other"))
			for _, in := range group[2:] {
				err = errors.Join(err, w.label(ctx, in, "release", "next"))
			}
		}
		return errors.Join(err, w.Advance(ctx, 5*time.Minute))
	})
	if err := errors.Join(err, want("first and last entries", len(entries), 2*len(w.fleet))); err != nil {
		return nil, err
	}
	for i := 0; i < len(entries); i += mixGroup {
		// A redelivery comes well after the original, as Pub/Sub's do.
		again := entries[max(i-4*concurrency, 0)+i/mixGroup%mixGroup]
		mixed = append(append(mixed, entries[i:i+mixGroup]...), again, []byte(connectEntry))
	}
	return mixed, nil
}

func ignoredEntries(ctx context.Context, r *report) error {
	w, err := declaredWorld(ctx, sandbox.Options{ManualClock: true}, newFleet(1, 1))
	if err != nil {
		return err
	}
	defer w.Close()
	events := asEvents(slices.Repeat([][]byte{[]byte(connectEntry)}, sized(10_000))...)
	calls := func() int {
		stats := w.Stats()
		return stats.StoreCalls + stats.APIReads + stats.APIWrites + len(w.Published(platform.TopicAlerts)) + len(w.Published(platform.TopicTick))
	}
	before := calls()
	took, err := handleAll(ctx, w.App.OnAuditEvent, events)
	if err != nil {
		return err
	}
	made := calls() - before
	r.add(row{
		fmt.Sprintf("%d ignored entries", len(events)), fmt.Sprintf("%d calls; %.0f entries a second", made, float64(len(events))/took.Seconds()),
		"floor: 2 calls each", "no call", made == 0,
	})
	return nil
}
