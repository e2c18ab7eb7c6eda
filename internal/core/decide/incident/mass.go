package incident

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/alert"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/importance"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/core/timeline"
)

const (
	// Deleting massSize different instances or clusters is a mass deletion. Deleting pagingSize of them pages, whatever their importance.
	massSize   = 3
	pagingSize = 10
	// A tally lists each deletion for talliedFor, up to maxTallied deletions, and keeps the labels of the latest maxLabelled.
	// An alert names up to maxNamed resources.
	talliedFor  = 2 * state.Day
	maxTallied  = 500
	maxLabelled = 40
	maxNamed    = 20
)

type entry = state.TalliedDeletion

func isProtectionRemoval(a state.Alert) bool {
	return a.Type == state.ProtectionRemoved && a.Importance == importance.Critical && a.Principal != ""
}

// entryFor returns what a tally would list of an alert, if anything.
func entryFor(a state.Alert) (_ entry, listable bool) {
	e := entry{Key: a.Key, Resource: a.String(), At: a.Time, Own: a.IncidentKey(), Warning: a.Severity != state.Critical, Labels: a.Labels, FormerLabels: a.FormerLabels}
	if a.Type != state.UnexpectedDeletion || a.Deletion == nil || a.Principal == "" {
		e.Unprotected = true
		return e, isProtectionRemoval(a)
	}
	e.At, e.Operation, e.TidyingUp = a.Deletion.Time, a.Deletion.Operation, a.Deletion.TidyingUp
	e.Other = !a.IsRoot() && !cloud.HoldsData(a.Kind)
	if a.Name == "" && a.Root() != (resource.Ref{}) {
		// A child with no name is listed under a placeholder, so that its REF can be parsed.
		a.Name = "unknown"
		e.Resource = a.String()
	}
	matters := !e.Other || !e.Warning
	// An earlier release counted no children, so a follow-up to a child's alert from that release must not start an incident.
	return e, a.IsRoot() || a.Opened > 0 && matters
}

// Count adds an alert to its principal's tally, and raises mass-deletion or brings it up to date.
// Every revision of an alert comes here, some of them months later, and only the first adds a member.
func Count(tally state.Tally, a state.Alert) (state.Tally, []alert.Change) {
	added, listable := entryFor(a)
	if !listable {
		return tally, nil
	}
	before, dropped := tally.Deletions, droppedFrom(tally)
	entries := slices.Clone(before)
	same := func(e entry) bool { return sameAction(e, added) }
	at := slices.IndexFunc(entries, same)
	isUnprotectedMember := at >= 0 && entries[at].Unprotected && entries[at].Incident != ""
	switch {
	case a.Superseded && added.Unprotected:
		// The resource has been deleted, perhaps by another caller, so the removal still counts and its incident goes on.
		return tally, nil
	case a.Resolved && isUnprotectedMember:
		entries[at].Ended, tally.Deletions = true, entries
		return tally, endIfAllEnded(entries[at].Incident, entries, dropped)
	case a.Resolved:
		// A mass deletion keeps the members that it has been reported with.
		entries = slices.DeleteFunc(entries, func(e entry) bool { return e.Key == a.Key && e.Incident == "" })
		if len(entries) < len(before) {
			tally.Deletions, tally.Dropped = entries, &dropped
		}
		return tally, nil
	case at >= 0 && !entries[at].Warning:
		return tally, nil
	case at >= 0:
		entries[at].Warning, entries[at].TidyingUp = added.Warning, added.TidyingUp
	case !added.At.After(dropped.Through) || added.Other && massNear(tally, a) == "":
		return tally, nil
	default:
		entries = append(entries, added)
		slices.SortStableFunc(entries, func(a, b entry) int { return a.At.Compare(b.At) })
	}
	var changes []alert.Change
	run := runAround(entries, slices.IndexFunc(entries, same))
	key := massOf(run, a.Principal)
	if key == "" && !added.Warning && slices.ContainsFunc(entries, func(e entry) bool { return e.Incident != "" && e.Incident == a.Incident }) {
		// Chat is told of a mass deletion's critical alerts only by its summary, which must therefore count each of them.
		key = a.Incident
	}
	if key != "" {
		finding := addMembers(run, key, a.Content)
		was := membersOf(key, before, dropped.Incidents[key])
		finding.MassMembers = membersOf(key, entries, dropped.Incidents[key])
		finding.Escalated = pages(finding.MassMembers) != pages(was) || finding.Critical != was.Critical || was.Count == 0 && finding.Count > 0
		if len(finding.Scopes) > 0 || finding.Escalated {
			changes = append(changes, report(key, finding, a.Content))
		}
	}
	tally.Deletions, tally.Dropped = trim(entries, &dropped, added.At.Add(-talliedFor)), &dropped
	return tally, changes
}

// endIfAllEnded resolves an incident in which nothing was deleted, once none of its members has an alert open.
func endIfAllEnded(key string, entries []entry, dropped state.DroppedDeletions) []alert.Change {
	_, hasUnlisted := dropped.Incidents[key]
	if hasUnlisted || slices.ContainsFunc(entries, func(e entry) bool { return e.Incident == key && !e.Ended }) {
		return nil
	}
	return []alert.Change{alert.Resolve(key, "each removal of protection has been dealt with")}
}

// sameAction reports whether two entries record the same action. A deletion can have two alerts, as when its status could not be read at first.
// Each removal of one resource's protection has the same key.
func sameAction(a, b entry) bool {
	if a.Unprotected || b.Unprotected {
		return a.Key == b.Key && a.At.Equal(b.At)
	}
	sameOperation := a.Operation != "" && a.Operation == b.Operation
	return a.Key == b.Key || a.Resource == b.Resource && (sameOperation || a.At.Equal(b.At))
}

// happenedAt returns the time of an alert's deletion or, if it has none, of the alert.
func happenedAt(a state.Alert) time.Time {
	if a.Deletion != nil {
		return a.Deletion.Time
	}
	return a.Time
}

// massNear returns the key of the ongoing mass deletion that a deletion or a warning belongs to, or "".
func massNear(tally state.Tally, a state.Alert) string {
	if state.IsMass(a.Incident) {
		return a.Incident
	}
	for _, e := range slices.Backward(tally.Deletions) {
		// An alert that an earlier release sent stays in the incident by which its receivers know it.
		if e.Incident != "" && happenedAt(a).Sub(e.At).Abs() <= window && a.Opened > 0 {
			return e.Incident
		}
	}
	return ""
}

// runAround returns the run of entries around an index. A gap of over ten minutes ends a run.
func runAround(entries []entry, at int) []entry {
	start, end := at, at+1
	for start > 0 && entries[start].At.Sub(entries[start-1].At) <= window {
		start--
	}
	for end < len(entries) && entries[end].At.Sub(entries[end-1].At) <= window {
		end++
	}
	return entries[start:end]
}

// massOf returns the key of a run's mass deletion, if it has one already or has three different resources within ten minutes.
func massOf(run []entry, principal string) string {
	if at := slices.IndexFunc(run, func(e entry) bool { return e.Incident != "" }); at >= 0 {
		return run[at].Incident
	}
	deleted, unprotected := map[resource.Ref]time.Time{}, map[resource.Ref]time.Time{}
	for _, e := range run {
		latest := deleted
		if e.Unprotected {
			latest = unprotected
		}
		latest[refOf(e).Root()] = e.At
		maps.DeleteFunc(latest, func(_ resource.Ref, at time.Time) bool { return e.At.Sub(at) > window })
		if len(latest) >= massSize {
			return alert.Key(state.MassDeletion, principal+"@"+run[0].At.UTC().Format(time.RFC3339))
		}
	}
	return ""
}

func refOf(e entry) resource.Ref {
	ref, _ := resource.ParseRef(e.Resource)
	return ref
}

// addMembers adds the run's remaining entries to the mass deletion, and returns what its alert needs to know about them.
// The latest alert moves by itself, and brings the rest of its incident.
func addMembers(run []entry, key string, latest state.Content) (finding alert.MassDeletion) {
	for i, e := range run {
		if e.Incident != "" {
			continue
		}
		finding.Scopes = append(finding.Scopes, state.Scope{Project: cmp.Or(refOf(e).Project, latest.Project), Labels: e.Labels, FormerLabels: e.FormerLabels})
		if e.Key != latest.Key {
			finding.Incidents = append(finding.Incidents, cmp.Or(e.Own, e.Key))
		}
		run[i].Incident, run[i].Labels, run[i].FormerLabels = key, nil, nil
	}
	return finding
}

// membersOf adds a mass deletion's listed entries to the members that are no longer listed.
func membersOf(key string, entries []entry, members state.MassMembers) state.MassMembers {
	members.Resources = slices.Clone(members.Resources)
	tidied, unprotected := map[resource.Ref]bool{}, map[resource.Ref]bool{}
	for _, e := range entries {
		if e.Incident != key {
			continue
		}
		members.Since, members.Critical = cmp.Or(members.Since, e.At), members.Critical || !e.Warning
		members.Last = timeline.Later(members.Last, e.At)
		ref := refOf(e)
		root := ref.Root()
		switch soFar, seen := tidied[root]; {
		case e.Other:
			members.Others++
			continue
		case e.Unprotected:
			unprotected[root] = true
		default:
			tidied[root] = e.TidyingUp && (soFar || !seen)
		}
		if ref != root {
			members.DataChildren++
		} else if !e.Unprotected {
			members.Whole++
		}
		if len(members.Resources) < maxNamed && !slices.Contains(members.Resources, root.String()) {
			members.Resources = append(members.Resources, root.String())
		}
	}
	members.Count, members.Unprotected = members.Count+len(tidied), members.Unprotected+len(unprotected)
	for _, isTidied := range tidied {
		if isTidied {
			members.Tidied++
		}
	}
	return members
}

func pages(members state.MassMembers) bool {
	return members.Critical || members.Count-members.Tidied >= pagingSize || members.Unprotected >= massSize
}

func report(key string, finding alert.MassDeletion, latest state.Content) alert.Change {
	a := alert.Alert{Key: key, Type: state.MassDeletion, Severity: state.Critical, Ref: resource.ProjectRef(latest.Project), Actor: latest.Actor, Finding: finding}
	if !pages(finding.MassMembers) {
		a.Severity, a.NotPaged = state.Warning, "nothing critical was deleted, and it takes ten other deletions to page, not counting what the caller had just created"
	}
	return alert.Change{Key: key, Alert: &a, News: true}
}
