package decide_test

import (
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/decide"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/service/cloudsql"
)

func TestReplayCallsARequestToRemoveProtectionRisky(t *testing.T) {
	w := newWorld(t)
	op := w.Op(audit.Update, Orders, Person)
	op.Hint = audit.HintProtectionOff
	if rows := decide.Replay(w.Family, op, w.Env).History; len(rows) != 1 || rows[0].Verdict != state.VerdictRisky {
		t.Errorf("the history is %+v", rows)
	}
}

func TestChanges(t *testing.T) {
	restore := func(w *World) audit.Operation {
		op := w.Op(audit.Other, Orders, Person)
		op.Hint, w.Operations[0].Hint = audit.HintRestore, audit.HintRestore
		return op
	}
	const protected = "deletionProtectionEnabled: true"
	Run(t, map[string]Case{
		"ProtectionOff": {
			Reason: "It is often the step before a deletion.",
			Steps:  func(w *World) { w.Change(Robot, protected).Change(Person, "") },
			Want:   Outcome{Alerts: "+protection-removed warning", Verdicts: "risky", States: "unmanaged"},
		},
		"ProtectionOnAgain": {
			Reason: "The alert is on a condition, which has cleared.",
			Steps:  func(w *World) { w.Change(Robot, protected).Change(Person, "").Change(Person, protected) },
			Want:   Outcome{Alerts: "-protection-removed", Verdicts: "conforming", States: "unmanaged"},
		},
		"ProtectionOffAsAnnounced": {
			Reason: "An announced deletion has to start with this.",
			Steps:  func(w *World) { w.Change(Robot, protected).Hold(Orders, "deletion: true").Change(Person, "") },
			Want:   Outcome{Verdicts: "risky", States: "unmanaged"},
		},
		"ProtectionOffDuringAnotherWrite": {
			Reason: "Holdfast's pending write is of a label, so it did not do this.",
			Steps: func(w *World) {
				w.Change(Robot, protected).Declare(Orders, "mode: enforce, spec: {settings: {userLabels: {a: b}}}").Reconcile()
				w.Expect(w.Family.Control().Pending() != nil, "a pending write")
				w.Set("").Reconcile()
			},
			Want: Outcome{Alerts: "+protection-removed warning", Verdicts: "risky", States: "updating"},
		},
		"ProtectionOffAsDeclared": {
			Reason: "Holdfast's own write is told of like anyone's.",
			Steps: func(w *World) {
				w.Change(Robot, protected).Declare(Orders, "mode: enforce, allow: [weaken], spec: {settings: {deletionProtectionEnabled: false}}").Reconcile()
				w.Expect(w.Answer("").Set("").Reconcile().Last.Alerts[0].Alert.Principal == Self, "Holdfast as the caller")
			},
			Want: Outcome{Alerts: "+protection-removed warning", Verdicts: "self", States: "in-sync"},
		},
		"CreationUnderAnEarlierParent": {
			Reason: "A late entry on a child that went with the instance's last generation is no reason to miss it from this one.",
			Steps: func(w *World) {
				late := w.Op(audit.Create, Shop, Robot)
				late.Time, late.End = Noon.AddDate(0, -2, 0), Noon.AddDate(0, -2, 0)
				w.Operations = nil
				w.Entry(late).Has().Reconcile()
			},
			Want: Outcome{Verdicts: "change", States: "unmanaged, unmanaged"},
		},
		"NewRole": {
			Reason: "A replica's document is wrong for a primary, and the reverse.",
			Steps:  func(w *World) { w.Live.Role = "other"; w.Declare(Orders, "").Reconcile() },
			Want:   Outcome{Alerts: "+restored warning", States: "parked"},
		},
		"Restore": {
			Reason: "The data and settings may now be meant for something else.",
			Steps:  func(w *World) { w.Entry(restore(w)) },
			Want:   Outcome{Alerts: "+restored critical", Verdicts: "change", States: "unmanaged"},
		},
		"RestoreNamesItsBackupLate": {
			Reason: "Only the first entry has the request, and it may come last.",
			Steps: func(w *World) {
				op := restore(w)
				w.Entry(op)
				op.Backup = "projects/p/backups/b"
				w.Entry(op)
			},
			Want: Outcome{Alerts: "+restored critical", Verdicts: "change", States: "unmanaged"},
		},
		"RestoreFails": {
			Reason: "Then nothing has changed, and writes go on.",
			Steps:  func(w *World) { op := restore(w); w.Entry(op); op.Outcome = audit.Failed; w.Entry(op) },
			Want:   Outcome{Alerts: "-restored", Verdicts: "failed", States: "unmanaged"},
		},
		"RestoreWithNoEntries": {
			Reason: "The operations are listed before any write, and show it.",
			Steps: func(w *World) {
				restore(w)
				w.Declare(Orders, "mode: enforce, spec: {settings: {userLabels: {team: a}}}").Reconcile()
			},
			Want: Outcome{Alerts: "+restored critical, +drift warning", States: "parked"},
		},
		"DocumentRemoved": {
			Reason: "Removing a document never deletes, but somebody should know.",
			Steps:  func(w *World) { w.Declare(Orders, "").Reconcile().Remove("orders").Reconcile() },
			Want:   Outcome{Alerts: "+desired-removed warning", States: "unmanaged"},
		},
		"StoppedParent": {
			Reason: "Its children cannot be listed, which does not make them absent.",
			Steps:  func(w *World) { w.Has(Shop).Reconcile().Live.Phase = cloud.Stopped; w.Has().Reconcile() },
			Want:   Outcome{States: "unmanaged, unknown"},
		},
		"AnotherName": {
			Reason: "A document may call a user by its full address, while the API lists a shorter one.",
			Steps: func(w *World) {
				w.Has(App).Reconcile().Children[0].Aliases = []string{"app@example.com"}
				w.Declare(Orders.Child(cloudsql.User, "app@example.com"), "").Reconcile()
			},
			Want: Outcome{States: "unmanaged, in-sync"},
		},
		"Created": {
			Reason: "An accepted create counts as seeing it, so it is missed although no read ever found it.",
			Steps:  func(w *World) { w.Entry(w.Op(audit.Create, Shop, Robot)).After(time.Minute).Reconcile() },
			Want:   Outcome{Alerts: "+unexpected-deletion critical", Verdicts: "change", States: "unmanaged, deleted"},
		},
	})
}

// A change shows only against a read of the finished resource, and no audit entry may come to ask for one.
func TestAResourceThatIsFoundBeingCreatedIsReadUntilItIsReady(t *testing.T) {
	w := newWorld(t)
	w.Live.Phase = cloud.Creating
	w.Expect(!w.Reconcile().Family.Control().Due.IsZero(), "another read")
	w.Live.Phase = cloud.Ready
	w.Expect(w.Reconcile().Family.Control().Due.IsZero(), "no more reads")
}
