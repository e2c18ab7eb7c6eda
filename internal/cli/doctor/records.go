package doctor

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/cli/report"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/google/store"
)

// patience is how late a tick or its work may be. It outlasts a lease and a few retries.
const patience = 5 * time.Minute

// alertsRead is how many of the latest alerts are read, besides the open and the undelivered.
const alertsRead = 200

// Records is what the functions have stored about themselves.
type Records struct {
	// Home is the project that Holdfast is deployed in.
	Home  string
	Now   time.Time
	Fleet *state.Fleet
	// Projects are those to examine.
	Projects []string

	alerts  []*state.Alert
	overdue []*state.Status
}

// ReadRecords reads what Examine needs from the store. With no projects named, it takes all that are watched.
func ReadRecords(ctx context.Context, from *store.Store, home string, projects []string, now time.Time) (r Records, err error) {
	r = Records{Home: home, Now: now}
	if r.Fleet, err = from.Begin(ctx).Fleet(); err != nil {
		return r, err
	}
	if len(projects) == 0 && r.Fleet.Deployment != nil {
		projects = slices.Concat(r.Fleet.Projects, r.Fleet.Deployment.Projects)
	}
	r.Projects = slices.Compact(slices.Sorted(slices.Values(projects)))
	if r.overdue, err = from.DueFamilies(ctx, now.Add(-patience), 1); err != nil {
		return r, err
	}
	r.alerts, err = from.CurrentAlerts(ctx, alertsRead)
	return r, err
}

// heartbeat has two witnesses, since a quiet tick stores nothing: the first tick of each hour, and work left overdue.
func (r Records) heartbeat() Finding {
	stalled := func(format string, args ...any) Finding {
		return found(Failed, "%s: the scheduler is paused, or the functions are failing or behind", fmt.Sprintf(format, args...)).mendedBy(r.restart())
	}
	late := r.Now.Add(-patience)
	undelivered := slices.IndexFunc(r.alerts, func(alert *state.Alert) bool { return !alert.Due.IsZero() && alert.Due.Before(late) })
	switch ticked := r.Fleet.TickedAt; {
	case ticked.IsZero():
		return found(Failed, "no tick has been recorded; a new deployment has its first within a minute").mendedBy(r.restart())
	case ticked.Before(late.Truncate(time.Hour)):
		return stalled("a tick is recorded each hour, and the last was at %s", report.Time(ticked))
	case undelivered >= 0:
		return stalled("an alert has been due for delivery since %s", report.Time(r.alerts[undelivered].Due))
	case len(r.overdue) > 0:
		return stalled("a reconcile of %s is more than %.0f minutes overdue", r.overdue[0].Ref, patience.Minutes())
	default:
		return found(OK, "the hourly tick was recorded at %s, and no work is overdue", report.Time(ticked))
	}
}

// restart resumes the scheduler's job, whose region is the functions', and deploys again if it was not paused.
func (r Records) restart() string {
	project := "--project=" + r.Home
	region := gcloud("functions", "list", project, "--filter=name~holdfast-on-tick", "--format=value(name.scope(locations).segment(0))")
	return gcloud("scheduler", "jobs", "resume", "holdfast-tick", project) + ` --location="$(` + region + `)" || ` + redeploy
}
