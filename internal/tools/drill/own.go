package drill

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/state"
)

// maxTries is how often a read that proves nothing, or a write whose answer is lost, is tried before the drill gives up.
const maxTries = 5

var errUnproven = errors.New("the record and Google's operations do not show that the drill made this instance")

// ownCopy is the copy at a moment when nothing runs on it, with the operation that made it.
type ownCopy struct {
	cloud.Resource
	restore audit.Operation
}

// inspect waits until nothing runs on the copy, and returns it only if the drill made this very instance and nobody else has changed it.
// It returns nil if the copy does not exist, which includes another instance having taken its name.
func (s *session) inspect(ctx context.Context) (*ownCopy, error) {
	for tries := 0; ; {
		own, busy, err := s.read(ctx)
		_, isCall := errors.AsType[*cloud.Error](err)
		switch {
		case errors.Is(err, errUnproven) && tries < maxTries:
			// The list of operations may lag behind the instance.
			tries++
		case isCall && cloud.FaultOf(err).Retryable():
			s.job.Progressf("Waiting, because Google says: %v", err)
		case err != nil || !busy:
			return own, err
		default:
			s.job.Progressf("Waiting for %s.", s.ref)
		}
		if waitErr := s.wait(ctx); waitErr != nil {
			return nil, errors.Join(waitErr, err)
		}
	}
}

// read reads the instance and then its operations, so that the operations account for everything that the instance shows.
func (s *session) read(ctx context.Context) (_ *ownCopy, busy bool, _ error) {
	live, err := s.job.Find(ctx, s.ref)
	if err != nil {
		return nil, false, err
	}
	if live == nil || !s.record.Created.IsZero() && !s.record.Created.Equal(live.CreateTime) {
		busy, err := s.restoreIsQueued(ctx)
		return nil, busy, err
	}
	operations, err := s.scratch.Operations(ctx, s.ref)
	if err != nil {
		return nil, false, fmt.Errorf("cannot list the operations on %s: %w", s.ref, err)
	}
	proof := s.record.Prove(*live, operations)
	switch {
	case proof.Restore == nil && slices.ContainsFunc(operations, isCompleteDeletion):
		return nil, false, nil
	case proof.Restore == nil:
		return nil, false, errUnproven
	}
	if s.record.Created.IsZero() {
		if err := s.note(ctx, func(record *state.DrillCopy, _ time.Time) { record.Confirm(*proof.Restore, live.CreateTime) }); err != nil {
			return nil, false, err
		}
	}
	if len(proof.ByOthers) > 0 {
		op := proof.ByOthers[0]
		return nil, false, fmt.Errorf("somebody else has changed the copy (%s by %s at %s)", op.Method, cmp.Or(op.Principal, "someone unknown"), state.When(op.Time))
	}
	running := slices.ContainsFunc(operations, func(op audit.Operation) bool { return !op.Done() })
	passing := live.Phase == cloud.Creating || live.Phase == cloud.Busy || live.Phase == cloud.Deleting
	return &ownCopy{*live, *proof.Restore}, running || passing, nil
}

func isCompleteDeletion(op audit.Operation) bool {
	return op.IsRoot() && op.Verb == audit.Delete && op.Outcome == audit.Succeeded
}

// restoreIsQueued reports whether Google has accepted the restore, and may yet create the copy.
func (s *session) restoreIsQueued(ctx context.Context) (bool, error) {
	id := s.record.RecordedRestore().ID
	if id == "" || !s.record.Created.IsZero() {
		return false, nil
	}
	op, err := s.scratch.Operation(ctx, s.ref, id)
	if cloud.FaultOf(err) == cloud.NotFound {
		return false, nil
	}
	return err == nil && !op.Done(), err
}

// send makes a call whose step has been recorded, stores the answer, and waits for the operation.
// If it returns neither an operation nor an error, the call may be made again once the copy has been inspected.
func (s *session) send(ctx context.Context, tries *int, call func() (audit.Operation, error)) (*audit.Operation, error) {
	op, err := call()
	fault := cloud.FaultOf(err)
	switch {
	case err == nil:
		s.learnCaller(op)
		if err := s.note(ctx, func(record *state.DrillCopy, _ time.Time) { record.Answer(op) }); err != nil {
			return nil, err
		}
		op, err = s.job.Follow(ctx, op)
		return &op, err
	case fault == cloud.Uncertain:
		*tries++
	default:
		if err := s.note(ctx, (*state.DrillCopy).Refuse); err != nil {
			return nil, err
		}
	}
	if !fault.Retryable() || *tries >= maxTries {
		return nil, err
	}
	s.job.Progressf("Waiting, because Google says: %v", err)
	if waitErr := s.wait(ctx); waitErr != nil {
		return nil, errors.Join(waitErr, err)
	}
	return nil, nil
}

// correct patches the settings that an inspected copy's overrides left wrong, and reads it back. It patches once, and fails if that does not take.
func (s *session) correct(ctx context.Context, own *ownCopy, toDelete bool) (*ownCopy, error) {
	for patched, tries := false, 0; own != nil && own.Phase == cloud.Ready; {
		patch := s.scratch.Correction(own.Resource, toDelete)
		if patch == nil {
			break
		}
		paths := strings.Join(patch.Call.Paths, ", ")
		if patched {
			return own, fmt.Errorf("the copy's %s could not be corrected", paths)
		}
		s.job.Progressf("Correcting %s.", paths)
		if err := s.begin(ctx, state.DrillPatch); err != nil {
			return own, err
		}
		op, err := s.send(ctx, &tries, func() (audit.Operation, error) { return s.scratch.Send(ctx, *patch) })
		if err != nil {
			return own, fmt.Errorf("the copy's %s could not be corrected: %w", paths, err)
		}
		patched = op != nil
		own, err = s.inspect(ctx)
		if err != nil {
			return nil, err
		}
	}
	return own, nil
}
