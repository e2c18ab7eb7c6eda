package scenario

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/sandbox/scene"
)

const devProject = "acme-dev"

// seedInstances makes protected or unprotected instances, each with the database shop and the user app, and returns their paths.
func (w *world) seedInstances(in, prefix string, count int, protected bool) (paths []string) {
	w.t.Helper()
	for i := range count {
		name := fmt.Sprint(prefix, i)
		w.must(w.SQL.SeedInstance(in, object{"name": name, "databaseVersion": "POSTGRES_15", "settings": object{
			"tier": "db-custom-2-7680", "deletionProtectionEnabled": protected,
		}}))
		paths = append(paths, in+"/instances/"+name)
	}
	w.each(person, http.MethodPost, paths, "/databases", "{name: shop}")
	w.each(person, http.MethodPost, paths, "/users", "{name: app, password: x}")
	return paths
}

// each makes one call on each instance, five seconds apart, and waits for them to end.
func (w *world) each(principal, method string, instances []string, suffix, body string) {
	w.t.Helper()
	for _, path := range instances {
		_, err := w.Call(w.t.Context(), scene.Caller{Principal: principal}, method, w.SQLAdmin+"v1/projects/"+path+suffix, body)
		w.must(err)
		w.advance(5 * time.Second)
	}
	w.advance(30 * time.Second)
}

// pagedIncidents returns the incidents that PagerDuty has open, and how often the last one was closed.
func (w *wired) pagedIncidents() (open []string, emptied int) {
	events, _ := w.pager.seen()
	for _, event := range events {
		wasOpen := slices.Contains(open, event.id)
		open = slices.DeleteFunc(open, func(id string) bool { return id == event.id })
		if strings.HasPrefix(event.line, "trigger") {
			open = append(open, event.id)
		} else if wasOpen && len(open) == 0 {
			emptied++
		}
	}
	return open, emptied
}

// wantOneIncident checks that every open alert is in one mass deletion of this severity, which alone is open at PagerDuty if it pages.
func (w *wired) wantOneIncident(severity state.Severity) *state.Alert {
	w.t.Helper()
	masses := w.alertsOf(state.MassDeletion)
	if len(masses) != 1 || masses[0].Severity != severity {
		w.t.Fatalf("the mass deletions are %s, want one that is %s", state.Canonical(masses), severity)
	}
	mass := masses[0]
	for _, alert := range w.alerts() {
		if !alert.Resolved && alert.IncidentKey() != mass.Key {
			w.t.Errorf("%q is in the incident %s", alert.Summary, alert.IncidentKey())
		}
	}
	var want []string
	if severity == state.Critical {
		want = []string{mass.Key}
	}
	if open, emptied := w.pagedIncidents(); !slices.Equal(open, want) || emptied > 0 {
		w.t.Errorf("PagerDuty has %q open, and had none %d times", open, emptied)
	}
	if resolved, _ := w.slack.count("Resolved"); resolved > 0 {
		w.t.Errorf("chat was told of %d resolutions", resolved)
	}
	return mass
}

func TestTwelveDeletionsAreOneIncidentThatOneCommandResolves(t *testing.T) {
	for name, first := range map[string][]string{
		"instances alone": nil, "databases first": {"/databases/shop"}, "users and databases first": {"/users?name=app", "/databases/shop"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWired(t, "")
			w.apply("{kind: Config, critical: 'sql/*-prod/*'}")
			instances := w.seedInstances(project, "db-", 12, false)
			for _, suffix := range append(first, "") {
				w.each(robot, http.MethodDelete, instances, suffix, "")
			}
			w.advance(10 * time.Minute)
			mass := w.wantOneIncident(state.Critical)
			w.wantSays(mass, "has deleted 12 ")

			w.holdfast(0, "alerts", "resolve", mass.Key)
			w.advance(3 * time.Minute)
			w.wantOpen()
			if open, _ := w.pagedIncidents(); len(open) > 0 {
				t.Errorf("PagerDuty still has %q open", open)
			}
		})
	}
}

func TestAMassDeletionReachesTheReceiversOfEveryMembersProject(t *testing.T) {
	for _, order := range [][]string{{project, project, devProject}, {devProject, project, project}, {project, devProject, devProject}} {
		t.Run(strings.Join(order, " "), func(t *testing.T) {
			w := newWiredWith(t, "", `, "projects": ["*-prod"]`)
			w.apply("{kind: Config, critical: 'sql/*-prod/*'}")
			var instances []string
			for i, in := range order {
				instances = append(instances, w.seedInstances(in, fmt.Sprint("db", i), 1, false)...)
			}
			w.each(robot, http.MethodDelete, instances, "", "")
			w.wantOneIncident(state.Critical)
			if paged, _ := w.pager.count("has deleted 3 "); paged == 0 {
				t.Error("the pager did not hear of the mass deletion")
			}
		})
	}
}

func TestDroppingTheDatabasesOfTenInstancesPagesAtOnce(t *testing.T) {
	w := newWired(t, "")
	instances := w.seedInstances(devProject, "db-", 10, false)
	w.advance(nextSweep + day)
	w.each(robot, http.MethodDelete, instances[:9], "/databases/shop", "")
	if mass := w.wantOneIncident(state.Warning); !strings.HasPrefix(mass.NotPaged, "Not paged: nothing critical") {
		t.Error("the warning does not say why it did not page")
	}
	w.each(robot, http.MethodDelete, instances[9:], "/databases/shop", "")
	w.wantOneIncident(state.Critical)
	if told, _ := w.slack.count("CRITICAL: " + robot + " has deleted 10 "); told != 1 {
		t.Errorf("chat was told %d times", told)
	}
}

func TestRemovingProtectionFromThreeCriticalInstancesPages(t *testing.T) {
	const unprotected = "{settings: {deletionProtectionEnabled: false}}"
	w := newWired(t, "")
	w.apply("{kind: Config, critical: 'sql/*-prod/*'}")
	critical, normal := w.seedInstances(project, "db-", 15, true), w.seedInstances(devProject, "db-", 3, true)
	w.each(robot, http.MethodPatch, slices.Concat(normal, critical[:2]), "", unprotected)
	w.wantHeard(w.pager)
	w.each(robot, http.MethodPatch, critical[2:], "", unprotected)
	w.wantSays(w.wantOneIncident(state.Critical), "deletion protection", "15 critical")

	w.delete(robot, "/db-0")
	if told, _ := w.slack.count("has deleted 1 "); told != 1 {
		t.Errorf("chat was told of the first deletion %d times", told)
	}
	w.holdfast(0, "alerts", "resolve", w.wantOneIncident(state.Critical).Key)
	w.wantOpen()
}
