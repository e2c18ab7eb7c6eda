package decide

import (
	"path"
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/state"
)

// Digest sums up all that a list shows of a resource and that Holdfast cares about.
func Digest(live cloud.Resource) string {
	parts := []any{live.Ref.DiffTarget().Snapshot(live.Raw), live.CreateTime, live.Phase, live.Message, live.Role}
	for _, child := range live.Children {
		parts = append(parts, child.Ref.Name, Digest(child))
	}
	return digest(parts)
}

// absorb brings the members' lives and sightings up to date with the read.
func (p *pass) absorb() {
	root, facts := p.root(), p.facts
	switch {
	case facts.Root.OK():
		p.sighted(root, facts.Root.Value)
	case cloud.FaultOf(facts.Root.Err) == cloud.NotFound:
		p.missed(root)
	default:
		p.failed(facts.Root.Err)
		p.readings[root] = &reading{unknown: facts.Root.Err.Error()}
	}
	parent := p.reading(root)
	switch {
	case parent.absent:
		p.eachChild(reading{absent: true})
		p.control().ListChildren = false
	case parent.unknown != "":
		p.eachChild(reading{unknown: "its parent cannot be read"})
	case parent.live == nil || root.Tombstone() != nil:
	case parent.live.Phase == cloud.Stopped:
		p.eachChild(reading{unknown: "its parent is stopped"})
	case facts.Children.OK():
		p.absorbChildren(facts.Children.Value)
	case facts.Children.Tried:
		p.failed(facts.Children.Err)
		p.eachChild(reading{unknown: facts.Children.Err.Error()})
	case parent.live.Phase == cloud.Unhealthy:
		p.eachChild(reading{unknown: "its parent is unhealthy"})
	}
}

func (p *pass) eachChild(found reading) {
	for _, child := range p.family.Members[1:] {
		p.readings[child] = &found
	}
}

func (p *pass) absorbChildren(children []cloud.Resource) {
	p.control().ListChildren = false
	for _, live := range children {
		p.sighted(p.memberFor(live), live)
	}
	var gone []*state.Status
	for _, child := range p.family.Members[1:] {
		if p.readings[child] == nil {
			gone = append(gone, child)
		}
	}
	for _, child := range gone {
		p.missed(child)
	}
}

// memberFor finds the status of a live child, which a document may have created under another of its names.
func (p *pass) memberFor(live cloud.Resource) *state.Status {
	var found *state.Status
	p.family.Members = slices.DeleteFunc(p.family.Members, func(m *state.Status) bool {
		if !live.Names(live.Ref, m.Ref) || m.Ref != live.Ref && p.readings[m] != nil {
			return false
		}
		if found == nil {
			found = m
			return false
		}
		if len(m.Incarnations) > len(found.Incarnations) {
			*m, *found = *found, *m
		}
		found.WasDeclared = found.WasDeclared || m.WasDeclared
		p.closeAll(m, "it is known by another name")
		return true
	})
	if found == nil {
		found = p.family.Ensure(live.Ref)
	}
	found.Naming = live.Naming
	if found.Name != live.Ref.Name || len(live.Aliases) > 0 {
		found.Aliases = append(slices.Clone(live.Aliases), live.Ref.Name)
	}
	return found
}

// sighted records that m is there.
func (p *pass) sighted(m *state.Status, live cloud.Resource) {
	p.readings[m] = &reading{}
	if !p.continues(m, live) {
		p.lookAt(p.now.Add(time.Minute))
		return
	}
	m.Seen = true
	before := m.Live
	m.Live = &state.Observed{
		Config: m.DiffTarget().Snapshot(live.Raw), Digest: Digest(live), ChangedAt: p.now, Phase: live.Phase, PhaseSince: p.now,
		Protected: live.Protected, Role: live.Role, Transient: live.Transient, BackupStart: live.BackupStart,
	}
	p.readings[m].live = &live
	if before != nil {
		p.notice(m, before)
	}
	if live.Protected {
		p.close(m, state.ProtectionRemoved, "deletion protection is on again")
	}
}

// notice compares a sighting with the one before it.
func (p *pass) notice(m *state.Status, before *state.Observed) {
	now := m.Live
	moved := diff.Moved(before.Config, now.Config)
	if before.Phase != cloud.Creating {
		p.readings[m].moved = moved
	}
	now.LeaseMovedAt, now.BackupsSince = before.LeaseMovedAt, before.BackupsSince
	if slices.ContainsFunc(moved, isLeaseLabel) {
		now.LeaseMovedAt = p.now
	}
	if !slices.ContainsFunc(moved, func(field string) bool { return !isLeaseLabel(field) }) {
		now.ChangedAt = before.ChangedAt
	}
	if before.Phase == now.Phase {
		now.PhaseSince = before.PhaseSince
	}
	if before.BackupStart == "" && now.BackupStart != "" {
		now.BackupsSince = p.now
	}
	if before.Protected && !now.Protected {
		p.unprotected(m)
	}
	if before.Role != now.Role && before.Phase != cloud.Creating && !p.ephemeral(m) {
		op := p.culprit(m)
		p.halt(m, op.Actor, op.Time, "changed its replica role")
	}
}

func isLeaseLabel(field string) bool {
	return audit.IsLeaseLabel(strings.TrimPrefix(path.Ext(field), "."))
}

// culprit returns the likeliest cause of what this read found changed. Only its Time is set if there is none.
func (p *pass) culprit(m *state.Status) audit.Operation {
	if len(p.suspects(m, p.lastRead, p.now)) == 0 && !p.facts.Operations.Tried {
		p.Need |= NeedOperations
	}
	if suspects := p.suspects(m, p.lastRead, p.now); len(suspects) > 0 {
		return suspects[0]
	}
	return audit.Operation{Time: p.now}
}

func (p *pass) unprotected(m *state.Status) {
	op := p.culprit(m)
	if intent := p.control().Pending(); intent != nil && op.ID == "" {
		note(m, state.Event{At: intent.At, What: protectionOff + ", as its document asks", By: p.env.Self})
		return
	}
	note(m, state.Event{At: op.Time, What: protectionOff, By: op.Principal})
	if _, expected := p.excuse(m, audit.Operation{ID: "next", Time: p.now, Actor: op.Actor}); expected {
		return
	}
	alert := about(m, state.ProtectionRemoved, state.Warning, "Deletion protection on %s was switched off by %s", m.Ref, who(op.Actor))
	alert.Actor = op.Actor
	alert.Details = append([]string{"This was at " + when(op.Time) + ". It is often the step before a deletion."}, actorDetails(op.Actor)...)
	alert.Command = command("explain", m.String())
	p.open(m, alert)
}
