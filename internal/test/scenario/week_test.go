package scenario

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/core/state"
)

const weeksConfig = "{kind: Config, managedBy: " + pipeline + ", routine: [{resources: ['gke/*/*/*/pools/*', 'sql/*/*/users/*'], by: " + pipeline + "}], "

// deploy is a pipeline's run: it plans, reviews, announces, applies and releases. It returns the review.
func (w *workspace) deploy(day int, including ...string) string {
	w.t.Helper()
	w.terraform("plan", "-out=plan", "-var", fmt.Sprint("day=", day))
	plan := w.terraform("show", "-json", "plan")
	review := w.piping(plan, 2, "review", "-")
	announce := []string{"expect-deletion", "--plan", "-", "--for", "3h", "--by", pipeline}
	for _, pattern := range including {
		if said := w.piping(plan, 1, announce...); !strings.Contains(said, "--including") || w.holdfast(0, "holds", "-o", "json") != "[]\n" {
			w.t.Errorf("with no --including %s, it says %s", pattern, said)
		}
		announce = append(announce, "--including", pattern)
	}
	w.piping(plan, 0, announce...)
	w.terraform("apply", "plan")
	w.piping(plan, 0, "release", "--plan", "-")
	w.advance(3 * time.Hour)
	return review
}

// incidents returns the type of the first alert of each, of those above a notice that were raised after a time.
func (w *world) incidents(after time.Time) (types []string) {
	var keys []string
	for _, alert := range w.alerts() {
		if key := alert.IncidentKey(); alert.Time.After(after) && alert.Severity != state.Info && !slices.Contains(keys, key) {
			kind, _, _ := strings.Cut(key, "/")
			keys, types = append(keys, key), append(types, kind)
			w.t.Log(key, ": ", alert.Summary)
		}
	}
	return types
}

func TestANormalWeekIsSilentAndItsTwinIsNot(t *testing.T) {
	w := newWorkspace(t, "terraform-gke")
	week, err := os.ReadFile("testdata/week.tf")
	w.must(err)
	w.must(os.WriteFile(filepath.Join(w.dir, "week.tf"), week, 0o600))
	w.terraform("init")
	w.terraform("apply", "-auto-approve", "-var", "day=1")
	w.piping(w.holdfast(0, "adopt", "--project", project), 0, "apply", "-")
	w.apply(instanceDoc("orders", "mode: enforce, allow: [disconnect], managedBy: other@example.com, spec: {settings: {userLabels: {}, connectorEnforcement: REQUIRED}}"))
	w.apply(weeksConfig + "critical: 'sql/*-prod/*'}")
	w.advance(time.Hour)
	began := w.Now()

	// A resize, a pool's rotation, a replica that moves, and somebody who leaves.
	if review := w.deploy(2); !strings.Contains(review, `region goes from "europe-west1" to "europe-west4", which forces it`) {
		t.Errorf("the review is:\n%s", review)
	}
	// A teardown, and an instance that is replaced under its name.
	review := w.deploy(3, "sql/acme-prod/campaign", orders)
	for _, phrase := range []string{"does not say so: " + orders + "/databases/shop", "It is critical", "NOTHING would be left"} {
		if !strings.Contains(review, phrase) {
			t.Errorf("no %q in the review:\n%s", phrase, review)
		}
	}
	w.wantState(orders, state.InSync)
	w.wantWrites(2)
	// The only incident is that the deletions of two critical primaries were announced.
	if loud := w.incidents(began); !slices.Equal(loud, []string{"guard-changed"}) || strings.Contains(w.Store.Dump()+review, "planted") {
		t.Fatalf("the week raised %v, or kept a password", loud)
	}

	began = w.Now()
	w.sql(person, http.MethodPost, "/ledger/databases", "{name: books}")
	w.advance(time.Minute)
	w.delete(person, "/ledger/databases/books")
	w.patch(person, wideOpen)
	w.apply(weeksConfig + "ephemeral: 'gke/*/*/*'}")
	for i := range 6 {
		w.create(fmt.Sprint("db-", i), "")
	}
	for i := range 6 {
		w.delete(robot, fmt.Sprint("/db-", i))
	}
	w.advance(time.Hour)
	want := []string{"unexpected-deletion", "risky-change", "guard-changed", "mass-deletion"}
	if got := w.incidents(began); !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
		t.Errorf("the incidents are %v, want %v", got, want)
	}
}
