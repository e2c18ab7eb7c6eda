package scenario

import (
	"net/http"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/sandbox/platform"
)

const backupsAtTwo = "backupConfiguration: {enabled: true, startTime: '14:00'}"

func (w *world) advanceTo(afterNoon time.Duration) {
	w.t.Helper()
	w.advance(platform.Epoch.Add(afterNoon).Sub(w.Now().Truncate(time.Second)))
}

func TestNoWriteWhileABackupRuns(t *testing.T) {
	w := settled(t)
	w.sql(person, http.MethodPost, "/orders/backupRuns", "{}")
	w.apply(instanceDoc("orders", "mode: enforce, spec: {settings: {"+teamB+"}}"))
	w.wantWrites(0)
	w.wantState(orders, state.Waiting)
	w.advance(5 * time.Minute)
	w.wantWrites(1)
}

func TestOnlySafeguardsAreWrittenWhileABackupIsDue(t *testing.T) {
	w := newWorld(t)
	w.create("orders", backupsAtTwo+", ipConfiguration: {authorizedNetworks: [{value: 0.0.0.0/0}]}")
	w.SQL.SetBackupsFail(true)
	w.advanceTo(2*time.Hour + 10*time.Minute)
	w.enforce(teamA + ", deletionProtectionEnabled: true, ipConfiguration: {authorizedNetworks: []}")
	if got := w.lastWrite(); got != `{"settings":{"deletionProtectionEnabled":true,"ipConfiguration":{"authorizedNetworks":[]}}}` {
		t.Errorf("the write was %s", got)
	}
	w.advanceTo(5*time.Hour + 55*time.Minute)
	w.wantWrites(1)
	w.wantState(orders, state.Waiting)
	w.advance(10 * time.Minute)
	w.wantWrites(2)
}

func TestAWriteGoesAheadInTheWindowOnceTheBackupHasRun(t *testing.T) {
	w := newWorld(t)
	w.create("orders", backupsAtTwo)
	w.advanceTo(2*time.Hour + 10*time.Minute)
	w.enforce(teamA)
	w.wantWrites(1)
}

func TestAMissedBackupIsReportedWithWhatRanInItsWindow(t *testing.T) {
	w := newWorld(t)
	w.create("orders", backupsAtTwo)
	w.advanceTo(3 * time.Hour)
	w.SQL.SetBackupsFail(true)
	w.advanceTo(day + 3*time.Hour)
	w.patch(robot, "")
	w.advanceTo(31 * time.Hour)
	w.wantOpen()
	w.advanceTo(37 * time.Hour)
	w.wantSays(w.wantOpen(state.BackupMissed), "instances.update by "+robot)
	w.SQL.SetBackupsFail(false)
	w.advance(day)
	w.wantOpen()
}

func TestARestartWaitsForItsWindow(t *testing.T) {
	w := newWorld(t)
	w.create("orders", "")
	w.enforce("tier: db-custom-4-15360, "+teamA, "allow: [restart]", "window: {days: [mon], start: '16:00', hours: 1, timeZone: Europe/Paris}")
	w.advanceTo(2*time.Hour + 59*time.Minute)
	w.wantWrites(1)
	w.wantState(orders, state.Waiting)
	w.advance(5 * time.Minute)
	w.wantWrites(2)
	w.wantState(orders, state.InSync)
}

func TestOnlyFlagsThatRestartNeedAllowing(t *testing.T) {
	w := newWorld(t)
	w.create("orders", "")
	w.enforce("databaseFlags: [{name: log_connections, value: on}]")
	w.wantWrites(1)
	w.enforce("databaseFlags: [{name: log_connections, value: on}, {name: max_connections, value: 200}]")
	w.wantWrites(1)
	w.wantState(orders, state.Waiting)
}

func TestCallsThatMustGoAloneGoAlone(t *testing.T) {
	w := newWorld(t)
	w.create("orders", "")
	w.patch(person, "activationPolicy: NEVER")
	w.enforce(teamA)
	w.wantWrites(0)
	w.wantState(orders, state.Waiting)
	w.apply(instanceDoc("orders", "mode: enforce, allow: [upgrade], spec: {databaseVersion: POSTGRES_16, settings: {activationPolicy: ALWAYS, "+teamA+"}}"))
	w.advance(20 * time.Minute)
	w.wantWrites(3)
	w.wantState(orders, state.InSync)
}
