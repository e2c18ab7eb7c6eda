package incident

import (
	"maps"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/core/timeline"
)

// droppedFrom returns a copy of what the tally has dropped. An earlier release did not record that, so for its tallies the most is assumed.
func droppedFrom(tally state.Tally) state.DroppedDeletions {
	dropped := state.DroppedDeletions{Incidents: map[string]state.MassMembers{}}
	switch listed := tally.Deletions; {
	case tally.Dropped != nil:
		dropped.Through = tally.Dropped.Through
		maps.Copy(dropped.Incidents, tally.Dropped.Incidents)
	case len(listed) >= maxTallied:
		dropped.Through = listed[0].At
	case len(listed) > 0:
		dropped.Through = listed[len(listed)-1].At.Add(-talliedFor)
	}
	return dropped
}

// trim drops the entries that are too old or too many. A mass deletion that can still grow keeps their count.
func trim(entries []entry, dropped *state.DroppedDeletions, oldest time.Time) []entry {
	for len(entries) > maxTallied || len(entries) > 0 && entries[0].At.Before(oldest) {
		first := entries[0]
		entries = entries[1:]
		dropped.Through = timeline.Later(dropped.Through, first.At)
		if first.Incident != "" {
			dropped.Incidents[first.Incident] = withDropped(dropped.Incidents[first.Incident], first, entries)
		}
	}
	maps.DeleteFunc(dropped.Incidents, func(key string, _ state.MassMembers) bool {
		return !slices.ContainsFunc(entries, func(e entry) bool { return e.Incident == key })
	})
	labelled := 0
	for i, e := range slices.Backward(entries) {
		if len(e.Labels)+len(e.FormerLabels) > 0 {
			labelled++
		}
		if labelled > maxLabelled {
			entries[i].Labels, entries[i].FormerLabels = nil, nil
		}
	}
	return entries
}

// withDropped adds an entry to the members that are no longer listed. The entry's instance is not counted while another entry still lists it.
func withDropped(members state.MassMembers, gone entry, listed []entry) state.MassMembers {
	with, root := membersOf(gone.Incident, []entry{gone}, members), refOf(gone).Root()
	if slices.ContainsFunc(listed, func(e entry) bool {
		return e.Incident == gone.Incident && e.Unprotected == gone.Unprotected && !e.Other && refOf(e).Root() == root
	}) {
		with.Count, with.Tidied, with.Unprotected = members.Count, members.Tidied, members.Unprotected
	}
	return with
}
