package reconcile

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/alert"
	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/decide"
	"github.com/holdfast/holdfast/internal/core/decide/configaudit"
	"github.com/holdfast/holdfast/internal/core/decide/declared"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// DesiredChange is a write to a document in desired/.
type DesiredChange struct {
	ID   string
	Edit state.Edit
	// Before and After are the document's versions in the event, or zero. They show what the edit did, and never what is stored now.
	Before, After resource.Document
}

// Desired reacts to a change of a document, by reconciling what it names and what it used to name.
// It fails only if the change is not stored.
func (e *Engine) Desired(ctx context.Context, change DesiredChange) error {
	ctx, cancel := context.WithTimeout(ctx, EventTimeout)
	defer cancel()
	current, err := e.Store.Document(ctx, change.ID)
	if err != nil {
		return err
	}
	versions := []resource.Document{change.Before, change.After}
	if current != nil {
		versions = append(versions, *current)
	}
	isConfig := slices.ContainsFunc(versions, func(doc resource.Document) bool { return doc.MaybeConfig })
	var roots []resource.Ref
	s, err := e.lastAttempt(ctx, func(s *session) (err error) {
		roots, err = s.noteEdit(change, versions)
		if err != nil {
			return err
		}
		if isConfig {
			if err := s.noteConfig(change); err != nil {
				return err
			}
		}
		if err := s.noteReplaced(change); err != nil {
			return err
		}
		if row := state.Edited(change.ID, change.Before, change.After, change.Edit); row.Verb != audit.Update || row.Changes != nil || row.Error != "" {
			if err := s.stage(decide.Result{History: []state.Operation{row}}); err != nil {
				return err
			}
		}
		held, err := s.held(change.After)
		if err != nil {
			return err
		}
		return s.commitAlerts(configaudit.Report(change.ID, change.Before, change.After, change.Edit, held)...)
	})
	if err == nil {
		err = e.reportDocument(ctx, change.ID, current)
	}
	if err == nil && slices.ContainsFunc(versions, resource.Document.IsFleetWide) {
		err = e.policyEdited(ctx, change, versions, *cmp.Or(current, &resource.Document{}))
	}
	if err == nil {
		err = e.checkPatterns(ctx, change)
	}
	if err != nil {
		return err
	}
	if isConfig {
		err = e.wakeHeldBack(ctx)
	}
	for _, root := range roots {
		err = errors.Join(err, s.reconcile(Request{Root: root, IfDue: true}))
		if len(roots) > 1 {
			// After a reconcile the session's records may be out of date.
			s = e.begin(ctx)
		}
	}
	return e.leaveToTick(ctx, err)
}

func (s *session) noteEdit(change DesiredChange, versions []resource.Document) (roots []resource.Ref, err error) {
	last, err := s.Edit(change.ID)
	if err != nil {
		return nil, err
	}
	if change.Edit.At.After(last.At) {
		*last = change.Edit
	}
	for _, doc := range versions {
		root := doc.Target.Root()
		if root == (resource.Ref{}) {
			continue
		}
		family, err := s.Family(root)
		if err != nil {
			return nil, err
		}
		if s.conflicts >= contendedAfter {
			family.Control().StartBurst(s.Now())
		}
		result, err := s.decide(family, func() decide.Result {
			return decide.Edited(family, doc.Target, doc.Kind == resource.KindHold, change.Edit, s.Now())
		})
		if err != nil {
			return nil, err
		}
		if doc.Target == change.Before.Target {
			if _, err := s.decide(family, func() decide.Result { return decide.Replaced(family, change.Before, change.Edit.At, s.Now()) }); err != nil {
				return nil, err
			}
		}
		if result.Reconcile {
			roots = including(roots, root)
		}
	}
	return roots, nil
}

// held describes the resource that the document holds, if the document is a hold.
func (s *session) held(doc resource.Document) (configaudit.Held, error) {
	if doc.Hold == nil || !doc.Target.Kind.HasStatus() {
		return configaudit.Held{}, nil
	}
	family, err := s.Family(doc.Target.Root())
	if err != nil {
		return configaudit.Held{}, err
	}
	return configaudit.Weigh(family, doc.Target, s.Now()), nil
}

// noteConfig records an edit of the Config, and schedules a second reconcile of the resources that are held back. A reconcile that read
// the old Config may commit after those resources are listed, and would otherwise never see the new Config.
func (s *session) noteConfig(change DesiredChange) error {
	fleet, err := s.Fleet()
	if err != nil {
		return err
	}
	fleet.RecheckAt = s.Now().Add(EventTimeout).Truncate(time.Second)
	configs, err := s.Family(resource.Ref{})
	if err != nil {
		return err
	}
	misspelt, err := s.UnknownKinds()
	if err != nil {
		return err
	}
	kept, err := s.ConfigHistory()
	if err != nil {
		return err
	}
	candidates := slices.DeleteFunc(slices.Concat(configs.Documents, misspelt), func(doc resource.Document) bool { return !doc.MaybeConfig })
	kept.Critical = configaudit.CriticalToKeep(kept.Critical, change.Before, candidates)
	return s.stage(decide.Result{Alerts: []alert.Change{declared.ReportConfig(configs.Documents)}})
}

// noteReplaced records until when a Config or a critical policy stood, for the deletions of that time that are found later.
func (s *session) noteReplaced(change DesiredChange) error {
	if was := change.Before; was.Config == nil && (was.Policy == nil || !was.Policy.Critical) {
		return nil
	}
	kept, err := s.ConfigHistory()
	if err == nil {
		kept.Rules = state.WithReplaced(kept.Rules, change.Before, cmp.Or(change.After.StoredAt, change.Edit.At))
	}
	return err
}

// reportDocument raises or resolves the alert on a document that is invalid and that no other alert covers.
// The commit cannot be conditional on the document, so the document is read again after any change to the alert.
func (e *Engine) reportDocument(ctx context.Context, id string, doc *resource.Document) error {
	for {
		changed := false
		err := e.transact(ctx, func(s *session) error {
			found := false
			if doc != nil && doc.Err != nil {
				family, err := s.Family(doc.Target.Root())
				if err != nil {
					return err
				}
				found = slices.ContainsFunc(family.Documents, func(other resource.Document) bool { return other.ID == id })
			}
			if err := s.stage(decide.Result{Alerts: []alert.Change{declared.ReportUnattached(id, doc, found)}}); err != nil {
				return err
			}
			changed = len(s.changed) > 0
			return s.commit(decide.Result{})
		})
		if err != nil || !changed {
			return err
		}
		doc, err = e.Store.Document(ctx, id)
		if err != nil {
			return err
		}
	}
}

// wakeHeldBack reconciles every resource whose write the Config may have been holding back.
func (e *Engine) wakeHeldBack(ctx context.Context) error {
	statuses, err := e.Store.InState(ctx, state.Drifted, state.Waiting, state.Parked, state.Blocked, state.Missing)
	err = e.reportUnreadable(ctx, err)
	var requests []Request
	listed := map[resource.Ref]bool{}
	for _, status := range statuses {
		// A resource that only breaks a policy, with no difference to repair, has no write to hold back.
		if root := status.Root(); !listed[root] && (status.State != state.Drifted || len(status.Differences) > 0) {
			requests, listed[root] = append(requests, Request{Root: root}), true
		}
	}
	return errors.Join(err, e.wake(ctx, requests))
}
