package restore

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/notify"
)

// notMade is the error for a target that Google would not begin to make, so that another name or source may be tried.
type notMade struct{ error }

func (e notMade) Unwrap() error { return e.error }

// create makes the target. A restore overwrites, and the question may have stood for a while, so the name is read just before each call.
func (j *job) create(ctx context.Context, write cloud.Write) (err error) {
	if write.Password, err = j.password(ctx, j.Ref); err != nil {
		return err
	}
	for {
		if j.noted = (state.Recovering{Target: j.target}); j.holdsData() {
			j.noted.Source = new(j.way.Recovery)
		}
		if j.noted.At, err = j.Now(ctx); err != nil {
			return err
		}
		if err := j.note(ctx); err != nil {
			return err
		}
		op, err := j.sendIfAbsent(ctx, j.target, write)
		switch _, refused := errors.AsType[notMade](err); {
		case refused:
			// Whatever takes the name from now on is somebody else's.
			j.noted = state.Recovering{}
			return cmp.Or(j.noteOn(ctx, j.Ref, nil), err)
		case err != nil:
			return err
		case op.ID != "":
			j.noted.Operation = op.ID
			if err := j.note(ctx); err != nil {
				return err
			}
			return j.awaitTarget(ctx, op)
		}
	}
}

// awaitTarget waits for the operation that makes the target, and remembers which resource that made.
func (j *job) awaitTarget(ctx context.Context, op audit.Operation) error {
	op, err := j.followed(ctx, op)
	if err != nil {
		return err
	}
	if err := j.await(ctx, j.target); err != nil {
		return err
	}
	live, err := j.find(ctx, j.target)
	if err == nil && (live == nil || !op.End.IsZero() && live.CreateTime.After(op.End.Add(state.ClockSkew))) {
		return j.replaced()
	}
	if err == nil {
		j.created = live.CreateTime
	}
	return err
}

// checkTarget fails if something else has taken the copy's place, as Terraform's replacement may while this waits.
func (j *job) checkTarget(ctx context.Context) error {
	if j.created.IsZero() {
		return nil
	}
	live, err := j.find(ctx, j.target)
	if err == nil && (live == nil || !live.CreateTime.Equal(j.created)) {
		return j.replaced()
	}
	return err
}

func (j *job) replaced() error {
	lost := notify.Lost{Ref: j.Ref, Flags: j.lost().Flags}
	if j.way.Deleted != nil && j.way.Deleted.Deletion.Alert != "" {
		lost.Flags = []string{"--alert", j.way.Deleted.Deletion.Alert}
	}
	return fmt.Errorf("%s has been deleted or replaced since it was restored. Stop whoever did that, and run: %s", j.target, lost.Recover("--run"))
}

// sendIfAbsent sends the write that makes ref. If there is neither an operation nor an error, Google was busy: call it again.
func (j *job) sendIfAbsent(ctx context.Context, ref resource.Ref, write cloud.Write) (audit.Operation, error) {
	if live, err := j.find(ctx, ref); err != nil || live != nil {
		return audit.Operation{}, cmp.Or[error](err, notMade{fmt.Errorf("%s has appeared meanwhile, and is left as it is", ref)})
	}
	op, err := j.service().Send(ctx, write)
	if err == nil {
		return op, nil
	}
	if fault := cloud.FaultOf(err); fault != cloud.Later && fault != cloud.Uncertain {
		return op, notMade{j.retryAfter(ctx, write, err)}
	}
	return op, j.retryAfter(ctx, write, err)
}

// makeCopy tries each free name and then, if Google refuses a clone, the best backup.
func (j *job) makeCopy(ctx context.Context) (err error) {
	for {
		for _, name := range j.names {
			if err != nil {
				j.warnf("It went to %s, after a first attempt failed: %v.", name, err)
			}
			j.target = name
			j.describeRoute()
			write := j.copying()
			j.Steps[0].Request, j.Steps[0].What = &write.Call, j.copyingWords()
			err = j.create(ctx, write)
			switch _, refused := errors.AsType[notMade](err); {
			case !refused && cloud.FaultOf(err) == cloud.Refused && j.fallback != nil:
				return fmt.Errorf("%w. Run this again for another clone or, to restore a backup instead: %s", err, j.lost().Recover("--run", "--backup", j.fallback.Backup))
			case !refused:
				return err
			}
		}
		// A lack of permission is no reason to give up the writes since the backup.
		if j.fallback == nil || cloud.FaultOf(err) != cloud.Refused {
			return err
		}
		j.way.Recovery, j.fallback = *j.fallback, nil
	}
}
