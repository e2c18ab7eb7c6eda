package deletion

import (
	"cmp"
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
	maxTallied = 500
)

// Counts reports whether an alert counts towards a mass deletion.
func Counts(a state.Content) bool {
	return a.Type == state.UnexpectedDeletion && a.IsRoot() && a.Principal != "" && a.Deletion != nil
}

// Count adds a deletion's alert to its principal's tally, and raises mass-deletion at three in ten minutes.
// One that goes on stays one incident.
func Count(tally state.Tally, a state.Content) (state.Tally, []alert.Change) {
	deletions := slices.Clone(tally.Deletions)
	known := slices.IndexFunc(deletions, func(d state.TalliedDeletion) bool { return d.Key == a.Key })
	if a.Resolved && known >= 0 && deletions[known].Incident == "" {
		deletions = slices.Delete(deletions, known, known+1)
	}
	if a.Resolved || known >= 0 {
		return state.Tally{Deletions: deletions}, nil
	}
	added := state.TalliedDeletion{Key: a.Key, Resource: a.String(), At: a.Deletion.Time, Own: a.IncidentKey()}
	deletions = slices.DeleteFunc(deletions, func(d state.TalliedDeletion) bool { return added.At.Sub(d.At) > 2*state.Day })
	deletions = append(state.Latest(deletions, maxTallied), added)
	slices.SortStableFunc(deletions, func(a, b state.TalliedDeletion) int { return a.At.Compare(b.At) })

	incident := ""
	at := slices.Index(deletions, added)
	for start := max(at-massSize+1, 0); start <= at && start+massSize <= len(deletions); start++ {
		run := deletions[start : start+massSize]
		if run[massSize-1].At.Sub(run[0].At) > massWindow {
			continue
		}
		for _, d := range run {
			incident = cmp.Or(incident, d.Incident)
		}
		incident = cmp.Or(incident, alert.Key(state.MassDeletion, a.Principal+"@"+run[0].At.UTC().Format(time.RFC3339)))
		for i := range run {
			run[i].Incident = cmp.Or(run[i].Incident, incident)
		}
	}
	if incident == "" {
		return state.Tally{Deletions: deletions}, nil
	}
	return state.Tally{Deletions: deletions}, []alert.Change{reportMass(incident, deletions, a)}
}

func reportMass(key string, deletions []state.TalliedDeletion, latest state.Content) alert.Change {
	var finding alert.MassDeletion
	for _, d := range deletions {
		if d.Incident == key {
			finding.Resources, finding.Since = append(finding.Resources, d.Resource), cmp.Or(finding.Since, d.At)
		}
	}
	return alert.Raise(alert.Alert{
		Key: key, Type: state.MassDeletion, Severity: state.Critical, Ref: resource.ProjectRef(latest.Project), Actor: latest.Actor, Finding: finding,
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
