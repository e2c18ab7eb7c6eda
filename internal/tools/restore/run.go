package restore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/reconcile"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// Run carries out a plan's steps. Each step reads before it writes, so after an interruption a new plan continues where this one stopped.
// A run that is overtaken plans again, so that two people who recover at once end up with the same copy.
func (r Restorer) Run(ctx context.Context, plan *Plan) error {
	err := plan.job.run(ctx)
	for i := 0; i < maxNewPlans && errors.Is(err, reconcile.ErrOvertaken); i++ {
		plan.job.Progressf("Planning again, because %v.", err)
		// The pause lets the other run store its operation.
		if err := cmp.Or(r.Wait(ctx), r.planAgain(ctx, plan)); err != nil {
			return err
		}
		switch {
		case len(plan.Steps) > 0:
			err = plan.job.run(ctx)
		case plan.Recovered:
			plan.job.writeTerraform(ctx)
			return nil
		default:
			return errors.New(plan.Summary)
		}
	}
	return err
}

const maxNewPlans = 3

// planAgain replaces a plan with a new one for the same loss.
func (r Restorer) planAgain(ctx context.Context, plan *Plan) error {
	j := newJob(r, plan.job.Request)
	if deleted := plan.job.Loss.Deleted; deleted != nil {
		j.Alert, j.Question.Deleted = deleted.Deletion.Alert, true
	}
	*plan = *j.Plan
	j.Plan = plan
	return j.plan(ctx)
}

func (j *Job) run(ctx context.Context) error {
	// A run that fails must not leave blocks for a name that it never took.
	j.Terraform = ""
	if err := j.storeEvidence(ctx); err != nil {
		return err
	}
	for i, step := range j.Steps {
		j.Progressf("[%d/%d] %s", i+1, len(j.Steps), step.What)
		if err := j.checkTarget(ctx); err != nil {
			return err
		}
		if err := step.run(ctx); err != nil {
			return err
		}
	}
	j.Recovered = j.Recovered || !j.To.IsZero()
	if len(j.unstored) > 0 && !j.Recovered {
		// The deletion's alert has been raised since the plan, and a manual step names its key.
		j.Failures = append(j.Failures, j.load(ctx))
	}
	j.listManualSteps()
	j.writeTerraform(ctx)
	return errors.Join(append(j.Failures, j.resolveIncidentIfLast(ctx))...)
}

// Progressf tells the person how the run is going.
func (j *Job) Progressf(format string, args ...any) {
	j.Progress(j.Resource, fmt.Sprintf(format, args...))
}

// Service returns the client for the lost resource's service.
func (j *Job) Service() cloud.Writer { return j.Services[j.Ref.Root().Kind].(cloud.Writer) }

// retryAfter waits and returns nil if the write was not made and may succeed later. Otherwise it says what went wrong.
func (j *Job) retryAfter(ctx context.Context, write cloud.Write, err error) error {
	switch cloud.FaultOf(err) {
	case cloud.Later:
		j.Progressf("Waiting, because Google says: %v", err)
		return j.Wait(ctx)
	case cloud.Uncertain:
		return fmt.Errorf("%s may or may not have been sent (%w): run this again to go on", write.Call.Method, err)
	}
	return fmt.Errorf("%s on %s was refused: %w", write.Call.Method, write.Ref, err)
}

// waitFor pauses once, and says what for. unread is the error of the last read of it, or nil.
func (j *Job) waitFor(ctx context.Context, what string, unread error) error {
	if unread != nil {
		what += ", which cannot be read for now: " + unread.Error()
	}
	j.Progressf("Waiting for %s.", what)
	return j.Wait(ctx)
}

// Follow waits for an operation to end, and returns it as it ended.
func (j *Job) Follow(ctx context.Context, op audit.Operation) (audit.Operation, error) {
	var unread error
	for id, root := op.ID, op.Root(); !op.Done(); {
		if err := j.waitFor(ctx, "operation "+id, unread); err != nil {
			return op, err
		}
		latest, err := j.Service().Operation(ctx, root, id)
		if err == nil {
			op = latest
		} else if !cloud.FaultOf(err).Retryable() {
			return op, fmt.Errorf("cannot follow operation %s: %w", id, err)
		}
		unread = err
	}
	if op.Refused() {
		return op, &cloud.Error{Fault: cloud.Refused, Message: fmt.Sprintf("operation %s failed: %s", op.ID, op.Error)}
	}
	return op, nil
}

// Find reads a resource. It returns nil if the resource is known not to exist.
func (j *Job) Find(ctx context.Context, ref resource.Ref) (*cloud.Resource, error) {
	root, err := j.Service().Get(ctx, ref.Root())
	switch {
	case ref.IsRoot() && cloud.FaultOf(err) == cloud.NotFound:
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("cannot read %s: %w", ref.Root(), err)
	case ref.IsRoot():
		return &root, nil
	}
	children, err := j.Service().Children(ctx, root)
	return state.Find(children, func(child cloud.Resource) bool { return child.Names(child.Ref, ref) }), err
}

// Await waits until ref is ready and nothing runs on its family. A restore may go on after its instance looks ready.
func (j *Job) Await(ctx context.Context, ref resource.Ref) error {
	for {
		live, findErr := j.Find(ctx, ref)
		operations, err := j.Service().Operations(ctx, ref.Root())
		failed := ref == j.Into && slices.ContainsFunc(operations, func(op audit.Operation) bool { return op.ID == j.Checkpoint.Operation && op.Refused() })
		err = cmp.Or(findErr, err)
		switch {
		case cloud.FaultOf(err).Retryable():
		case err != nil:
			return err
		case live != nil && (failed || live.Phase == cloud.Unhealthy):
			return FailedToStart(ref)
		case slices.ContainsFunc(operations, func(op audit.Operation) bool { return !op.Done() }):
		case live == nil:
			return fmt.Errorf("%s does not exist: run this again", ref)
		case live.Phase == cloud.Ready:
			return nil
		}
		if err := j.waitFor(ctx, ref.String(), err); err != nil {
			return err
		}
	}
}

// Send makes one follow-up write, and waits for it. If the write was not sent and there is no error, read again and retry.
func (j *Job) Send(ctx context.Context, write cloud.Write) (sent bool, err error) {
	op, err := j.Service().Send(ctx, write)
	if err != nil {
		return cloud.FaultOf(err) != cloud.Later, j.retryAfter(ctx, write, err)
	}
	_, err = j.Follow(ctx, op)
	return true, err
}
