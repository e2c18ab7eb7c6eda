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

// surveyor finds out what uses a dependency. It lists each project at most once.
type surveyor struct {
	*Engine
	ctx context.Context
	// listCtx limits the calls to Google, so that the store can still be read once they have run out of time.
	listCtx     context.Context
	holder      string
	surveys     map[string]depend.Survey
	withBackups map[string]bool
	roots       map[string][]*state.Status
}

func (s *session) newSurveyor(listCtx context.Context, holder string, own *depend.Survey) *surveyor {
	v := &surveyor{
		Engine: s.Engine, ctx: s.ctx, listCtx: listCtx, holder: holder,
		surveys: map[string]depend.Survey{}, withBackups: map[string]bool{}, roots: map[string][]*state.Status{},
	}
	if own != nil {
		v.surveys[holder] = *own
	}
	return v
}

func (v *surveyor) statuses(project string) ([]*state.Status, error) {
	if roots, read := v.roots[project]; read {
		return roots, nil
	}
	roots, err := v.Store.Roots(v.ctx, project)
	v.roots[project] = roots
	return roots, state.IgnoreUnreadable(err)
}

func (v *surveyor) survey(projects []string, backups bool) error {
	for _, project := range projects {
		if _, made := v.surveys[project]; !made {
			roots, err := v.statuses(project)
			if err != nil {
				return err
			}
			v.surveys[project] = v.list(project, roots)
		}
		if backups {
			v.addBackups(project)
		}
	}
	return nil
}

func (v *surveyor) list(project string, roots []*state.Status) depend.Survey {
	var listed []cloud.Resource
	unlisted := map[resource.Kind]bool{}
	for _, kind := range slices.Sorted(maps.Keys(v.Services)) {
		listing, err := timed(v.listCtx, func(ctx context.Context) (cloud.Listing, error) { return v.Services[kind].List(ctx, project) })
		listed = append(listed, listing.Resources...)
		expected := slices.ContainsFunc(roots, func(status *state.Status) bool { return status.Kind == kind && status.Alive() })
		unused := !expected && cloud.FaultOf(err) == cloud.Disabled
		if !unused && (err != nil || len(listing.Unreachable) > 0) {
			unlisted[kind] = true
		}
	}
	return depend.NewSurvey(roots, listed, unlisted)
}

func (v *surveyor) addBackups(project string) {
	if v.withBackups[project] {
		return
	}
	v.withBackups[project] = true
	for _, kind := range slices.Sorted(maps.Keys(v.Services)) {
		if lister, lists := v.Services[kind].(cloud.BackupLister); lists {
			found, err := timed(v.listCtx, func(ctx context.Context) (cloud.ProjectBackups, error) { return lister.ProjectBackups(ctx, project) })
			hasKind := slices.ContainsFunc(v.surveys[project].Users, func(u depend.User) bool { return u.Kind == kind })
			if hasKind || cloud.FaultOf(err) != cloud.Disabled {
				v.surveys[project] = v.surveys[project].WithBackups(found, err)
			}
		}
	}
}

// forgetUnused takes out of a watch the projects that no longer need it. A key may still be needed by backups, so they are listed first.
func (v *surveyor) forgetUnused(w *state.Watch, daily bool) error {
	if w.Rules().Whole == nil {
		if own, made := v.surveys[v.holder]; made {
			depend.Forget(w, v.holder, own)
		}
		return nil
	}
	if !daily || v.Now().Before(w.NeededUntil) {
		return nil
	}
	for _, project := range w.Projects {
		roots, err := v.statuses(project)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(roots, func(status *state.Status) bool { return status.Alive() && depend.Stored(status).Uses(w.Need) }) {
			continue
		}
		if err := v.survey([]string{project}, true); err != nil {
			return err
		}
		depend.Forget(w, project, v.surveys[project])
		depend.KeepForBackups(w, v.surveys[project], v.Now())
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
