package scenario

import (
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/sandbox/platform"
	"github.com/holdfast/holdfast/internal/sandbox/scene"
	"github.com/holdfast/holdfast/internal/tools/scan"
)

const (
	shopDatabase = orders + "/databases/shop"
	retained     = "retainBackupsOnDelete: true, "
	finalBackup  = "finalBackupConfig: {enabled: true}, "
	daily        = "backupConfiguration: {enabled: true, startTime: '12:30'}"
	withLogs     = "backupConfiguration: {enabled: true, startTime: '12:30', pointInTimeRecoveryEnabled: true}"
)

// withShop has the instance orders with these settings, its database shop and its user app. Any daily backup has run once.
func withShop(t *testing.T, settings string) *world {
	w := newWorld(t)
	w.create("orders", settings)
	w.addDatabase("shop")
	w.sql(person, http.MethodPost, "/orders/users", "{name: app, password: first}")
	w.advance(40 * time.Minute)
	return w
}

func (w *world) addDatabase(name string) {
	w.sql(person, http.MethodPost, "/orders/databases", "{name: "+name+"}")
	w.advance(time.Minute)
}

// drop deletes what is at a path under the instances, and waits for the follow-up.
func (w *world) drop(path string) {
	w.delete(robot, path)
	w.advance(3 * time.Minute)
}

// deletionOf returns the latest alert on the deletion of ref.
func (w *world) deletionOf(ref string) *state.Alert {
	w.t.Helper()
	alerts := slices.DeleteFunc(w.alertsOf(state.UnexpectedDeletion), func(alert *state.Alert) bool { return alert.String() != ref })
	if len(alerts) == 0 {
		w.t.Fatalf("no alert tells of the deletion of %s", ref)
	}
	return alerts[len(alerts)-1]
}

func (w *world) wantRoute(ref string, want cloud.Route, phrases ...string) *cloud.Recovery {
	w.t.Helper()
	alert := w.deletionOf(ref)
	if way := alert.Deletion.Recovery; way == nil || way.Route != want {
		w.t.Fatalf("the recovery is %+v, want %s", way, want)
	}
	w.wantSays(alert, phrases...)
	return alert.Deletion.Recovery
}

// gcloud runs a command line with the real gcloud, against the sandbox.
func (w *world) gcloud(line string) string {
	w.t.Helper()
	_, err := exec.LookPath("gcloud")
	require(w.t, "gcloud", err)
	endpoint := w.finishingOperations(w.SQLAdmin)
	cmd := exec.CommandContext(w.t.Context(), "../../../scripts/offline", "sh", "-c", line)
	cmd.Env = append(os.Environ(), "CLOUDSDK_API_ENDPOINT_OVERRIDES_SQL="+endpoint, "CLOUDSDK_API_ENDPOINT_OVERRIDES_BACKUPDR="+endpoint)
	for api, url := range map[string]string{"CLOUDKMS": w.KeyManagement, "CLOUDBILLING": w.ProjectAdmin, "SERVICEUSAGE": w.ProjectAdmin, "CLOUDRESOURCEMANAGER": w.ResourceManager} {
		cmd.Env = append(cmd.Env, "CLOUDSDK_API_ENDPOINT_OVERRIDES_"+api+"="+url)
	}
	output, err := cmd.CombinedOutput()
	if err != nil || !strings.HasPrefix(line, "gcloud ") {
		w.t.Fatalf("%s: %v\n%s", line, err, output)
	}
	return string(output)
}

// wantCommandToBringBack runs an alert's own command, and looks for the databases in the instance that it makes.
func (w *world) wantCommandToBringBack(ref string, databases ...string) {
	w.t.Helper()
	alert := w.deletionOf(ref)
	w.gcloud(alert.Command)
	w.wantDatabases(path.Base(alert.Deletion.Recovery.Target), databases...)
}

func (w *world) names(path string) (names []string) {
	w.t.Helper()
	list, err := w.Call(w.t.Context(), scene.Caller{Principal: person}, http.MethodGet, w.SQLAdmin+"v1/projects/"+project+"/instances/"+path, "")
	w.must(err)
	for _, item := range list["items"].([]any) {
		names = append(names, item.(object)["name"].(string))
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "postgres" })
}

func (w *world) wantDatabases(instance string, want ...string) {
	w.t.Helper()
	if got := w.names(instance + "/databases"); !slices.Equal(got, want) {
		w.t.Errorf("%s holds %v, want %v", instance, got, want)
	}
}

func (w *world) deleteBackup(name string) {
	w.t.Helper()
	_, err := w.Call(w.t.Context(), scene.Caller{Principal: robot}, http.MethodDelete, w.SQLAdmin+"v1/"+name, "")
	w.must(err)
	w.advance(time.Minute)
}

func TestATeardownIsUndoneFromBeforeItsFirstLoss(t *testing.T) {
	for name, unlogged := range map[string]bool{"with every entry": false, "with no Data Access logs": true} {
		t.Run(name, func(t *testing.T) {
			w := withShop(t, retained+finalBackup+daily)
			if unlogged {
				w.faults(platform.Faults{DropEvents: 1})
			}
			w.delete(robot, "/orders/databases/shop")
			w.faults(platform.Faults{})
			w.drop("/orders")
			w.wantRoute(orders, cloud.FromBackup, "A database was dropped first", "as of 2027-01-04 12:30:00 UTC", "16 minutes")
			w.wantCommandToBringBack(orders, "shop")
		})
	}
}

func TestAFinalBackupThatLacksADatabaseIsNoRecovery(t *testing.T) {
	w := withShop(t, finalBackup+daily)
	w.drop("/orders/databases/shop")
	w.wantRoute(shopDatabase, cloud.FromBackup)
	w.drop("/orders")
	w.wantRoute(shopDatabase, cloud.NoRoute)
	way := w.wantRoute(orders, cloud.NoRoute, "It cannot be restored", "--backup projects/", "Customer Care")
	if databases, _, _ := w.SQL.BackupContents(way.Lacking); way.Command != "" || !slices.Equal(databases, []string{"postgres"}) {
		t.Errorf("it offers %q, and the final backup holds %v", way.Command, databases)
	}
}

func TestAFinalBackupLosesNothing(t *testing.T) {
	w := withShop(t, retained+finalBackup+withLogs)
	w.addDatabase("later")
	w.drop("/orders")
	w.wantRoute(orders, cloud.FinalBackup, "has all its data")
	w.wantCommandToBringBack(orders, "later", "shop")

	// Run again, the same command would overwrite what it has just made.
	if way := w.wantRoute(orders, cloud.FinalBackup, "exists now"); way.Command != "" {
		t.Errorf("it still offers %s", way.Command)
	}
	w.wantOpen(state.UnexpectedDeletion)
}

func TestADeletedBackupMovesTheAlertToTheNextBest(t *testing.T) {
	for name, lost := range map[string]bool{"told by its entries": false, "found by the sweep": true} {
		t.Run(name, func(t *testing.T) {
			w := withShop(t, retained+finalBackup+daily)
			w.drop("/orders")
			final := w.wantRoute(orders, cloud.FinalBackup).Backups[0]
			backup := orders + "/backups/" + final.ID
			w.wantSays(w.deletionOf(orders), "Its final backup, "+final.Name, "restore "+final.Name, final.ID)
			if lost {
				w.faults(platform.Faults{DropEvents: 1})
			}
			w.deleteBackup(final.Name)
			if lost {
				w.advance(66 * time.Minute)
			}
			w.wantSays(w.deletionOf(backup), robot)
			w.wantRoute(orders, cloud.FromBackup)
			w.advance(2 * time.Hour)
			w.wantOpen(state.UnexpectedDeletion, state.UnexpectedDeletion)
			w.wantCommandToBringBack(orders, "shop")
		})
	}
}

func TestABackupHasOneNameInWhateverOrderItsEntriesCome(t *testing.T) {
	w := withShop(t, retained+daily)
	w.drop("/orders")
	backup := w.wantRoute(orders, cloud.FromBackup).Backups[0]
	w.PauseSink()
	w.deleteBackup(backup.Name)
	w.ResumeSink(func(entries [][]byte) [][]byte { slices.Reverse(entries); return entries })
	w.advance(0)
	w.deletionOf(orders + "/backups/" + backup.ID)
	w.wantRoute(orders, cloud.NoRoute)
	w.wantOpen(state.UnexpectedDeletion, state.UnexpectedDeletion)
}

func TestAnExpiredBackupMovesTheAlertOn(t *testing.T) {
	w := withShop(t, retained+"finalBackupConfig: {enabled: true, retentionDays: 1}, "+
		"backupConfiguration: {enabled: true, startTime: '12:30', backupRetentionSettings: {retainedBackups: 3}}")
	w.drop("/orders")
	w.wantRoute(orders, cloud.FinalBackup)
	// No tick has anything else to do, so the days pass with the functions away.
	skipTo := func(d time.Duration) {
		w.Deploy(platform.Functions{})
		w.advance(d)
		w.Deploy(platform.Functions{OnAuditEvent: w.App.OnAuditEvent, OnTick: w.App.OnTick, OnAlert: w.App.OnAlert})
		w.advance(2 * time.Minute)
	}
	skipTo(day - 10*time.Minute)
	w.wantRoute(orders, cloud.FromBackup, "expires at about 2027-01-07 12:31")
	skipTo(day - 10*time.Minute)
	w.wantRoute(orders, cloud.FromBackup, "the last chance to restore it ends at about 2027-01-07 12:31")
	w.wantCommandToBringBack(orders, "shop")
	skipTo(day)
	w.wantRoute(orders, cloud.NoRoute, "Customer Care")
	skipTo(day + time.Hour)
	if due := w.status(orders).Control.Due; !due.IsZero() {
		t.Errorf("with nothing left, it is still due at %s", due)
	}
}

func TestAnotherInstancesBackupsAreNotOffered(t *testing.T) {
	w := withShop(t, retained+daily)
	w.drop("/orders")
	first := w.deletionOf(orders)
	w.create("orders", "")
	w.addDatabase("second")
	w.drop("/orders")
	if way := w.wantRoute(orders, cloud.NoRoute, "belong to another instance"); way.Command != "" || len(way.Backups) > 0 {
		t.Errorf("it offers %+v", way)
	}
	w.gcloud(first.Command)
	w.wantDatabases(path.Base(first.Deletion.Recovery.Target), "shop")
}

func TestPointInTimeRecoveryLosesTheLeast(t *testing.T) {
	for ref, dropped := range map[string]string{orders: "/orders", shopDatabase: "/orders/databases/shop"} {
		t.Run(ref, func(t *testing.T) {
			w := withShop(t, retained+withLogs)
			w.addDatabase("later")
			began := w.Now()
			w.drop(dropped)
			if way := w.wantRoute(ref, cloud.PointInTime, "just before the deletion"); began.Sub(way.RestoresTo).Abs() > 2*time.Second {
				t.Errorf("it restores to %s, and the deletion began at %s", way.RestoresTo, began)
			}
			w.wantCommandToBringBack(ref, "later", "shop")
		})
	}
}

func TestAPartialListIsNotNone(t *testing.T) {
	w := withShop(t, retained+daily)
	w.delete(robot, "/orders")
	w.SQL.SetUnreachable("europe-west1")
	w.advance(20 * time.Minute)
	w.wantRoute(orders, "", "not known yet what can be restored", "europe-west1 is unreachable")
	w.SQL.SetUnreachable()
	w.advance(10 * time.Minute)
	w.wantRoute(orders, cloud.FromBackup)
	w.wantCommandToBringBack(orders, "shop")
}

func TestAVaultsBackupsAreNeitherLostNorMissed(t *testing.T) {
	w := withShop(t, "backupConfiguration: {enabled: true, startTime: '12:30', backupTier: ENHANCED}")
	if live := w.status(orders).Live; live.Route != cloud.Vault || live.BackupStart != "" {
		t.Errorf("its status is %+v", live)
	}
	if found := w.holdfast(0, "scan", "--project", project); strings.Contains(found, "backup") {
		t.Errorf("scan found:\n%s", found)
	}
	w.drop("/orders")
	listed := w.gcloud(w.wantRoute(orders, cloud.Vault, "vault").Command)
	w.recover(0, orders, "--run", "--yes", "--as", "orders-2", "--backup", regexp.MustCompile(`projects/\S+/backups/\S+`).FindString(listed))
	w.wantDatabases("orders-2", "shop")
	w.wantOpen()
}

func TestWhatWouldBeLostIsKnownBeforehand(t *testing.T) {
	w := newWorld(t)
	w.must(w.SQL.SeedInstance(project, object{"name": "orders", "databaseVersion": "POSTGRES_15", "settings": object{"tier": "db-f1-micro"}}))
	w.advance(10 * time.Minute)
	w.wantSays(w.alertsOf(state.FirstSweep)[0], "would lose every backup", "settings.retainBackupsOnDelete")
	var found scan.Report
	w.must(json.Unmarshal([]byte(w.holdfast(0, "scan", "--project", project, "-o", "json")), &found))
	i := slices.IndexFunc(found.Findings, func(f scan.Finding) bool { return f.Type == scan.Unrecoverable })
	if plan := w.recover(2, orders); i < 0 || plan.Deleted || w.status(orders).Live.Route != cloud.NoRoute {
		t.Fatalf("scan found %+v, and recover says %+v", found, plan)
	}

	w.gcloud(found.Findings[i].Command)
	w.backUp()
	if plan := w.recover(0, orders); plan.Route != cloud.FromBackup || w.status(orders).Live.Route != cloud.FromBackup ||
		strings.Contains(w.holdfast(0, "scan", "--project", project), "unrecoverable") {
		t.Errorf("after the cure, recover says %+v", plan)
	}
}
