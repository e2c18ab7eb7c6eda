package drill

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/reconcile"
	"github.com/holdfast/holdfast/internal/core/recovery"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// drill drills one source. It records the result before it removes the copy, so that a removal that hangs hides no failure.
func (r *Runner) drill(ctx context.Context, planned Source) Result {
	source := planned.Ref
	result := Result{DrillResult: state.DrillResult{Resource: source.String(), SourceCreated: planned.Created}}
	s := r.newSession(source, r.copyOf(source))
	if err := s.allow(ctx, r.TimeLimit); err != nil || ctx.Err() != nil {
		result.Unrecorded = cmp.Or(err, ctx.Err())
		return result
	}
	started := s.deadline.Add(-r.TimeLimit)
	result.Started = started.Truncate(time.Second)

	failure := s.prove(ctx, source, &result.DrillResult)
	if ctx.Err() == nil {
		result.Outcome = state.DrillOutcomePassed
		if failure != nil {
			result.Outcome, result.Error = state.DrillOutcomeFailed, oneLine(failure)
		}
		s.job.Progressf("%s", strings.TrimSuffix("The drill "+string(result.Outcome)+": "+result.Error, ": ")+".")
		result.Unrecorded = r.restorer.Update(ctx, func(ctx context.Context, engine *reconcile.Engine) error {
			result.Seconds = int(engine.Now().Sub(started).Round(time.Second) / time.Second)
			return engine.Drilled(ctx, source, result.DrillResult)
		})
	}
	if s.record.Lease.Token != "" {
		result.Left, result.session = s.removeOrExplain(ctx), s
	}
	return result
}

// copyOf returns a name that nobody can foresee, so that no other instance has it, and no earlier instance's operations are listed under it.
func (r *Runner) copyOf(source resource.Ref) resource.Ref {
	const uniqueLength, longestPart = 10, 30
	room := cloud.BackupsOf(source.Kind).LongestName(r.Project) - len(state.DrillPrefix) - len("-") - uniqueLength
	part := strings.TrimRight(source.Name[:max(min(len(source.Name), longestPart, room), 1)], "-")
	return resource.Ref{Kind: source.Kind, Project: r.Project, Name: state.DrillPrefix + part + "-" + strings.ToLower(rand.Text()[:uniqueLength])}
}

// prove restores the newest backup and checks the copy. It returns why the drill failed, or nil.
func (s *session) prove(ctx context.Context, ref resource.Ref, result *state.DrillResult) error {
	source, backup, err := s.choose(ctx, ref, result)
	if err != nil {
		return err
	}
	past, err := s.recall(ctx, source, *backup)
	if err != nil {
		return err
	}
	own, err := s.restore(ctx, source, *backup, result)
	if err != nil {
		return err
	}
	children, err := retried(ctx, s, func() ([]cloud.Resource, error) { return s.scratch.Children(ctx, own.Resource) })
	if err != nil {
		return fmt.Errorf("cannot list the copy's databases and users: %w", err)
	}
	notes, err := past.compare(own.Ref, children)
	result.Notes = append(result.Notes, notes...)
	if err != nil || s.Check == "" {
		return err
	}
	result.Checked = true
	return s.runCheck(ctx, source.Ref, own.Resource)
}

// choose reads the source afresh, since it may have waited hours for its turn, and finds its newest successful backup.
func (s *session) choose(ctx context.Context, ref resource.Ref, result *state.DrillResult) (source cloud.Resource, _ *cloud.Backup, err error) {
	source, err = retried(ctx, s, func() (cloud.Resource, error) { return s.scratch.Get(ctx, ref) })
	if err != nil {
		return source, nil, fmt.Errorf("cannot read it: %w", err)
	}
	result.SourceCreated = source.CreateTime
	if source.Phase == cloud.Unhealthy {
		// A disabled key suspends the instance, and makes its backups unreadable too.
		return source, nil, fmt.Errorf("its state is %s", source.Message)
	}
	found, err := retried(ctx, s, func() (cloud.RetainedBackups, error) { return s.scratch.RetainedBackups(ctx, ref) })
	backup := recovery.Newest(found.Backups)
	inVault := source.Retention != nil && source.Retention.Vault
	switch {
	case err != nil:
		return source, nil, fmt.Errorf("cannot list its backups: %w", err)
	case backup == nil && found.Partial != "":
		return source, nil, fmt.Errorf("no backup of it was found, but %s", found.Partial)
	case backup == nil && inVault:
		return source, nil, errors.New("it has no backup outside its Backup and DR vault, which Holdfast does not read")
	case backup == nil:
		return source, nil, errors.New("it has no backup that succeeded")
	case found.Partial != "":
		result.Notes = append(result.Notes, "A newer backup may exist, since "+found.Partial+".")
	case inVault:
		result.Notes = append(result.Notes, "The backups in its Backup and DR vault were not tried.")
	}
	result.Backup, result.RestoresTo = backup.Name, backup.Began.Truncate(time.Second)
	return source, backup, nil
}

// restore makes the copy with recover's own step, and returns it running and isolated.
func (s *session) restore(ctx context.Context, source cloud.Resource, backup cloud.Backup, result *state.DrillResult) (*ownCopy, error) {
	// A scratch project that cannot be read must leave no record, since nothing could then show that there is no copy.
	if _, err := retried(ctx, s, func() (*cloud.Resource, error) { return s.job.Find(ctx, s.ref) }); err != nil {
		return nil, fmt.Errorf("cannot use the scratch project: %w", err)
	}
	mark := strings.ToLower(rand.Text())
	if err := s.create(ctx, state.DrillCopy{Source: source.Ref, Started: result.Started, Backup: backup.Name, BackupID: backup.ID, Mark: mark}); err != nil {
		return nil, err
	}
	s.job.Progressf("Restoring the backup of %s to %s.", state.When(result.RestoresTo), s.ref)
	op, err := s.job.Make(ctx, s.ref, s.scratch.RestoreCall(source, s.ref, backup.Name, mark), func(at time.Time, operation string) error {
		return s.note(ctx, func(record *state.DrillCopy, now time.Time) {
			if operation != "" {
				record.Answer(audit.Operation{ID: operation})
				return
			}
			// Make tries again only if the attempt before is known to have made nothing.
			record.Calls = nil
			if !at.IsZero() {
				record.Begin(state.DrillRestore, s.caller.Load().(string), now)
			}
		})
	})
	s.learnCaller(op)
	if len(s.record.Calls) > 0 {
		result.Copy = s.ref.String()
	}
	// If only the answer was lost, the copy's operations show whether the restore began.
	cause, isCall := errors.AsType[*cloud.Error](err)
	answerLost := isCall && cause.Fault == cloud.Uncertain && op.ID == "" && result.Copy != ""
	switch {
	case err != nil && op.ID != "" && !op.Done():
		return nil, fmt.Errorf("cannot tell whether the restore succeeded: %w", err)
	case err != nil && !answerLost:
		return nil, fmt.Errorf("the restore failed: %w", err)
	}
	own, err := s.inspect(ctx)
	switch {
	case err != nil:
		return nil, err
	case own == nil && answerLost:
		return nil, fmt.Errorf("the restore got no answer: %w", cause)
	case own != nil && own.restore.Refused():
		return nil, fmt.Errorf("the restore failed: %s", own.restore.Error)
	case own != nil:
		if err := s.scratch.Misplaced(source, own.Resource); err != nil {
			return nil, err
		}
		own, err = s.correct(ctx, own, false)
	}
	switch {
	case err != nil:
		return nil, err
	case own == nil:
		return nil, errors.New("the copy was deleted before it could be checked")
	case own.Phase != cloud.Ready:
		return nil, fmt.Errorf("the copy does not run: it is %s", cmp.Or(own.Message, string(own.Phase)))
	}
	return own, nil
}

// retried makes a read again if it fails in a way that may pass, so that a moment's trouble fails no drill.
func retried[T any](ctx context.Context, s *session, read func() (T, error)) (T, error) {
	for tries := 1; ; tries++ {
		value, err := read()
		if !cloud.FaultOf(err).Retryable() || tries == maxTries || s.wait(ctx) != nil {
			return value, err
		}
	}
}
