package reconcile

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/decide/depend"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// checksFor returns a check for each project that holds something that the users, who are all in one project, need.
func checksFor(project string, users []depend.User) map[string]*DependencyCheck {
	checks := map[string]*DependencyCheck{}
	checkOf := func(need cloud.Need) *DependencyCheck {
		if checks[need.Holder()] == nil {
			checks[need.Holder()] = &DependencyCheck{Holder: need.Holder(), User: project}
		}
		return checks[need.Holder()]
	}
	for _, u := range users {
		for _, need := range slices.Concat(u.Needs, u.Backups) {
			check := checkOf(need)
			check.Needs = including(check.Needs, need.Whole())
		}
		for _, need := range u.Causes() {
			check := checkOf(need)
			check.Suspects = including(check.Suspects, need.Whole())
		}
	}
	return checks
}

// askHolders hands out the checks that have something new for their holder, or a suspension to explain.
func (e *Engine) askHolders(ctx context.Context, checks map[string]*DependencyCheck) error {
	var tasks []Task
	for _, holder := range slices.Sorted(maps.Keys(checks)) {
		tx := e.Store.Begin(ctx)
		record, err := tx.Project(holder)
		if err != nil {
			return err
		}
		check := checks[holder]
		isNews := len(check.Suspects) > 0 || slices.ContainsFunc(check.Needs, func(need cloud.Need) bool {
			return depend.Use(&record.Dependencies, need, check.User)
		})
		if !isNews && holder != check.User {
			// The fleet's record may have been replaced since the holder was listed in it.
			all, err := tx.Fleet()
			if err != nil {
				return err
			}
			_, listed := all.Holders[holder]
			isNews = !listed
		}
		if isNews {
			tasks = append(tasks, Task{Dependencies: check})
		}
	}
	return e.publish(ctx, tasks)
}

// reliance returns what a family's root needs, as last read. It is blank for a root that was never read, or is gone.
func reliance(family *state.Family) depend.User {
	root := family.Member(family.Root)
	if root == nil || root.Live == nil || !root.Alive() {
		return depend.User{}
	}
	u := depend.Stored(root)
	return depend.User{Needs: u.Needs, Suspension: u.Suspension}
}

// followNeeds tells the holders if a stored reconcile found a root's needs, or its suspension, changed. The sweep does so too, within the hour.
func (s *session) followNeeds(family *state.Family, before depend.User) {
	if s.Dependencies == nil || !s.committed {
		return
	}
	after := reliance(family)
	if state.Canonical(before) != state.Canonical(after) {
		users := []depend.User{after, {Suspension: before.Suspension}}
		_ = s.leaveToTick(s.ctx, s.askHolders(s.ctx, checksFor(family.Root.Project, users)))
	}
}

// sweepDependencies makes the hourly check of what the swept project holds, and tells other projects what it needs of them.
// first is the session that read the project's record before the lists were made.
func (s *sweeper) sweepDependencies(first *session) error {
	if s.Dependencies == nil {
		return nil
	}
	unlisted := map[resource.Kind]bool{}
	for kind := range s.listErrs {
		unlisted[kind] = true
	}
	inventory := depend.NewInventory(s.roots, s.resources, unlisted)
	checks := checksFor(s.Project, inventory.Users)
	own := cmp.Or(checks[s.Project], &DependencyCheck{Holder: s.Project})
	delete(checks, s.Project)
	own.Hour, own.Full = s.At, slices.ContainsFunc(inventory.Users, func(u depend.User) bool { return u.Unread })
	return errors.Join(s.askHolders(first.ctx, checks), s.checkDependencies(first, *own, &inventory))
}

// unexplained leaves out the failing lists and reads that the alert on a lost dependency covers, so that they raise no page of their own.
func (s *sweeper) unexplained(project *state.Project) (_ []*state.Status, listErr error) {
	hidden := func(kind resource.Kind) bool {
		return !project.Alerted && depend.Hides(project.Dependencies, resource.Ref{Kind: kind, Project: s.Project}, s.Now())
	}
	for _, kind := range slices.Sorted(maps.Keys(s.listErrs)) {
		if !hidden(kind) {
			listErr = errors.Join(listErr, s.listErrs[kind])
		}
	}
	return slices.DeleteFunc(slices.Clone(s.roots), func(root *state.Status) bool { return hidden(root.Kind) }), listErr
}
