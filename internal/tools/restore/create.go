package restore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/reconcile"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/notify"
)

type notMade struct{ error }

func (e notMade) Unwrap() error { return e.error }

// IsNotMade reports whether Google refused to begin creating a resource, so that another name or source may be tried.
func IsNotMade(err error) bool {
	_, is := errors.AsType[notMade](err)
	return is
}

// Make sends the write that creates ref, and waits for it. A restore overwrites, so the name is checked just before each call.
// note records each attempt, with its operation once that is known, so that a later run can tell what this run created.
// note gets a zero time if nothing was created.
func (j *Job) Make(ctx context.Context, ref resource.Ref, write cloud.Write, note func(at time.Time, operation string) error) (op audit.Operation, _ error) {
	for {
		now, err := j.Now(ctx)
		if err == nil {
			err = note(now, "")
		}
		if err == nil {
			op, err = j.sendIfAbsent(ctx, ref, write)
		}
		switch {
		case IsNotMade(err), errors.Is(err, reconcile.ErrOvertaken):
			return op, cmp.Or(note(time.Time{}, ""), err)
		case err != nil:
			return op, err
		case op.ID != "":
			if err := note(now, op.ID); err != nil {
				return op, err
			}
			return j.Follow(ctx, op)
		}
	}
}

// Create creates Into, waits until it is ready, and remembers its creation time.
func (j *Job) Create(ctx context.Context, write cloud.Write) error {
	op, err := j.Make(ctx, j.Into, write, func(at time.Time, operation string) error {
		if at.IsZero() {
			j.Checkpoint = state.Recovering{}
			return j.SaveCheckpointOf(ctx, j.Ref, nil)
		}
		j.Checkpoint = state.Recovering{Target: j.Into, At: at, Operation: operation, CreatedAt: j.Checkpoint.CreatedAt}
		if j.Loss.Restores() {
			j.Checkpoint.Source = new(j.Loss.Recovery)
		}
		return j.SaveCheckpoint(ctx)
	})
	if err == nil {
		err = j.Await(ctx, j.Into)
	}
	if err != nil {
		return err
	}
	live, err := j.Find(ctx, j.Into)
	switch {
	case err != nil:
		return err
	case live == nil || !op.End.IsZero() && live.CreateTime.After(op.End.Add(state.ClockSkew)):
		return j.replaced()
	}
	j.Created = live.CreateTime
	return nil
}

// checkTarget fails if another resource has replaced the copy, as Terraform may do while the recovery waits.
func (j *Job) checkTarget(ctx context.Context) error {
	if j.Created.IsZero() {
		return nil
	}
	live, err := j.Find(ctx, j.Into)
	if err == nil && (live == nil || !live.CreateTime.Equal(j.Created)) {
		return j.replaced()
	}
	return err
}

func (j *Job) replaced() error {
	lost := notify.Lost{Ref: j.Ref, Flags: j.Lost().Flags}
	if j.Loss.Deleted != nil && j.Loss.Deleted.Deletion.Alert != "" {
		lost.Flags = []string{"--alert", j.Loss.Deleted.Deletion.Alert}
	}
	return fmt.Errorf("%s has been deleted or replaced since it was restored. Stop whoever did that, and run: %s", j.Into, lost.Recover("--run"))
}

// sendIfAbsent sends the write that creates ref. If it returns neither an operation nor an error, Google was busy: call it again.
func (j *Job) sendIfAbsent(ctx context.Context, ref resource.Ref, write cloud.Write) (audit.Operation, error) {
	if live, err := j.Find(ctx, ref); err != nil || live != nil {
		return audit.Operation{}, cmp.Or(err, fmt.Errorf("%w: %s has appeared meanwhile, and is left as it is", reconcile.ErrOvertaken, ref))
	}
	op, err := j.Service().Send(ctx, write)
	if err == nil {
		return op, nil
	}
	if !cloud.FaultOf(err).Retryable() {
		return op, notMade{j.retryAfter(ctx, write, err)}
	}
	return op, j.retryAfter(ctx, write, err)
}

// Creation returns the call that creates ref with these fields. root is nil if ref is itself a root.
func Creation(ref resource.Ref, spec map[string]any, root *cloud.Resource) cloud.Write {
	in := diff.Input{Target: ref.DiffTarget(), Spec: spec}
	if !ref.IsRoot() {
		in.Parent = root.Raw
	}
	return cloud.Write{Ref: ref, Call: diff.Creation(in)}
}

// FailedToStart is the error for a resource that was created, but cannot be used.
func FailedToStart(ref resource.Ref) error {
	return fmt.Errorf("%s has failed to start, and is left as it is for you to delete. Run this again to try under another name", ref)
}

// MayConcern reports whether one of a root's listed operations may be on ref. Google's list does not name every child.
func MayConcern(op audit.Operation, ref resource.Ref) bool {
	return op.Kind == ref.Kind && (op.Name == "" || ref.Kind.ListsAs(op.Name, ref.Name))
}

// WasCreated reports whether Google's operations show that ref was created by the call whose checkpoint has the given time.
func (j *Job) WasCreated(ctx context.Context, ref resource.Ref, noted time.Time) (bool, error) {
	if noted.IsZero() {
		return false, nil
	}
	operations, err := j.Service().Operations(ctx, ref.Root())
	if err != nil {
		return false, fmt.Errorf("cannot tell how %s came to exist: %w", ref, err)
	}
	for _, op := range operations {
		isIts := MayConcern(op, ref) && !op.Refused()
		switch {
		case isIts && op.Verb == audit.Create && op.Time.Sub(noted).Abs() <= state.CallWindow:
			return true, nil
		case isIts && op.Verb == audit.Delete:
			return false, nil
		}
	}
	return false, nil
}
