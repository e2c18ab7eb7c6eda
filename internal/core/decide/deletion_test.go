package decide_test

import (
	"fmt"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/holdfast/holdfast/internal/core/alert"
	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/decide"
	"github.com/holdfast/holdfast/internal/core/decide/facts"
	"github.com/holdfast/holdfast/internal/core/decide/incident"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/service/cloudsql"
)

const (
	warning  = "+unexpected-deletion warning"
	critical = "+unexpected-deletion critical"
)

func with(op audit.Operation, outcome audit.Outcome) audit.Operation {
	if op.Outcome = outcome; outcome == audit.Started {
		op.End = time.Time{}
	}
	return op
}

func deletes(w *World, ref resource.Ref) *World { return w.Entry(w.Op(audit.Delete, ref, Robot)) }

func TestDeleteEntries(t *testing.T) {
	Run(t, map[string]Case{
		"Undeclared": {
			Reason: "Watching needs no document.",
			Steps:  func(w *World) { deletes(w, Orders) },
			Want:   Outcome{Alerts: critical, Verdicts: "unexpected-deletion", States: "deleted"},
		},
		"Declared": {
			Reason: "A declared resource pages, and so does the parent of one. Its children go with it, under no alert of their own.",
			Steps:  func(w *World) { deletes(w.Has(Shop).Declare(Shop, "").Reconcile(), Orders) },
			Want:   Outcome{Alerts: critical, Verdicts: "unexpected-deletion", States: "deleted, deleted"},
		},
		"Denied": {
			Reason: "Nothing was lost, but somebody tried.",
			Steps:  func(w *World) { w.Entry(with(w.Op(audit.Delete, Orders, Robot), audit.Denied)) },
			Want:   Outcome{Alerts: "+attempted-deletion warning", Verdicts: "attempted-deletion", States: "unmanaged"},
		},
		"FailsLater": {
			Reason: "The first entry alerts at once, so the last must take that back.",
			Steps: func(w *World) {
				op := w.Op(audit.Delete, Orders, Robot)
				w.Entry(with(op, audit.Started)).Entry(with(op, audit.Failed))
			},
			Want: Outcome{Alerts: "-unexpected-deletion, +attempted-deletion warning", Verdicts: "attempted-deletion", States: "unknown"},
		},
		"Late": {
			Reason: "An entry about an earlier generation alerts without marking the present one deleted.",
			Steps: func(w *World) {
				op := w.Op(audit.Delete, Orders, Robot)
				op.Time = w.Live.CreateTime.Add(-time.Hour)
				w.Entry(op)
			},
			Want: Outcome{Alerts: critical, Verdicts: "unexpected-deletion", States: "unmanaged"},
		},
		"Backup": {
			Reason: "Announcing an instance's deletion does not announce the loss of its backups.",
			Steps:  func(w *World) { deletes(w.Hold(Orders, "deletion: true"), Orders.Child(cloudsql.Backup, "1")) },
			Want:   Outcome{Alerts: critical, Verdicts: "unexpected-deletion", States: "unmanaged"},
		},
		"Project": {
			Reason: "Every resource in it goes too.",
			Steps:  func(w *World) { w.Family = &state.Family{}; deletes(w, resource.ProjectRef("p")) },
			Want:   Outcome{Alerts: "+mass-deletion critical", Verdicts: "unexpected-deletion"},
		},
	})
}

func TestExpectedDeletions(t *testing.T) {
	expected := Outcome{Verdicts: "expected-deletion", States: "deleted"}
	unexpected := Outcome{Alerts: critical, Verdicts: "unexpected-deletion", States: "deleted"}
	Run(t, map[string]Case{
		"Announced": {
			Reason: "A hold that came first announces one deletion.",
			Steps:  func(w *World) { deletes(w.Hold(Orders, "deletion: true"), Orders) },
			Want:   expected,
		},
		"AnnouncedAfterwards": {
			Reason: "A hold stored after the deletion began does not cover it.",
			Steps:  func(w *World) { op := w.Op(audit.Delete, Orders, Robot); w.Hold(Orders, "deletion: true").Entry(op) },
			Want:   unexpected,
		},
		"AnnouncedForAnother": {
			Reason: "A hold may name who is to delete.",
			Steps:  func(w *World) { deletes(w.Hold(Orders, "deletion: true, by: "+Person), Orders) },
			Want:   unexpected,
		},
		"MerelyHeld": {
			Reason: "An ordinary hold stops writes, not deletion alerts.",
			Steps:  func(w *World) { deletes(w.Hold(Orders, ""), Orders) },
			Want:   unexpected,
		},
		"Ephemeral": {
			Reason: "What matches ephemeral may come and go.",
			Steps:  func(w *World) { deletes(w.Store("config", "kind: Config, ephemeral: [sql/*/*]"), Orders) },
			Want:   expected,
		},
		"EphemeralButDeclared": {
			Reason: "A document overrules a pattern.",
			Steps: func(w *World) {
				deletes(w.Store("config", "kind: Config, ephemeral: [sql/*/*]").Declare(Orders, ""), Orders)
			},
			Want: Outcome{Alerts: critical, Verdicts: "unexpected-deletion", States: "deleted"},
		},
		"Placeholder": {
			Reason: "Terraform removes the root user of a new instance.",
			Steps: func(w *World) {
				deletes(w.Entry(w.Op(audit.Create, Orders, Robot)), Orders.Child(cloudsql.User, "root"))
			},
			Want: Outcome{Verdicts: "expected-deletion", States: "unmanaged, deleted"},
		},
		"NamedLate": {
			Reason: "An entry with no name may have alerted before the one that shows the deletion to be announced.",
			Steps: func(w *World) {
				op := w.Hold(Shop, "deletion: true").Op(audit.Delete, Shop, Robot)
				unnamed := op
				unnamed.Name, w.Operations = "", nil
				w.Expect(len(w.Entry(unnamed).After(10*time.Minute).Reconcile().Last.Alerts) == 1, "an alert with no name")
				w.Entry(op)
			},
			Want: Outcome{Alerts: "-unexpected-deletion", Verdicts: "expected-deletion", States: "unmanaged, deleted"},
		},
		"ParentStays": {
			Reason: "A child's deletion is expected by its parent's hold only if the parent goes too.",
			Steps: func(w *World) {
				deletes(w.Has(Shop).Reconcile().Hold(Orders, "deletion: true"), Shop)
				w.Expect(w.Last.History[0].Verdict == state.VerdictExpectedDeletion, "it to be expected at first")
				w.Has().After(2 * time.Hour).Reconcile()
			},
			Want: Outcome{Alerts: critical, Verdicts: "unexpected-deletion", States: "unmanaged, deleted"},
		},
	})
}

func TestAbsence(t *testing.T) {
	unnamed := Orders.Child(cloudsql.Database, "")
	Run(t, map[string]Case{
		"EntriesLost": {
			Reason: "A read finds the deletion, under the key that a late entry then uses too.",
			Steps: func(w *World) {
				op := w.Op(audit.Delete, Orders, Robot)
				w.Live, w.Operations = nil, nil
				key := w.Reconcile().Last.Alerts[0].Key
				w.Expect(w.Entry(op).Last.Alerts[0].Key == key, "one key")
			},
			Want: Outcome{Alerts: critical, Verdicts: "unexpected-deletion", States: "deleted"},
		},
		"AnnouncedAndEntriesLost": {
			Reason: "With no time for the deletion, the hold must predate a read of the resource alive.",
			Steps:  func(w *World) { w.Hold(Orders, "deletion: true").Reconcile().Live = nil; w.Reconcile() },
			Want:   Outcome{States: "deleted"},
		},
		"FollowUp": {
			Reason: "Once the deletion is complete, its alert gains the recovery.",
			Steps: func(w *World) {
				w.Entry(with(w.Op(audit.Delete, Orders, Robot), audit.Started)).Live = nil
				alerts := w.Reconcile().Last.Alerts
				finding := alerts[len(alerts)-1].Alert.Finding.(alert.Deleted)
				w.Expect(finding.Complete && finding.Recovery != nil, "the outcome and the recovery")
			},
			Want: Outcome{Alerts: critical, Verdicts: "unexpected-deletion", States: "deleted"},
		},
		"LaggingRead": {
			Reason: "Seeing a deleted instance again does not bring it back.",
			Steps:  func(w *World) { deletes(w, Orders).Reconcile().Reconcile() },
			Want:   Outcome{States: "deleted"},
		},
		"NameUsedAgain": {
			Reason: "A new creation time means that the old instance went, and the new one may be meant for something else.",
			Steps: func(w *World) {
				w.Op(audit.Delete, Orders, Robot)
				w.Live.CreateTime = w.After(time.Minute).Now
				w.Reconcile()
			},
			Want: Outcome{Alerts: "+restored warning, " + critical, Verdicts: "unexpected-deletion", States: "unmanaged"},
		},
		"UnnamedChild": {
			Reason: "The list of children tells which one an entry meant.",
			Steps: func(w *World) {
				deletes(w.Has(Shop, App).Reconcile(), unnamed).Has(App).Reconcile()
				w.Expect(w.Last.Alerts[0].Alert.Ref == Shop && w.Last.Alerts[0].Alert.Principal == Robot, "the database and its deleter")
			},
			Want: Outcome{Alerts: critical, Verdicts: "unexpected-deletion", States: "unmanaged, deleted, unmanaged"},
		},
		"UnnamedChildAndNoList": {
			Reason: "After ten minutes, the alert goes out without a name.",
			Steps: func(w *World) {
				w.Fault = cloud.Later
				deletes(w, unnamed).Reconcile().After(10 * time.Minute).Reconcile()
			},
			Want: Outcome{Alerts: critical, States: "unknown"},
		},
		"UnnamedChildNamedLate": {
			Reason: "The list that comes at last ties the child to the same operation, and so to the alert that its row names.",
			Steps: func(w *World) {
				deletes(w.Has(Shop).Reconcile(), unnamed).Has().Fault = cloud.Later
				first := w.After(10 * time.Minute).Reconcile().Last.Alerts[0]
				w.Fault, w.Operations = "", nil
				w.Expect(w.Reconcile().Last.Alerts[0].Operation == first.Operation, "one operation for both")
			},
			Want: Outcome{Alerts: critical, Verdicts: "unexpected-deletion", States: "unmanaged, deleted"},
		},
		"DamagedWhileBeingDeleted": {
			Reason: "A fresh status finds the operation that the lost one knew, and so raises no second alert.",
			Steps: func(w *World) {
				key := w.Entry(with(w.Op(audit.Delete, Orders, Robot), audit.Started)).Last.Alerts[0].Key
				w.Family.Members[0], w.Live = state.FreshStatus(Orders, w.Live.CreateTime, w.After(time.Minute).Now), nil
				alerts := w.Reconcile().Last.Alerts
				w.Expect(len(alerts) == 1 && alerts[0].Key == key, "one key")
			},
			Want: Outcome{Alerts: critical, Verdicts: "unexpected-deletion", States: "deleted"},
		},
		"Archived": {
			Reason: "A child that needs nothing more leaves the family, yet still shows in what led up to its parent's deletion.",
			Steps: func(w *World) {
				deletes(w.Has(Shop).Reconcile(), Shop).Has().Reconcile().After(20 * time.Minute).Reconcile()
				w.Expect(w.Family.Member(Shop).Archived, "the database archived")
				w.Family.Members = w.Family.Members[:1]
				w.Expect(len(deletes(w, Orders).Family.Members[0].Deletion().PrecedingEvents) == 1, "the database among the preceding events")
			},
			Want: Outcome{Alerts: critical, Verdicts: "unexpected-deletion", States: "deleted"},
		},
	})
}

func TestAMassDeletionIsFoundInWhateverOrderItsAlertsCome(t *testing.T) {
	for want, minutes := range map[bool][]int{true: {0, 30, 35, 40, 70}, false: {0, 6, 12, 18, 24}} {
		for seed := range 30 {
			var tally state.Tally
			var raised, changes []alert.Change
			for _, minute := range rapid.Permutation(append(minutes[:5:5], minutes...)).Example(seed) {
				name := fmt.Sprint("db", minute)
				tally, changes = incident.Count(tally, state.Alert{Content: state.Content{
					Key: name, Type: state.UnexpectedDeletion, Ref: resource.Ref{Kind: cloudsql.Instance, Project: "p", Name: name}, Actor: audit.Actor{Principal: Robot},
					Deletion: &state.Deletion{Time: Noon.Add(time.Duration(minute) * time.Minute)},
				}})
				raised = append(raised, changes...)
			}
			if len(raised) > 0 != want {
				t.Fatalf("deletions at minutes %v, in order %d, raise %v", minutes, seed, raised)
			}
		}
	}
}

// Operations are listed after the children, so they can show a deletion of the parent that began after that list.
func TestAListStillCountsIfItsParentIsDeletedJustAfter(t *testing.T) {
	for _, outcome := range []audit.Outcome{audit.Started, audit.Succeeded} {
		w := newWorld(t)
		w.Has(Shop).Reconcile().After(time.Minute)
		drop := w.Op(audit.Delete, Orders.Child(Shop.Kind, ""), Robot)
		read := w.Has().After(time.Minute).Read()
		w.After(time.Minute).Op(audit.Delete, Orders, Robot)
		w.Operations[0].Outcome = outcome
		w.Fetch(read, decide.Result{Need: facts.NeedOperations})
		result := decide.Reconcile(w.Family, read, w.Env, w.After(time.Minute).Now)
		if r := result.Family.Member(Shop).Deletion(); r == nil || r.Operation.ID != drop.ID || len(result.Family.Control().Unnamed) > 0 {
			t.Errorf("with the parent's deletion %s, that of shop is %+v", outcome, r)
		}
	}
}
