package decide_test

import (
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
)

const (
	teamA, teamB = "userLabels: {team: a}", "userLabels: {team: b}"
	label        = "mode: enforce, spec: {settings: {" + teamA + "}}"
	patch        = "instances.patch settings.userLabels.team"
)

var (
	written = Outcome{Write: patch, States: "updating"}
	left    = Outcome{Alerts: "+drift warning", States: "drifted"}
)

func settled(w *World, document string) *World {
	return w.Set(teamA).Declare(Orders, document).Reconcile()
}

func TestGates(t *testing.T) {
	const large = "mode: enforce, spec: {settings: {tier: large}}"
	Run(t, map[string]Case{
		"Edit": {
			Reason: "An edit is written at once, and is no news to whoever made it.",
			Steps: func(w *World) {
				w.Expect(w.Declare(Orders, label).Reconcile().Family.Control().Leased(w.Now), "a lease")
			},
			Want: written,
		},
		"Observe": {
			Reason: "Enforcing is opted into.",
			Steps:  func(w *World) { w.Declare(Orders, "spec: {settings: {"+teamA+"}}").Reconcile() },
			Want:   left,
		},
		"Paused": {
			Reason: "The Config can stop every write.",
			Steps:  func(w *World) { w.Store("config", "kind: Config, paused: true").Declare(Orders, label).Reconcile() },
			Want:   left,
		},
		"InvalidConfig": {
			Reason: "It might have said paused.",
			Steps:  func(w *World) { w.Store("config", "kind: Config, pausd: true").Declare(Orders, label).Reconcile() },
			Want:   left,
		},
		"NoOptIn": {
			Reason: "A deployment writes only where it was told that it may.",
			Steps:  func(w *World) { w.Env.Writable = nil; w.Declare(Orders, label).Reconcile() },
			Want:   left,
		},
		"NewerStatus": {
			Reason: "A fresh status does not know the bounds that have been used up.",
			Steps:  func(w *World) { w.Family.Ensure(Orders).Newer = true; w.Declare(Orders, label).Reconcile() },
			Want:   left,
		},
		"Immutable": {
			Reason: "Holdfast never replaces a resource.",
			Steps:  func(w *World) { w.Declare(Orders, "mode: enforce, spec: {region: us-east1}").Reconcile() },
			Want:   Outcome{Alerts: "+blocked warning", States: "blocked"},
		},
		"Restart": {
			Reason: "A restart happens only where the document allows it.",
			Steps:  func(w *World) { w.Declare(Orders, large).Reconcile() },
			Want:   Outcome{Alerts: "+drift warning", States: "waiting"},
		},
		"RestartAllowed": {
			Reason: "Here it does.",
			Steps:  func(w *World) { w.Declare(Orders, "allow: [restart], "+large).Reconcile() },
			Want:   Outcome{Write: "instances.patch settings.tier", States: "updating"},
		},
		"HarmlessFlag": {
			Reason: "Whether a flag restarts is asked of the service, not assumed.",
			Steps: func(w *World) {
				w.Declare(Orders, "mode: enforce, spec: {settings: {databaseFlags: [{name: harmless, value: x}]}}").Reconcile()
			},
			Want: Outcome{Write: "instances.patch settings.databaseFlags", States: "updating"},
		},
		"Grace": {
			Reason: "A person may be in the middle of an incident.",
			Steps:  func(w *World) { settled(w, label).Change(Person, teamB) },
			Want:   Outcome{Alerts: "+drift info", Verdicts: "drift", States: "waiting"},
		},
		"GraceOver": {
			Reason: "The repair is no further news.",
			Steps:  func(w *World) { settled(w, label).Change(Person, teamB).After(15 * time.Minute).Reconcile() },
			Want:   written,
		},
		"ManagedBy": {
			Reason: "The listed tool's changes are reported, and never reverted.",
			Steps:  func(w *World) { settled(w, "managedBy: "+Robot+", "+label).Change(Robot, teamB) },
			Want:   Outcome{Alerts: "+drift warning", Verdicts: "drift", States: "drifted"},
		},
		"AnotherOperation": {
			Reason: "What was read may already be out of date.",
			Steps: func(w *World) {
				w.Operations = []audit.Operation{{ID: "running", Ref: Orders, Time: w.Now, Outcome: audit.Started}}
				w.Declare(Orders, label).Reconcile()
			},
			Want: Outcome{Alerts: "+drift info", States: "waiting"},
		},
		"Cap": {
			Reason: "One bad edit must not reach the whole fleet.",
			Steps: func(w *World) {
				w.Fleet.Written = map[string]time.Time{"another": w.Now}
				w.Store("config", "kind: Config, maxResourcesPerHour: 1").Declare(Orders, label).Reconcile()
			},
			Want: Outcome{Alerts: "+write-cap warning", States: "parked"},
		},
		"CapReachedAlready": {
			Reason: "A decision that leaves the fleet's record as it is may have read it too early to know of a stopped rollout.",
			Steps: func(w *World) {
				w.Fleet.Written, w.Fleet.CappedUntil, w.Fleet.CappedAt = map[string]time.Time{"another": w.Now}, w.Now.Add(time.Hour), 1
				w.Store("config", "kind: Config, maxResourcesPerHour: 1").Declare(Orders, label).Reconcile()
			},
			Want: Outcome{States: "parked"},
		},
		"CapChanged": {
			Reason: "The alert names the limit.",
			Steps: func(w *World) {
				w.Fleet.Written, w.Fleet.CappedUntil, w.Fleet.CappedAt = map[string]time.Time{"another": w.Now}, w.Now.Add(time.Hour), 2
				w.Store("config", "kind: Config, maxResourcesPerHour: 1").Declare(Orders, label).Reconcile()
			},
			Want: Outcome{Alerts: "+write-cap warning", States: "parked"},
		},
		"CapAndRetries": {
			Reason: "A write that Google keeps turning away must not hold its place under the cap while others wait.",
			Steps: func(w *World) {
				w.Fleet.Written, w.Fleet.CappedUntil = map[string]time.Time{Orders.String(): w.Now}, w.Now.Add(time.Hour)
				w.Family.Control().WriteFailures = 3
				w.Store("config", "kind: Config, maxResourcesPerHour: 1").Declare(Orders, label).Reconcile()
			},
			Want: Outcome{States: "parked"},
		},
		"Create": {
			Reason: "What has never existed is created, if its document allows that.",
			Steps: func(w *World) {
				w.Family.Members, w.Live = nil, nil
				w.Declare(Orders, "mode: enforce, allow: [create], spec: {settings: {tier: db-g1-small}}").Reconcile()
			},
			Want: Outcome{Write: "instances.insert", States: "missing"},
		},
		"NeverRecreate": {
			Reason: "An empty database under the old name would hide the loss.",
			Steps: func(w *World) {
				w.Has(Shop).Declare(Shop, "mode: enforce, allow: [create]").Reconcile().Has().Reconcile().Reconcile()
			},
			Want: Outcome{States: "unmanaged, deleted"},
		},
	})
}

func TestIntents(t *testing.T) {
	write := func(w *World) *World { return w.Declare(Orders, label).Reconcile() }
	Run(t, map[string]Case{
		"Sticks": {
			Reason: "A read after the operation settles the intent.",
			Steps:  func(w *World) { write(w).Answer("").Set(teamA).Reconcile() },
			Want:   Outcome{Verdicts: "self", States: "in-sync"},
		},
		"Echo": {
			Reason: "An entry that comes before the answer is known by its intent, and ends the lease.",
			Steps: func(w *World) {
				w.Expect(!write(w).Entry(w.Op(audit.Update, Orders, Self)).Family.Control().Leased(w.Now), "no lease")
			},
			Want: Outcome{Verdicts: "self", States: "updating"},
		},
		"DoesNotStick": {
			Reason: "One write, two reads, then stop and say so.",
			Steps:  func(w *World) { write(w).Answer("").Set(teamB).Reconcile().After(time.Minute).Reconcile() },
			Want:   Outcome{Alerts: "+not-converging warning", Verdicts: "self", States: "parked"},
		},
		"NoTraceYet": {
			Reason: "A read that is just as before may be lagging, so it is neither believed nor written again.",
			Steps:  func(w *World) { write(w).Answer("").Reconcile().After(time.Minute).Reconcile() },
			Want:   Outcome{Verdicts: "self", States: "updating"},
		},
		"Refused": {
			Reason: "The same request would be refused again.",
			Steps:  func(w *World) { write(w).Answer(cloud.Refused).Reconcile() },
			Want:   Outcome{Alerts: "+not-converging warning", States: "parked"},
		},
		"RefusedTogether": {
			Reason: "Each field is then tried by itself, to find the one at fault.",
			Steps: func(w *World) {
				w.Declare(Orders, "mode: enforce, spec: {settings: {userLabels: {team: a, tier: b}}}").Reconcile().Answer(cloud.Refused).Reconcile()
			},
			Want: written,
		},
		"Later": {
			Reason: "Nothing was done, so the write is made again after a backoff.",
			Steps: func(w *World) {
				w.Expect(write(w).Answer(cloud.Later).Reconcile().Last.Write == nil, "no write at once")
				w.After(time.Minute).Reconcile()
			},
			Want: written,
		},
		"ReplyLost": {
			Reason: "The list of operations shows that the call was made, so it is not made twice.",
			Steps:  func(w *World) { write(w).Answer(cloud.Uncertain).Op(audit.Update, Orders, Self); w.Reconcile() },
			Want:   Outcome{Verdicts: "self", States: "updating"},
		},
		"NeverMade": {
			Reason: "After two minutes in no list, it is taken not to have been.",
			Steps: func(w *World) {
				write(w).Answer(cloud.Uncertain).After(2 * time.Minute).Reconcile().After(time.Minute).Reconcile()
			},
			Want: written,
		},
		"NeverEnds": {
			Reason: "An operation of ours that runs for six hours is reported.",
			Steps: func(w *World) {
				write(w).Answer("").Operations[0].Outcome = audit.Started
				w.After(6 * time.Hour).Reconcile()
			},
			Want: Outcome{Alerts: "+not-converging warning", States: "updating"},
		},
		"Fight": {
			Reason: "Three writes a day, even if the rival is quicker than the read that checks each.",
			Steps: func(w *World) {
				for write(w); w.Last.Write != nil; {
					w.Answer("").Change(Robot, teamB)
				}
				w.Expect(len(w.Family.Control().Intents) == 3, "three writes")
			},
			Want: Outcome{Alerts: "-drift, +fight warning", Verdicts: "self, drift", States: "parked"},
		},
	})
}
