package decide_test

import (
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/service/cloudsql"
)

// lostWithBackups deletes Orders, which leaves two backups that expire in three days and in two.
func lostWithBackups(w *World) *World {
	for i, name := range []string{"newer", "older"} {
		at := w.Now.Add(-time.Duration(i+1) * time.Hour)
		w.Backups = append(w.Backups, cloud.Backup{Name: name, Outcome: audit.Succeeded, Began: at, Time: at, Orphaned: w.Now, Expires: w.Now.AddDate(0, 0, 3-i)})
	}
	deletes(w, Orders).Live = nil
	return w.Reconcile()
}

func offered(w *World) *cloud.Recovery { return w.Family.Members[0].Deletion().Recovery }

func TestAnAlertKeepsUpWithItsRecovery(t *testing.T) {
	followUp, silence := Outcome{Alerts: critical, States: "deleted"}, Outcome{States: "deleted"}
	Run(t, map[string]Case{
		"NoNews": {
			Reason: "A check that finds the same route tells nobody.",
			Steps:  func(w *World) { lostWithBackups(w).After(25 * time.Hour).Reconcile() },
			Want:   silence,
		},
		"BackupDeleted": {
			Reason: "The next best takes its place.",
			Steps: func(w *World) {
				lostWithBackups(w).Backups = w.Backups[1:]
				w.Expect(offered(deletes(w, cloud.BackupRef(Orders, "1")).Reconcile()).Backup == "older", "the older backup")
			},
			Want: followUp,
		},
		"Ending": {
			Reason: "A day is left to act in.",
			Steps: func(w *World) {
				w.Expect(offered(lostWithBackups(w).After(49*time.Hour).Reconcile()).Has(cloud.ExpiresSoon), "a warning")
			},
			Want: followUp,
		},
		"ListFails": {
			Reason: "A read that fails says nothing against the route on offer.",
			Steps: func(w *World) {
				lostWithBackups(w).BackupsFault = cloud.Later
				w.Expect(offered(w.After(25*time.Hour).Reconcile()).Backup == "newer", "the same backup")
			},
			Want: silence,
		},
		"TargetExists": {
			Reason: "Running the command again would overwrite what it restored.",
			Steps: func(w *World) {
				lostWithBackups(w).Restored = true
				w.Expect(offered(w.After(25*time.Hour).Reconcile()).Has(cloud.TargetExists), "the command withdrawn")
			},
			Want: followUp,
		},
	})
}

func TestADropThatFailedIsNoLossThoughItWasHeardOfAfterItsInstanceWent(t *testing.T) {
	w := newWorld(t).Has(Shop).Reconcile()
	drop := w.Op(audit.Delete, Shop, Robot)
	w.Operations[0] = with(drop, audit.Failed)
	lostWithBackups(w.After(time.Minute)).Entry(with(drop, audit.Started)).Reconcile()
	w.Expect(w.Family.Members[0].Deletion().FirstLoss.IsZero(), "no loss before the instance's own")
}

func TestADropWithNoNameMayBeOfADatabaseThatWasOnlyJustMade(t *testing.T) {
	w := newWorld(t)
	w.Logs = cloud.Span{Earliest: w.Now.Add(-time.Hour), Latest: w.Now.Add(time.Minute)}
	create, drop := w.Op(audit.Create, Shop, Robot), w.Op(audit.Delete, Orders.Child(cloudsql.Database, ""), Robot)
	create.Time, create.End = drop.Time.Add(-time.Millisecond), drop.Time.Add(-time.Millisecond)
	w.Operations[1] = create
	lostWithBackups(w.Entry(create).Entry(drop)).After(20 * time.Minute).Reconcile()
	way := w.Family.Control().Unnamed[0].Recovery
	w.Expect(way.Route == cloud.PointInTime && way.Has(cloud.MayPredate), "a point in time that may lack the database")
}

func TestADropIsNotTakenForOneInALaterInstanceThatWasNeverRead(t *testing.T) {
	w := newWorld(t)
	w.Backups = []cloud.Backup{{Name: "kept", Outcome: audit.Succeeded, Began: Noon, Time: Noon, Orphaned: Noon.Add(5 * time.Minute), Expires: Noon.Add(72 * time.Hour)}}
	drop := w.After(time.Minute).Op(audit.Delete, Orders.Child(cloudsql.Database, ""), Robot)
	// The first instance was deleted, and its status lost.
	w.Family, w.Live = &state.Family{Root: Orders}, nil
	w.After(10 * time.Minute).Entry(w.Op(audit.Create, Orders, Robot))
	deletes(w.After(5*time.Minute), Orders).Reconcile().Entry(drop).After(20 * time.Minute).Reconcile()
	w.Expect(w.Family.Control().Unnamed[0].Recovery.Backup == "kept", "the first instance's backup")
}
