package reconcile

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/alert"
	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/decide"
	"github.com/holdfast/holdfast/internal/core/decide/deletion"
	"github.com/holdfast/holdfast/internal/core/decide/depend"
	"github.com/holdfast/holdfast/internal/core/decide/fleet"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// DependencyCheck asks for the dependencies that one project holds to be read. Those that are in trouble are read by every check.
type DependencyCheck struct {
	Holder string `json:"holder"`
	// Hour is set for the hourly check, and is its tick's time. Full adds the dependencies that no hourly check reads.
	Hour time.Time `json:"hour,omitzero"`
	Full bool      `json:"doubt,omitempty"`
	// Needs are what the project User needs of Holder. Suspects are those that a suspension or an entry points to.
	User     string       `json:"user,omitempty"`
	Needs    []cloud.Need `json:"needs,omitempty"`
	Suspects []cloud.Need `json:"suspects,omitempty"`
}

// dependencyEntry reads what an audit entry was about. The entry is stored first, so that a later check can name its caller.
func (e *Engine) dependencyEntry(ctx context.Context, entry audit.Operation) error {
	if e.Dependencies == nil || entry.Refused() {
		return nil
	}
	need, watched := depend.NeedOf(entry), false
	err := e.update(ctx, func(tx state.Tx) error {
		record, err := tx.Project(need.Holder())
		if err != nil {
			return err
		}
		watched = need.Rules().Implied != nil || depend.Find(record.Dependencies, need) != nil
		if !watched {
			return nil
		}
		depend.RecordCall(depend.Ensure(&record.Dependencies, need), entry)
		return e.checkSoon(tx, need.Holder())
	})
	if err != nil || !watched {
		return err
	}
	return e.leaveToTick(ctx, e.checkDependencies(e.begin(ctx), DependencyCheck{Holder: need.Holder(), Suspects: []cloud.Need{need}}, nil))
}

// checkSoon has the next tick make the check, in case this worker dies first.
func (e *Engine) checkSoon(tx state.Tx, holder string) error {
	all, err := tx.Fleet()
	if err == nil {
		all.SetHolder(holder, e.Now().Truncate(time.Minute))
	}
	return err
}

// projectDeleted gives the alert on a project's deletion the key of the alert that a read may have raised already.
func (s *session) projectDeleted(entry audit.Operation, result *decide.Result) error {
	record, err := s.Project(entry.Project)
	if err == nil && len(result.History) > 0 {
		row := result.History[len(result.History)-1]
		result.Alerts = depend.Deleted(&record.Dependencies, row.Operation, row.Verdict, result.Alerts)
	}
	return err
}

// checkDependencies makes a check, starting in a session that read the holder's record before its own inventory, if any, was taken.
// The store is read before the services, so a check that another overtook is made again.
func (e *Engine) checkDependencies(s *session, check DependencyCheck, own *depend.Inventory) error {
	for ; ; s, own = s.retry(), nil {
		result, err := s.checkOnce(check, own)
		if err == nil {
			return e.revisit(s.ctx, result.Changed)
		}
		if !errors.Is(err, state.ErrConflict) || s.conflicts >= maxRounds {
			return err
		}
	}
}

func (s *session) checkOnce(check DependencyCheck, own *depend.Inventory) (result depend.Result, err error) {
	record, err := s.Project(check.Holder)
	if err != nil {
		return result, err
	}
	ctx, cancel := context.WithTimeout(s.ctx, readBudget)
	defer cancel()
	finder := s.newUserFinder(ctx, check.Holder, own)
	_, wasTracked := depend.Next(check.Holder, record.Dependencies, s.Now())
	read := s.readDependencies(ctx, &record.Dependencies, check)
	s.recallDeletion(ctx, check.Holder, record.Dependencies, read)
	for i := range record.Dependencies {
		w := &record.Dependencies[i]
		if read.Suspect[w.Need] {
			err = errors.Join(err, finder.takeInventory(depend.UserProjects(record.Dependencies, *w), w.Rules().Whole != nil))
		} else if !check.Hour.IsZero() {
			err = errors.Join(err, finder.forgetUnused(w, fleet.Slot(check.Holder, 24) == check.Hour.Hour()))
		}
	}
	if err != nil {
		return result, err
	}
	read.Inventories, read.Weigh = finder.inventories, s.weigh
	result = depend.Evaluate(record.Dependencies, read, s.Now())
	record.Dependencies = result.Watches
	if err := s.track(check, read, result.Watches, wasTracked || own == nil && check.User == ""); err != nil {
		return result, err
	}
	if err := s.stage(decide.Result{Alerts: result.Alerts}); err != nil {
		return result, err
	}
	if err := s.joinSuspended(result.Suspended); err != nil {
		return result, err
	}
	return result, s.commitAlerts()
}

// recallDeletion looks in the history for a project's deletion that only a read has shown. A release of format 1 alerted on such a deletion,
// but kept no record of the loss. If the history cannot be read, the deletion alerts as a new one.
func (s *session) recallDeletion(ctx context.Context, project string, watches []state.Watch, read depend.Facts) {
	w := depend.Find(watches, cloud.ProjectNeed(project))
	lost := state.Find(read.Reads[cloud.ProjectNeed(project)].Value, func(c cloud.Condition) bool { return c.Lost && !c.Since.IsZero() })
	if w == nil || lost == nil || len(w.Losses) > 0 {
		return
	}
	rows, _ := s.Store.Search(ctx, state.Search{Project: project, Since: lost.Since.Add(-time.Minute), Until: lost.Since.Add(time.Minute)})
	for _, row := range rows {
		if row.Kind == resource.Project && row.Verdict == state.VerdictUnexpectedDeletion && !row.Time.Before(w.EndedAt) {
			loss := depend.LossBy(w, row.Operation)
			loss.Alert = deletion.OperationKey(row.Operation)
			w.Losses = []state.Loss{loss}
		}
	}
}

// readDependencies adds the check's needs to the watches, and reads those that the check is about.
func (s *session) readDependencies(ctx context.Context, watches *[]state.Watch, check DependencyCheck) depend.Facts {
	read := depend.Facts{Reads: map[cloud.Need]depend.Reading{}, Suspect: map[cloud.Need]bool{}}
	isNew, full := map[cloud.Need]bool{}, check.Full
	for _, need := range slices.Concat(check.Needs, check.Suspects) {
		if check.User != "" && depend.Use(watches, need, check.User) {
			isNew[need.Whole()] = true
		}
	}
	for _, need := range check.Suspects {
		read.Suspect[need.Whole()], full = true, full || need.Rules().Implied != nil
	}
	get := func(w state.Watch) {
		if w.Kind != cloud.UnknownCause {
			read.Reads[w.Need] = fetched(ctx, s.Dependencies.Read, w.Need)
		}
		read.Suspect[w.Need] = read.Suspect[w.Need] || depend.Suspect(w, read.Reads[w.Need])
	}
	for _, w := range *watches {
		routine := w.Rules().Hourly && (isNew[w.Need] || !check.Hour.IsZero())
		if routine || read.Suspect[w.Need] || depend.Troubled(w) {
			get(w)
			full = full || depend.NeedsFullCheck(w, read.Reads[w.Need]) || w.Kind == resource.Project
		}
	}
	if !full {
		return read
	}
	depend.Ensure(watches, cloud.ProjectNeed(check.Holder))
	for _, w := range *watches {
		if w.Rules().Implied != nil && !read.Reads[w.Need].Tried {
			get(w)
		}
	}
	return read
}

// retryReadAfter is how long a project that may have been deleted waits after a read that failed.
const retryReadAfter = 10 * time.Minute

// track keeps the holder's entry in the fleet's record up to date. mayBeListed is set if it may have one.
func (s *session) track(check DependencyCheck, read depend.Facts, watches []state.Watch, mayBeListed bool) error {
	due, tracked := depend.Next(check.Holder, watches, s.Now())
	if check.Full && due.IsZero() && read.Reads[cloud.ProjectNeed(check.Holder)].Retryable() {
		due, tracked = s.Now().Add(retryReadAfter).Truncate(time.Minute), true
	}
	if !tracked && !mayBeListed {
		return nil
	}
	all, err := s.Fleet()
	switch {
	case err != nil:
		return err
	case tracked:
		all.SetHolder(check.Holder, due)
	default:
		delete(all.Holders, check.Holder)
	}
	return nil
}

// joinSuspended moves the alerts on suspended resources into the incident of the loss that suspended them.
func (s *session) joinSuspended(suspended map[string][]resource.Ref) error {
	for _, key := range slices.Sorted(maps.Keys(suspended)) {
		keys := []string{key}
		for _, ref := range suspended[key][:min(len(suspended[key]), state.MaxChildren)] {
			keys = append(keys, alert.Key(state.UnhealthyResource, ref))
		}
		alerts, err := readAlerts(s.Tx, keys)
		if err != nil {
			return err
		}
		leader := alerts[0]
		for _, stored := range alerts[1:] {
			if stored.IsOpen() && stored.Incident == "" && !leader.Resolved {
				s.move(stored, leader.IncidentKey())
			}
		}
	}
	return nil
}

// dependencyTasks returns the checks that are due, and the hourly checks of the holders that no sweep covers.
func dependencyTasks(all *state.Fleet, at time.Time) (tasks []Task) {
	for _, holder := range slices.Sorted(maps.Keys(all.Holders)) {
		due := all.Holders[holder]
		check := DependencyCheck{Holder: holder, Full: !due.IsZero() && !due.After(at)}
		if fleet.Slot(holder, 60) == at.Minute() && !slices.Contains(all.Projects, holder) {
			check.Hour = at
		}
		if check.Full || !check.Hour.IsZero() {
			tasks = append(tasks, Task{Dependencies: &check})
		}
	}
	return tasks
}
