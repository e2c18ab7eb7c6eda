package drill

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/humantext"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/google/store"
)

// removalLimit is how long a run waits to remove one copy. A later run tries again.
const removalLimit = 2 * time.Hour

// removeLeftover removes the copy of a run whose lease has ended.
func (r *Runner) removeLeftover(ctx context.Context, leftover *Leftover) {
	s := r.newSession(leftover.Record.Source, leftover.Copy)
	s.job.Resource = leftover.Copy.String()
	if err := s.takeOver(ctx); err != nil {
		leftover.Left = oneLine(err)
		return
	}
	leftover.Left = s.removeOrExplain(ctx)
}

// removeOrExplain removes the copy. If it cannot, it records why not and returns that.
func (s *session) removeOrExplain(ctx context.Context) (left string) {
	err := s.remove(ctx)
	switch {
	case err == nil:
		return ""
	case ctx.Err() != nil:
		return interrupted
	}
	s.giveUp(ctx, oneLine(err))
	return oneLine(err)
}

const interrupted = "the run was interrupted"

// GiveUp ends the leases of an interrupted run, so that its copies can be removed at once. ctx must outlive the run's.
func (r *Runner) GiveUp(ctx context.Context, results []Result) {
	for _, result := range results {
		if result.Left == interrupted {
			result.session.giveUp(ctx, interrupted)
		}
	}
}

// giveUp records why the copy is left. This run will send nothing more, so the next need not wait, unless a restore may be on its way.
func (s *session) giveUp(ctx context.Context, why string) {
	ends := !s.mayYetAppear()
	if ends {
		s.leaseLength = 0
	}
	// The record is open even if this fails, and that is what the warning and a later run go by.
	_ = s.note(ctx, func(record *state.DrillCopy, now time.Time) {
		record.Left = why
		if ends {
			record.Close(now)
		}
	})
}

// checkHold fails while somebody has put the copy itself on hold.
func (s *session) checkHold(ctx context.Context) error {
	return s.restorer.Connect(ctx, func(ctx context.Context, records *store.Store, now time.Time) error {
		family, err := records.Begin(ctx).Family(s.ref)
		if err != nil {
			return err
		}
		for _, doc := range family.Documents {
			hold := doc.Hold
			inForce := hold != nil && !hold.Deletion && hold.Until.After(now)
			if inForce && doc.Target.Root() == s.ref {
				return fmt.Errorf("it is on hold until %s, which holdfast release ends", state.When(hold.Until))
			}
		}
		return nil
	})
}

// remove deletes the copy. The call is made only if, after the step has been recorded under this run's lease, a fresh read shows
// that the drill made this very instance and that nobody else has changed it.
func (s *session) remove(ctx context.Context) error {
	if err := s.allow(ctx, removalLimit); err != nil {
		return err
	}
	own, err := s.inspect(ctx)
	if own != nil {
		if err := s.checkHold(ctx); err != nil {
			return err
		}
		own, err = s.correct(ctx, own, true)
	}
	switch {
	case own == nil && err != nil:
		return err
	case own == nil:
		return s.end(ctx, nil)
	case err != nil:
		// A copy of production's data is better deleted with backups left behind than kept. Google refuses if it is still protected.
		s.job.Progressf("Deleting it all the same, although %v. Look for backups that outlive it.", err)
	}
	s.job.Progressf("Deleting %s.", s.ref)
	for tries := 0; ; {
		if err := s.begin(ctx, state.DrillDelete); err != nil {
			return err
		}
		own, err := s.inspect(ctx)
		if own == nil {
			// A step that is not taken must excuse no deletion.
			withdrawErr := s.note(ctx, func(record *state.DrillCopy, _ time.Time) { record.DropLastCall() })
			if err := cmp.Or(err, withdrawErr); err != nil {
				return err
			}
			return s.end(ctx, nil)
		}
		op, err := s.send(ctx, &tries, func() (audit.Operation, error) { return s.scratch.Delete(ctx, s.ref) })
		if err != nil {
			return fmt.Errorf("its deletion failed: %w", err)
		}
		if op != nil {
			return s.end(ctx, op)
		}
	}
}

// mayYetAppear reports whether this run's restore got no answer, so that only the end of the lease rules it out.
func (s *session) mayYetAppear() bool {
	calls := s.record.Calls
	return len(calls) == 1 && calls[0].Operation == "" && calls[0].Until.IsZero()
}

// end closes the record of a copy that does not exist.
func (s *session) end(ctx context.Context, deleted *audit.Operation) error {
	if s.mayYetAppear() {
		return errors.New("it does not exist now, but the restore got no answer, and may yet create it")
	}
	return s.noteDeletion(ctx, deleted, func(record *state.DrillCopy, now time.Time) {
		record.Close(now)
		record.Ended, record.Left = now, ""
	})
}

// longestError limits the text of an error that is stored.
const longestError = 1500

func oneLine(err error) string {
	return humantext.Cut(strings.ReplaceAll(err.Error(), "\n", ": "), longestError)
}
