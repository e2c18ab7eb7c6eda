// Package fleet has the decisions that span families: which projects are swept and when, which listed resources need a reconcile,
// when a project has been unreadable or quiet for too long, the summary of the first sweep, and the end of the write cap's alert.
package fleet

import (
	"hash/fnv"
	"maps"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/alert"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/decide/backup"
	"github.com/holdfast/holdfast/internal/core/decide/observe"
	"github.com/holdfast/holdfast/internal/core/policy"
	"github.com/holdfast/holdfast/internal/core/recovery"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/core/timeline"
)

// Slot spreads periodic work evenly: it gives each name a fixed number below slots.
func Slot(name string, slots int) int {
	hash := fnv.New32a()
	_, _ = hash.Write([]byte(name))
	return int(hash.Sum32() % uint32(slots))
}

// BackupsDue reports whether this is the hour of the day in which to check a resource's backups.
// That is one of the four hours after the time at which a backup would count as missed.
func BackupsDue(live cloud.Resource, now time.Time) bool {
	opened, scheduled := backup.LastWindow(live.BackupStart, now)
	return scheduled && int(now.Sub(opened)/time.Hour) == int((backup.MissedAfter-state.Day)/time.Hour)+Slot(live.Ref.String(), 4)
}

// Changed reports whether a list shows something that the stored status does not.
func Changed(status *state.Status, live cloud.Resource) bool {
	return status.Live == nil || status.Deletion() != nil || status.Control.ReadFailures > 0 || status.Live.Digest != observe.Digest(live)
}

// AwaitsChildren reports whether a list of a root's children has been asked for, and can be made. A check would only be repeated by a reconcile.
func AwaitsChildren(status *state.Status, live cloud.Resource) bool {
	return status.Control.ListChildren && live.Phase == cloud.Ready
}

// Secrets returns the secrets that a sweep reads. Each hour's list starts at another place, so that a quota or a timeout
// which cuts it short does not always leave out the same secrets.
func Secrets(roots []*state.Status, at time.Time) (names []string) {
	for _, root := range roots {
		if root.Live != nil && root.Deletion() == nil {
			names = slices.AppendSeq(names, maps.Keys(root.Control.Secrets))
		}
	}
	slices.Sort(names)
	names = slices.Compact(names)
	start := Slot(at.UTC().Format("15 2006-01-02"), max(len(names), 1))
	return slices.Concat(names[start:], names[:start])
}

// unknownTooLong is how long reads may fail before Holdfast raises an alert.
const unknownTooLong = time.Hour

// Health raises one pipeline alert for a project whose lists, or any of whose resources, have been unreadable for an hour.
// In an unwatched project, only declared resources count.
func Health(id string, unwatched bool, project state.Project, listErr error, roots []*state.Status, now time.Time) (state.Project, []alert.Change) {
	tooLong := func(since time.Time) bool { return !since.IsZero() && now.Sub(since) >= unknownTooLong-time.Minute }
	if listErr == nil || unwatched {
		project.FailingSince = time.Time{}
	} else if project.FailingSince.IsZero() {
		project.FailingSince = now
	}
	var failures alert.UnreadableProject
	if tooLong(project.FailingSince) {
		failures = append(failures, alert.Failure{Since: project.FailingSince, Reason: listErr.Error()})
	}
	for _, root := range roots {
		counts := !unwatched || root.Control.Declared
		if since := root.Control.FailingSince; tooLong(since) && counts && len(failures) < 10 {
			failures = append(failures, alert.Failure{Ref: root.Ref, Since: since, Reason: root.Reason})
		}
	}
	if project.Alerted == (len(failures) > 0) {
		return project, nil
	}
	a := alert.On(resource.ProjectRef(id), state.Pipeline, failures)
	a.Severity, project.Alerted = state.Critical, !project.Alerted
	if project.Alerted {
		return project, []alert.Change{alert.Raise(a)}
	}
	if unwatched && listErr != nil {
		return project, []alert.Change{alert.Supersede(a.Key, "the project is no longer watched")}
	}
	return project, []alert.Change{alert.Resolve(a.Key, "the project can be read again")}
}

// Count adds a newly found resource to a census.
func Count(census state.Census, live cloud.Resource, policies policy.Set, now time.Time) state.Census {
	if slices.ContainsFunc(policies.Evaluate(policy.Subject{Ref: live.Ref, Live: live.Raw}, now).Violations, func(v policy.Violation) bool { return !v.Exempt }) {
		census.Violating++
	}
	census.Resources++
	if live.Protectable && !live.Protected {
		census.Unprotected++
	}
	if len(live.Ref.DiffTarget().Exposures(live.Raw)) > 0 {
		census.Exposed++
	}
	if live.Phase == cloud.Unhealthy {
		census.Unhealthy++
	}
	if recovery.BySettings(live.Retention) == cloud.NoRoute {
		census.Unrecoverable++
	}
	return census
}

// SummaryDue reports whether the first sweeps have ended, and are still to be summed up.
func SummaryDue(fleet state.Fleet, now time.Time) bool {
	return !fleet.Summarised && !fleet.SummaryAt.IsZero() && !now.Before(fleet.SummaryAt)
}

// Summary sums up the first sweep in one notice. There is no notice if the sweep found no new resource.
func Summary(projects []*state.Project) []alert.Change {
	var total alert.FirstSweep
	for _, project := range projects {
		if found := project.Found; found != nil && found.Resources > 0 {
			total.Projects++
			total.Resources += found.Resources
			total.Unprotected += found.Unprotected
			total.Unhealthy += found.Unhealthy
			total.Unrecoverable += found.Unrecoverable
			total.Exposed += found.Exposed
			total.Violating += found.Violating
		}
	}
	if total.Resources == 0 {
		return nil
	}
	return []alert.Change{alert.Raise(alert.Alert{Key: string(state.FirstSweep), Type: state.FirstSweep, Severity: state.Info, Finding: total})}
}

// capLingers gives the writes that were held back time to hit the cap again before the alert is resolved.
const capLingers = 5 * time.Minute

// LiftCap resolves the write-cap alert once no write is held back.
func LiftCap(fleet state.Fleet, now time.Time) (state.Fleet, []alert.Change) {
	// A record of a newer format stops every write by itself, and has an alert of its own.
	stillCapped := now.Before(fleet.CappedUntil.Add(capLingers)) || len(fleet.StoppedPolicies()) > 0
	if !fleet.Newer && (fleet.CappedUntil.IsZero() || stillCapped) {
		return fleet, nil
	}
	fleet.CappedUntil = time.Time{}
	return fleet, []alert.Change{alert.Resolve(string(state.WriteCap), "no write is held back any more")}
}

// ChangeRollout stores a policy's rollout, or deletes it if rollout is zero. A rollout that had stopped is removed from the write-cap alert.
func ChangeRollout(fleet *state.Fleet, policy string, rollout state.Rollout, now time.Time) []alert.Change {
	before := fleet.Rollouts[policy]
	fleet.SetRollout(policy, rollout)
	if rollout == (state.Rollout{}) {
		delete(fleet.Rollouts, policy)
	}
	if !before.Stopped {
		return nil
	}
	fleet.CappedUntil = timeline.Later(fleet.CappedUntil, now)
	change := alert.Raise(alert.ForWriteCap(fleet, before.Written))
	change.Quiet = true
	return []alert.Change{change}
}

// SweptAtOnce is how many newly found projects are swept without waiting for their minute.
const SweptAtOnce = 5

// manyProjects is the number of projects beyond which a crowded minute could exceed a service's quota.
const manyProjects = 300

// SweptAt returns the projects that a tick sweeps: those whose minute it is, and the first few of those that it has just found.
// A project's name fixes its minute. Many projects are dealt out evenly in that order, so that a new one hardly moves the others.
func SweptAt(projects, found []string, at time.Time) (swept []string) {
	inOrder := slices.SortedStableFunc(slices.Values(projects), func(a, b string) int { return Slot(a, 60) - Slot(b, 60) })
	for i, project := range inOrder {
		minute := Slot(project, 60)
		if len(projects) > manyProjects {
			minute = i * 60 / len(projects)
		}
		if minute == at.Minute() || slices.Contains(found[:min(len(found), SweptAtOnce)], project) {
			swept = append(swept, project)
		}
	}
	slices.Sort(swept)
	return swept
}

// FirstReconciles is how many of the resources that a sweep meets for the first time it reconciles. It records the rest from its list.
// The sweeps of one minute share 100 reconciles, which keeps the first hour of a fleet of many projects within Cloud SQL's quota.
func FirstReconciles(otherSweeps int) int { return max(1, min(12, 100/(max(otherSweeps, 0)+1))) }

// Watch sets the projects to sweep, and returns those that are new. The first projects ever found start the wait for the summary.
func Watch(fleet state.Fleet, projects []string, now time.Time) (_ state.Fleet, found []string) {
	projects = slices.Compact(slices.Sorted(slices.Values(projects)))
	for _, project := range projects {
		if _, known := slices.BinarySearch(fleet.Projects, project); !known {
			found = append(found, project)
		}
	}
	fleet.Projects, fleet.ListedAt = projects, now.Truncate(time.Hour)
	if len(found) > 0 && fleet.SummaryAt.IsZero() {
		fleet.SummaryAt = now.Add(5 * time.Minute)
		if len(found) > SweptAtOnce {
			fleet.SummaryAt = fleet.SummaryAt.Add(time.Hour)
		}
	}
	return fleet, found
}
