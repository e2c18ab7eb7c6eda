// Package restore plans how to get a lost resource back, and carries the plan out with the credentials of the person who asks.
// It never deletes, and never restores onto a name that exists.
package restore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/decide/forecast"
	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/reconcile"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/documents/handback"
	"github.com/holdfast/holdfast/internal/google/store"
	"github.com/holdfast/holdfast/internal/notify"
)

// Restorer recovers resources. Its functions may be called for several at once.
type Restorer struct {
	Services cloud.Services
	Secrets  cloud.Secrets
	// Connect runs work against the deployment's records, at its time. It is nil if no deployment is named.
	Connect func(ctx context.Context, work func(context.Context, *store.Store, time.Time) error) error
	Now     func(context.Context) (time.Time, error)
	// Wait pauses between two reads of something that takes minutes.
	Wait     func(context.Context) error
	Progress func(resource, news string)
}

// Request says what to recover. All but its Ref is optional.
type Request struct {
	forecast.Question
	// As names the new instance, and Backup replaces the choice of route.
	As, Backup string
	// Keep has the paths of changes to bring back, although they would be left out.
	Keep []string
	// Via is the folder in Cloud Storage through which a database goes back into its instance.
	Via string
	// State, if set, is what the plan's Terraform is written for.
	State *TerraformState

	// incident has the keys of the alerts that are recovered together with this one. It is nil outside an incident.
	incident []string
}

// Plan is how to get a resource back or, if it is not Deleted, what would be left of it.
type Plan struct {
	Resource   string      `json:"resource"`
	Deleted    bool        `json:"deleted"`
	Route      cloud.Route `json:"route"`
	RestoresTo time.Time   `json:"restoresTo,omitzero"`
	// Until is about when the route ends.
	Until    time.Time `json:"until,omitzero"`
	Target   string    `json:"target,omitempty"`
	Summary  string    `json:"summary"`
	Warnings []string  `json:"warnings"`
	// Reverted are the changes that do not come back with it.
	Reverted []Reverted `json:"reverted"`
	// Steps are what Run does, and ByHand what it cannot.
	Steps  []Step `json:"steps"`
	ByHand []Step `json:"byHand"`
	// Terraform is the HCL that hands the resource back to Terraform.
	Terraform string `json:"terraform,omitempty"`
	// Recovered is set once the resource is back, and for one that exists because it was brought back.
	Recovered bool `json:"recovered"`
	// Deleting is set while the deletion has not ended, and so what it leaves is not there yet.
	Deleting bool `json:"deleting,omitempty"`
	// Error is why one resource of an incident could not be planned or recovered.
	Error string `json:"error,omitempty"`

	job *job
}

// Step is one thing to do.
type Step struct {
	What    string `json:"what"`
	Command string `json:"command,omitempty"`
	// Request is the call that creates something. It never holds a password.
	Request *diff.Call `json:"request,omitempty"`

	run func(context.Context) error
}

// job is one recovery.
type job struct {
	Restorer
	Request
	*Plan
	way    forecast.Way
	family *state.Family
	target resource.Ref
	// started is set if the target exists, and is this recovery's.
	started bool
	// names are the free names that a copy may take, best first. fallback is the backup to restore if Google refuses a clone.
	names    []resource.Ref
	fallback *cloud.Recovery
	// noted is how far this recovery is on record as having got.
	noted state.Recovering

	lastGood
	replicas []*replica
	// failures are those of steps that stop no other.
	failures []error
	// needPasswords are the users that were created with one that nobody knows.
	needPasswords []resource.Ref
	// occupied is set if a database has been made again by somebody else.
	occupied bool
	// declared is set if documents were stored for the target.
	declared bool
	// returns are what the plan's Terraform was written from.
	returns []handback.Return
}

func newJob(r Restorer, request Request) *job {
	j := &job{Restorer: r, Request: request}
	j.Plan = &Plan{Resource: request.Ref.String(), Warnings: []string{}, Reverted: []Reverted{}, Steps: []Step{}, ByHand: []Step{}, job: j}
	return j
}

// Plan reads the resource and its backups afresh. It changes nothing.
func (r Restorer) Plan(ctx context.Context, request Request) (*Plan, error) {
	j := newJob(r, request)
	if err := j.plan(ctx); err != nil {
		return nil, err
	}
	j.handBack(ctx)
	return j.Plan, checkKept(request.Keep, j.Plan)
}

func (j *job) plan(ctx context.Context) error {
	if !j.Ref.Kind.HasStatus() {
		j.Route, j.Summary = cloud.NoRoute, "A deleted backup cannot be brought back."
		return nil
	}
	now, err := j.Now(ctx)
	if err = cmp.Or(err, j.checkFlags(now)); err != nil {
		return err
	}
	if err := j.load(ctx); err != nil {
		return err
	}
	if j.way, err = reconcile.WayBack(ctx, j.Services, j.family, j.Question, now); err != nil {
		return j.withChoices(err)
	}
	j.Ref = j.way.Status.Ref
	if run := j.way.Status.Recovering; run != nil && j.isOfThisLoss(run) {
		j.noted = *run
	}
	switch deleted := j.way.Deleted; {
	case !j.To.IsZero():
		return j.planRecovery(ctx, now)
	case deleted == nil || !deleted.Deletion.Gone():
		earlier := j.way.Status.LastDeleted()
		j.Recovered = deleted == nil && earlier != nil && earlier.Deletion.RecoveredAs == j.Ref.String()
		return j.foresee(now)
	case deleted.Deletion.RecoveredAs != "" && j.noted.At.IsZero() && j.Backup == "" && (j.As == "" || j.As == path.Base(deleted.Deletion.RecoveredAs)):
		j.Deleted, j.Recovered, j.Target = true, true, deleted.Deletion.RecoveredAs
		j.Route, j.Summary = cmp.Or(j.way.Route, cloud.NoRoute), "It has been recovered as "+j.Target+"."
		if j.holdsData() && !j.way.Has(cloud.Replica) {
			j.Summary += " To restore it once more, give --as a name that is free, which may be the old one."
		}
		return nil
	}
	j.Deleted = true
	return j.planRecovery(ctx, now)
}

// withChoices adds a command for each deletion that may be meant.
func (j *job) withChoices(err error) error {
	several, ambiguous := errors.AsType[*forecast.AmbiguousError](err)
	if !ambiguous {
		return err
	}
	lines := []error{err}
	for _, open := range several.Open {
		lines = append(lines, fmt.Errorf("for the one %s: %s", open.Deletion.Reason(), j.lost().Recover("--alert", open.Deletion.Alert)))
	}
	return errors.Join(lines...)
}

var backupName = regexp.MustCompile(`^projects/[\w.:-]+/(locations/[\w-]+/backupVaults/[\w-]+/dataSources/[\w-]+/)?backups/[\w-]+$`)

func (j *job) checkFlags(now time.Time) error {
	switch {
	case !j.holdsData() && (j.Backup != "" || j.As != ""):
		return fmt.Errorf("%s is rebuilt under its old name, from its configuration: leave out --as and --backup", j.Ref)
	case j.Backup != "" && !backupName.MatchString(j.Backup):
		return errors.New("--backup takes a backup's full name, as in projects/PROJECT/backups/UID or that of one in a vault")
	case j.Via != "" && !j.isDatabase() && j.incident == nil:
		return fmt.Errorf("--via is for a database, and %s is none", j.Ref)
	case j.To.After(now):
		return fmt.Errorf("--to is %s, which has not come yet", state.When(j.To))
	}
	return CheckVia(j.Via)
}

func (j *job) holdsData() bool { return j.Ref.Kind.Definition().HoldsData }

func (j *job) isDatabase() bool { return j.holdsData() && !j.Ref.IsRoot() }

// load reads what is stored of the family, with the children that have been archived.
func (j *job) load(ctx context.Context) error {
	if j.family = (&state.Family{Root: j.Ref.Root()}); j.Connect == nil {
		return nil
	}
	return j.Connect(ctx, func(ctx context.Context, records *store.Store, _ time.Time) error {
		statuses, statusErr := records.Statuses(ctx, j.Ref.Root())
		alerts, alertErr := records.Alerts(ctx, j.Ref)
		if err := cmp.Or(readable(statusErr), readable(alertErr)); err != nil {
			return err
		}
		for _, alert := range alerts {
			if isDealtWith(alert) {
				j.Resolved = append(j.Resolved, alert.Key)
			}
			if alert.Key == j.Alert && alert.Deletion != nil {
				j.Operation = alert.Deletion.Operation
			}
		}
		refs := []resource.Ref{j.Ref}
		for _, status := range statuses {
			refs = append(refs, status.Ref)
		}
		tx := records.Begin(ctx)
		family, err := tx.Family(j.Ref.Root())
		if err == nil {
			j.family = family
			_, err = tx.Recall(family, refs)
		}
		return err
	})
}

// readable passes over damaged records, which must not stand in the way of a recovery.
func readable(err error) error {
	if errors.Is(err, state.ErrUnreadable) {
		return nil
	}
	return err
}

// isDealtWith is false of a warning that only expired.
func isDealtWith(alert *state.Alert) bool { return alert.Resolved && !alert.Expired() }

func (j *job) warnf(format string, args ...any) {
	j.Warnings = append(j.Warnings, fmt.Sprintf(format, args...))
}

// lostAt is when the deletion began, or the time to go back to.
func (j *job) lostAt() time.Time {
	if j.way.Deleted == nil {
		return j.To
	}
	return j.way.Deleted.Deletion.Operation.Time
}

// lost names this loss as a command must.
func (j *job) lost() notify.Lost {
	lost := notify.Lost{Ref: j.Ref}
	switch {
	case !j.To.IsZero():
		lost.Flags = []string{"--to", j.To.UTC().Format(time.RFC3339)}
	case j.Alert != "":
		lost.Flags = []string{"--alert", j.Alert}
	case j.way.Live != nil && j.way.Deleted != nil:
		lost.Flags = []string{"--deleted"}
	}
	return lost
}

// planRecovery is for a deletion that has ended, or an earlier time of a live instance.
func (j *job) planRecovery(ctx context.Context, now time.Time) error {
	if j.way.Has(cloud.Replica) && j.incident != nil {
		return j.planReplica(ctx)
	}
	way := &j.way.Recovery
	if j.Backup != "" {
		*way = cloud.Recovery{Route: cloud.FromBackup, Backup: j.Backup, Backups: way.Backups}
	}
	if err := j.pickTarget(ctx); err != nil {
		return err
	}
	j.describeRoute()
	j.Warnings = append(j.Warnings, notify.Caveats(j.lost(), *way)...)
	j.warnOfOtherLosses()
	switch way.Route {
	case "":
		return fmt.Errorf("what is left of %s cannot be told: %s", j.Ref, way.Error)
	case cloud.Vault:
		j.ByHand = append(j.ByHand, Step{What: "List the vault's backups. Change --project if the vault is in another.", Command: cloud.CommandsFor(j.Ref).RestoreCommand(j.Ref, *way)})
	case cloud.NoRoute:
		if way.Has(cloud.Replica) && j.way.Deleted.Deletion.Alert != "" {
			j.ByHand = append(j.ByHand, Step{What: "Create it again from its primary, with the rest of its incident.", Command: incidentCommand(j.way.Deleted.Deletion.Alert)})
		}
		if !way.Deadline.IsZero() {
			j.byHand("Ask Google's Customer Care to recover the instance, before " + state.When(way.Deadline) + ". That is not promised.")
		}
	default:
		if err := cmp.Or(j.findLastGood(ctx, now), j.findReplicas(ctx)); err != nil {
			return err
		}
		j.addSteps()
		j.warnOfNodeCounts()
		j.handOver()
	}
	return nil
}

func (j *job) isOfThisLoss(run *state.Recovering) bool {
	if j.way.Deleted == nil {
		return !j.To.IsZero() && run.To.Equal(j.To)
	}
	return run.Undoes(j.way.Deleted.Deletion)
}

// describeRoute brings the plan up to date with the source and the target.
func (j *job) describeRoute() {
	way := &j.way.Recovery
	way.Target, way.Caveats = j.target.String(), slices.DeleteFunc(way.Caveats, func(c cloud.Caveat) bool { return c == cloud.TargetExists })
	j.Route, j.RestoresTo, j.Until = way.Route, way.RestoresTo, way.Until
	switch {
	case way.Route == cloud.FromBackup && way.RestoresTo.IsZero():
		j.Summary = "It is restored from " + cmp.Or(way.Backup, "a backup") + ". Holdfast has not checked what that holds."
	case !j.To.IsZero():
		j.Summary = notify.AsItWasSentence(j.lost(), j.To, *way)
	default:
		j.Summary = notify.RouteSentence(j.lost(), j.lostAt(), *way)
	}
	if way.Restores() || way.Route == cloud.Rebuild {
		j.Target = way.Target
	}
}

func (j *job) warnOfOtherLosses() {
	for _, other := range j.way.Status.Generations {
		r := other.Deletion
		if r != nil && j.way.Deleted != nil && r != j.way.Deleted.Deletion && r.OwesAlert() && r.Alert != "" && !slices.Contains(j.incident, r.Alert) {
			j.warnf("Another of this name was deleted at %s. For that one, run: %s", state.When(r.Operation.Time), notify.Lost{Ref: j.Ref}.Recover("--alert", r.Alert))
		}
	}
}
