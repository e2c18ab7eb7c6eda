package scenario

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/core/reconcile"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/notify"
	"github.com/holdfast/holdfast/internal/sandbox"
	"github.com/holdfast/holdfast/internal/sandbox/fakeapi"
	"github.com/holdfast/holdfast/internal/sandbox/platform"
	"github.com/holdfast/holdfast/internal/sandbox/scene"
)

const (
	project = "acme-prod"
	orders  = "sql/acme-prod/orders"
	person  = "dev@example.com"
	robot   = "ci@acme-ci.iam.gserviceaccount.com"
	day     = 24 * time.Hour

	longWait = time.Hour
)

// world is a sandbox whose every step must succeed.
type world struct {
	*scene.Scene
	t   *testing.T
	log *lockedBuffer
}

type lockedBuffer struct {
	sync.Mutex
	text bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.Lock()
	defer b.Unlock()
	return b.text.Write(p)
}

func (b *lockedBuffer) String() string {
	b.Lock()
	defer b.Unlock()
	return b.text.String()
}

// sample is what -short plays, each to its end: one plain scenario for each thing that Holdfast promises.
var sample = []string{
	"TestTheFirstEntryAlertsAndAFollowUpGivesTheRecovery",
	"TestAClustersDeletionAlertsAsItBegins",
	"TestAnExpectedDeletionIsQuiet",
	"TestThreeDeletionsInTenMinutesAreOneMassDeletion",
	"TestADeletionReachesEveryReceiverWithItsFollowUp",
	"TestAProgramsDriftIsRepairedByOneWriteWhoseEchoCausesNone",
	"TestSeveralDifferencesTakeOneCallEach",
	"TestProtectionIsPutBackAtOnce",
	"TestObserveOnlyReports",
	"TestAValueThatDoesNotStickIsWrittenOnce",
	"TestNoWriteWhileABackupRuns",
	"TestAPolicyRepairsTheOldAndTheNewAndThenRests",
	"TestANetworkThatWasOpenedAndClosedStaysInHistory",
	"TestRecoverLeavesProtectionOn",
}

func TestEveryScenarioInTheSampleExists(t *testing.T) {
	files, err := filepath.Glob("*_test.go")
	if err != nil {
		t.Fatal(err)
	}
	missing := slices.Clone(sample)
	for _, file := range files {
		source, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		missing = slices.DeleteFunc(missing, func(name string) bool { return bytes.Contains(source, []byte("\nfunc "+name+"(")) })
	}
	if len(missing) > 0 {
		t.Errorf("the sample names scenarios that do not exist: %v", missing)
	}
}

func skipIfShort(t *testing.T, slow string) {
	t.Helper()
	if testing.Short() {
		t.Skip("-short leaves out " + slow)
	}
}

// overlapping holds the subtests that overlap started, which must not queue for t.Parallel.
var overlapping sync.Map

// overlap runs subtests that mostly sleep, a few at a time. With t.Parallel each would keep a core's turn, and leave it idle.
func overlap(t *testing.T, subtests map[string]func(*testing.T)) {
	var running sync.WaitGroup
	turns := make(chan struct{}, 5)
	for name, subtest := range subtests {
		running.Go(func() {
			turns <- struct{}{}
			defer func() { <-turns }()
			t.Run(name, func(t *testing.T) {
				overlapping.Store(t, true)
				defer overlapping.Delete(t)
				subtest(t)
			})
		})
	}
	running.Wait()
}

func newWorld(t *testing.T) *world { return newWorldWith(t, nil) }

func newWorldWith(t *testing.T, env map[string]string) *world {
	t.Helper()
	if name, _, _ := strings.Cut(t.Name(), "/"); !slices.Contains(sample, name) {
		skipIfShort(t, "the scenarios that are not in the sample")
	}
	if _, ok := overlapping.Load(t); !ok {
		t.Parallel()
	}
	w := &world{t: t, log: &lockedBuffer{}}
	var err error
	w.Scene, err = scene.Start(t.Context(), sandbox.Options{Log: w.log, Env: env})
	w.must(err)
	t.Cleanup(func() {
		if dead := w.DeadLetters(); len(dead) > 0 {
			t.Errorf("events were never acknowledged: %v", dead)
		}
		w.Close()
		if t.Failed() {
			lines := slices.DeleteFunc(strings.Split(w.log.String(), "\n"), func(line string) bool {
				return strings.Contains(line, `"heartbeat"`) || strings.Contains(line, `"sweep"`)
			})
			for _, line := range lines[max(len(lines)-25, 0):] {
				t.Logf("%.420s", line)
			}
		}
	})
	return w
}

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

// advance moves the clock. The tick of each minute is most of what a scenario costs.
func (w *world) advance(d time.Duration) {
	w.t.Helper()
	w.must(w.Advance(w.t.Context(), d))
}

// try calls Cloud SQL at a path under the project's instances, and lets Holdfast react.
func (w *world) try(principal, method, path, body string) error {
	w.t.Helper()
	_, err := w.Call(w.t.Context(), scene.Caller{Principal: principal}, method, w.SQLAdmin+"v1/projects/"+project+"/instances"+path, body)
	w.advance(0)
	return err
}

func (w *world) sql(principal, method, path, body string) {
	w.t.Helper()
	w.must(w.try(principal, method, path, body))
}

// create makes a PostgreSQL instance with these further settings, and waits for it.
func (w *world) create(name, settings string) {
	w.t.Helper()
	w.sql(person, http.MethodPost, "", fmt.Sprintf(
		"{name: %s, region: europe-west1, databaseVersion: POSTGRES_15, settings: {tier: db-custom-2-7680, %s}}", name, settings))
	w.advance(5 * time.Minute)
}

// patch changes settings of orders, and waits a minute for that.
func (w *world) patch(principal, settings string) {
	w.t.Helper()
	w.sql(principal, http.MethodPatch, "/orders", "{settings: {"+settings+"}}")
	w.advance(time.Minute)
}

func (w *world) delete(principal, path string) {
	w.t.Helper()
	w.sql(principal, http.MethodDelete, path, "")
}

func (w *world) apply(documents string) {
	w.t.Helper()
	w.must(w.Apply(w.t.Context(), documents))
	w.advance(0)
}

func (w *world) remove(documents string) {
	w.t.Helper()
	w.must(w.Remove(w.t.Context(), documents))
	w.advance(0)
}

func instanceDoc(name, fields string) string {
	return fmt.Sprintf("{kind: SQLInstance, project: %s, name: %s, %s}", project, name, fields)
}

func childDoc(kind resource.Kind, name, fields string) string {
	return fmt.Sprintf("{kind: %s, project: %s, instance: orders, name: %q, %s}", kind, project, name, fields)
}

// enforce declares settings of orders, and allows time for them to be written.
func (w *world) enforce(settings string, more ...string) {
	w.t.Helper()
	w.apply(instanceDoc("orders", strings.Join(append(more, "mode: enforce", "spec: {settings: {"+settings+"}}"), ", ")))
	w.advance(5 * time.Minute)
}

func (w *world) hold(ref string, length time.Duration, more string) {
	w.t.Helper()
	w.apply(fmt.Sprintf("{kind: Hold, resource: %q, until: %q, %s}", ref, w.Now().Add(length).Format(time.RFC3339), more))
}

func (w *world) ref(word string) resource.Ref {
	w.t.Helper()
	ref, err := resource.ParseRef(word)
	w.must(err)
	return ref
}

func (w *world) release(ref string) {
	w.t.Helper()
	_, err := w.Records.RemoveHolds(w.t.Context(), w.ref(ref))
	w.must(err)
	err = reconcile.ForCommands(w.Records, notify.Describe, w.Now()).Release(w.t.Context(), w.ref(ref))
	w.must(err)
	w.advance(5 * time.Minute)
}

func (w *world) faults(faults platform.Faults) {
	w.t.Helper()
	w.must(w.SetFaults(faults))
}

// failing makes Holdfast's own calls to Cloud SQL fail, if their method and path hold the given text.
func (w *world) failing(matching string, fault fakeapi.Fault) {
	w.SQL.SetFault(func(r *http.Request) *fakeapi.Fault {
		if strings.Contains(r.Header.Get("Authorization"), sandbox.Self) && strings.Contains(r.Method+" "+r.URL.Path, matching) {
			return &fault
		}
		return nil
	})
}

func (w *world) status(ref string) *state.Status {
	w.t.Helper()
	statuses, err := w.Records.Statuses(w.t.Context(), w.ref(ref))
	w.must(err)
	if len(statuses) == 0 || statuses[0].String() != ref {
		w.t.Fatalf("%s has no status", ref)
	}
	return statuses[0]
}

func (w *world) wantState(ref string, want state.State) {
	w.t.Helper()
	if got := w.status(ref); got.State != want {
		w.t.Fatalf("%s is %s (%s), want %s", ref, got.State, got.Reason, want)
	}
}

func (w *world) wantWrites(want int) {
	w.t.Helper()
	if got := w.Stats().APIWrites; got != want {
		w.t.Fatalf("Holdfast made %d writes, want %d", got, want)
	}
}

// lastWrite returns the body of Holdfast's latest request to Cloud SQL, without the settingsVersion.
func (w *world) lastWrite() string {
	w.t.Helper()
	for _, write := range slices.Backward(w.SQL.Journal()) {
		if write.Principal == sandbox.Self {
			var body map[string]any
			w.must(json.Unmarshal(write.Body, &body))
			if settings, ok := body["settings"].(map[string]any); ok {
				delete(settings, "settingsVersion")
			}
			return state.Canonical(body)
		}
	}
	return ""
}

func (w *world) alerts() []*state.Alert {
	w.t.Helper()
	alerts, err := w.Records.Alerts(w.t.Context(), resource.Ref{})
	w.must(err)
	return alerts
}

func (w *world) alertsOf(kind state.AlertType) []*state.Alert {
	w.t.Helper()
	return slices.DeleteFunc(w.alerts(), func(alert *state.Alert) bool { return alert.Type != kind })
}

// wantOpen checks that exactly these alerts are open, in any order, and returns the one of the first type.
func (w *world) wantOpen(want ...state.AlertType) (first *state.Alert) {
	w.t.Helper()
	var got []state.AlertType
	var summaries []string
	for _, alert := range w.alerts() {
		// Many scenarios begin by lessening the guard.
		if !alert.Resolved && alert.Type != state.GuardChanged {
			got, summaries = append(got, alert.Type), append(summaries, alert.Summary)
			if len(want) > 0 && alert.Type == want[0] {
				first = alert
			}
		}
	}
	if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
		w.t.Fatalf("open alerts are %v, want %v:\n%s", got, want, strings.Join(summaries, "\n"))
	}
	return first
}

func (w *world) wantSays(alert *state.Alert, phrases ...string) {
	w.t.Helper()
	text := strings.Join(slices.Concat([]string{string(alert.Severity), alert.Summary, alert.Impact, alert.RecoveryNote, alert.Next, alert.Command}, alert.Details), "\n")
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			w.t.Errorf("the alert does not say %q:\n%s", phrase, text)
		}
	}
}

// wantVerdicts checks the verdicts of the latest operations.
func (w *world) wantVerdicts(want ...state.Verdict) {
	w.t.Helper()
	rows, err := w.Records.History(w.t.Context(), resource.Ref{}, len(want))
	w.must(err)
	var got []state.Verdict
	for _, row := range rows {
		got = append(got, row.Verdict)
	}
	if !slices.Equal(got, want) {
		w.t.Fatalf("verdicts are %v, want %v", got, want)
	}
}
