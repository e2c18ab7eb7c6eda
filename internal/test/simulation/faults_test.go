package simulation

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/core/reconcile"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/sandbox/fakeapi"
)

// faults are the chances of each thing going wrong. The zero value is a healthy cloud.
type faults struct {
	drop, double, late         float64
	interleave, kill, pause    float64
	refusal, stale, lostReply  float64
	failedOperation, neverEnds float64
	lostCommitReply            float64
	// lateBy delays every entry.
	lateBy time.Duration
}

// someFaults switches on only a few kinds at a time, so that no kind always hides another.
func (s *sim) someFaults() faults {
	maybe := func(rates ...float64) float64 { return pick(s, 0, 1.0) * pick(s, rates...) }
	return faults{
		drop: maybe(0.2, 0.5, 1), double: maybe(0.3), late: maybe(0.3, 0.8),
		interleave: pick(s, 0.1, 0.5, 1), kill: maybe(0.01, 0.03), pause: maybe(0.01, 0.03),
		refusal: maybe(0.05, 0.2), stale: maybe(0.4), lostReply: maybe(0.4),
		failedOperation: maybe(0.2), neverEnds: maybe(0, 0, 0.2), lostCommitReply: maybe(0.03, 0.15),
	}
}

var errOutage = errors.New("outage")

func (s *sim) down(what string) bool { return s.clock.peek().Before(s.outages[what]) }

func (s *sim) apiFault(r *http.Request) *fakeapi.Fault {
	ours, write := r.Header.Get("Authorization") == "Bearer "+self, r.Method != http.MethodGet
	var fault fakeapi.Fault
	var name string
	switch {
	case ours && (s.down("the API") || s.chance(s.faults.refusal)):
		name, fault.Status = "a refused call", pick(s, 429, 500, 503, map[bool]int{true: 409, false: 403}[write])
	case write && s.chance(s.faults.failedOperation):
		name, fault.FailOperation = "a failed operation", true
	case ours && write && s.chance(s.faults.neverEnds):
		name, fault.HangOperation = "an endless operation", true
	case ours && write && s.chance(s.faults.lostReply):
		name, fault.LoseReply = "a lost reply", true
	case ours && !write && s.mayLag(pathEnd(r)) && s.chance(s.faults.stale):
		name, fault.Stale = "a stale read", true
	default:
		return nil
	}
	if ours && (fault.FailOperation || fault.HangOperation || fault.Status == http.StatusForbidden && pathEnd(r) == "users") {
		s.contested[rootOf(r)] = true
	}
	if fault.Status == http.StatusForbidden && strings.Contains(r.URL.Path, "/operations/") {
		s.hidden[pathEnd(r)] = true
	}
	s.tracef("%s %d", name, fault.Status)
	s.saw[name]++
	return &fault
}

// mayLag reports whether a read can still be older than our own write, which was the last. Reads lag by ten minutes at most.
func (s *sim) mayLag(name string) bool {
	last := s.lastWrite[name]
	return last.principal == self && s.clock.peek().Sub(last.at) < 10*time.Minute && !s.contested[name]
}

func pathEnd(r *http.Request) string { return r.URL.Path[strings.LastIndex(r.URL.Path, "/")+1:] }

// wire carries Holdfast's API calls to a server.
type wire struct {
	*sim
	handler http.Handler
}

func (w wire) RoundTrip(r *http.Request) (*http.Response, error) {
	reply, inv := httptest.NewRecorder(), invocationOf(r.Context())
	if r.Body == nil {
		r.Body = http.NoBody
	}
	if r.URL.Path == urlOf(rootOf(r)) {
		inv.askedFor = r.URL.Path
	}
	expired := w.timer(r.Context())
	err := w.around(r.Context(), r.Method+" "+strings.TrimPrefix(r.URL.Path, "/v1/projects/"+project), func() error {
		if expired() {
			return context.DeadlineExceeded
		}
		w.handler.ServeHTTP(reply, r)
		if r.Method == http.MethodGet && reply.Code == http.StatusOK {
			inv.saw(r.URL.Path, reading{reply.Body.Bytes(), w.clock.peek()})
		} else if r.Method == http.MethodGet && reply.Code == http.StatusNotFound && r.URL.Path == urlOf(rootOf(r)) {
			inv.read[r.URL.Path] = reading{at: w.clock.peek()}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return reply.Result(), nil
}

// saw keeps the resources in a reply. A list counts for the one last asked for, since the client falls back on it after a 403.
func (inv *invocation) saw(path string, got reading) {
	inv.read[path] = got
	if !strings.HasSuffix(path, "/instances") && !strings.HasSuffix(path, "/clusters") {
		return
	}
	var list struct{ Items, Clusters []json.RawMessage }
	check(json.Unmarshal(got.body, &list))
	for _, item := range append(list.Items, list.Clusters...) {
		var root struct{ Name string }
		check(json.Unmarshal(item, &root))
		if urlOf(root.Name) == inv.askedFor {
			inv.read[inv.askedFor] = reading{item, got.at}
		}
	}
}

type faultyBus struct{ *sim }

func (b faultyBus) PublishTasks(ctx context.Context, tasks []reconcile.Task) error {
	return b.publish(ctx, func() {
		for _, task := range tasks {
			data := must(json.Marshal(task))
			b.checkSecrets("a task", string(data))
			b.deliver(taskName(task), func(ctx context.Context) error {
				var task reconcile.Task
				check(json.Unmarshal(data, &task))
				return b.engine.Run(ctx, task, time.Time{})
			})
		}
	})
}

func taskName(task reconcile.Task) string {
	switch {
	case task.Reconcile != nil:
		return "reconcile(" + task.Reconcile.Root.Name + ")"
	case task.Rollout != nil:
		return "rollout"
	case task.PolicyChecks != nil:
		return "judge"
	case task.Deletion != nil:
		return "listed(" + task.Deletion.String() + ")"
	case task.Migrate != nil:
		return "migrate"
	case task.Maintenance != nil:
		return "upkeep"
	case task.Check != nil:
		return "check(" + task.Check.Listed.Ref.Name + ")"
	}
	return "sweep"
}

func (b faultyBus) PublishAlerts(ctx context.Context, alerts []*state.Alert) error {
	return b.publish(ctx, func() {
		for _, alert := range alerts {
			key, revision := alert.Key, alert.Revision
			b.deliver("deliver("+key+")", func(ctx context.Context) error { return b.engine.Deliver(ctx, key, revision) })
		}
	})
}

func (b faultyBus) publish(ctx context.Context, send func()) error {
	return b.around(ctx, "publish", func() error {
		if b.down("Pub/Sub") {
			return errOutage
		}
		send()
		return nil
	})
}

func (b faultyBus) deliver(name string, handle func(context.Context) error) {
	b.enqueue(name, 0, handle)
	if b.chance(b.faults.double) {
		b.enqueue(name, b.upTo(2*time.Minute), handle)
	}
}

// pager is the receiver whose record the checker reads.
type pager struct{ *sim }

func (pager) Name() string             { return "pager" }
func (pager) Wants(state.Content) bool { return true }

func (p pager) Send(ctx context.Context, alert state.Alert) error {
	expired := p.timer(ctx)
	return p.around(ctx, "send", func() error {
		if expired() {
			return context.DeadlineExceeded
		}
		if p.down("the receiver") {
			p.saw["a receiver outage"]++
			return errOutage
		}
		p.received(alert)
		return nil
	})
}

type logScanner struct{ *sim }

func (l logScanner) Write(line []byte) (int, error) {
	l.checkSecrets("the log", string(line))
	return len(line), nil
}
