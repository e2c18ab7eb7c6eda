package decide

import (
	"fmt"
	"hash/fnv"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// Slot spreads periodic work evenly: it gives each name a fixed number below slots.
func Slot(name string, slots int) int {
	hash := fnv.New32a()
	_, _ = hash.Write([]byte(name))
	return int(hash.Sum32() % uint32(slots))
}

// BackupsDue reports whether this is the hour of the day in which to check a resource's backups:
// one of the four that follow the time by which a missed one counts as missed.
func BackupsDue(live cloud.Resource, now time.Time) bool {
	opened, scheduled := LastWindow(live.BackupStart, now)
	return scheduled && int(now.Sub(opened)/time.Hour) == int((BackupMissedAfter-day)/time.Hour)+Slot(live.Ref.String(), 4)
}

// Changed reports whether a list shows something that the stored status does not.
func Changed(status *state.Status, live cloud.Resource) bool {
	return status.Live == nil || status.Tombstone() != nil || status.Control.ReadFailures > 0 || status.Live.Digest != Digest(live)
}

// Alive reports whether a resource's absence from a list would be news.
func Alive(status *state.Status) bool {
	return status.Current() != nil && (status.Tombstone() == nil || !status.Tombstone().Gone)
}

// unknownTooLong is how long Holdfast may be blind before it says so.
const unknownTooLong = time.Hour

// Blindness raises one pipeline alert for a project whose lists, or any of whose resources, have been unreadable for an hour.
// In a stray project, which is not watched, only declared resources count.
func Blindness(id string, stray bool, project *state.Project, listErr error, roots []*state.Status, now time.Time) Result {
	var result Result
	tooLong := func(since time.Time) bool { return !since.IsZero() && now.Sub(since) >= unknownTooLong-time.Minute }
	var details []string
	if listErr == nil || stray {
		project.FailingSince = time.Time{}
	} else if project.FailingSince.IsZero() {
		project.FailingSince = now
	}
	if tooLong(project.FailingSince) {
		details = append(details, fmt.Sprintf("Listing it has failed since %s: %v", when(project.FailingSince), listErr))
	}
	for _, root := range roots {
		if since := root.Control.FailingSince; tooLong(since) && (!stray || root.Control.Declared) && len(details) < 10 {
			details = append(details, fmt.Sprintf("%s has not been read in full since %s. %s", root.Ref, when(since), root.Reason))
		}
	}
	key := fmt.Sprintf("%s/project/%s", state.Pipeline, id)
	switch blind := len(details) > 0; {
	case blind && !project.Alerted:
		result.raise(state.Content{
			Key: key, Type: state.Pipeline, Severity: state.Critical, Ref: resource.Ref{Kind: resource.Project, Project: id, Name: id},
			Summary: "Holdfast has been unable to read resources in " + id + " for an hour", Details: details, Command: command("doctor"),
		})
	case !blind && project.Alerted:
		result.resolve(key, "the project can be read again")
	}
	project.Alerted = len(details) > 0
	return result
}

// Count adds a newly found resource to a census.
func Count(census *state.Census, live cloud.Resource) {
	census.Resources++
	if live.Protectable && !live.Protected {
		census.Unprotected++
	}
	if live.Phase == cloud.Unhealthy {
		census.Unhealthy++
	}
}

// FleetDigest sums up the first sweep in one notice. A fleet that held no surprise gets none.
func FleetDigest(projects []*state.Project) Result {
	var result Result
	var total state.Census
	projects = slices.DeleteFunc(projects, func(project *state.Project) bool { return project.Found == nil || project.Found.Resources == 0 })
	for _, project := range projects {
		total.Resources += project.Found.Resources
		total.Unprotected += project.Found.Unprotected
		total.Unhealthy += project.Found.Unhealthy
	}
	if total.Resources == 0 {
		return result
	}
	result.raise(state.Content{
		Key: string(state.Digest), Type: state.Digest, Severity: state.Info, Resolved: true, Notice: true,
		Summary: fmt.Sprintf("Holdfast's first sweep is done, and it is watching what it found (instances and clusters: %d, projects: %d)", total.Resources, len(projects)),
		Details: []string{fmt.Sprintf("Without deletion protection: %d. Unhealthy: %d.", total.Unprotected, total.Unhealthy)},
		Command: command("status"),
	})
	return result
}

// capLingers gives the writes that were held back time to hit the cap again before the alert is resolved.
const capLingers = 5 * time.Minute

// CapLifted reports whether the write-cap alert no longer holds.
func CapLifted(fleet *state.Fleet, now time.Time) bool {
	return !fleet.CappedUntil.IsZero() && !now.Before(fleet.CappedUntil.Add(capLingers))
}

// LiftCap resolves the write-cap alert.
func LiftCap(fleet *state.Fleet) Result {
	var result Result
	fleet.CappedUntil = time.Time{}
	result.resolve(writeCapKey, "no write is held back any more")
	return result
}

// Watch sets the projects to sweep, and returns those that are new. The first ever start the wait for the digest.
func Watch(fleet *state.Fleet, projects []string, sweptAtOnce int, now time.Time) (found []string) {
	slices.Sort(projects)
	projects = slices.Compact(projects)
	for _, project := range projects {
		if _, known := slices.BinarySearch(fleet.Projects, project); !known {
			found = append(found, project)
		}
	}
	fleet.Projects, fleet.ListedAt = projects, now.Truncate(time.Hour)
	if len(found) > 0 && fleet.DigestAt.IsZero() {
		fleet.DigestAt = now.Add(5 * time.Minute)
		if len(found) > sweptAtOnce {
			fleet.DigestAt = fleet.DigestAt.Add(time.Hour)
		}
	}
	return found
}
