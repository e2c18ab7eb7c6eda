package restore

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/decide/password"
	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/reconcile"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/google/store"
	"github.com/holdfast/holdfast/internal/notify"
)

// maxPatches bounds the calls that put settings back.
const maxPatches = 20

// Run carries out a plan's steps. Each reads before it writes, so after an interruption a new plan goes on where this one stopped.
func (r Restorer) Run(ctx context.Context, plan *Plan) error {
	for i, step := range plan.Steps {
		r.Progress(fmt.Sprintf("[%d/%d] %s", i+1, len(plan.Steps), step.What))
		if err := step.run(ctx); err != nil {
			return err
		}
	}
	plan.Recovered = true
	return nil
}

func (j *job) service() cloud.Writer { return j.Services[j.Ref.Root().Kind].(cloud.Writer) }

// update changes the records as the functions would.
func (j *job) update(ctx context.Context, change func(context.Context, *reconcile.Engine) error) error {
	return j.Connect(ctx, func(ctx context.Context, records *store.Store, now time.Time) error {
		return change(ctx, reconcile.ForCommands(records, notify.Describe, now))
	})
}

func (j *job) note(ctx context.Context) error {
	return j.update(ctx, func(ctx context.Context, engine *reconcile.Engine) error {
		return engine.Recovering(ctx, j.Ref, j.target)
	})
}

// create makes the target. The question may have stood for a while, so it looks once more that the name is free.
func (j *job) create(ctx context.Context, write cloud.Write) (err error) {
	if write.Password, err = j.password(ctx, j.Ref); err != nil {
		return err
	}
	for {
		if live, err := j.find(ctx, j.target); err != nil || live != nil {
			return cmp.Or(err, fmt.Errorf("%s has appeared meanwhile, so nothing was sent: run this again", j.target))
		}
		if err := j.note(ctx); err != nil {
			return err
		}
		op, err := j.service().Send(ctx, write)
		if err == nil {
			err = j.follow(ctx, op)
			if err == nil {
				err = j.await(ctx, j.target)
			}
			return err
		}
		if err := j.retryAfter(ctx, write, err); err != nil {
			return err
		}
	}
}

// retryAfter waits if the write was not made and may be later, and otherwise says what went wrong.
func (j *job) retryAfter(ctx context.Context, write cloud.Write, err error) error {
	switch cloud.FaultOf(err) {
	case cloud.Later:
		j.Progress("Waiting, because Google says: " + err.Error())
		return j.Wait(ctx)
	case cloud.Uncertain:
		return fmt.Errorf("%s may or may not have been sent (%w): run this again to go on", write.Call.Method, err)
	}
	return fmt.Errorf("%s on %s was refused: %w", write.Call.Method, write.Ref, err)
}

// follow waits for an operation to end.
func (j *job) follow(ctx context.Context, op audit.Operation) error {
	for id, root := op.ID, op.Root(); !op.Done(); {
		j.Progress("Waiting for operation " + id + ".")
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
		failed := slices.IndexFunc(operations, func(op audit.Operation) bool {
			return live != nil && isCopy(op) && op.Refused() && op.Time.Sub(live.CreateTime).Abs() < callWindow
		})
		switch err = cmp.Or(findErr, err); {
		case cloud.FaultOf(err).Retryable():
		case err != nil:
			return err
		case failed >= 0 || live != nil && live.Phase == cloud.Unhealthy:
			return fmt.Errorf("%s has failed to start, and is left as it is. Delete it yourself, or give --as another name, and run this again", ref)
		case slices.ContainsFunc(operations, func(op audit.Operation) bool { return !op.Done() }):
		case live == nil:
			return fmt.Errorf("%s does not exist: run this again", ref)
		case live.Phase == cloud.Ready:
			return nil
		}
		j.Progress("Waiting for " + ref.String() + ".")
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

// reinstate writes each setting at most once. One that Google refuses is left to a person, and stops nothing else.
func (j *job) reinstate(ctx context.Context) error {
	tried, alone := map[string]bool{}, false
	for calls := 0; calls < maxPatches; {
		live, err := j.find(ctx, j.target)
		if err != nil || live == nil || j.config() == nil {
			return err
		}
		in := diff.Input{Target: j.target.DiffTarget(), Live: live.Raw}
		in.Spec = in.Reinstated(j.config(), live.Raw)
		// Protection was off only so that the deletion could go through.
		changes := slices.DeleteFunc(diff.Compare(in).Changes, func(c diff.Change) bool {
			return c.Path == j.target.Kind.Definition().Protection && c.Live == true
		})
		fresh := slices.DeleteFunc(slices.Clone(changes), func(c diff.Change) bool { return tried[c.Path] || c.Effect == diff.Immutable })
		if len(fresh) == 0 {
			for _, change := range changes {
				j.warnf("%s could not be put back: it is %s, and was %s.", change.Path, state.Canonical(change.Live), state.Canonical(change.Desired))
			}
			return nil
		}
		if first := fresh[0].Path; alone {
			fresh = slices.DeleteFunc(fresh, func(c diff.Change) bool { return !in.Together(c.Path, first) })
		}
		write := cloud.Write{Ref: j.target, Call: diff.Calls(in, fresh)[0]}
		j.Progress("Writing " + strings.Join(write.Call.Paths, ", ") + ".")
		sent, err := j.send(ctx, write)
		if err != nil && cloud.FaultOf(err) != cloud.Refused {
			return err
		}
		if sent {
			calls++
		}
		if err != nil && !alone {
			alone = true
			continue
		}
		for _, path := range write.Call.Paths {
			tried[path] = sent && !write.Call.Interim
		}
	}
	return fmt.Errorf("the settings of %s are not all back after %d calls: run this again to go on", j.target, maxPatches)
}

// moved is what a child of the lost instance is called in the new one.
func (j *job) moved(child resource.Ref) resource.Ref {
	moved := j.target.Child(child.Kind, child.Name)
	moved.Host = child.Host
	return moved
}

func (j *job) addUsers(ctx context.Context) error {
	for _, child := range j.way.Children {
		if !child.Kind.Definition().Account {
			continue
		}
		for user := j.moved(child.Ref); ; {
			root, rootErr := j.find(ctx, j.target)
			live, err := j.find(ctx, user)
			if err = cmp.Or(rootErr, err); err != nil {
				return err
			}
			if live != nil || user.IsBuiltIn(root.Raw) {
				break
			}
			write := creation(user, user.DiffTarget().Rebuilt(child.LastConfig(child.Deleted)), root)
			if write.Password, err = j.password(ctx, child.Ref); err != nil {
				return err
			}
			sent, err := j.send(ctx, write)
			if err != nil {
				return err
			}
			if sent {
				j.warnf("%s was not in the copy, and has been created without its grants.", user)
				if j.secretOf(child.Ref) == password.Random {
					j.passwordByHand(user)
				}
				break
			}
		}
	}
	return nil
}

// secretOf is where a lost user's new password comes from: a secret's version, password.Random, or nowhere.
func (j *job) secretOf(lost resource.Ref) string {
	if !lost.Kind.Definition().Account {
		return ""
	}
	status := j.way.Status
	for _, child := range j.way.Children {
		if child.Ref == lost {
			status = child.Status
		}
	}
	for _, doc := range j.family.Documents {
		if doc.Desired != nil && doc.Desired.PasswordSecret != "" && status.Names(status.Ref, doc.Target) {
			return doc.Desired.PasswordSecret
		}
	}
	return password.Default(&resource.Desired{Ref: lost, Spec: status.LastConfig(status.LastDeleted())})
}

func (j *job) password(ctx context.Context, lost resource.Ref) (string, error) {
	switch secret := j.secretOf(lost); secret {
	case "":
		return "", nil
	case password.Random:
		return password.Throwaway(rand.Text()), nil
	default:
		value, err := j.Secrets.Access(ctx, secret)
		if err != nil {
			return "", fmt.Errorf("cannot read the password of %s from %s: %w", lost, secret, err)
		}
		return value, nil
	}
}

func (j *job) findDatabase(ctx context.Context) error {
	live, err := j.find(ctx, j.moved(j.Ref))
	if err == nil && live == nil {
		return fmt.Errorf("%s does not hold %s. Try an earlier backup, with --backup and --as", j.target, j.Ref.Name)
	}
	return err
}
