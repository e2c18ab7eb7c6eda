package store

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/sandbox/fakestore"
	"github.com/holdfast/holdfast/internal/service/cloudsql"
)

var (
	noon   = time.Date(2027, 1, 4, 12, 0, 0, 0, time.UTC)
	orders = resource.Ref{Kind: cloudsql.Instance, Project: "acme-prod", Name: "orders"}
	shop   = resource.Ref{Kind: cloudsql.Database, Project: "acme-prod", Instance: "orders", Name: "shop"}
)

// open uses Google's emulator if FIRESTORE_EMULATOR_HOST names one, in a project of the test's own.
func open(t *testing.T) *Store {
	t.Helper()
	address := os.Getenv("FIRESTORE_EMULATOR_HOST")
	if address == "" {
		var stop func()
		var err error
		address, stop, err = fakestore.New(fakestore.Options{Now: time.Now}).Listen(false)
		must(t, err)
		t.Cleanup(stop)
	}
	s, err := Open(t.Context(), Location{Project: "test-" + strings.ToLower(rand.Text()), Emulator: address})
	must(t, err)
	t.Cleanup(func() { must(t, s.Close()) })
	return s
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func update(ctx context.Context, s *Store, change func(state.Tx) error) error {
	tx := s.Begin(ctx)
	if err := change(tx); err != nil {
		return err
	}
	return tx.Commit()
}

func change(ctx context.Context, s *Store, root resource.Ref, edit func(*state.Family)) error {
	return update(ctx, s, func(tx state.Tx) error {
		family, err := tx.Family(root)
		if err == nil {
			edit(family)
		}
		return err
	})
}

func read(t *testing.T, text string) []resource.Document {
	t.Helper()
	documents, err := resource.Read("test.yaml", []byte(text), resource.ReadOptions{})
	must(t, err)
	return documents
}

func TestOnlyWhatChangedIsWritten(t *testing.T) {
	s := open(t)
	must(t, change(t.Context(), s, orders, func(f *state.Family) {
		// Nested lists and reserved keys are what Firestore's own types refuse.
		f.Ensure(shop).Live = &state.Observed{Config: map[string]any{"__x__": []any{[]any{"a"}}}}
	}))
	written := func(ref resource.Ref) time.Time {
		snapshot, err := s.doc(statusID(ref)).Get(t.Context())
		must(t, err)
		return snapshot.UpdateTime
	}
	root, child := written(orders), written(shop)
	must(t, change(t.Context(), s, orders, func(f *state.Family) {
		if got := state.Canonical(f.Member(shop).Live.Config); got != `{"__x__":[["a"]]}` {
			t.Errorf("read back %s", got)
		}
		f.Control().Dirty = true
	}))
	if written(orders).Equal(root) || !written(shop).Equal(child) {
		t.Error("want the root written, and not its child")
	}
}

func TestConcurrentUpdatesLoseNothing(t *testing.T) {
	s := open(t)
	var workers sync.WaitGroup
	for range 3 {
		workers.Go(func() {
			err := state.ErrConflict
			for errors.Is(err, state.ErrConflict) {
				err = change(t.Context(), s, orders, func(f *state.Family) { f.Control().ReadFailures++ })
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	workers.Wait()
	roots, err := s.Roots(t.Context(), orders.Project)
	must(t, err)
	if got := roots[0].Control.ReadFailures; got != 3 {
		t.Errorf("three increments made %d", got)
	}
}

func TestAFailedUpdateStoresNothing(t *testing.T) {
	s := open(t)
	failure := errors.New("failure")
	err := update(t.Context(), s, func(tx state.Tx) error {
		alert, _ := tx.Alert("key")
		alert.Raise(state.Content{Key: "key"}, noon)
		return failure
	})
	if alerts, _ := s.Alerts(t.Context(), resource.Ref{}); !errors.Is(err, failure) || len(alerts) > 0 {
		t.Errorf("got %v and %d alerts", err, len(alerts))
	}
}

func TestANewerFormatIsNeverWrittenOverAndHidesNoOther(t *testing.T) {
	s := open(t)
	other := resource.Ref{Kind: cloudsql.Instance, Project: "acme-prod", Name: "other"}
	must(t, change(t.Context(), s, other, func(f *state.Family) { f.Ensure(other).Seen = true }))
	_, err := s.doc(statusID(orders)).Set(t.Context(), map[string]any{formatField: Format + 1, familyField: orders.String()})
	must(t, err)
	must(t, change(t.Context(), s, orders, func(f *state.Family) { f.Control().ReadFailures++ }))
	must(t, change(t.Context(), s, orders, func(f *state.Family) { f.Ensure(shop).Reason = "its root is only read" }))
	if copies, _, err := s.Quarantined(t.Context()); copies != 0 || err != nil {
		t.Errorf("%d copies are in quarantine: %v", copies, err)
	}
	if kept, err := s.doc(statusID(orders)).Get(t.Context()); err != nil || !kept.UpdateTime.Equal(kept.CreateTime) {
		t.Errorf("the record was written over: %v", err)
	}
	if statuses, err := s.Statuses(t.Context(), resource.Ref{}); len(statuses) != 1 || !errors.Is(err, ErrNewerFormat) {
		t.Errorf("the list gave %d statuses and %v", len(statuses), err)
	}
}

func TestAnyKeyMakesAnIDOfItsOwn(t *testing.T) {
	s := open(t)
	keys := []string{"a/b", "a|b", "a%2Fb", ".", "..", "__x__", "ünï code", strings.Repeat("x", 2000), strings.Repeat("x", 2001)}
	must(t, update(t.Context(), s, func(tx state.Tx) error {
		for _, key := range keys {
			alert, err := tx.Alert(key)
			must(t, err)
			alert.Raise(state.Content{Key: key}, noon)
		}
		return nil
	}))
	early, err := s.DueAlerts(t.Context(), noon, 100)
	must(t, err)
	due, err := s.DueAlerts(t.Context(), noon.Add(time.Minute), 100)
	must(t, err)
	if len(early) != 0 || len(due) != len(keys) {
		t.Errorf("%d alerts due at once and %d later, want 0 and %d", len(early), len(due), len(keys))
	}
}

func TestHistoryKeepsTheLatestOldestFirst(t *testing.T) {
	s := open(t)
	must(t, update(t.Context(), s, func(tx state.Tx) error {
		for i, id := range []string{"c", "b", "a"} {
			op := audit.Operation{ID: id, Ref: shop, Time: noon.Add(time.Duration(i) * time.Minute)}
			row, err := tx.Operation(op.Key())
			must(t, err)
			row.Operation = op
		}
		return nil
	}))
	for _, ref := range []resource.Ref{{}, orders, shop} {
		rows, err := s.History(t.Context(), ref, 2)
		must(t, err)
		if len(rows) != 2 || rows[0].ID != "b" || rows[1].ID != "a" {
			t.Errorf("for %q got %v", ref, rows)
		}
	}
}

func TestAFamilyGetsItsOwnDocumentsAndNoOthers(t *testing.T) {
	s := open(t)
	_, err := s.Apply(t.Context(), read(t, `[
		{kind: SQLInstance, project: acme-prod, name: orders},
		{kind: SQLDatabase, project: acme-prod, instance: orders, name: orders},
		{kind: Hold, resource: sql/acme-prod/orders/users/app, until: "2027-01-01T00:00:00Z"},
		{kind: Config},
		{kind: SQLInstance, project: acme-test, name: orders},
		{kind: SQLDatabase, project: acme-prod, instance: other, name: orders},
		{kind: GKECluster, project: acme-prod, location: europe-west1, name: orders},
		{kind: Hold, resource: sql/acme-prod/orders-v2, until: "2027-01-01T00:00:00Z"}]`))
	must(t, err)
	var got []string
	must(t, change(t.Context(), s, orders, func(f *state.Family) {
		for _, doc := range f.Documents {
			got = append(got, doc.Subject())
		}
	}))
	slices.Sort(got)
	want := []string{"config", "hold/sql/acme-prod/orders/users/app", "sql/acme-prod/orders", "sql/acme-prod/orders/databases/orders"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestApplyAndRemoveGoByWhatADocumentNames(t *testing.T) {
	s := open(t)
	for id, name := range map[string]string{"one": "orders", "two": "orders", documentID("sql/acme-prod/new"): "squatter"} {
		_, err := s.desired().Doc(id).Set(t.Context(), map[string]any{"kind": "SQLInstance", "project": "acme-prod", "name": name})
		must(t, err)
	}
	documents := read(t, "[{kind: SQLInstance, project: acme-prod, name: orders, mode: enforce}, {kind: SQLInstance, project: acme-prod, name: new}]")
	for _, step := range []struct {
		do   func(context.Context, []resource.Document) ([]Effect, error)
		want []Effect
		left int
	}{
		{s.Apply, []Effect{Updated, Created}, 3},
		{s.Apply, []Effect{Unchanged, Unchanged}, 3},
		{s.Remove, []Effect{Removed, Removed}, 1},
		{s.Remove, []Effect{Absent, Absent}, 1},
	} {
		got, err := step.do(t.Context(), documents)
		must(t, err)
		stored, err := s.Documents(t.Context(), "")
		must(t, err)
		if !slices.Equal(got, step.want) || len(stored) != step.left {
			t.Fatalf("got %v leaving %d, want %v leaving %d", got, len(stored), step.want, step.left)
		}
	}
}

func TestAnEntryReadsItsHeadAndItsOperation(t *testing.T) {
	s := open(t)
	for _, whole := range []bool{false, false, true} {
		must(t, update(t.Context(), s, func(tx state.Tx) error {
			family, operation, err := tx.Entry(audit.Operation{Ref: orders}, whole)
			if err == nil {
				family.Control().ReadFailures++
				operation.ID += "x"
			}
			return err
		}))
	}
	must(t, update(t.Context(), s, func(tx state.Tx) error {
		family, operation, err := tx.Entry(audit.Operation{Ref: orders}, false)
		if err == nil && (family.Control().ReadFailures != 3 || operation.ID != "xxx") {
			t.Errorf("three updates left a count of %d and the id %q", family.Control().ReadFailures, operation.ID)
		}
		return err
	}))
}

func TestADocumentOfAnUnknownKindIsFoundAmongAnyNumberOfKinds(t *testing.T) {
	s, kinds := open(t), []string{}
	for i := range 35 {
		kinds = append(kinds, fmt.Sprint("Kind", i))
	}
	for id, kind := range map[string]string{"first": "Kind0", "misspelt": "Knd0"} {
		_, err := s.desired().Doc(id).Set(t.Context(), map[string]any{"kind": kind})
		must(t, err)
	}
	for _, n := range []int{10, 11, 35} {
		found, err := s.unknownKinds(t.Context(), kinds[:n])
		if must(t, err); len(found) != 1 || found[0].ID != "misspelt" {
			t.Errorf("among %d kinds it found %v", n, found)
		}
	}
}
