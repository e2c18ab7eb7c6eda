package store

import (
	"cmp"
	"context"
	"slices"
	"time"

	"cloud.google.com/go/firestore"

	"github.com/holdfast/holdfast/internal/core/state"
)

// AsDeployed is the Location.HistoryDays of a client that is not one of the functions. The setting is then read from the deployment's record.
const AsDeployed = -1

// historyKept returns how long the rows of history among the writes must be kept. It makes no read unless there is such a row.
func (t *tx) historyKept(writes []write) (time.Duration, error) {
	days := t.store.historyDays
	isRow := func(w write) bool { return w.doc.Parent.ID == historyCollection }
	if days == AsDeployed && slices.ContainsFunc(writes, isRow) {
		fleet, err := t.store.Begin(t.ctx).Fleet()
		if err != nil {
			return 0, err
		}
		return time.Duration(fleet.HistoryDays()) * state.Day, nil
	}
	return t.store.ownHistoryKept(), nil
}

func (s *Store) ownHistoryKept() time.Duration {
	return time.Duration(cmp.Or(max(s.historyDays, 0), state.DefaultHistoryDays)) * state.Day
}

// extensionPageSize limits the rows that one tick reads and writes. The oldest go first, so the pass stays ahead of their expiry.
const extensionPageSize = 200

// ExtendHistory puts off the expiry of one page of rows, and counts those that it changed. It never brings an expiry forward,
// so that a mistyped setting destroys nothing that is stored. next is nil after the last page.
func (s *Store) ExtendHistory(ctx context.Context, from state.Extension) (next *state.HistoryCursor, extended int, _ error) {
	batch := s.client.Batch() //nolint:staticcheck // As in Commit.
	room, after := extensionPageSize, from.After
	for {
		sortField := editedField
		if after.Operations {
			sortField = timeField
		}
		page := s.history().Where(sortField, ">=", from.Since()).
			OrderBy(sortField, firestore.Asc).OrderBy(firestore.DocumentID, firestore.Asc).Limit(room)
		if after.ID != "" {
			page = page.StartAfter(after.Time, after.ID)
		}
		found, err := page.Documents(ctx).GetAll()
		if err != nil {
			return nil, 0, err
		}
		for _, row := range found {
			after.Time, after.ID = field[time.Time](row, sortField), row.Ref.ID
			expires, wanted := field[time.Time](row, expiresField), after.Time.Add(time.Duration(from.Days)*state.Day)
			if !expires.IsZero() && expires.Before(wanted) && field[int64](row, formatField) <= Format {
				batch.Update(row.Ref, []firestore.Update{{Path: expiresField, Value: wanted}})
				extended++
			}
		}
		room -= len(found)
		if room == 0 {
			next = &after
		}
		if room == 0 || after.Operations {
			break
		}
		after = state.HistoryCursor{Operations: true}
	}
	if extended == 0 {
		return next, 0, nil
	}
	_, err := batch.Commit(ctx)
	return next, extended, err
}
