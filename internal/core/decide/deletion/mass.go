package deletion

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/alert"
	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/decide/draft"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

const (
	massSize   = 3
	massWindow = 10 * time.Minute
	// A tally lists a deletion for talliedFor, and maxTallied of them at most. An alert names maxNamed.
	talliedFor = 2 * state.Day
	maxTallied = 500
	maxNamed   = 20
)

// Counts reports whether an alert counts towards a mass deletion.
func Counts(a state.Content) bool {
	return a.Type == state.UnexpectedDeletion && a.IsRoot() && a.Principal != "" && a.Deletion != nil
}

// Count adds a deletion's alert to its principal's tally, and raises mass-deletion at three in ten minutes.
// One that goes on stays one incident. Every revision of an alert comes here, some of them months later, and only the first counts.
func Count(tally state.Tally, a state.Content) (state.Tally, []alert.Change) {
	deletions, dropped := slices.Clone(tally.Deletions), droppedFrom(tally)
	if a.Resolved {
		// A mass deletion keeps the members that it has been reported with.
		deletions = slices.DeleteFunc(deletions, func(d state.TalliedDeletion) bool { return d.Key == a.Key && d.Incident == "" })
		if len(deletions) == len(tally.Deletions) {
			return tally, nil
		}
		return state.Tally{Deletions: deletions, Dropped: &dropped}, nil
	}
	added := state.TalliedDeletion{Key: a.Key, Resource: a.String(), At: a.Deletion.Time, Operation: a.Deletion.Operation, Own: a.IncidentKey()}
	listed := slices.ContainsFunc(deletions, func(d state.TalliedDeletion) bool { return sameDeletion(d, added) })
	if listed || !added.At.After(dropped.Through) {
		return tally, nil
	}
	deletions = append(deletions, added)
	slices.SortStableFunc(deletions, func(a, b state.TalliedDeletion) int { return a.At.Compare(b.At) })
	var changes []alert.Change
	if incident := joinRuns(deletions, slices.Index(deletions, added), a.Principal); incident != "" {
		changes = append(changes, reportMass(incident, deletions, dropped, a))
	}
	return trimmed(deletions, dropped, added.At.Add(-talliedFor)), changes
}

// sameDeletion allows for a deletion that has two alerts, as when its status could not be read at first.
func sameDeletion(a, b state.TalliedDeletion) bool {
	sameOperation := a.Operation != "" && a.Operation == b.Operation
	return a.Key == b.Key || a.Resource == b.Resource && (sameOperation || a.At.Equal(b.At))
}

// droppedFrom returns a copy of what the tally has dropped. An earlier release kept no account of that, so it assumes the most.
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

// joinRuns gives an incident to each run of deletions that includes the one at this index, and returns it if there is such a run.
func joinRuns(deletions []state.TalliedDeletion, at int, principal string) (incident string) {
	for start := max(at-massSize+1, 0); start <= at && start+massSize <= len(deletions); start++ {
		run := deletions[start : start+massSize]
		if run[massSize-1].At.Sub(run[0].At) > massWindow {
			continue
		}
		for _, d := range run {
			incident = cmp.Or(incident, d.Incident)
		}
		incident = cmp.Or(incident, alert.Key(state.MassDeletion, principal+"@"+run[0].At.UTC().Format(time.RFC3339)))
		for i := range run {
			run[i].Incident = cmp.Or(run[i].Incident, incident)
		}
	}
	return incident
}

// trimmed drops the deletions that are too old or too many. A mass deletion that can still grow keeps their count.
func trimmed(deletions []state.TalliedDeletion, dropped state.DroppedDeletions, oldest time.Time) state.Tally {
	for len(deletions) > maxTallied || deletions[0].At.Before(oldest) {
		first := deletions[0]
		deletions = deletions[1:]
		if first.At.After(dropped.Through) {
			dropped.Through = first.At
		}
		if first.Incident != "" {
			dropped.Incidents[first.Incident] = withMember(dropped.Incidents[first.Incident], first)
		}
	}
	maps.DeleteFunc(dropped.Incidents, func(key string, _ state.MassMembers) bool {
		return !slices.ContainsFunc(deletions, func(d state.TalliedDeletion) bool { return d.Incident == key })
	})
	return state.Tally{Deletions: deletions, Dropped: &dropped}
}

func withMember(members state.MassMembers, d state.TalliedDeletion) state.MassMembers {
	members.Count++
	members.Since = cmp.Or(members.Since, d.At)
	if len(members.Resources) < maxNamed {
		members.Resources = append(slices.Clip(members.Resources), d.Resource)
	}
	return members
}

func reportMass(key string, deletions []state.TalliedDeletion, dropped state.DroppedDeletions, latest state.Content) alert.Change {
	members := dropped.Incidents[key]
	for _, d := range deletions {
		if d.Incident == key {
			members = withMember(members, d)
		}
	}
	return alert.Raise(alert.Alert{
		Key: key, Type: state.MassDeletion, Severity: state.Critical, Ref: resource.ProjectRef(latest.Project), Actor: latest.Actor,
		Finding: alert.MassDeletion(members),
	})
}

// IncidentOf is the incident of a deletion's alert, given its caller's tally: the mass deletion that is going on or, for a backup
// whose entry names no instance, that of the instance which has just gone from its project.
func IncidentOf(tally state.Tally, a state.Content) string {
	incident := a.Incident
	for _, d := range slices.Backward(tally.Deletions) {
		apart := a.Deletion.Time.Sub(d.At).Abs()
		if d.Incident != "" && apart <= massWindow {
			return d.Incident
		}
		if ref, _ := resource.ParseRef(d.Resource); a.Root() == (resource.Ref{}) && ref.Project == a.Project && ref.Kind == a.Kind.Definition().Parent && apart < incidentPeriod {
			incident = cmp.Or(incident, d.Own)
		}
	}
	return incident
}

// teardown returns the incident of a deletion within a family. It is the last one's, if that was the same caller's and under an hour before.
func teardown(d *draft.Draft, key string, op audit.Operation) string {
	if d.Family.Root == (resource.Ref{}) || !d.Known() {
		return ""
	}
	last := &d.Control().Teardown
	switch sameCaller := last.By == op.Principal || last.By == "" || op.Principal == ""; {
	case last.Incident != "" && sameCaller && op.Time.Sub(last.Last).Abs() < incidentPeriod:
		if last.By = cmp.Or(last.By, op.Principal); op.Time.After(last.Last) {
			last.Last = op.Time
		}
		return last.Incident
	case op.Time.After(last.Last):
		*last = state.Teardown{Incident: key, By: op.Principal, Last: op.Time}
	}
	return ""
}
