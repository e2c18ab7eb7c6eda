// Package observe brings the statuses up to date with what is there. It binds documents to members, pairs each member with
// what the read found of it, stores that, and reports the changes that matter whatever is declared: a removed document,
// deletion protection switched off, another safeguard removed, a new replica role, a restore.
package observe

import (
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/decide/deletion"
	"github.com/holdfast/holdfast/internal/core/decide/draft"
	"github.com/holdfast/holdfast/internal/core/recovery"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/core/timeline"
)

// Digest is a hash of everything that a list shows of a resource and that Holdfast cares about.
func Digest(live cloud.Resource) string {
	parts := []any{live.Ref.DiffTarget().Snapshot(live.Raw), live.CreateTime, live.Phase, live.Message, live.Role}
	if live.Retention != nil {
		parts = append(parts, live.Retention)
	}
	if len(live.Needs) > 0 || live.Suspension != nil {
		parts = append(parts, live.Needs, live.Suspension)
	}
	for _, child := range live.Children {
		parts = append(parts, child.Ref.Name, Digest(child))
	}
	return state.DigestOf(parts)
}

// Read gives each member its Reading, and brings its generations and observed state up to date.
func Read(d *draft.Draft) {
	root, read := d.Root(), d.Facts
	switch {
	case read.Root.OK():
		readRoot(d, &read.Root.Value)
	case cloud.FaultOf(read.Root.Err) == cloud.NotFound:
		readRoot(d, nil)
	default:
		deletion.Derive(d)
		d.Fail(read.Root.Err)
		d.Readings[root] = &draft.Reading{Unknown: read.Root.Err.Error()}
	}
	eachChild := func(found draft.Reading) {
		for _, child := range d.Children() {
			d.Readings[child] = &found
		}
	}
	switch parent := d.Reading(root); {
	case parent.Absent:
		eachChild(draft.Reading{Absent: true})
		d.Control().ListChildren = false
	case parent.Unknown != "":
		eachChild(draft.Reading{Unknown: "its parent cannot be read"})
	case root.Deletion() != nil:
		noteMissing(d)
	case parent.Live == nil:
	case parent.Live.Phase == cloud.Stopped:
		eachChild(draft.Reading{Unknown: "its parent is stopped"})
	case read.Children.OK():
		readChildren(d, read.Children.Value)
	case read.Children.Tried:
		d.Fail(read.Children.Err)
		eachChild(draft.Reading{Unknown: read.Children.Err.Error()})
	case parent.Live.Phase == cloud.Unhealthy:
		eachChild(draft.Reading{Unknown: "its parent is unhealthy"})
	}
}

func readRoot(d *draft.Draft, live *cloud.Resource) {
	labels := d.Root().Labels()
	deletion.AddSighting(d, d.Root(), live)
	d.Control().ReadAt = d.Facts.ReadAt
	deletion.Derive(d)
	record(d, d.Root(), live)
	d.Root().KeepLostLabels(labels, d.Now)
}

func readChildren(d *draft.Draft, listed []cloud.Resource) {
	found := map[*state.Status]*cloud.Resource{}
	for _, live := range listed {
		m := memberFor(d, live)
		found[m], d.Readings[m] = &live, &draft.Reading{}
	}
	for _, child := range d.Children() {
		deletion.AddSighting(d, child, found[child])
	}
	d.Control().Listed(timeline.Read{Began: d.Facts.ReadAt, Ended: d.Now})
	deletion.Derive(d)
	for _, child := range d.Children() {
		record(d, child, found[child])
	}
}

// noteMissing keeps what a list of the children lacked, if the parent's deletion began only after that read. The operations are listed later.
func noteMissing(d *draft.Draft) {
	read := d.Facts
	if !read.Children.OK() || read.Root.Value.Phase != cloud.Ready || !read.ReadAt.Before(d.Root().Deletion().Earliest) {
		return
	}
	for _, child := range d.Children() {
		if !slices.ContainsFunc(read.Children.Value, func(live cloud.Resource) bool { return live.Names(live.Ref, child.Ref) }) {
			deletion.AddSighting(d, child, nil)
		}
	}
	deletion.Derive(d)
}

// record gives m its Reading. A read that the timeline treats as stale is ignored, and is made again later.
func record(d *draft.Draft, m *state.Status, live *cloud.Resource) {
	switch {
	case live == nil && !m.Alive():
		d.Readings[m] = &draft.Reading{Absent: true}
	case live != nil && m.Alive() && !live.CreateTime.Before(m.Current().Created):
		present(d, m, *live)
	default:
		d.Readings[m] = &draft.Reading{}
		d.Control().ListChildren = d.Control().ListChildren || !m.IsRoot()
		d.ReconcileAt(d.Now.Add(time.Minute))
	}
}

// memberFor finds the status of a live child, which a document may have created under another of its names.
func memberFor(d *draft.Draft, live cloud.Resource) *state.Status {
	var found *state.Status
	d.Family.Members = slices.DeleteFunc(d.Family.Members, func(m *state.Status) bool {
		if !live.Names(live.Ref, m.Ref) || m.Ref != live.Ref && d.Readings[m] != nil {
			return false
		}
		if found == nil {
			found = m
			return false
		}
		if len(m.Generations) > len(found.Generations) {
			*m, *found = *found, *m
		}
		for _, call := range m.Evidence.Calls {
			found.Evidence.Add(call)
		}
		found.WasDeclared = found.WasDeclared || m.WasDeclared
		d.Supersede(m, "it is known by another name")
		return true
	})
	if found == nil {
		found = d.Family.Ensure(live.Ref)
	}
	found.Naming = live.Naming
	if found.Name != live.Ref.Name || len(live.Aliases) > 0 {
		found.Aliases = append(slices.Clone(live.Aliases), live.Ref.Name)
	}
	return found
}

// present records that m exists, and what the read showed of it.
func present(d *draft.Draft, m *state.Status, live cloud.Resource) {
	m.Seen = true
	before := m.Live
	if before == nil && m.IsRoot() {
		suspendIfReused(d, m)
	}
	m.Live = &state.Observed{
		Config: m.DiffTarget().Snapshot(live.Raw), Digest: Digest(live), ChangedAt: d.Now, Phase: live.Phase, PhaseSince: d.Now,
		Protected: live.Protected, Role: live.Role, Transient: live.Transient, BackupStart: live.BackupStart,
		Retention: live.Retention, Route: recovery.BySettings(live.Retention), Needs: live.Needs, Suspension: live.Suspension,
	}
	d.Readings[m] = &draft.Reading{Live: &live, Before: before, Created: isCreated(d, m, before)}
	if before != nil {
		noticeChanges(d, m, before)
	}
	followProtection(d, m)
}

// isCreated distinguishes a resource that was created while Holdfast watched from one that Holdfast merely reads for the first time.
func isCreated(d *draft.Draft, m *state.Status, before *state.Observed) bool {
	creating := m.Live.Phase == cloud.Creating || before != nil && before.Phase == cloud.Creating
	switch {
	case creating || m.IsRoot() && d.Control().IsNew:
		return true
	case before != nil:
		return false
	}
	return len(m.Generations) > 1 || !m.Current().NotBefore.IsZero() || !m.IsRoot() && d.Reading(d.Root()).Created
}
