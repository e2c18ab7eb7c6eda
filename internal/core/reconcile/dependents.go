package reconcile

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/decide"
	"github.com/holdfast/holdfast/internal/core/decide/depend"
	"github.com/holdfast/holdfast/internal/core/importance"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// userFinder finds out what uses a dependency. It lists each project at most once.
type userFinder struct {
	*Engine
	ctx context.Context
	// listCtx limits the calls to Google, so that the store can still be read once they have run out of time.
	listCtx     context.Context
	holder      string
	inventories map[string]depend.Inventory
	withBackups map[string]bool
	roots       map[string][]*state.Status
}

func (s *session) newUserFinder(listCtx context.Context, holder string, own *depend.Inventory) *userFinder {
	f := &userFinder{
		Engine: s.Engine, ctx: s.ctx, listCtx: listCtx, holder: holder,
		inventories: map[string]depend.Inventory{}, withBackups: map[string]bool{}, roots: map[string][]*state.Status{},
	}
	if own != nil {
		f.inventories[holder] = *own
	}
	return f
}

func (f *userFinder) statuses(project string) ([]*state.Status, error) {
	if roots, read := f.roots[project]; read {
		return roots, nil
	}
	roots, err := f.Store.Roots(f.ctx, project)
	f.roots[project] = roots
	return roots, state.IgnoreUnreadable(err)
}

func (f *userFinder) takeInventory(projects []string, backups bool) error {
	for _, project := range projects {
		if _, made := f.inventories[project]; !made {
			roots, err := f.statuses(project)
			if err != nil {
				return err
			}
			f.inventories[project] = f.list(project, roots)
		}
		if backups {
			f.addBackups(project)
		}
	}
	return nil
}

func (f *userFinder) list(project string, roots []*state.Status) depend.Inventory {
	var listed []cloud.Resource
	unlisted := map[resource.Kind]bool{}
	for _, kind := range slices.Sorted(maps.Keys(f.Services)) {
		listing, err := timed(f.listCtx, f.Services[kind].List, project)
		listed = append(listed, listing.Resources...)
		expected := slices.ContainsFunc(roots, func(status *state.Status) bool { return status.Kind == kind && status.Alive() })
		unused := !expected && cloud.FaultOf(err) == cloud.Disabled
		if !unused && (err != nil || len(listing.Unreachable) > 0) {
			unlisted[kind] = true
		}
	}
	return depend.NewInventory(roots, listed, unlisted)
}

func (f *userFinder) addBackups(project string) {
	if f.withBackups[project] {
		return
	}
	f.withBackups[project] = true
	for _, kind := range slices.Sorted(maps.Keys(f.Services)) {
		if lister, lists := f.Services[kind].(cloud.BackupLister); lists {
			found, err := timed(f.listCtx, lister.ProjectBackups, project)
			hasKind := slices.ContainsFunc(f.inventories[project].Users, func(u depend.User) bool { return u.Kind == kind })
			if hasKind || cloud.FaultOf(err) != cloud.Disabled {
				f.inventories[project] = f.inventories[project].WithBackups(found, err)
			}
		}
	}
}

// forgetUnused takes out of a watch the projects that no longer need it. A key may still be needed by backups, so they are listed first.
func (f *userFinder) forgetUnused(w *state.Watch, daily bool) error {
	if w.Rules().Whole == nil {
		if own, made := f.inventories[f.holder]; made {
			depend.Forget(w, f.holder, own)
		}
		return nil
	}
	if !daily || f.Now().Before(w.NeededUntil) {
		return nil
	}
	for _, project := range w.Projects {
		roots, err := f.statuses(project)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(roots, func(status *state.Status) bool { return status.Alive() && depend.Stored(status).Uses(w.Need) }) {
			continue
		}
		if err := f.takeInventory([]string{project}, true); err != nil {
			return err
		}
		depend.Forget(w, project, f.inventories[project])
		depend.KeepForBackups(w, f.inventories[project], f.Now())
	}
	return nil
}

// weigh returns a resource's importance by the present documents. If they cannot be read, the resource counts as critical.
func (s *session) weigh(u depend.User) importance.Importance {
	family, err := s.Store.Begin(s.ctx).Family(u.Ref)
	if err != nil {
		return importance.Importance{Level: importance.Critical, Reason: "its status could not be read"}
	}
	weight, _ := decide.Weigh(family, decide.Planned{Ref: u.Ref, Labels: u.Labels}, s.Now())
	return weight
}

// revisit has the users of a changed loss read again, and the recoveries that their backups offer chosen again.
func (e *Engine) revisit(ctx context.Context, users []depend.User) (err error) {
	var requests []Request
	for i, u := range users {
		if len(u.Backups) > 0 && i < reconcilesAtOnce {
			err = errors.Join(err, e.recheck(ctx, u.Ref))
		}
		if u.Status != nil && len(requests) < reconcilesAMinute {
			requests = append(requests, Request{Root: u.Ref})
		}
	}
	return errors.Join(err, e.markDue(ctx, requests))
}
