package reconcile_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/decide/fleet"
	"github.com/holdfast/holdfast/internal/core/reconcile"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/service/cloudsql"
)

// handedOut counts the tasks that pass through the bus.
type handedOut struct {
	*world
	checks, reconciles int
}

func (h *handedOut) PublishTasks(ctx context.Context, tasks []reconcile.Task) error {
	for _, task := range tasks {
		switch {
		case task.Check != nil:
			h.checks++
		case task.Reconcile != nil:
			h.reconciles++
		}
	}
	return h.world.PublishTasks(ctx, tasks)
}

// sweep runs the sweep of the hour in which the children of orders are listed.
func (w *world) sweep(others int) *handedOut {
	return w.sweepAt(fleet.Slot(orders.String(), 24), others)
}

func (w *world) sweepAt(hour, others int) *handedOut {
	bus := &handedOut{world: w}
	w.Bus = bus
	at := w.now.Truncate(state.Day).Add(time.Duration(hour) * time.Hour)
	w.must(w.Run(w.t.Context(), reconcile.Task{Sweep: &reconcile.Sweep{Project: "p", At: at, Others: others}}, w.now))
	return bus
}

func TestASweepMakesTheDailyChecksItself(t *testing.T) {
	for name, c := range map[string]struct {
		lostEdit           bool
		storeErr           error
		checks, reconciles int
	}{
		"nothing has changed":                    {},
		"a document's event was lost":            {lostEdit: true, reconciles: 1},
		"the families cannot be read":            {storeErr: errors.New("outage"), checks: 1},
		"they cannot, and an event was lost too": {storeErr: errors.New("outage"), lostEdit: true, checks: 1},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.sweep(0)
			if c.lostEdit {
				w.store.documents = append(w.store.documents, w.document("orders", "{kind: SQLInstance, project: p, name: orders, spec: {settings: {userLabels: {team: a}}}}"))
			}
			w.store.familiesErr = c.storeErr
			got := w.sweep(0)
			roots, _ := w.store.Roots(t.Context(), "p")
			if got.checks != c.checks || got.reconciles != c.reconciles || roots[0].Declared != c.lostEdit {
				t.Errorf("%d checks and %d reconciles were handed out; declared: %t", got.checks, got.reconciles, roots[0].Declared)
			}
		})
	}
}

func TestTheFirstSweepsOfAMinuteShareTheQuota(t *testing.T) {
	for others, want := range map[int]int{0: 12, 7: 12, 24: 4, 500: 1} {
		w := newWorld(t)
		for i := range 19 {
			w.teams[fmt.Sprint("db-", i)] = "a"
		}
		got := w.sweep(others)
		if roots, _ := w.store.Roots(t.Context(), "p"); got.reconciles != want || len(roots) != 20 {
			t.Errorf("beside %d other sweeps: %d reconciles and %d statuses", others, got.reconciles, len(roots))
		}
	}
}

// backedUp is a service whose instances take a backup at midnight. It counts the lists of their children.
type backedUp struct {
	service
	backups    []cloud.Backup
	childLists int
}

func (b *backedUp) List(ctx context.Context, project string) (cloud.Listing, error) {
	listing, err := b.service.List(ctx, project)
	for i := range listing.Resources {
		listing.Resources[i].BackupStart = "00:00"
	}
	return listing, err
}

func (b *backedUp) Get(ctx context.Context, root resource.Ref) (cloud.Resource, error) {
	live, err := b.service.Get(ctx, root)
	live.BackupStart = "00:00"
	return live, err
}

func (b *backedUp) Backups(context.Context, resource.Ref) ([]cloud.Backup, error) {
	return b.backups, b.apiErr
}

func (b *backedUp) Children(_ context.Context, root cloud.Resource) ([]cloud.Resource, error) {
	b.childLists++
	return []cloud.Resource{{Ref: resource.Ref{Kind: cloudsql.Database, Project: "p", Instance: root.Ref.Name, Name: "shop"}}}, nil
}

func TestTheDailyCheckOfBackupsReadsTheFamilyToo(t *testing.T) {
	for name, c := range map[string]struct {
		age         time.Duration
		byHand      bool
		lostRemoval bool
		reconciles  int
		told        []string
	}{
		"the backup ran":                    {age: 8 * time.Hour},
		"it is late":                        {age: 25 * time.Hour, reconciles: 1},
		"it was missed":                     {age: 32 * time.Hour, reconciles: 1, told: []string{string(state.BackupMissed)}},
		"one was made by hand":              {age: time.Hour, byHand: true, reconciles: 1},
		"a document's removal had no event": {age: 8 * time.Hour, lostRemoval: true, reconciles: 1, told: []string{string(state.DesiredRemoved)}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			sql := &backedUp{service: service{w}}
			w.Services[orders.Kind] = sql
			w.store.documents = append(w.store.documents, w.document("orders", "{kind: SQLInstance, project: p, name: orders, spec: {settings: {userLabels: {team: a}}}}"))
			w.sweep(0)
			w.now = w.now.Add(2 * state.Day)
			if c.lostRemoval {
				w.store.documents = nil
			}
			sql.backups = []cloud.Backup{{ID: "1", Type: cloud.Automated, Outcome: audit.Succeeded, Time: w.now.Add(-c.age)}}
			if c.byHand {
				sql.backups[0].Type = cloud.OnDemand
			}
			got := w.sweepAt(6+fleet.Slot(orders.String(), 4), 0)
			if got.reconciles != c.reconciles || !slices.Equal(w.told, c.told) || got.checks > 0 || sql.childLists != 1 {
				t.Errorf("%d reconciles and %d checks were handed out, the children were listed %d times, and the receiver got %q", got.reconciles, got.checks, sql.childLists, w.told)
			}
		})
	}
}

func TestChildrenThatWereNeverListedAreListedOnce(t *testing.T) {
	w := newWorld(t)
	sql := &backedUp{service: service{w}}
	w.Services[orders.Kind], w.teams["first"] = sql, "a"
	w.sweep(500)
	before := sql.childLists
	w.sweep(0)
	if shop, _ := w.store.statuses(func(m *state.Status) bool { return m.Instance == orders.Name }); sql.childLists-before != 1 || len(shop) != 1 {
		t.Errorf("%d lists found %d databases", sql.childLists-before, len(shop))
	}
}

func TestTheDailyReadOfAProjectsDocumentsFindsALostEdit(t *testing.T) {
	w := newWorld(t)
	w.sweep(0)
	w.now = w.now.Add(time.Minute)
	w.store.documents = append(w.store.documents, w.document("orders", "{kind: SQLInstance, project: p, name: orders, spec: {settings: {userLabels: {team: a}}}}"))
	w.now = w.now.Add(time.Minute)
	first, second := w.sweepAt(fleet.Slot("p", 24), 0), w.sweepAt(fleet.Slot("p", 24), 0)
	if roots, _ := w.store.Roots(t.Context(), "p"); first.reconciles != 1 || second.reconciles != 0 || !roots[0].Declared {
		t.Errorf("%d reconciles, and then %d; declared: %t", first.reconciles, second.reconciles, roots[0].Declared)
	}
}

// meeting is a service whose two lists each wait for the other to begin.
type meeting struct {
	service
	begun *sync.WaitGroup
	met   *atomic.Int32
}

func (m meeting) meet() {
	m.begun.Done()
	m.begun.Wait()
	m.met.Add(1)
}

func (m meeting) List(ctx context.Context, project string) (cloud.Listing, error) {
	m.meet()
	return m.service.List(ctx, project)
}

func (m meeting) Deletions(ctx context.Context, project string, after time.Time) (cloud.Deletions, error) {
	m.meet()
	return m.service.Deletions(ctx, project, after)
}

func TestASweepsListsOverlap(t *testing.T) {
	w := newWorld(t)
	w.sweep(0)
	lists := meeting{service{w}, new(sync.WaitGroup), new(atomic.Int32)}
	lists.begun.Add(2)
	w.Services[orders.Kind], w.Overlaps = lists, true
	if got := w.sweep(0); lists.met.Load() != 2 || got.checks+got.reconciles > 0 {
		t.Errorf("%d lists met, and %d tasks were handed out", lists.met.Load(), got.checks+got.reconciles)
	}
}
