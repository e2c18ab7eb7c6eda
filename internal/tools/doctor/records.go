package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/humantext"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/google/store"
	"github.com/holdfast/holdfast/internal/tools/terminal"
)

// maxDelay is how late a tick or its work may be. This outlasts a lease and a few retries.
const maxDelay = 5 * time.Minute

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
	held    map[string][]state.Watch
	// primaries are the primaries and clusters of Projects, unless primariesErr is set.
	primaries    []primary
	primariesErr error
	// quarantined counts the copies in quarantine, and lastQuarantined is the latest copy's origin.
	quarantined     int64
	lastQuarantined string
	// unreadable is the error from any record that could not be decoded.
	unreadable error
}

// ReadRecords reads what Examine needs from the store. With no projects named, it takes all that are watched.
func ReadRecords(ctx context.Context, from *store.Store, home string, projects []string, now time.Time) (r Records, err error) {
	r = Records{Home: home, Now: now}
	tx := from.Begin(ctx)
	r.Fleet, err = tx.Fleet()
	if err != nil {
		return r, err
	}
	for _, corrupt := range tx.TakeUnreadable() {
		r.unreadable = corrupt.Err
	}
	if len(projects) == 0 && r.Fleet.Deployment != nil {
		projects = slices.Concat(r.Fleet.Projects, r.Fleet.Deployment.Projects)
	}
	r.Projects = slices.Compact(slices.Sorted(slices.Values(projects)))
	r.held, err = r.readHeld(tx)
	if err != nil {
		return r, err
	}
	r.overdue, err = from.DueFamilies(ctx, now.Add(-maxDelay), 1)
	if r.fatal(err) {
		return r, err
	}
	r.alerts, err = from.CurrentAlerts(ctx, alertsRead)
	if r.fatal(err) {
		return r, err
	}
	r.quarantined, r.lastQuarantined, err = from.Quarantined(ctx)
	r.primaries, r.primariesErr = readPrimaries(ctx, from, r.Projects, now)
	return r, err
}

// fatal reports whether a query failed. An unreadable record is not fatal, and becomes a finding.
func (r *Records) fatal(err error) bool {
	if errors.Is(err, state.ErrUnreadable) {
		r.unreadable = err
		return false
	}
	return err != nil
}

// stored reports problems with the records themselves.
func (r Records) stored(home string) (findings []Finding) {
	if r.unreadable != nil {
		findings = append(findings, found(Warning, "%v", r.unreadable).of(home, "records"))
	}
	if r.quarantined > 0 {
		findings = append(findings, found(Warning, "quarantine/ in Firestore holds %s, the latest of %s; delete each once you have no use for it",
			humantext.Count(int(r.quarantined), "copy", "copies"), r.lastQuarantined).of(home, "quarantine"))
	}
	if progress := r.Fleet.Migration; !progress.Done && !r.Fleet.TickedAt.IsZero() {
		findings = append(findings, found(Warning, "the records of an earlier release are still being migrated (now: %s), so listing alerts and history is slower",
			cmp.Or(progress.Collection, "the first page")).of(home, "migration"))
	}
	return findings
}

// heartbeat checks two signs, since an idle tick stores nothing: the first tick of each hour, and work left overdue.
func (r Records) heartbeat() Finding {
	stalled := func(format string, args ...any) Finding {
		return found(Failed, "%s: the scheduler is paused, or the functions are failing or behind", fmt.Sprintf(format, args...)).withFix(r.restart())
	}
	late := r.Now.Add(-maxDelay)
	undelivered := state.First(r.alerts, func(alert *state.Alert) bool { return !alert.Due.IsZero() && alert.Due.Before(late) })
	switch ticked := r.Fleet.TickedAt; {
	case ticked.IsZero():
		return found(Failed, "no tick has been recorded; a new deployment has its first within a minute").withFix(r.restart())
	case ticked.Before(late.Truncate(time.Hour)):
		return stalled("a tick is recorded each hour, and the last was at %s", terminal.Time(ticked))
	case undelivered != nil:
		return stalled("an alert has been due for delivery since %s", terminal.Time(undelivered.Due))
	case len(r.overdue) > 0:
		return stalled("a reconcile of %s is more than %.0f minutes overdue", r.overdue[0].Ref, maxDelay.Minutes())
	default:
		return found(OK, "the hourly tick was recorded at %s, and no work is overdue", terminal.Time(ticked))
	}
}

// restart resumes the scheduler's job, whose region is the functions', and deploys again if the job was not paused.
func (r Records) restart() string {
	project := "--project=" + r.Home
	region := gcloud("functions", "list", project, "--filter=name~holdfast-on-tick", "--format=value(name.scope(locations).segment(0))")
	return gcloud("scheduler", "jobs", "resume", "holdfast-tick", project) + ` --location="$(` + region + `)" || ` + redeploy
}
