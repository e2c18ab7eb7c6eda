package simulation

import (
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"sync/atomic"
	"time"

	_ "github.com/holdfast/holdfast/internal/service" // It registers the kinds.

	"cloud.google.com/go/firestore"
	"cloud.google.com/go/firestore/apiv1/firestorepb"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/decide/facts"
	"github.com/holdfast/holdfast/internal/core/decide/fleet"
	"github.com/holdfast/holdfast/internal/core/reconcile"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/google/gcp"
	"github.com/holdfast/holdfast/internal/google/secrets"
	"github.com/holdfast/holdfast/internal/google/store"
	"github.com/holdfast/holdfast/internal/notify"
	"github.com/holdfast/holdfast/internal/sandbox/fakeapi"
	"github.com/holdfast/holdfast/internal/sandbox/fakegke"
	"github.com/holdfast/holdfast/internal/sandbox/fakesecrets"
	"github.com/holdfast/holdfast/internal/sandbox/fakesql"
	"github.com/holdfast/holdfast/internal/sandbox/fakestore"
	"github.com/holdfast/holdfast/internal/service/cloudsql"
	"github.com/holdfast/holdfast/internal/service/cloudsql/sqlclient"
	"github.com/holdfast/holdfast/internal/service/gke"
	"github.com/holdfast/holdfast/internal/service/gke/gkeclient"
)

const (
	project = "acme-prod"
	self    = "holdfast@ops.iam.gserviceaccount.com"
	person  = "dev@example.com"
	robot   = "ci@ops.iam.gserviceaccount.com"
	manager = "terraform@ops.iam.gserviceaccount.com"
	// planted is in every password.
	planted = "planted"
)

var (
	epoch       = time.Date(2027, time.January, 4, 12, 0, 0, 0, time.UTC)
	sweepMinute = time.Duration(fleet.Slot(project, 60)) * time.Minute
)

// clock never gives the same time twice, so that the order of events is never in doubt.
type clock struct{ micros atomic.Int64 }

func (c *clock) now() time.Time  { return epoch.Add(time.Duration(c.micros.Add(1)) * time.Microsecond) }
func (c *clock) peek() time.Time { return epoch.Add(time.Duration(c.micros.Load()) * time.Microsecond) }
func (c *clock) moveTo(at time.Time) {
	c.micros.Store(max(c.micros.Load(), at.Sub(epoch).Microseconds()+1))
}

type server interface {
	http.Handler
	Next() (time.Time, bool)
	Step()
}

// sim is one run: a cloud, Holdfast, the people around them, and the checker.
type sim struct {
	random  *rand.Rand
	clock   clock
	faults  faults
	outages map[string]time.Time
	// killAt and pauseAt are steps at which that is sure to happen.
	killAt, pauseAt int
	triggers        []trigger

	sql       *fakesql.Server
	gke       *fakegke.Server
	vault     *fakesecrets.Server
	servers   []server
	firestore *fakestore.Server
	records   *store.Store
	// console writes to Firestore as a person does, past every check.
	console *firestore.Client
	// alterCommit, if set, changes each commit on its way to Firestore, to take a safety check out.
	alterCommit func(*firestorepb.CommitRequest)
	engine      *reconcile.Engine
	// edited collects the ids of documents as the store changes them.
	edited []string
	// versions has each as it was last announced.
	versions map[string]resource.Document

	queue    []*event
	running  []*invocation
	current  *invocation
	back     chan struct{}
	script   []action
	lastTick time.Time
	steps    int

	world
	checker
	evidence
	trace []string
	// saw counts what happened, to show that the seeds reach every fault.
	saw map[string]int
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func newSim(seed uint64) *sim {
	s := &sim{
		random: rand.New(rand.NewPCG(seed, 0)), back: make(chan struct{}), lastTick: epoch,
		outages: map[string]time.Time{}, saw: map[string]int{}, checker: newChecker(), versions: map[string]resource.Document{},
		world: newWorld(), evidence: evidence{entries: map[string]delivered{}, reads: map[string][]time.Time{}},
	}
	s.sql = fakesql.New(fakeapi.Options{Now: s.clock.now, Emit: s.sink})
	s.sql.SetFault(s.apiFault)
	s.sql.SetPatchChecksVersion(seed%2 == 0)
	s.vault = fakesecrets.New(fakeapi.Options{Now: s.clock.now})
	s.gke = fakegke.New(fakeapi.Options{Now: s.clock.now, Emit: s.sink})
	s.gke.SetFault(s.apiFault)
	s.servers = []server{s.sql, s.gke}
	s.openStore()
	ctx := context.Background()
	endpoint := func(handler http.Handler) gcp.Endpoint {
		return gcp.Endpoint{URL: "http://127.0.0.1/", Identity: self, Transport: wire{s, handler}}
	}
	tokens := 0
	s.engine = &reconcile.Engine{
		Store: &faultyStore{Store: s.records, sim: s}, Bus: faultyBus{s}, Receivers: []reconcile.Receiver{pager{s}},
		Services: cloud.Services{
			cloudsql.Instance: must(sqlclient.New(ctx, endpoint(s.sql), false)),
			gke.Cluster:       must(gkeclient.New(ctx, endpoint(s.gke), false)),
		},
		Secrets:  must(secrets.New(ctx, endpoint(s.vault))),
		Projects: func(context.Context) ([]string, error) { return []string{project}, nil },
		Describe: notify.Describe, Env: facts.Env{Self: self, Writable: resource.Everywhere()},
		Now:    s.clock.now,
		Random: func() string { tokens++; return fmt.Sprint("token-", tokens) },
		Log:    slog.New(slog.NewTextHandler(logScanner{s}, nil)),
	}
	return s
}

func (s *sim) close() {
	s.drain()
	check(s.records.Close())
	check(s.console.Close())
}

func (s *sim) chance(p float64) bool { return p > 0 && s.random.Float64() < p }

func (s *sim) upTo(d time.Duration) time.Duration {
	return time.Duration(s.random.Int64N(int64(d/time.Second))) * time.Second
}

func pick[T any](s *sim, choices ...T) T { return choices[s.random.IntN(len(choices))] }

func (s *sim) tracef(format string, args ...any) {
	s.trace = append(s.trace, s.clock.peek().Format("02 15:04:05 ")+fmt.Sprintf(format, args...))
}

func (s *sim) sink(entry []byte) {
	op, err := audit.Parse(entry)
	if err != nil || op.System && op.Kind == cloudsql.Backup {
		return
	}
	if op.Kind == gke.Cluster && op.Principal != self && !op.Done() && s.faults.drop+s.faults.late > 0 {
		// Without this entry in time, nothing tells the operation from a write of ours whose reply was lost.
		s.contested[cluster] = true
	}
	if s.noDataAccessLogs && (op.Kind == cloudsql.Database || op.Kind == cloudsql.User) {
		s.saw["an entry that needs Data Access logs"]++
		return
	}
	if s.namesLost && op.Verb == audit.Delete && op.Kind == cloudsql.Database {
		op.Name = ""
		s.saw["a deletion that names no child"]++
	}
	s.forward(op)
}

// forward loses, doubles and delays audit entries, which also reorders them.
func (s *sim) forward(op audit.Operation) {
	if s.chance(s.faults.drop) {
		s.tracef("lost: %s %s %s", op.Ref, op.Verb, op.Outcome)
		s.saw["a lost entry"]++
		return
	}
	for copies := 0; copies == 0 || copies < 3 && s.chance(s.faults.double); copies++ {
		delay := s.faults.lateBy
		if s.chance(s.faults.late) {
			delay = s.upTo(pick(s, 2*time.Minute, 20*time.Minute, 90*time.Minute))
			s.saw["a late entry"]++
		}
		s.saw["a doubled entry"] += copies
		e := s.enqueue(fmt.Sprintf("audit(%s %s %s)", op.Ref, op.Verb, op.Outcome), delay, func(ctx context.Context) error { return s.engine.Audit(ctx, op) })
		e.acked = func() { s.noteEntry(op) }
	}
}

// nextTick skips the minutes in which a tick would find nothing to do, which are nearly all.
func (s *sim) nextTick() time.Time {
	ctx, horizon := context.Background(), s.clock.peek().Add(time.Hour)
	next := s.lastTick.Truncate(time.Hour).Add(time.Hour)
	wanted := []time.Time{next, next.Add(sweepMinute - time.Hour)}
	if !wanted[1].After(s.lastTick) {
		wanted = wanted[:1]
	}
	families, familiesErr := s.records.DueFamilies(ctx, horizon, 1)
	alerts, alertsErr := s.records.DueAlerts(ctx, horizon, 1)
	fleet := must(s.records.Begin(ctx).Fleet())
	if s.unreported(familiesErr) || s.unreported(alertsErr) || fleet.ListedAt.Before(s.lastTick.Truncate(time.Hour)) {
		wanted = append(wanted, s.clock.peek())
	}
	for _, status := range families {
		wanted = append(wanted, status.Control.Due)
	}
	for _, alert := range alerts {
		wanted = append(wanted, alert.Due)
	}
	if !fleet.RecheckAt.IsZero() {
		wanted = append(wanted, fleet.RecheckAt)
	}
	soonest := s.clock.peek().Truncate(time.Minute)
	if !soonest.After(s.lastTick) || s.clock.peek().Sub(soonest) > time.Second {
		soonest = soonest.Add(time.Minute)
	}
	for _, at := range wanted {
		if at = at.Add(time.Minute - 1).Truncate(time.Minute); at.Before(soonest) {
			return soonest
		} else if at.Before(next) {
			next = at
		}
	}
	return next
}

func (s *sim) tick(at time.Time) {
	s.lastTick = at
	s.enqueue("tick", 0, func(ctx context.Context) error { return s.engine.Run(ctx, reconcile.Task{}, at) })
}
