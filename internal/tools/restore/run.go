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
		if err := step.run(ctx); err != nil {
			return err
		}
	}
	j.Recovered = j.Recovered || !j.To.IsZero()
	j.handOver()
	j.handBack(ctx)
	return errors.Join(j.failures...)
}

func (j *job) progressf(format string, args ...any) {
	j.Progress(j.Resource, fmt.Sprintf(format, args...))
}

func (j *job) service() cloud.Writer { return j.Services[j.Ref.Root().Kind].(cloud.Writer) }

// update changes the records as the functions would.
func (j *job) update(ctx context.Context, change func(context.Context, *reconcile.Engine) error) error {
	return j.Connect(ctx, func(ctx context.Context, records *store.Store, now time.Time) error {
		return change(ctx, reconcile.ForCommands(records, notify.Describe, now))
	})
}

// note stores how far the recovery has got.
func (j *job) note(ctx context.Context) error {
	run := j.noted
	if run.To = j.To; j.way.Deleted != nil {
		run.Deleted = j.way.Deleted.Deletion.Latest
	}
	return j.noteOn(ctx, j.Ref, &run)
}

func (j *job) noteOn(ctx context.Context, lost resource.Ref, run *state.Recovering) error {
	return j.update(ctx, func(ctx context.Context, engine *reconcile.Engine) error { return engine.Recovering(ctx, lost, run) })
}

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
			if err := j.follow(ctx, op); err != nil {
				return err
			}
			return j.await(ctx, j.target)
		}
	}
}

// sendIfAbsent sends the write that makes ref. If there is neither an operation nor an error, Google was busy: call it again.
func (j *job) sendIfAbsent(ctx context.Context, ref resource.Ref, write cloud.Write) (audit.Operation, error) {
	if live, err := j.find(ctx, ref); err != nil || live != nil {
		return audit.Operation{}, cmp.Or[error](err, notMade{fmt.Errorf("%s has appeared meanwhile, so nothing was sent", ref)})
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
				j.warnf("Going on with %s, since %v.", name, err)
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
	for id, root := op.ID, op.Root(); !op.Done(); {
		j.progressf("Waiting for operation %s.", id)
		if err := j.Wait(ctx); err != nil {
			return err
		}
		latest, err := j.service().Operation(ctx, root, id)
		if err == nil {
			op = latest
		} else if !cloud.FaultOf(err).Retryable() {
			return fmt.Errorf("cannot follow operation %s: %w", id, err)
		}
	}
	if op.Refused() {
		return &cloud.Error{Fault: cloud.Refused, Message: fmt.Sprintf("operation %s failed: %s", op.ID, op.Error)}
	}
	return nil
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

// Outcome says where the resource stands after a run.
func (p *Plan) Outcome() string {
	switch j := p.job; {
	case p.Error != "" && p.Recovered:
		return p.Label() + " is back, but " + p.Error
	case p.Error != "":
		return p.Label() + " is not back: " + p.Error
	case p.Recovered && !j.To.IsZero():
		return fmt.Sprintf("%s as of %s is in %s.", p.Resource, state.When(p.RestoresTo), p.Target)
	case p.Recovered && (j.isDatabase() || cmp.Or(p.Target, p.Resource) == p.Resource):
		return p.Label() + " is back."
	case p.Recovered:
		return fmt.Sprintf("%s is back, in %s.", p.Label(), p.Target)
	case p.Route == cloud.NoRoute:
		return p.Label() + " has no way back."
	case p.Route == cloud.Vault:
		return p.Label() + " is not back: one of the backups in its vault must be chosen."
	}
	return fmt.Sprintf("%s is not back yet. Its data is in %s.", p.Label(), p.Target)
}

// Label is the resource's REF, with the time of this deletion if the incident has another under that name.
func (p *Plan) Label() string {
	j := p.job
	isAnother := func(g state.Generation) bool {
		return g.Deletion != nil && g.Deletion.Alert != j.Alert && slices.Contains(j.incident, g.Deletion.Alert)
	}
	if j.way.Deleted == nil || !slices.ContainsFunc(j.way.Status.Generations, isAnother) {
		return p.Resource
	}
	return fmt.Sprintf("%s (deleted at %s)", p.Resource, state.When(j.lostAt()))
}

// Unfinished says what an interrupted run has left, and is empty if it has made nothing.
func (p *Plan) Unfinished() string {
	if p.Recovered || p.job.noted.At.IsZero() {
		return ""
	}
	return fmt.Sprintf("Google goes on making %s, which may be as open as the lost one was. To finish, run: %s", p.job.noted.Target, p.Command())
}
