package decide_test

import (
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/decide/backup"
)

func TestBackups(t *testing.T) {
	// The window opens at 15:00.
	scheduled := func(w *World) *World { w.Live.BackupStart = "15:00"; return w.Reconcile() }
	listed := func(w *World) *World { w.Family.Control().ListBackups = true; return w.Reconcile() }
	succeeds := func(w *World) *World {
		w.Backups = []cloud.Backup{{Type: cloud.Automated, Outcome: audit.Succeeded, Time: w.Now}}
		return w
	}
	const label = "mode: enforce, spec: {settings: {userLabels: {team: a}}}"
	Run(t, map[string]Case{
		"Due": {
			Reason: "A write could crowd the daily backup out.",
			Steps:  func(w *World) { scheduled(w).After(4*time.Hour).Declare(Orders, label).Reconcile() },
			Want:   Outcome{Alerts: "+drift info", States: "waiting"},
		},
		"Done": {
			Reason: "Once it has succeeded, the window is free.",
			Steps:  func(w *World) { succeeds(scheduled(w).After(4*time.Hour)).Declare(Orders, label).Reconcile() },
			Want:   Outcome{Write: "instances.patch settings.userLabels.team", States: "updating"},
		},
		"DueButASafeguard": {
			Reason: "Deletion protection waits for no backup.",
			Steps: func(w *World) {
				scheduled(w).After(4*time.Hour).Declare(Orders, "mode: enforce, spec: {settings: {deletionProtectionEnabled: true}}").Reconcile()
			},
			Want: Outcome{Write: "instances.patch settings.deletionProtectionEnabled", States: "updating"},
		},
		"Late": {
			Reason: "A backup may begin at any time in its window, so a day is not yet too long.",
			Steps: func(w *World) {
				w.Expect(!listed(scheduled(w).After(25*time.Hour)).Family.Control().Due.IsZero(), "a check at the deadline")
			},
			Want: Outcome{States: "unmanaged"},
		},
		"Missed": {
			Reason: "After 30 hours, backups have stopped.",
			Steps: func(w *World) {
				scheduled(w).After(4*time.Hour).Op(audit.Update, Orders, Robot)
				listed(w.After(27 * time.Hour))
			},
			Want: Outcome{Alerts: "+backup-missed warning", States: "unmanaged"},
		},
		"TakenByHand": {
			Reason: "The alert asks for a backup, so that backup's audit entry ends it.",
			Steps: func(w *World) {
				listed(scheduled(w).After(31 * time.Hour))
				succeeds(w).Entry(w.Op(audit.Create, cloud.BackupRef(Orders, "1"), Person))
				w.Expect(w.Last.Reconcile, "a read at once")
				w.Reconcile()
			},
			Want: Outcome{Alerts: "-backup-missed", States: "unmanaged"},
		},
		"Resumed": {
			Reason: "The next success ends the alert.",
			Steps:  func(w *World) { listed(succeeds(listed(scheduled(w).After(31 * time.Hour)))) },
			Want:   Outcome{Alerts: "-backup-missed", States: "unmanaged"},
		},
	})
}

func TestAWindowCanSpanMidnight(t *testing.T) {
	if opened, ok := backup.LastWindow("23:00", Noon.Add(13*time.Hour)); !ok || !opened.Equal(Noon.Add(11*time.Hour)) {
		t.Errorf("at 01:00 the window opened at %s", opened)
	}
}
