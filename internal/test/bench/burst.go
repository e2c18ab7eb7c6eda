package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/sandbox"
)

// burstRate is in entries a second. Reads are limited by the minute, so a burst that took no time would cost too little.
const burstRate = 50

func burst(ctx context.Context, r *report) error {
	w, err := declaredWorld(ctx, sandbox.Options{ManualClock: true}, newFleet(1, 1))
	if err != nil {
		return err
	}
	defer w.Close()
	updates := sized(5000)
	entries, err := w.updatesThenDeletion(ctx, updates)
	if err != nil {
		return err
	}
	w.deploy(w.App, unwrapped)
	before := w.Stats()
	for second := range slices.Chunk(entries, burstRate) {
		for _, entry := range second {
			w.PublishAudit(entry)
		}
		if err := w.Advance(ctx, time.Second); err != nil {
			return err
		}
	}
	if err := w.Advance(ctx, 10*time.Minute); err != nil {
		return err
	}
	used := w.since(before)
	rows, err := w.Records.History(ctx, resource.Ref{}, 0)
	ended := count(rows, func(row *state.Operation) bool { return row.Done() })
	if err := errors.Join(err, want("operations recorded as ended", ended, updates+1), want("dead letters", len(w.DeadLetters()), 0),
		w.wantVerdict(ctx, state.VerdictUnexpectedDeletion, 1), w.wantAlerts(ctx, state.UnexpectedDeletion, 1)); err != nil {
		return err
	}
	r.add(row{
		fmt.Sprintf("A deletion behind %d entries on one instance", 2*updates),
		fmt.Sprintf("%d API reads; all %d operations recorded, one deletion alert", used.APIReads, ended),
		fmt.Sprintf("a read per entry: %d (arithmetic)", len(entries)), "nothing lost; at most 100 reads", used.APIReads <= 100,
	})
	return nil
}

// updatesThenDeletion returns the first and last entries of real operations.
func (w *world) updatesThenDeletion(ctx context.Context, updates int) ([][]byte, error) {
	in := w.fleet[0]
	entries, err := w.entriesOf(func() error {
		for i := range updates {
			// With backups on, the daily one would have some update refused.
			body := fmt.Sprintf("{settings: {userLabels: {release: r%d}, backupConfiguration: {enabled: false}}}", i)
			if err := errors.Join(w.call(ctx, http.MethodPatch, in, body), w.Advance(ctx, time.Minute)); err != nil {
				return err
			}
		}
		return errors.Join(w.call(ctx, http.MethodDelete, in, ""), w.Advance(ctx, 5*time.Minute))
	})
	return entries, errors.Join(err, want("entries", len(entries), 2*(updates+1)))
}
