package reconcile_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/reconcile"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

const (
	enforced = "{kind: SQLInstance, project: p, name: orders, mode: enforce, spec: {settings: {userLabels: {team: a}}}}"
	robot    = "ci@p.iam.gserviceaccount.com"
)

func (w *world) expect(holds bool, what string) {
	if w.t.Helper(); !holds {
		w.t.Errorf("want %s", what)
	}
}

func (w *world) audit(verb audit.Verb, name string) {
	w.must(w.Audit(w.t.Context(), w.operate(verb, name, robot)))
}

func (w *world) drift() { w.teams["orders"] = "b"; w.audit(audit.Update, "orders") }

func TestTheLoop(t *testing.T) {
	overQuota := &cloud.Error{Fault: cloud.Later, Message: "over quota"}
	for name, c := range map[string]struct {
		reason string
		// steps start with orders enforced and in sync.
		steps  func(*world)
		writes int
		told   string
	}{
		"Settled": {
			reason: "A day of ticks and sweeps over a settled fleet writes nothing, and reads no instance by itself.",
			steps:  func(w *world) { before := w.reads; w.ticks(24 * 60); w.expect(w.reads == before, "no read") },
		},
		"Repair": {
			reason: "A program's drift is written back once, and the alert ends with it.",
			steps:  func(w *world) { w.drift(); w.ticks(5) },
			writes: 1, told: "-drift",
		},
		"OneCommit": {
			reason: "An ordinary entry shares a commit with its reconcile.",
			steps: func(w *world) {
				before := w.store.commits
				w.audit(audit.Update, "orders")
				w.expect(w.store.commits == before+1, "one commit")
			},
		},
		"Overtaken": {
			reason: "A read that an event overtook is thrown away, so the change that it missed is still found.",
			steps: func(w *world) {
				w.store.beforeCommit = func() error { w.teams["orders"] = "b"; return w.Release(t.Context(), orders) }
				w.audit(audit.Update, "orders")
			},
			writes: 1, told: "-drift",
		},
		"StoreDown": {
			reason: "An entry that is not stored goes back to Pub/Sub.",
			steps: func(w *world) {
				w.store.beforeCommit = func() error { return errors.New("outage") }
				w.expect(w.Audit(t.Context(), w.operate(audit.Delete, "orders", robot)) != nil, "an error")
			},
		},
		"APIDown": {
			reason: "An entry that is stored is acknowledged, and a tick makes the read later.",
			steps:  func(w *world) { w.apiErr = overQuota; w.drift(); w.apiErr = nil; w.ticks(5) },
			writes: 1, told: "-drift",
		},
		"APIDownForHours": {
			reason: "One alert says that the project cannot be read, and ends when it can.",
			steps:  func(w *world) { w.apiErr = overQuota; w.ticks(180); w.apiErr = nil; w.ticks(120) },
			told:   "pipeline -pipeline",
		},
		"StaleTick": {
			reason: "Later ticks hand out all that an old one would.",
			steps: func(w *world) {
				w.must(w.Release(t.Context(), orders))
				w.expect(w.Run(t.Context(), reconcile.Task{}, w.now.Add(-time.Hour)) == nil && len(w.queue) == 0, "nothing handed out")
			},
		},
		"Deletion": {
			reason: "The alert waits for no API.",
			steps:  func(w *world) { w.apiErr = overQuota; w.audit(audit.Delete, "orders") },
			told:   "unexpected-deletion",
		},
		"DeletionWithNoEntry": {
			reason: "The sweep finds it within the hour.",
			steps:  func(w *world) { delete(w.teams, "orders"); w.ticks(60) },
			told:   "unexpected-deletion",
		},
		"MassDeletion": {
			reason: "The third deletion by one principal raises it, as that alert is delivered. The first two are then sent again, in its incident.",
			steps:  func(w *world) { w.audit(audit.Delete, "a"); w.audit(audit.Delete, "b"); w.audit(audit.Delete, "c") },
			told:   "unexpected-deletion unexpected-deletion unexpected-deletion mass-deletion unexpected-deletion unexpected-deletion",
		},
		"ReceiverDown": {
			reason: "The outbox sends it again, once.",
			steps: func(w *world) {
				w.sendErr = errors.New("down")
				w.audit(audit.Delete, "orders")
				w.sendErr = nil
				w.ticks(20)
			},
			told: "unexpected-deletion",
		},
		"LargeFleet": {
			reason: "The first sweep records every instance, most of them from the list alone.",
			steps: func(w *world) {
				for i := range 60 {
					w.teams[fmt.Sprint("db-", i)] = "a"
				}
				w.ticks(60)
				roots, _ := w.store.Roots(t.Context(), "p")
				w.expect(len(roots) == 61 && w.reads < 30, "61 statuses from under 30 reads")
			},
		},
		"Resumed": {
			reason: "An edit of the Config wakes what it held back.",
			steps: func(w *world) {
				w.edit("config", "{kind: Config, paused: true}")
				w.drift()
				w.edit("config", "{kind: Config}")
				w.ticks(5)
			},
			writes: 1, told: "drift -drift",
		},
		"MisspeltConfig": {
			reason: "It is reported once, and nothing is written.",
			steps:  func(w *world) { w.edit("stop", "{kind: Confg, paused: true}"); w.drift(); w.ticks(70) },
			told:   "invalid-desired drift",
		},
		"CorrectedMeanwhile": {
			reason: "A worker that read a document before its correction must not leave an alert on it open.",
			steps: func(w *world) {
				w.store.beforeCommit = func() error { w.store.documents = w.store.documents[:1]; return nil }
				w.edit("stop", "{kind: Confg}")
			},
			told: "-invalid-desired",
		},
		"WatchOnly": {
			reason: "An adapter that is no Writer is never asked to write, even by a deployment that opts in.",
			steps:  func(w *world) { w.Services[orders.Kind] = struct{ cloud.Reader }{service{w}}; w.drift() },
			told:   "-drift not-converging",
		},
		"Passwords": {
			reason: "A new user is sent with its secret or, lacking one, a random password.",
			steps: func(w *world) {
				const user = "{kind: SQLUser, project: p, instance: orders, mode: enforce, allow: [create], "
				w.edit("app", user+"name: app, passwordSecret: projects/p/secrets/app}")
				w.edit("job", user+"name: job}")
				w.told = nil
			},
			writes: 2,
		},
		"Damage": {
			reason: "A damaged status is reported by whichever commit comes next, and stops writes until a release ends its alert.",
			steps: func(w *world) {
				w.store.damage = []state.UnreadableRecord{{Record: state.RecordID{Collection: "status", ID: "orders"}, Ref: orders, Err: errors.New("damaged")}}
				w.audit(audit.Update, "orders")
				w.drift()
				w.ticks(5)
				w.expect(w.writes == 0, "no write before the release")
				w.must(w.Release(t.Context(), orders))
				w.ticks(5)
			},
			writes: 1, told: "pipeline drift -pipeline -drift",
		},
		"Duplicate": {
			reason: "A deletion keeps the alert that its row names, and one that is open under its own key ends.",
			steps: func(w *world) {
				entry := w.operate(audit.Delete, "orders", robot)
				begun := entry
				begun.Outcome = audit.Started
				w.must(w.Audit(t.Context(), begun))
				row := all(w.store, "row/", func(row *state.Operation) bool { return row.Alert != "" })[0]
				row.Alert = "unexpected-deletion/earlier"
				w.store.records["row/"+row.Key()] = state.Canonical(row)
				w.told = nil
				w.must(w.Audit(t.Context(), entry))
				open := all(w.store, "alert/", func(a *state.Alert) bool { return !a.Resolved })
				w.expect(len(open) == 1 && open[0].Key == row.Alert, "only the row's alert open")
			},
			told: "-unexpected-deletion unexpected-deletion",
		},
		"Dismiss": {
			reason: "A person can end the alert on an event, a deletion too.",
			steps: func(w *world) {
				denied := w.operate(audit.Delete, "spare", robot)
				denied.Outcome = audit.Denied
				w.must(w.Audit(t.Context(), denied))
				w.audit(audit.Delete, "orders")
				for _, a := range all(w.store, "alert/", func(*state.Alert) bool { return true }) {
					_, err := reconcile.ForCommands(w.store, describe, w.now).Dismiss(t.Context(), a.Key, "someone", "seen")
					w.must(err)
				}
				w.ticks(2)
			},
			told: "attempted-deletion unexpected-deletion -attempted-deletion -unexpected-deletion",
		},
		"TestAlert": {
			reason: "It takes the path of a real one.",
			steps: func(w *world) {
				a, err := w.StartTest(t.Context(), reconcile.TestAlert{ID: "1", Severity: state.Warning, Project: "p"})
				w.must(err)
				w.ticks(1)
				_, tried, _ := w.CheckTest(t.Context(), a.Key)
				w.expect(tried, "its receiver tried")
				_, err = w.EndTest(t.Context(), a.Key)
				w.must(err)
				w.ticks(1)
			},
			told: "test -test",
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.edit("orders", enforced)
			if c.steps(w); w.writes != c.writes || strings.Join(w.told, " ") != c.told {
				t.Errorf("%s\ngot %d writes and %q, want %d and %q", c.reason, w.writes, w.told, c.writes, c.told)
			}
		})
	}
}

func TestAPreviewCountsItsWritesAgainstTheCapAndStoresNothing(t *testing.T) {
	w := newWorld(t)
	w.teams = map[string]string{"orders": "b", "billing": "b"}
	w.edit("config", "{kind: Config, maxResourcesPerHour: 1}")
	commits := w.store.commits
	preview := reconcile.NewPreview([]resource.Document{w.document("a", enforced), w.document("b", strings.Replace(enforced, "orders", "billing", 1))})
	w.must(preview.Load(t.Context(), w.store))
	forecasts, err := preview.Run(t.Context(), cloud.Services{orders.Kind: unchanging{service{w}}}, nil, w.now)
	w.must(err)
	w.expect(len(forecasts) == 2 && !forecasts[0].Requests[0].Waits && forecasts[1].Requests[0].Waits, "only the second write to wait")
	w.expect(w.store.commits == commits && w.writes == 0, "no commit and no write")
}

// unchanging does not count its reads, which a preview makes in parallel.
type unchanging struct{ service }

func (u unchanging) Get(_ context.Context, root resource.Ref) (cloud.Resource, error) {
	return instance(root.Name, u.teams[root.Name]), nil
}
