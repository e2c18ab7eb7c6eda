package scenario

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/sandbox/scene"
)

const nightlyBackups = `backupConfiguration: {enabled: true, startTime: "13:00"}, retainBackupsOnDelete: true, finalBackupConfig: {enabled: true}`

// wantGraded checks a deletion's alert. With no reason it must page, and otherwise be a warning that gives the reason.
func (w *world) wantGraded(ref, reason string) *state.Alert {
	w.t.Helper()
	w.advance(11 * time.Minute)
	alert, want := w.deletionOf(ref), state.Warning
	if reason == "" {
		want = state.Critical
	}
	if alert.Severity != want || !strings.Contains(alert.NotPaged, reason) || reason == "" && alert.NotPaged != "" {
		w.t.Errorf("the deletion of %s is %s (%s), want %s (%s)", ref, alert.Severity, alert.NotPaged, want, reason)
	}
	return alert
}

// newestBackup returns the name and the id of the project's latest backup of this type.
func (w *world) newestBackup(kind string) (name, id string) {
	w.t.Helper()
	reply, err := w.Call(w.t.Context(), scene.Caller{Principal: person}, http.MethodGet, w.SQLAdmin+"v1/projects/"+project+"/backups?filter=type:"+kind, "")
	w.must(err)
	backup := reply["backups"].([]any)[0].(map[string]any)
	_, id, _ = strings.Cut(backup["backupRun"].(string), "/backupRuns/")
	return backup["name"].(string), id
}

func (w *world) wantImportance(ref, level, reason string) {
	w.t.Helper()
	for _, args := range [][]string{{"status"}, {"status", ref}} {
		var rows []struct{ Resource, Importance, ImportanceReason string }
		w.must(json.Unmarshal([]byte(w.holdfast(0, append(args, "-o", "json")...)), &rows))
		found := false
		for _, row := range rows {
			found = found || row.Resource == ref && row.Importance == level && strings.Contains(row.ImportanceReason, reason)
		}
		if !found {
			w.t.Errorf("want %s to be %s (%s) in %v: %+v", ref, level, reason, args, rows)
		}
	}
	if said := w.holdfast(0, "explain", ref); !strings.Contains(said, level+", because") {
		w.t.Errorf("want %s to be %s:\n%s", ref, level, said)
	}
}

func TestEachDeletionPagesOrSaysWhyNot(t *testing.T) {
	for _, env := range []string{"prod", "dev"} {
		labels := "{env: " + env + "}"
		// On a normal resource every row is a warning, for that reason.
		because := func(reason string) string {
			if env == "dev" {
				return "its label env is dev"
			}
			return reason
		}
		t.Run("Cloud SQL in "+env, func(t *testing.T) {
			w := newWorld(t)
			w.create("orders", nightlyBackups+", userLabels: "+labels)
			w.addDatabase("shop")
			w.sql(person, http.MethodPost, "/orders/users", "{name: app, password: secret}")
			w.advance(time.Minute)
			w.sql(person, http.MethodPost, "", "{name: reader, masterInstanceName: orders, region: europe-west1, databaseVersion: POSTGRES_15, settings: {tier: db-custom-2-7680, userLabels: "+labels+"}}")
			w.advance(10 * time.Minute)
			old, _ := w.backUp()
			w.advance(longWait)
			w.advance(longWait)
			_, automated := w.newestBackup("AUTOMATED")
			older, _ := w.backUp()
			newest, _ := w.backUp()
			for _, row := range []struct{ path, ref, reason string }{
				{"/reader", "sql/acme-prod/reader", "replica"},
				{"/orders/users?name=app", orders + "/users/app", "user"},
				{"/orders/backupRuns/" + old, orders + "/backups/" + old, "on-demand"},
				{"/orders/backupRuns/" + automated, orders + "/backups/" + automated, ""},
				{"/orders/backupRuns/" + newest, orders + "/backups/" + newest, ""},
				{"/orders/backupRuns/" + older, orders + "/backups/" + older, ""},
				{"/orders/databases/shop", orders + "/databases/shop", ""},
				{"/orders", orders, ""},
			} {
				w.delete(robot, row.path)
				w.wantGraded(row.ref, because(row.reason))
			}
			final, id := w.newestBackup("FINAL")
			w.deleteBackup(final)
			w.wantGraded(orders+"/backups/"+id, because(""))
		})
		t.Run("GKE in "+env, func(t *testing.T) {
			w := newWorld(t)
			w.createCluster("resourceLabels: " + labels + ", nodePools: [" + webPool + ", {name: batch, initialNodeCount: 1}]")
			for _, row := range []struct{ path, ref, reason string }{
				{"/apps/nodePools/batch", apps + "/pools/batch", "another node pool"},
				{webURL, web, ""},
				{appsURL, apps, ""},
			} {
				w.gke(person, http.MethodDelete, row.path, "")
				w.wantGraded(row.ref, because(row.reason))
			}
		})
	}
}

func TestADeclaredInstancesDatabasePagesAndItsOldBackupDoesNot(t *testing.T) {
	w := newWorld(t)
	w.create("orders", "userLabels: {env: dev}")
	w.addDatabase("shop")
	w.sql(person, http.MethodPost, "/orders/users", "{name: app, password: secret}")
	w.advance(time.Minute)
	w.apply(instanceDoc("orders", ""))
	w.apply(childDoc("SQLUser", "app", ""))
	old, _ := w.backUp()
	w.backUp()
	w.delete(person, "/orders/backupRuns/"+old)
	w.wantGraded(orders+"/backups/"+old, "on-demand")
	w.delete(person, "/orders/databases/shop")
	w.wantGraded(orders+"/databases/shop", "")
	w.delete(person, "/orders/users?name=app")
	w.wantGraded(orders+"/users/app", "")
}

func TestABackupWhoseEntriesWereLostIsKnownFromTheDailyList(t *testing.T) {
	w := newWorld(t)
	w.create("orders", nightlyBackups)
	var old string
	w.losingEntries(func() { old, _ = w.backUp() })
	w.advance(day)
	w.delete(person, "/orders/backupRuns/"+old)
	w.wantGraded(orders+"/backups/"+old, "on-demand")
}

func TestTidyingUp(t *testing.T) {
	const unstated, copied = "userLabels: {env: blue}", "sql/acme-prod/copy"
	clone := func(w *world) {
		w.sql(person, http.MethodPost, "/orders/clone", "{cloneContext: {destinationInstanceName: copy}}")
		w.advance(20 * time.Minute)
	}
	for name, c := range map[string]struct {
		steps func(*world)
		by    string
		tidy  bool
	}{
		"its own":               {func(w *world) { w.create("copy", unstated) }, person, true},
		"somebody else's":       {func(w *world) { w.create("copy", unstated) }, robot, false},
		"it says production":    {func(w *world) { w.create("copy", "") }, person, false},
		"a day old":             {func(w *world) { w.create("copy", unstated); w.advance(day) }, person, false},
		"a clone":               {clone, person, true},
		"somebody else's clone": {clone, robot, false},
		"a declared clone":      {func(w *world) { clone(w); w.apply(instanceDoc("copy", "")) }, person, false},
		"it was protected": {func(w *world) {
			w.create("copy", unstated+", deletionProtectionEnabled: true")
			w.sql(person, http.MethodPatch, "/copy", "{settings: {deletionProtectionEnabled: false}}")
			w.advance(time.Minute)
		}, person, false},
		"a restored copy": {func(w *world) {
			w.backUp()
			backup, _ := w.newestBackup("ON_DEMAND")
			w.sql(person, http.MethodPost, "/copy/restoreBackup", fmt.Sprintf("{backup: %q}", backup))
			w.advance(20 * time.Minute)
		}, person, true},
		"its source is gone": {func(w *world) {
			clone(w)
			w.delete(robot, "/orders")
			w.advance(time.Minute)
		}, person, false},
		"its source was restored over": {func(w *world) {
			_, restore := w.backUp()
			clone(w)
			w.sql(robot, http.MethodPost, "/orders/restoreBackup", restore)
			w.advance(time.Minute)
		}, person, false},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.create("orders", "")
			c.steps(w)
			w.delete(c.by, "/copy")
			reason := ""
			if c.tidy {
				reason = "made it less than a day before"
			}
			if alert := w.wantGraded(copied, reason); alert.Deletion.TidyingUp != c.tidy {
				t.Errorf("tidyingUp is %t", alert.Deletion.TidyingUp)
			}
		})
	}
	t.Run("only its own database", func(t *testing.T) {
		w := newWorld(t)
		w.create("orders", unstated)
		w.addDatabase("shop")
		w.sql(robot, http.MethodPost, "/orders/databases", "{name: scratch}")
		w.advance(time.Minute)
		w.delete(robot, "/orders/databases/scratch")
		w.wantGraded(orders+"/databases/scratch", "made it")
		w.delete(robot, "/orders/databases/shop")
		w.wantGraded(orders+"/databases/shop", "")
	})
}

func TestALabelCannotSilenceTheDeletionThatFollows(t *testing.T) {
	for name, relabel := range map[string]func(*world){
		"heard":   func(w *world) { w.patch(robot, "userLabels: {env: dev}") },
		"unheard": func(w *world) { w.losingEntries(func() { w.patch(robot, "userLabels: {env: dev}") }) },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.create("orders", "")
			relabel(w)
			w.delete(robot, "/orders")
			w.wantGraded(orders, "")
		})
	}
}

func TestStatusFollowsTheConfigAtOnce(t *testing.T) {
	w := newWorld(t)
	w.create("orders", "")
	w.addDatabase("shop")
	w.wantImportance(orders, "critical", "its project is acme-prod")
	w.apply("{kind: Config, normal: [sql/*/orders, sql/*/odrers]}")
	w.wantImportance(orders+"/databases/shop", "normal", "normal")
	w.wantSays(w.alertsOf(state.GuardChanged)[0], "normal now has sql/*/orders")
	w.wantSays(w.alertsOf(state.InvalidDesired)[0], "sql/*/odrers")
	if exported := w.holdfast(0, "export"); !strings.Contains(exported, "sql/*/odrers") {
		t.Errorf("the export is:\n%s", exported)
	}
}

func TestWhatIsRecoveredInPlaceOfACriticalInstanceIsCritical(t *testing.T) {
	w := newWorld(t)
	w.apply("{kind: Config, critical: [" + orders + "]}")
	w.create("orders", nightlyBackups+", userLabels: {env: dev}")
	w.delete(robot, "/orders")
	w.advance(20 * time.Minute)
	w.recover(0, orders, "--run", "--yes", "--as", "orders-2")
	w.advance(5 * time.Minute)
	w.wantImportance(orders+"-2", "critical", "in place of "+orders)
	w.wantState(orders+"-2", state.Unmanaged)
}

func TestAPlanAnnouncesNoCriticalPrimaryUnasked(t *testing.T) {
	w := newWorld(t)
	w.create("orders", "")
	w.create("preview", "userLabels: {env: preview}")
	for _, c := range []struct {
		project, name, more string
		refused             bool
	}{
		{project, "orders", "", true},
		{project, "never-seen", "", true},
		{project, "never-seen", `, "settings": [{"user_labels": {"env": "dev"}}]`, true},
		{"acme-dev", "never-seen", `, "settings": [{"user_labels": {"env": "prod"}}]`, true},
		{"acme-dev", "never-seen", "", false},
		{project, "preview", "", false},
		{project, "reader", `, "master_instance_name": "orders"`, false},
	} {
		plan := fmt.Sprintf(`{"format_version": "1.2", "planned_values": {}, "resource_changes": [{"address": "google_sql_database_instance.a", "mode": "managed",
			"type": "google_sql_database_instance", "change": {"actions": ["delete"], "before": {"project": %q, "name": %q%s}}}]}`, c.project, c.name, c.more)
		if review := w.piping(plan, 2, "review", "-"); strings.Contains(review, "It is critical") != c.refused {
			t.Errorf("the review of %+v is:\n%s", c, review)
		}
		code := 0
		if c.refused {
			code = 1
		}
		w.piping(plan, code, "expect-deletion", "--plan", "-", "--for", "1h")
	}
}
