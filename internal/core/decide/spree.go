package decide

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

const (
	spreeSize   = 3
	spreeWindow = 10 * time.Minute
	spreeKept   = 500
)

// InSpree reports whether an alert counts towards a mass deletion.
func InSpree(alert state.Content) bool {
	return alert.Type == state.UnexpectedDeletion && alert.IsRoot() && alert.Principal != "" && alert.Deletion != nil
}

// Tally counts a deletion alert against its principal, and raises mass-deletion at three in ten minutes.
// A spree that goes on stays one incident.
func Tally(spree *state.Tally, alert state.Content) Result {
	var result Result
	known := slices.IndexFunc(spree.Deletions, func(d state.TalliedDeletion) bool { return d.Key == alert.Key })
	if alert.Resolved && known >= 0 && spree.Deletions[known].Incident == "" {
		spree.Deletions = slices.Delete(spree.Deletions, known, known+1)
	}
	if alert.Resolved || known >= 0 {
		return result
	}
	added := state.TalliedDeletion{Key: alert.Key, Resource: alert.String(), At: alert.Deletion.Time}
	deletions := slices.DeleteFunc(spree.Deletions, func(d state.TalliedDeletion) bool { return added.At.Sub(d.At) > 2*day })
	deletions = append(latest(deletions, spreeKept), added)
	slices.SortStableFunc(deletions, func(a, b state.TalliedDeletion) int { return a.At.Compare(b.At) })
	spree.Deletions = deletions

	incident := ""
	at := slices.Index(deletions, added)
	for start := max(at-spreeSize+1, 0); start <= at && start+spreeSize <= len(deletions); start++ {
		run := deletions[start : start+spreeSize]
		if run[spreeSize-1].At.Sub(run[0].At) > spreeWindow {
			continue
		}
		for _, d := range run {
			incident = cmp.Or(incident, d.Incident)
		}
		incident = cmp.Or(incident, fmt.Sprintf("%s/%s@%s", state.MassDeletion, alert.Principal, run[0].At.UTC().Format(time.RFC3339)))
		for i := range run {
			run[i].Incident = cmp.Or(run[i].Incident, incident)
		}
	}
	if incident != "" {
		result.raise(massDeletion(incident, deletions, alert))
	}
	return result
}

func massDeletion(key string, deletions []state.TalliedDeletion, latest state.Content) state.Content {
	var names []string
	var began time.Time
	for _, d := range deletions {
		if d.Incident == key {
			if names = append(names, d.Resource); began.IsZero() {
				began = d.At
			}
		}
	}
	return state.Content{
		Key: key, Type: state.MassDeletion, Severity: state.Critical,
		Ref:     resource.Ref{Kind: resource.Project, Project: latest.Project, Name: latest.Project},
		Actor:   latest.Actor,
		Summary: fmt.Sprintf("%s has deleted %d instances or clusters since %s, and may not have finished", who(latest.Actor), len(names), when(began)),
		Details: append([]string{"So far: " + some(names, 20) + "."}, actorDetails(latest.Actor)...),
		Command: stopCommand(latest.Actor),
	}
}

func stopCommand(actor audit.Actor) string {
	if !audit.IsServiceAccount(actor.Principal) {
		return ""
	}
	return "gcloud iam service-accounts disable " + quote(actor.Principal)
}
