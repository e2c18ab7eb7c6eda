// Package restore plans the recovery of a lost resource, and carries the plan out with the credentials of the person who asks.
// It never deletes, and never restores onto a name that exists.
package restore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/decide/forecast"
	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/reconcile"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/notify"
)

// Plan is how to recover a resource or, if the resource is not Deleted, what could be recovered if it were.
type Plan struct {
	Resource   string      `json:"resource"`
	Deleted    bool        `json:"deleted"`
	Route      cloud.Route `json:"route"`
	RestoresTo time.Time   `json:"restoresTo,omitzero"`
	// Until is about when the route expires.
	Until    time.Time `json:"until,omitzero"`
	Target   string    `json:"target,omitempty"`
	Summary  string    `json:"summary"`
	Warnings []string  `json:"warnings"`
	// Reverted are the changes that the recovery leaves out.
	Reverted []Reverted `json:"reverted"`
	// Steps are what Run does, and ByHand is what is left to a person.
	Steps  []Step `json:"steps"`
	ByHand []Step `json:"byHand"`
	// Terraform is the HCL that hands the resource back to Terraform.
	Terraform string `json:"terraform,omitempty"`
	// Recovered is set once the resource is back. It is also set for a live resource that an earlier recovery created.
	Recovered bool `json:"recovered"`
	// Deleting is set while the deletion has not ended, so that a final backup may not exist yet.
	Deleting bool `json:"deleting,omitempty"`
	// Error is why one resource of an incident could not be planned or recovered.
	Error string `json:"error,omitempty"`

	job *Job
}

// Step is one thing to do.
type Step struct {
	What    string `json:"what"`
	Command string `json:"command,omitempty"`
	// Manual is set if Run cannot take the step, and stops until a person has.
	Manual bool `json:"manual,omitempty"`
	// Request is the call that creates something. It never holds a password.
	Request *diff.Call `json:"request,omitempty"`

	run func(context.Context) error
}

// Plan reads the resource and its backups afresh. It changes nothing.
func (r Restorer) Plan(ctx context.Context, request Request) (*Plan, error) {
	j := newJob(r, request)
	if err := j.plan(ctx); err != nil {
		return nil, err
	}
	j.writeTerraform(ctx)
	return j.Plan, checkKept(request.Keep, j.Plan)
}

// plan puts first whatever the project has lost, such as its billing or an API, since nothing can be read or restored without it.
func (j *Job) plan(ctx context.Context) error {
	err := j.assess(ctx)
	if err == nil && len(j.Steps) == 0 {
		return nil
	}
	lost := j.lostAmong(ctx, cloud.ImpliedNeeds(j.Ref.Root()))
	if err != nil && len(lost) > 0 {
		return errors.Join(err, blockedBy(lost[0]))
	}
	for _, c := range slices.Backward(lost) {
		j.Steps = slices.Insert(j.Steps, 0, unblock(c))
	}
	return err
}

func (j *Job) assess(ctx context.Context) error {
	if !j.Ref.Kind.HasStatus() {
		j.Route, j.Summary = cloud.NoRoute, "A deleted backup cannot be restored."
		return nil
	}
	now, err := j.Now(ctx)
	if err := cmp.Or(err, j.checkFlags(now)); err != nil {
		return err
	}
	if err := j.load(ctx); err != nil {
		return err
	}
	j.Loss, err = reconcile.AssessRecovery(ctx, j.Services, j.Family, j.Question, now)
	if err != nil {
		return j.withChoices(err)
	}
	j.Ref, j.Destination, j.Planned = j.Loss.Status.Ref, j.Loss.Status.Ref, now
	j.noteUnstored(j.Loss)
	j.checkpoints[j.Ref] = j.Loss.Status.Recovering
	if run := j.Loss.Status.Recovering; run != nil && j.isOfThisLoss(run) {
		j.Checkpoint = *run
	}
	deleted := j.Loss.Deleted
	if err := j.findDestination(ctx); err != nil {
		return err
	}
	recovered := deleted != nil && deleted.Deletion.RecoveredAs != "" && j.Checkpoint.At.IsZero()
	recoveredAsAsked := recovered && (j.As == "" || j.As == path.Base(deleted.Deletion.RecoveredAs))
	switch {
	case !j.To.IsZero():
		return j.planRecovery(ctx)
	case deleted == nil || !deleted.Deletion.Gone():
		earlier := j.Loss.Status.LastDeleted()
		j.Recovered = deleted == nil && earlier != nil && earlier.Deletion.RecoveredAs == j.Ref.String()
		if j.Recovered {
			if !j.IsDatabase() {
				j.Target = j.Ref.String()
			}
			j.recallManualSteps(earlier.Deletion)
		} else if deleted == nil && j.Backup != "" {
			return fmt.Errorf("%s exists, and --backup is for a deletion: pass --to with %s for a copy as of an earlier time, or --deleted for an earlier one of this name",
				j.Ref, j.Ref.Root())
		}
		return j.predict(ctx, now)
	case recoveredAsAsked && j.Backup == "":
		latest, err := j.latestCopy(ctx, deleted.Deletion)
		if err != nil {
			j.lostAgain = errors.As(err, new(lostAgainError))
			return err
		}
		if !j.wasLeftBehind() {
			j.describeRecovered(latest)
			return nil
		}
	}
	j.Deleted = true
	return j.planRecovery(ctx)
}

// describeRecovered is the plan for a loss that an earlier run has undone.
func (j *Job) describeRecovered(as resource.Ref) {
	j.Deleted, j.Recovered, j.Destination, j.Target = true, true, as, as.String()
	j.Route, j.Summary = cmp.Or(j.Loss.Route, cloud.NoRoute), "It has been recovered as "+j.Target+"."
	j.recallManualSteps(j.Loss.Deleted.Deletion)
	if j.holdsData() && !j.Loss.Has(cloud.Replica) {
		j.Summary += " To restore it once more, give --as a name that is free, which may be the old one."
	}
	if j.whyNoRoot != "" {
		j.Warnf("%s", j.whyNoRoot)
	}
}

// withChoices adds to an AmbiguousError a command for each deletion that may be meant.
func (j *Job) withChoices(err error) error {
	several, ambiguous := errors.AsType[*forecast.AmbiguousError](err)
	if !ambiguous {
		return err
	}
	lines := []error{err}
	for _, open := range several.Open {
		lines = append(lines, fmt.Errorf("for the one %s: %s", open.Deletion.Reason(), j.Lost().Recover("--alert", open.Deletion.Alert)))
	}
	return errors.Join(lines...)
}

func (j *Job) checkFlags(now time.Time) error {
	switch {
	case !j.holdsData() && (j.Backup != "" || j.As != ""):
		return fmt.Errorf("%s is rebuilt under its old name, from its configuration: leave out --as and --backup", j.Ref)
	case j.Via != "" && !j.IsDatabase() && j.Incident == nil:
		return fmt.Errorf("--via is for a database, and %s is none", j.Ref)
	case j.To.After(now):
		return fmt.Errorf("--to is %s, which has not come yet", state.When(j.To))
	}
	return nil
}

func (j *Job) holdsData() bool { return cloud.HoldsData(j.Ref.Kind) }

// IsDatabase reports whether the lost resource is a child that holds data.
func (j *Job) IsDatabase() bool { return j.holdsData() && !j.Ref.IsRoot() }

// Warnf adds a warning to the plan.
func (j *Job) Warnf(format string, args ...any) {
	j.Warnings = append(j.Warnings, fmt.Sprintf(format, args...))
}

// LostAt is when the deletion began, or the time to go back to.
func (j *Job) LostAt() time.Time {
	if j.Loss.Deleted == nil {
		return j.To
	}
	return j.Loss.Deleted.Deletion.Operation.Time
}

// Lost identifies this loss for a printed command.
func (j *Job) Lost() notify.Lost {
	lost := notify.Lost{Ref: j.Ref}
	switch {
	case !j.To.IsZero():
		lost.Flags = []string{"--to", j.To.UTC().Format(time.RFC3339)}
	case j.Alert != "":
		lost.Flags = []string{"--alert", j.Alert}
	case j.Loss.Live != nil && j.Loss.Deleted != nil:
		lost.Flags = []string{"--deleted"}
	}
	return lost
}

// planRecovery plans for a deletion that has ended, or for a copy of a live instance as of an earlier time.
func (j *Job) planRecovery(ctx context.Context) error {
	newMethod := j.Methods[j.Ref.Kind.Root()]
	if newMethod == nil {
		return fmt.Errorf("%s is only watched, so bring it back by hand: holdfast explain %[1]s shows its last configuration", j.Ref)
	}
	j.method = newMethod(j)
	if err := j.method.Plan(ctx); err != nil || len(j.Steps) == 0 {
		return err
	}
	if err := j.checkRoute(); err != nil {
		return err
	}
	if err := j.addRevocations(ctx); err != nil {
		return err
	}
	j.warnOfDestination()
	j.listManualSteps()
	if j.Loss.Blocked() {
		j.Steps = slices.Insert(j.Steps, 0, unblock(*j.Loss.Blocker))
	}
	return nil
}

func (j *Job) isOfThisLoss(run *state.Recovering) bool {
	if j.Loss.Deleted == nil {
		return !j.To.IsZero() && run.To.Equal(j.To)
	}
	return run.Undoes(j.Loss.Deleted.Deletion)
}
