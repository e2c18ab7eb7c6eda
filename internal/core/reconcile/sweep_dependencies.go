package reconcile

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"github.com/holdfast/holdfast/internal/core/decide/depend"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// sweepDependencies makes the hourly check of what the swept project holds, and tells other projects what it needs of them.
// first is the session that read the project's record before the lists were made.
func (s *sweeper) sweepDependencies(first *session, roots []*state.Status) error {
	if s.Dependencies == nil {
		return nil
	}
	unlisted := map[resource.Kind]bool{}
	for kind := range s.listErrs {
		unlisted[kind] = true
	}
	inventory := depend.NewInventory(roots, s.resources, unlisted)
	checks := checksFor(s.Project, inventory.Users)
	own := cmp.Or(checks[s.Project], &DependencyCheck{Holder: s.Project})
	delete(checks, s.Project)
	own.Hour, own.Full = s.At, slices.ContainsFunc(inventory.Users, func(u depend.User) bool { return u.Unread })
	return errors.Join(s.askHolders(first.ctx, checks), s.checkDependencies(first, *own, &inventory))
}

// unexplained leaves out the failing lists and reads that the alert on a lost dependency covers, so that they raise no page of their own.
func (s *sweeper) unexplained(project *state.Project, roots []*state.Status) (_ []*state.Status, listErr error) {
	hidden := func(kind resource.Kind) bool {
		return !project.Alerted && depend.Hides(project.Dependencies, resource.Ref{Kind: kind, Project: s.Project}, s.Now())
	}
	for _, kind := range slices.Sorted(maps.Keys(s.listErrs)) {
		if !hidden(kind) {
			listErr = errors.Join(listErr, s.listErrs[kind])
		}
	}
	return slices.DeleteFunc(slices.Clone(roots), func(root *state.Status) bool { return hidden(root.Kind) }), listErr
}
