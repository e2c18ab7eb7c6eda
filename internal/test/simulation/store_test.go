package simulation

import (
	"context"
	"errors"
	"path"
	"strings"
	"time"

	"cloud.google.com/go/firestore"
	"cloud.google.com/go/firestore/apiv1/firestorepb"
	"google.golang.org/api/option"
	"google.golang.org/grpc"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/google/store"
	"github.com/holdfast/holdfast/internal/sandbox/fakestore"
)

func (s *sim) openStore() {
	s.firestore = fakestore.New(fakestore.Options{Now: s.clock.now, OnChange: s.stored})
	alter := grpc.WithChainUnaryInterceptor(
		func(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, call grpc.UnaryInvoker, options ...grpc.CallOption) error {
			if commit, ok := request.(*firestorepb.CommitRequest); ok && s.alterCommit != nil {
				s.alterCommit(commit)
			}
			return call(ctx, method, request, reply, conn, options...)
		})
	ctx, dial := context.Background(), s.firestore.DialOptions()
	s.records = must(store.Open(ctx, store.Location{Project: "ops", Emulator: "fakestore", Indexed: true, DialOptions: append([]grpc.DialOption{alter}, dial...)}))
	s.console = must(firestore.NewClient(ctx, "ops", option.WithGRPCConn(must(grpc.NewClient("passthrough:///fakestore", dial...)))))
}

func (s *sim) stored(change fakestore.Change) {
	_, record, _ := strings.Cut(change.Name, "/documents/")
	if path.Dir(record) == store.DesiredCollection {
		s.edited = append(s.edited, path.Base(record))
	}
	if change.New.GetFields()["archive"] != nil {
		s.saw["an archived child"]++
	}
	s.checkSecrets("the store", change.New.GetFields()["body"].GetStringValue())
	s.watchDamage(record, change)
	if *watched != "" && strings.Contains(record, *watched) {
		s.tracef("stored %s: %s", record, change.New.GetFields()["body"].GetStringValue())
	}
}

// unreported reports whether a list met an unreadable record that Holdfast has yet to deal with.
func (s *sim) unreported(err error) bool {
	if errors.Is(err, state.ErrUnreadable) {
		return s.damage.noticed.IsZero()
	}
	check(err)
	return false
}

// storeCaller is one function's way to the store.
type storeCaller struct {
	sim     *sim
	ctx     context.Context
	expired func() bool
}

func (s *sim) caller(ctx context.Context) storeCaller { return storeCaller{s, ctx, s.timer(ctx)} }

func (c storeCaller) reachable() error {
	switch {
	case invocationOf(c.ctx).dead:
		return errKilled
	case c.expired():
		return context.DeadlineExceeded
	case c.sim.down("the store"):
		c.sim.saw["a store outage"]++
		return errOutage
	}
	return nil
}

// read follows a read with a step, unless the transaction had the answer already. Whatever came before it ended in a step too.
func read[T any](c storeCaller, what string, call func() (T, error)) (T, error) {
	before := c.sim.firestore.Calls()
	value, err := call()
	if c.sim.firestore.Calls() == before {
		return value, err
	}
	failure := c.reachable()
	if failure == nil {
		failure = c.sim.step(c.ctx, "after reading "+what)
	}
	if failure != nil {
		return *new(T), failure
	}
	return value, err
}

func (c storeCaller) load(what string, call func() error) error {
	_, err := read(c, what, func() (any, error) { return nil, call() })
	return err
}

func (c storeCaller) commit(what string, call func() error) error {
	return c.sim.around(c.ctx, what, func() error {
		if err := c.reachable(); err != nil {
			return err
		}
		before := c.sim.firestore.Calls()
		err := call()
		c.sim.noteReads(invocationOf(c.ctx), err == nil)
		switch {
		case errors.Is(err, state.ErrConflict):
			c.sim.tracef("conflict")
			c.sim.saw["a conflict"]++
		case err == nil && c.sim.firestore.Calls() > before && c.sim.chance(c.sim.faults.lostCommitReply):
			c.sim.tracef("the commit's reply is lost")
			c.sim.saw["a commit's reply lost"]++
			return errOutage
		}
		return err
	})
}

// faultyStore adds outages and steps to the real store. tamper, if set, takes a safety check out.
type faultyStore struct {
	*store.Store
	sim    *sim
	tamper func(state.Tx) state.Tx
}

func (f *faultyStore) Begin(ctx context.Context) state.Tx {
	tx := f.Store.Begin(ctx)
	if f.tamper != nil {
		tx = f.tamper(tx)
	}
	return faultyTx{tx, f.sim.caller(ctx)}
}

func (f *faultyStore) DueFamilies(ctx context.Context, now time.Time, limit int) ([]*state.Status, error) {
	return read(f.sim.caller(ctx), "due families", func() ([]*state.Status, error) { return f.Store.DueFamilies(ctx, now, limit) })
}

func (f *faultyStore) DueAlerts(ctx context.Context, now time.Time, limit int) ([]*state.Alert, error) {
	return read(f.sim.caller(ctx), "due alerts", func() ([]*state.Alert, error) { return f.Store.DueAlerts(ctx, now, limit) })
}

func (f *faultyStore) Roots(ctx context.Context, project string) ([]*state.Status, error) {
	return read(f.sim.caller(ctx), "roots", func() ([]*state.Status, error) { return f.Store.Roots(ctx, project) })
}

func (f *faultyStore) Families(ctx context.Context, roots []*state.Status) (map[resource.Ref]*state.Family, error) {
	return read(f.sim.caller(ctx), "families", func() (map[resource.Ref]*state.Family, error) { return f.Store.Families(ctx, roots) })
}

func (f *faultyStore) FailingProjects(ctx context.Context) ([]string, error) {
	return read(f.sim.caller(ctx), "failing projects", func() ([]string, error) { return f.Store.FailingProjects(ctx) })
}

func (f *faultyStore) InState(ctx context.Context, states ...state.State) ([]*state.Status, error) {
	return read(f.sim.caller(ctx), "statuses", func() ([]*state.Status, error) { return f.Store.InState(ctx, states...) })
}

func (f *faultyStore) Documents(ctx context.Context, project string) ([]resource.Document, error) {
	return read(f.sim.caller(ctx), "documents", func() ([]resource.Document, error) { return f.Store.Documents(ctx, project) })
}

func (f *faultyStore) Document(ctx context.Context, id string) (*resource.Document, error) {
	return read(f.sim.caller(ctx), "a document", func() (*resource.Document, error) { return f.Store.Document(ctx, id) })
}

func (f *faultyStore) Policies(ctx context.Context) ([]resource.Document, error) {
	return read(f.sim.caller(ctx), "policies", func() ([]resource.Document, error) { return f.Store.Policies(ctx) })
}

func (f *faultyStore) StatusPage(ctx context.Context, after string) (statuses []*state.Status, next string, err error) {
	err = f.sim.caller(ctx).load("a page of statuses", func() (err error) { statuses, next, err = f.Store.StatusPage(ctx, after); return err })
	return statuses, next, err
}

func (f *faultyStore) OpenAlerts(ctx context.Context, ref resource.Ref) ([]*state.Alert, error) {
	return read(f.sim.caller(ctx), "open alerts", func() ([]*state.Alert, error) { return f.Store.OpenAlerts(ctx, ref) })
}

func (f *faultyStore) ExpiringAlerts(ctx context.Context, after, until time.Time) ([]*state.Alert, error) {
	return read(f.sim.caller(ctx), "expiring alerts", func() ([]*state.Alert, error) { return f.Store.ExpiringAlerts(ctx, after, until) })
}

func (f *faultyStore) OpenInIncident(ctx context.Context, incident string) ([]*state.Alert, error) {
	return read(f.sim.caller(ctx), "an incident", func() ([]*state.Alert, error) { return f.Store.OpenInIncident(ctx, incident) })
}

// faultyTx lets anything happen between a read and the commit that rests on it.
// It does not embed its Tx, so that a new method cannot go without faults.
type faultyTx struct {
	tx state.Tx
	storeCaller
}

func (t faultyTx) Family(root resource.Ref) (*state.Family, error) {
	return read(t.storeCaller, "a family", func() (*state.Family, error) { return t.tx.Family(root) })
}

func (t faultyTx) Head(root resource.Ref) (*state.Family, error) {
	return read(t.storeCaller, "a root", func() (*state.Family, error) { return t.tx.Head(root) })
}

func (t faultyTx) Entry(entry audit.Operation, whole bool) (family *state.Family, row *state.Operation, err error) {
	err = t.load("for an entry", func() (err error) { family, row, err = t.tx.Entry(entry, whole); return err })
	return family, row, err
}

func (t faultyTx) Recall(family *state.Family, refs []resource.Ref) (bool, error) {
	return read(t.storeCaller, "the archive", func() (bool, error) { return t.tx.Recall(family, refs) })
}

func (t faultyTx) Operation(key string) (*state.Operation, error) {
	return read(t.storeCaller, "a row", func() (*state.Operation, error) { return t.tx.Operation(key) })
}

func (t faultyTx) Alert(key string) (*state.Alert, error) {
	return read(t.storeCaller, "an alert", func() (*state.Alert, error) { return t.tx.Alert(key) })
}

func (t faultyTx) Fleet() (*state.Fleet, error) { return read(t.storeCaller, "the fleet", t.tx.Fleet) }

func (t faultyTx) ConfigHistory() (*state.ConfigHistory, error) {
	return read(t.storeCaller, "the guard", t.tx.ConfigHistory)
}

func (t faultyTx) PolicyIndex() (*state.PolicyIndex, error) {
	return read(t.storeCaller, "the index of policies", t.tx.PolicyIndex)
}

func (t faultyTx) Project(id string) (*state.Project, error) {
	return read(t.storeCaller, "a project", func() (*state.Project, error) { return t.tx.Project(id) })
}

func (t faultyTx) ProjectRecords(ids []string) ([]*state.Project, error) {
	return read(t.storeCaller, "projects", func() ([]*state.Project, error) { return t.tx.ProjectRecords(ids) })
}

func (t faultyTx) Tally(principal string) (*state.Tally, error) {
	return read(t.storeCaller, "a tally", func() (*state.Tally, error) { return t.tx.Tally(principal) })
}

func (t faultyTx) Edit(id string) (*state.Edit, error) {
	return read(t.storeCaller, "an edit", func() (*state.Edit, error) { return t.tx.Edit(id) })
}

func (t faultyTx) Prefetch(operationKeys, alertKeys []string) error {
	return t.load("rows and alerts", func() error { return t.tx.Prefetch(operationKeys, alertKeys) })
}

func (t faultyTx) UnknownKinds() ([]resource.Document, error) {
	return read(t.storeCaller, "unknown kinds", t.tx.UnknownKinds)
}

func (t faultyTx) Examine(id state.RecordID) error {
	return t.load("a record", func() error { return t.tx.Examine(id) })
}

func (t faultyTx) AssumeNew(alertKey string)                { t.tx.AssumeNew(alertKey) }
func (t faultyTx) TakeUnreadable() []state.UnreadableRecord { return t.tx.TakeUnreadable() }
func (t faultyTx) Commit() error                            { return t.commit("commit", t.tx.Commit) }

func (t faultyTx) CommitIntent(family *state.Family) error {
	return t.commit("intent", func() error {
		t.sim.current.policy = t.sim.policy.clone(t.sim.clock.peek())
		t.sim.current.policy.stopped = t.sim.damage.stopped()
		err := t.tx.CommitIntent(family)
		if err == nil {
			t.sim.countRollouts(family.Root.Name)
		}
		return err
	})
}
