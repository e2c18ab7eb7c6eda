package replay

import (
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/alert"
	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/decide"
	"github.com/holdfast/holdfast/internal/core/decide/depend"
	"github.com/holdfast/holdfast/internal/core/decide/facts"
	"github.com/holdfast/holdfast/internal/core/decide/incident"
	"github.com/holdfast/holdfast/internal/core/importance"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/notify"
)

// records replaces Firestore, in memory.
type records struct {
	// fleetWide are the Config and the policies.
	fleetWide []resource.Document
	documents map[resource.Ref][]resource.Document
	families  map[resource.Ref]*state.Family
	tallies   map[string]*state.Tally
	alerts    map[string]*state.Alert
	raised    []*state.Alert
}

func newRecords(documents []resource.Document) *records {
	r := &records{
		documents: map[resource.Ref][]resource.Document{}, families: map[resource.Ref]*state.Family{},
		tallies: map[string]*state.Tally{}, alerts: map[string]*state.Alert{},
	}
	for _, doc := range documents {
		if root := doc.Target.Root(); doc.Kind == resource.KindConfig || doc.Kind == resource.KindPolicy {
			r.fleetWide = append(r.fleetWide, doc)
		} else {
			r.documents[root] = append(r.documents[root], doc)
		}
	}
	return r
}

func (r *records) family(root resource.Ref) *state.Family {
	if r.families[root] == nil {
		r.families[root] = &state.Family{Root: root, Documents: slices.Concat(r.documents[root], r.fleetWide)}
	}
	return r.families[root]
}

// noteClone takes a clone as proof that its source exists. A log does not show whether a restore made a new instance.
func (r *records) noteClone(op audit.Operation) {
	cloned := op.Copy != nil && op.Hint != audit.HintRestore && !op.Refused()
	if !cloned || !op.Copy.From.IsRoot() || !op.Copy.To.IsRoot() {
		return
	}
	copied := r.family(op.Copy.To)
	copied.Members = decide.Copied(copied, op, op.Time).Family.Members
	r.family(op.Copy.From).Ensure(op.Copy.From).Seen = true
}

func (r *records) replay(op audit.Operation, env facts.Env) decide.Result {
	root := op.Root()
	family := r.family(root)
	r.noteClone(op)
	if source := family.RecentSource(op.Time); source.IsRoot() {
		family.Source = r.family(source).Member(source)
	}
	var result decide.Result
	if decide.NeedsWholeFamily(op) {
		result = decide.Replay(family, op, env)
		family.Members = result.Family.Members
	} else {
		// As in the functions, most operations are decided without the children's statuses.
		head := min(len(family.Members), 1)
		result = decide.Replay(&state.Family{Root: root, Members: family.Members[:head]}, op, env)
		family.Members = slices.Replace(family.Members, 0, head, result.Family.Members...)
	}
	r.apply(result.Alerts, op.Time)
	if op.OnDependency() {
		r.apply(depend.Replay(op, r.living(), func(u depend.User) importance.Importance {
			return decide.Importances(r.family(u.Ref), op.Time)(u.Ref)
		}), op.Time)
	}
	return result
}

// living returns the instances and clusters that the log or a document has named, and that are not known to be deleted.
func (r *records) living() (roots []resource.Ref) {
	for root := range r.documents {
		r.family(root)
	}
	for root, family := range r.families {
		if status := family.Member(root); root.IsRoot() && (status == nil || status.Deletion() == nil) {
			roots = append(roots, root)
		}
	}
	return roots
}

func (r *records) apply(changes []alert.Change, now time.Time) {
	for _, change := range changes {
		stored, known := r.alerts[change.Key]
		if !known {
			stored = &state.Alert{}
		}
		if change.Apply(stored, notify.Describe, now) && !known {
			r.alerts[change.Key], r.raised = stored, append(r.raised, stored)
		}
		if stored.Mass != nil {
			// A log is of the past, so its callers are not said to be still at work.
			stored.Mass.Stopped = true
			stored.Amend(alert.DescribeMass(*stored, nil, notify.Describe), now)
		}
		if incident.Concerns(*stored) {
			r.join(stored, now)
		}
		r.merge(stored, now)
	}
}

// join does at once what the functions do as they deliver an alert.
func (r *records) join(stored *state.Alert, now time.Time) {
	if r.tallies[stored.Principal] == nil {
		r.tallies[stored.Principal] = &state.Tally{}
	}
	var leader state.Content
	if first := r.alerts[stored.Incident]; first != nil {
		leader = first.Content
	}
	changes, key := incident.Join(r.tallies[stored.Principal], stored, leader)
	stored.Move(key, now)
	r.apply(changes, now)
}

func (r *records) merge(into *state.Alert, now time.Time) {
	sources := into.Merges
	into.Merges = nil
	if len(sources) == 0 {
		return
	}
	for _, other := range slices.Backward(r.raised) {
		// Looking further back would make a long log slow.
		if now.Sub(other.Time) > state.Day {
			break
		}
		follows := slices.Contains(sources, other.Key) || !other.Resolved && slices.Contains(sources, other.IncidentKey())
		if follows && incident.MayMove(other.Content, into.IncidentKey()) {
			other.Move(into.IncidentKey(), now)
			r.merge(other, now)
		}
	}
}
