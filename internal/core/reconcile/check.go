package reconcile

import (
	"context"
	"maps"
	"slices"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/decide"
	"github.com/holdfast/holdfast/internal/core/decide/facts"
	"github.com/holdfast/holdfast/internal/core/decide/password"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// Check is the daily list of an instance's children or backups, or the first recording of a new instance.
// The daily list stores nothing itself: any change that it finds is confirmed by a reconcile.
type Check struct {
	// Listed is the resource as the sweep's list showed it, which saves reading it again.
	Listed     cloud.Resource `json:"listed"`
	Children   bool           `json:"children,omitempty"`
	Backups    bool           `json:"backups,omitempty"`
	Operations bool           `json:"operations,omitempty"`
}

func (e *Engine) check(ctx context.Context, request Check) error {
	w := e.workerFor(request.Listed.Ref)
	if w.service == nil {
		return nil
	}
	if !request.Children && !request.Backups {
		return w.firstSeen(ctx, request.Listed)
	}
	s := e.begin(ctx)
	family, err := s.Family(w.root)
	if err != nil {
		return err
	}
	readCtx, cancel := context.WithTimeout(ctx, readBudget)
	defer cancel()
	if e.passes(readCtx, request, family, nil) {
		// This stores nothing, unless a record was found unreadable.
		return s.commit(decide.Result{})
	}
	return s.reconcile(request.confirmation())
}

// confirmation is the reconcile that confirms what the check found.
func (c Check) confirmation() Request {
	return Request{Root: c.Listed.Ref, Children: c.Children, Backups: c.Backups, Operations: c.Operations}
}

// passes makes a check's lists, and reports whether they show nothing new. secrets are those that have just been read.
func (e *Engine) passes(ctx context.Context, check Check, family *state.Family, secrets map[string]facts.Fetched[cloud.SecretVersion]) bool {
	reads := facts.Reads{Children: check.Children, Backups: check.Backups, OperationList: check.Operations}
	known := map[string]facts.Fetched[cloud.SecretVersion]{}
	for _, name := range facts.Plan(family, e.Now()).Secrets {
		if password.SecretState(secrets[name]) == "" {
			reads.Secrets = append(reads.Secrets, name)
		} else {
			known[name] = secrets[name]
		}
	}
	read := e.workerFor(family.Root).observe(ctx, reads, &check.Listed)
	maps.Copy(read.Secrets, known)
	return decide.Unchanged(family, read, e.Env, e.Now())
}

// checksInSweep is the most daily checks that a sweep makes itself. It allows for 100 instances whose backups start together.
const checksInSweep = 2 * callsAtOnce

// makeChecks makes the daily checks with what the sweep has read already. It returns the tasks that are left: a reconcile for
// each check that found something, and the checks that need an invocation of their own.
func (s *sweeper) makeChecks(ctx context.Context) []Task {
	ctx, cancel := context.WithTimeout(ctx, readBudget)
	defer cancel()
	var families map[resource.Ref]*state.Family
	if len(s.checks) > 0 && len(s.checks) <= checksInSweep {
		roots := state.Map(s.checks, func(check Check) *state.Status { return s.known[check.Listed.Ref] })
		var err error
		families, err = s.Store.Families(ctx, roots)
		if err != nil {
			s.Log.WarnContext(ctx, "the daily checks are handed out one by one", "project", s.Project, "error", err)
		}
	}
	left := overlapEach(s.Engine, s.checks, func(check Check) Task {
		switch family := families[check.Listed.Ref]; {
		case family == nil:
			return Task{Check: &check}
		case s.passes(ctx, check, family, s.secrets):
			return Task{}
		}
		return Task{Reconcile: new(check.confirmation())}
	})
	return slices.DeleteFunc(left, func(task Task) bool { return task.Check == nil && task.Reconcile == nil })
}

func (w *worker) firstSeen(ctx context.Context, listed cloud.Resource) error {
	read := w.observe(ctx, facts.Reads{}, &listed)
	return w.change(ctx, w.root, func(family *state.Family) decide.Result { return decide.FirstSeen(family, read, w.Env, w.Now()) })
}
