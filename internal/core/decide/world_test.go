package decide_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/decide"
	"github.com/holdfast/holdfast/internal/core/decide/facts"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/service/cloudsql"
)

// The cast. Orders is an instance, and Shop and App are its database and user.
var (
	Orders = resource.Ref{Kind: cloudsql.Instance, Project: "p", Name: "orders"}
	Shop   = Orders.Child(cloudsql.Database, "shop")
	App    = Orders.Child(cloudsql.User, "app")
	Noon   = time.Date(2027, 1, 4, 12, 0, 0, 0, time.UTC)
)

// The principals.
const (
	Self   = "holdfast@p.iam.gserviceaccount.com"
	Robot  = "ci@p.iam.gserviceaccount.com"
	Person = "dev@example.com"
)

// Case is some steps, the outcome of the last, and the reason why that is right.
type Case struct {
	Reason string
	Steps  func(*World)
	Want   Outcome
}

// Outcome sums up a decision. Lists are joined with commas.
type Outcome struct {
	// Alerts has "+TYPE SEVERITY" for each that is raised, but for a reason that is merely kept current, and "-TYPE" for each open one that is resolved.
	Alerts   string
	Verdicts string
	// Write is the method and the paths.
	Write string
	// States has each member's state, the root first.
	States string
}

// Run starts each case with Orders running, and observed once an hour ago.
func Run(t *testing.T, cases map[string]Case) {
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			if c.Steps(w); w.outcome != c.Want {
				t.Errorf("%s\n got %+v\nwant %+v", c.Reason, w.outcome, c.Want)
			}
		})
	}
}

func newWorld(t *testing.T) *World {
	w := &World{
		t: t, Family: &state.Family{Root: Orders}, Fleet: &state.Fleet{}, Now: Noon.Add(-time.Hour), open: map[string]bool{},
		Env: facts.Env{Self: Self, Sink: "holdfast", Writable: resource.Everywhere()}, Secret: cloud.SecretVersion{Name: "v1", Enabled: true},
		Live: &cloud.Resource{Ref: Orders, CreateTime: Noon.AddDate(0, -1, 0)},
	}
	return w.Set("tier: small").Reconcile().After(time.Hour)
}

// World is one family's records, and what a read of it would find.
type World struct {
	Family *state.Family
	Fleet  *state.Fleet
	Env    facts.Env
	Now    time.Time
	// Last is the latest decision.
	Last decide.Result

	// Live is nil once the root is gone.
	Live         *cloud.Resource
	Children     []cloud.Resource
	Operations   []audit.Operation
	Backups      []cloud.Backup
	Secret       cloud.SecretVersion
	Logs         cloud.Span
	Partial      string
	BackupsFault cloud.Fault
	// Restored is set if the instance that a restore would make exists.
	Restored bool
	// Fault, if set, is how every read fails.
	Fault cloud.Fault

	t       *testing.T
	open    map[string]bool
	outcome Outcome
}

// Expect fails the case unless something besides its outcome holds.
func (w *World) Expect(holds bool, what string) {
	if w.t.Helper(); !holds {
		w.t.Errorf("want %s", what)
	}
}

// After moves the clock.
func (w *World) After(d time.Duration) *World {
	w.Now = w.Now.Add(d)
	return w
}

// Set replaces the live instance's settings, given as the inside of a YAML flow mapping.
func (w *World) Set(settings string) *World {
	raw, err := resource.ReadObject("live", []byte("{region: europe-west1, settings: {"+settings+"}}"))
	w.Expect(err == nil, fmt.Sprint("settings that parse: ", err))
	w.Live.Raw, w.Live.Protected = raw, strings.Contains(settings, "deletionProtectionEnabled: true")
	return w
}

// Has replaces the live children.
func (w *World) Has(children ...resource.Ref) *World {
	w.Children = nil
	for _, ref := range children {
		w.Children = append(w.Children, cloud.Resource{Ref: ref, Raw: map[string]any{"name": ref.Name}})
	}
	w.Family.Control().ListChildren = true
	return w
}

// Store puts the inside of a YAML flow mapping in desired/, under this id.
func (w *World) Store(id, document string) *World {
	fields, err := resource.ReadObject(id, []byte("{"+document+"}"))
	w.Expect(err == nil, fmt.Sprint("a document that parses: ", err))
	w.Remove(id)
	w.Family.Documents = append(w.Family.Documents, resource.Decode(id, w.Now, fields))
	return w.After(time.Second)
}

// Remove takes a document away.
func (w *World) Remove(id string) *World {
	w.Family.Documents = slices.DeleteFunc(w.Family.Documents, func(doc resource.Document) bool { return doc.ID == id })
	return w
}

// Declare stores the document for Orders or a child, with these further fields.
func (w *World) Declare(ref resource.Ref, fields string) *World {
	if !ref.IsRoot() {
		fields = "instance: orders, " + fields
	}
	return w.Store(ref.Name, fmt.Sprintf("kind: %s, project: p, name: %s, %s", ref.Kind, ref.Name, fields))
}

// Hold stores one that lasts an hour, with these further fields.
func (w *World) Hold(ref resource.Ref, fields string) *World {
	return w.Store("hold", fmt.Sprintf("kind: Hold, resource: %s, until: %q, %s", ref, w.Now.Add(time.Hour).Format(time.RFC3339), fields))
}

// Op returns an operation that begins now and has already succeeded. The service lists it from now on.
func (w *World) Op(verb audit.Verb, ref resource.Ref, principal string) audit.Operation {
	op := audit.Operation{
		ID: fmt.Sprint("op", len(w.Operations)), Ref: ref, Verb: verb, Actor: audit.Actor{Principal: principal},
		Time: w.Now.Add(time.Second), End: w.Now.Add(2 * time.Second), Outcome: audit.Succeeded,
	}
	w.Now = op.End
	w.Operations = slices.Insert(w.Operations, 0, op)
	return op
}

// Change has somebody replace the settings, and lets the entry and a read follow.
func (w *World) Change(principal, settings string) *World {
	return w.Set(settings).Entry(w.Op(audit.Update, Orders, principal)).Reconcile()
}

// Entry judges an entry that history does not have yet.
func (w *World) Entry(op audit.Operation) *World {
	return w.Decide(func() decide.Result { return decide.Entry(w.Family, state.Operation{}, op, w.Env, w.Now) })
}

// Answer tells how the pending write's call ended. With no fault, its operation succeeds.
func (w *World) Answer(fault cloud.Fault) *World {
	intent := *w.Family.Control().Pending()
	op, err := audit.Operation{}, failure(fault)
	if err == nil {
		op = w.Op(intent.Verb, intent.Ref, Self)
	}
	return w.Decide(func() decide.Result { return decide.Answered(w.Family, intent.At, op, err, w.Now) })
}

// Reconcile reads the family, and adds only the facts that the decision asks for.
func (w *World) Reconcile() *World {
	read := w.After(time.Second).Read()
	return w.Decide(func() decide.Result {
		for {
			result := decide.Reconcile(w.Family, read, w.Env, w.Now)
			if result.Need == 0 {
				return result
			}
			w.Fetch(read, result)
		}
	})
}

// Decide makes a decision, checks that it changed nothing that it was given, and adopts its records.
func (w *World) Decide(decision func() decide.Result) *World {
	given := func() string { return state.Canonical([]any{w.Family.Members, w.Fleet}) }
	before := given()
	w.Last = decision()
	w.Expect(given() == before, "the decision to leave its input alone")
	w.Family, w.Fleet = w.Last.Family, cmp.Or(w.Last.Fleet, w.Fleet)
	w.outcome = w.sum(w.Last)
	return w
}

func (w *World) sum(result decide.Result) Outcome {
	var alerts, verdicts, states []string
	for _, change := range result.Alerts {
		if kind, _, _ := strings.Cut(change.Key, "/"); change.Alert != nil && (!change.Quiet || change.Alert.Type == state.UnexpectedDeletion) {
			alerts = append(alerts, fmt.Sprintf("+%s %s", change.Alert.Type, change.Alert.Severity))
		} else if change.Alert == nil && w.open[change.Key] {
			alerts = append(alerts, "-"+kind)
		}
		w.open[change.Key] = change.Alert != nil
	}
	for _, row := range result.History {
		verdicts = append(verdicts, string(row.Verdict))
	}
	for _, m := range result.Family.Members {
		states = append(states, string(m.State))
	}
	outcome := Outcome{Alerts: strings.Join(slices.Compact(alerts), ", "), Verdicts: strings.Join(verdicts, ", "), States: strings.Join(states, ", ")}
	if write := result.Write; write != nil {
		outcome.Write = strings.Join(append([]string{write.Call.Method}, write.Call.Paths...), " ")
	}
	return outcome
}
