package restore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/reconcile"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/google/store"
	"github.com/holdfast/holdfast/internal/notify"
)

// Run carries out a plan's steps. Each reads before it writes, so after an interruption a new plan goes on where this one stopped.
func (r Restorer) Run(ctx context.Context, plan *Plan) error {
	j := plan.job
	// A run that fails must not leave blocks for a name that it never took.
	j.Terraform = ""
	for i, step := range plan.Steps {
		j.progressf("[%d/%d] %s", i+1, len(plan.Steps), step.What)
		if err := j.checkTarget(ctx); err != nil {
			return err
		}
		if err := step.run(ctx); err != nil {
			return err
		}
	}
	j.Recovered = j.Recovered || !j.To.IsZero()
	j.handOver()
	j.handBack(ctx)
	return errors.Join(append(j.failures, j.resolveAround(ctx))...)
}

func (j *job) progressf(format string, args ...any) {
	j.Progress(j.Resource, fmt.Sprintf(format, args...))
}

func (j *job) service() cloud.Writer { return j.Services[j.Ref.Root().Kind].(cloud.Writer) }

// update changes the records as the functions would.
func (r Restorer) update(ctx context.Context, change func(context.Context, *reconcile.Engine) error) error {
	return r.Connect(ctx, func(ctx context.Context, records *store.Store, now time.Time) error {
		return change(ctx, reconcile.ForCommands(records, notify.Describe, now))
	})
}

// note stores how far the recovery has got.
func (j *job) note(ctx context.Context) error {
	run := j.noted
	run.Contested = j.contested
	if run.To = j.To; j.way.Deleted != nil {
		run.Deleted = j.way.Deleted.Deletion.Latest
	}
	return j.noteOn(ctx, j.Ref, &run)
}

func (j *job) noteOn(ctx context.Context, lost resource.Ref, run *state.Recovering) error {
	return j.update(ctx, func(ctx context.Context, engine *reconcile.Engine) error { return engine.Recovering(ctx, lost, run) })
}

// retryAfter waits if the write was not made and may be later, and otherwise says what went wrong.
func (j *job) retryAfter(ctx context.Context, write cloud.Write, err error) error {
	switch cloud.FaultOf(err) {
	case cloud.Later:
		j.progressf("Waiting, because Google says: %v", err)
		return j.Wait(ctx)
	case cloud.Uncertain:
		return fmt.Errorf("%s may or may not have been sent (%w): run this again to go on", write.Call.Method, err)
	}
	return fmt.Errorf("%s on %s was refused: %w", write.Call.Method, write.Ref, err)
}

// follow waits for an operation to end.
func (j *job) follow(ctx context.Context, op audit.Operation) error {
	_, err := j.followed(ctx, op)
	return err
}

// followed is follow, and also returns the operation as it ended.
func (j *job) followed(ctx context.Context, op audit.Operation) (audit.Operation, error) {
	for id, root := op.ID, op.Root(); !op.Done(); {
		j.progressf("Waiting for operation %s.", id)
		if err := j.Wait(ctx); err != nil {
			return op, err
		}
		latest, err := j.service().Operation(ctx, root, id)
		if err == nil {
			op = latest
		} else if !cloud.FaultOf(err).Retryable() {
			return op, fmt.Errorf("cannot follow operation %s: %w", id, err)
		}
	}
	if op.Refused() {
		return op, &cloud.Error{Fault: cloud.Refused, Message: fmt.Sprintf("operation %s failed: %s", op.ID, op.Error)}
	}
	return op, nil
}

// find returns nil if the resource is known not to exist.
func (j *job) find(ctx context.Context, ref resource.Ref) (*cloud.Resource, error) {
	root, err := j.service().Get(ctx, ref.Root())
	switch {
	case ref.IsRoot() && cloud.FaultOf(err) == cloud.NotFound:
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("cannot read %s: %w", ref.Root(), err)
	case ref.IsRoot():
		return &root, nil
	}
	children, err := j.service().Children(ctx, root)
	if i := slices.IndexFunc(children, func(child cloud.Resource) bool { return child.Names(child.Ref, ref) }); i >= 0 {
		return &children[i], nil
	}
	return nil, err
}

// await waits until ref is ready and nothing runs on its family. A restore may go on after its instance looks ready.
func (j *job) await(ctx context.Context, ref resource.Ref) error {
	for {
		live, findErr := j.find(ctx, ref)
		operations, err := j.service().Operations(ctx, ref.Root())
		made, _ := lastCopy(operations, *cmp.Or(live, &cloud.Resource{}))
		switch err = cmp.Or(findErr, err); {
		case cloud.FaultOf(err).Retryable():
		case err != nil:
			return err
		case live != nil && (ref == j.target && made.Refused() || live.Phase == cloud.Unhealthy):
			return failedToStart(ref)
		case slices.ContainsFunc(operations, func(op audit.Operation) bool { return !op.Done() }):
		case live == nil:
			return fmt.Errorf("%s does not exist: run this again", ref)
		case live.Phase == cloud.Ready:
			return nil
		}
		j.progressf("Waiting for %s.", ref)
		if err := j.Wait(ctx); err != nil {
			return err
		}
	}
}

// send makes one further write, and waits for it. If it was not sent and there is no error, read again and send that.
func (j *job) send(ctx context.Context, write cloud.Write) (sent bool, err error) {
	op, err := j.service().Send(ctx, write)
	if err != nil {
		return cloud.FaultOf(err) != cloud.Later, j.retryAfter(ctx, write, err)
	}
	return true, j.follow(ctx, op)
}
