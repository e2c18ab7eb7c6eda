package scenario

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/google/gcp"
	"github.com/holdfast/holdfast/internal/google/store"
	"github.com/holdfast/holdfast/internal/sandbox"
	"github.com/holdfast/holdfast/internal/sandbox/fakeapi"
	"github.com/holdfast/holdfast/internal/sandbox/platform"
	"github.com/holdfast/holdfast/internal/service/restorers"
	"github.com/holdfast/holdfast/internal/tools/drill"
	"github.com/holdfast/holdfast/internal/tools/restore"
)

// doomed is a drill whose process dies just before or just after its nth write, to Google or to the store.
type doomed struct {
	*world
	n, writes int
	after     bool
	kill      context.CancelFunc
}

func (d *doomed) write(ctx context.Context, do func() error) error {
	d.writes++
	if d.writes == d.n && !d.after {
		d.kill()
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	err := do()
	if d.writes == d.n {
		d.kill()
	}
	return cmp.Or(ctx.Err(), err)
}

// RoundTrip has the copy come up protected, so that the drill has to patch it.
func (d *doomed) RoundTrip(r *http.Request) (reply *http.Response, err error) {
	if r.Method == http.MethodGet {
		d.passTime(r)
		return http.DefaultTransport.RoundTrip(r)
	}
	if strings.HasSuffix(r.URL.Path, "/restoreBackup") {
		d.SQL.SetRewrites(object{"settings.deletionProtectionEnabled": true})
		defer d.SQL.SetRewrites(nil)
	}
	if err := d.write(r.Context(), func() error { reply, err = http.DefaultTransport.RoundTrip(r); return err }); err != nil { //nolint:bodyclose // The client closes it.
		return nil, err
	}
	return reply, nil
}

// run drills orders into the project. As on Google Cloud, it does not know its own caller until Google first answers.
func (d *doomed) run(in string) (killed bool) {
	ctx, kill := context.WithCancel(d.t.Context())
	defer kill()
	d.kill = kill
	client, err := restorers.OpenScratch(ctx, gcp.Endpoint{URL: d.SQLAdmin, Identity: person, Transport: d}, in, "")
	d.must(err)
	runner := drill.New(restore.Restorer{
		Now: func(context.Context) (time.Time, error) { return d.Now(), nil }, Wait: context.Cause, Progress: func(string, string) {},
		Connect: func(ctx context.Context, work func(context.Context, *store.Store, time.Time) error) error {
			return d.write(ctx, func() error { return work(ctx, d.Records, d.Now()) })
		},
	}, client, drill.Options{Project: in, Check: "true", Parallel: 1, TimeLimit: time.Hour})
	if plan, err := runner.Plan(ctx, []string{orders}, 0); err == nil {
		runner.Run(ctx, plan)
	}
	return ctx.Err() != nil
}

func TestWhateverAKillLeavesIsRemovedOnceTheLeaseHasEnded(t *testing.T) {
	for name, after := range map[string]bool{"before each write": false, "after each write": true} {
		t.Run(name, func(t *testing.T) {
			w := withDrillable(t, "deletionProtectionEnabled: true")
			w.apply(protectAll)
			before, left := len(w.SQL.Journal()), 0
			var projects []string
			for n := 1; ; n++ {
				in := fmt.Sprint(scratch, "-", n)
				if !(&doomed{world: w, n: n, after: after}).run(in) {
					break
				}
				projects = append(projects, in)
				sent := len(w.SQL.Journal())
				if w.drill(0, nil, "--cleanup", "--scratch-project", in); len(w.SQL.Journal()) > sent {
					t.Errorf("kill %d: a later run sent %v during the lease", n, w.SQL.Journal()[sent:])
				}
			}
			w.advance(state.DrillLease)
			for _, in := range projects {
				left += len(w.copies(in))
				w.drill(0, nil, "--cleanup", "--scratch-project", in)
				if roots, err := w.Records.Roots(t.Context(), in); len(w.copies(in))+len(roots) > 0 || err != nil {
					t.Errorf("%s still has %v, and %d open records (%v)", in, w.copies(in), len(roots), err)
				}
			}
			if len(projects) < 17 || left < 10 {
				t.Errorf("only %d kills were tried, and left %d copies", len(projects), left)
			}
			w.drillWrites(before)
			w.wantNoAlertOnACopy()
			w.wantOpen()
		})
	}
}

func TestALaterDrillWaitsForTheLeaseAndLeavesWhatIsNotItsOwn(t *testing.T) {
	w := withDrillable(t, "")
	w.apply(protectAll)
	w.advance(2 * time.Minute)
	changed, sameCaller, replaced, untouched := w.abandon(), w.abandon(), w.abandon(), w.abandon()
	labels := state.Canonical(w.on(robot, http.MethodGet, untouched, "")["settings"].(object)["userLabels"])
	w.wantNoAlertOnACopy()

	w.on(robot, http.MethodPatch, changed, "{settings: {ipConfiguration: {authorizedNetworks: [{value: 0.0.0.0/0}]}}}")
	w.on(person, http.MethodPost, sameCaller+"/databases", "{name: mine}")
	w.on(person, http.MethodDelete, replaced, "")
	w.advance(2 * time.Minute)
	lookalike := "sql/acme-drills/holdfast-drill-orders-abcdefghij"
	for _, ref := range []string{replaced, lookalike} {
		w.on(person, http.MethodPost, "sql/"+scratch, fmt.Sprintf("{name: %s, settings: {tier: db-f1-micro, userLabels: %s}}", w.ref(ref).Name, labels))
	}
	w.advance(5 * time.Minute)
	for ref, kind := range map[string]state.AlertType{changed: state.RiskyChange, replaced: state.UnexpectedDeletion, lookalike: state.PolicyViolation} {
		if !slices.ContainsFunc(w.alertsOf(kind), func(alert *state.Alert) bool { return alert.String() == ref }) {
			t.Errorf("%s raised no %s", ref, kind)
		}
	}
	if written := slices.ContainsFunc(w.SQL.Journal(), func(write fakeapi.Write) bool {
		return write.Principal == sandbox.Self && write.Instance == w.ref(lookalike).Name
	}); !written {
		t.Error("a name and a label kept a policy from an instance")
	}
	w.remove(protectAll)
	w.advance(time.Minute)
	w.on(robot, http.MethodPatch, lookalike, "{settings: {deletionProtectionEnabled: false}}")

	w.advance(w.status(untouched).Drill.Lease.Expires.Sub(w.Now()) - time.Minute)
	wantText(t, w.drill(1, nil, "--cleanup").notes, untouched+" is left alone")
	if got := w.copies(scratch); len(got) != 5 {
		t.Fatalf("a minute before the last lease ended, only %v are left", got)
	}
	d := w.drill(0, nil, orders)
	wantText(t, d.notes, "somebody else has changed the copy (instances.update by "+robot, "somebody else has changed the copy (databases.create by "+person)
	if got, want := w.copies(scratch), slices.Sorted(slices.Values([]string{changed, sameCaller, replaced, lookalike})); !slices.Equal(got, want) {
		t.Errorf("%v are left, want %v", got, want)
	}
}

func TestACopyThatChangesAtTheLastMomentIsNotDeleted(t *testing.T) {
	w := withDrillable(t, "")
	done := false
	d := w.drill(1, func(r *http.Request) {
		if projectOf(r) != scratch || done || len(w.copies(scratch)) == 0 {
			return
		}
		copied := w.copies(scratch)[0]
		family, err := w.Records.Begin(t.Context()).Head(w.ref(copied))
		w.must(err)
		if calls := family.Members[0].Drill.Calls; calls[len(calls)-1].Step == state.DrillDelete {
			w.on(robot, http.MethodPost, copied+"/users", "{name: squatter, password: x}")
			done = true
		}
	}, orders)
	copied := d.results[0].Copy
	wantText(t, d.results[0].Left, "somebody else has changed the copy")

	// The deletion that the drill did not make excuses nobody's, not even its own caller's.
	w.on(person, http.MethodDelete, copied, "")
	w.advance(0)
	if alert := w.wantOpen(state.UnexpectedDeletion); alert.String() != copied {
		t.Errorf("the alert is on %s", alert)
	}
}

func TestARunKeepsItsLeaseThroughALongCheckAndDeletesWhatTheCheckChanged(t *testing.T) {
	w, done := withDrillable(t, ""), filepath.Join(t.TempDir(), "done")
	record := func() *state.DrillCopy {
		roots, err := w.Records.Roots(t.Context(), scratch)
		w.must(err)
		return cmp.Or(cmp.Or(state.First(roots, func(*state.Status) bool { return true }), &state.Status{}).Drill, &state.DrillCopy{})
	}
	ended := make(chan struct{})
	await := func(holds func() bool) {
		for !holds() {
			select {
			case <-ended:
				t.Fatal("the drill ended early")
			case <-time.After(10 * time.Millisecond):
			}
		}
	}
	go func() {
		defer close(ended)
		w.drill(0, nil, orders, "--check", "until [ -e '"+done+"' ]; do sleep 0.02; done")
	}()
	await(func() bool { return len(record().Calls) == 2 })
	for range 2 {
		w.advance(20 * time.Minute)
		await(func() bool { return record().Lease.Expires.Sub(w.Now()) > 20*time.Minute })
	}
	wantText(t, w.drill(0, nil, "--cleanup").notes, "is left alone")
	w.on(person, http.MethodPatch, w.copies(scratch)[0], "{settings: {dataApiAccess: ALLOW_DATA_API}}")
	w.advance(2 * time.Minute)
	w.must(os.WriteFile(done, nil, 0o600))
	<-ended
	if left := w.copies(scratch); len(left) > 0 {
		t.Errorf("%v is left", left)
	}
	w.wantNoAlertOnACopy()
}

func TestARunWhoseLeaseWasTakenSendsNothingMore(t *testing.T) {
	w := withDrillable(t, "")
	w.drill(1, func(r *http.Request) {
		if listsCopy(r) {
			w.advance(state.DrillLease + time.Minute)
			w.SQL.SetFault(func(r *http.Request) *fakeapi.Fault {
				if r.Method == http.MethodDelete {
					return &fakeapi.Fault{Status: http.StatusForbidden}
				}
				return nil
			})
			wantText(t, w.drill(1, nil, "--cleanup").notes, "its deletion failed")
			w.SQL.SetFault(nil)
		}
	}, orders)
	if len(w.copies(scratch)) != 1 {
		t.Error("the run that had lost its lease deleted the copy")
	}
	w.wantNoAlertOnACopy()
}

func TestACopyThatIsStillThereAfterADayRaisesAWarning(t *testing.T) {
	const unwatched = "acme-elsewhere"
	w := withDrillable(t, "")
	copied := w.abandon()
	w.failing("/projects/"+unwatched+"/", fakeapi.Fault{Status: http.StatusForbidden})
	w.faults(platform.Faults{DropEvents: 1})
	// The fourth write records the restore, and the fifth is the restore itself.
	(&doomed{world: w, n: 4, after: true}).run(scratch)
	(&doomed{world: w, n: 5, after: true}).run(unwatched)
	w.faults(platform.Faults{})

	w.advance(day - 10*time.Minute)
	if early := w.alertsOf(state.DrillLeftover); len(early) > 0 {
		t.Fatalf("within the day: %s", early[0].Summary)
	}
	w.advance(12 * time.Minute)
	alerts := w.alertsOf(state.DrillLeftover)
	if len(alerts) != 2 {
		t.Fatalf("there are %d warnings, want one for each copy that exists", len(alerts))
	}
	w.wantSays(alerts[0], "warning", copied+" is still there", orders, "holdfast drill --cleanup --scratch-project acme-drills")
	w.wantSays(alerts[1], "warning", unwatched, "cannot read it")
	w.drill(0, nil, "--cleanup")
	w.drill(0, nil, "--cleanup", "--scratch-project", unwatched)
	for _, alert := range w.alertsOf(state.DrillLeftover) {
		if !alert.Resolved {
			t.Errorf("%s is still open", alert.Key)
		}
	}
}
