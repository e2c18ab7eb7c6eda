package reconcile

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/decide"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// contendedAfter is how many races for a family one event may lose before that counts as a burst.
const contendedAfter = 3

// Audit records one audit entry and, if its operation has ended, looks at the resource. It fails only if the entry is not stored.
// A deletion's history, tombstone and alert go in one commit, which waits for no lease and no API.
func (e *Engine) Audit(ctx context.Context, entry audit.Operation) error {
	if !e.Env.Watches(entry) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, EventTimeout)
	defer cancel()
	request := Request{Root: entry.Root(), IfDue: true}
	var result decide.Result
	s, err := e.transact(ctx, func(s *session) (err error) {
		// At the first attempt, an ordinary entry shares one commit with its look.
		shared := s.conflicts == 0 && decide.Routine(entry)
		if result, err = s.judgeEntry(entry, shared || decide.NeedsWholeFamily(entry)); err != nil {
			return err
		}
		if !shared || !result.Look || len(result.Alerts) > 0 {
			return s.commit(result)
		}
		if err = s.stage(result); err == nil {
			result.Look, err = s.round(request)
		}
		if s.committed {
			return e.leaveToTick(ctx, err)
		}
		return err
	})
	if err != nil {
		return err
	}
	for _, row := range result.History {
		e.Log.InfoContext(ctx, "operation", "resource", row.String(), "operation", row.ID, "verb", row.Verb,
			"principal", row.Principal, "outcome", row.Outcome, "verdict", row.Verdict)
	}
	if !result.Look {
		return nil
	}
	return e.leaveToTick(ctx, s.look(request))
}

func (s *session) judgeEntry(entry audit.Operation, whole bool) (decide.Result, error) {
	family, stored, err := s.Entry(entry, whole)
	if err != nil {
		return decide.Result{}, err
	}
	if s.conflicts >= contendedAfter && len(family.Members) > 0 {
		decide.StartBurst(family.Control(), s.Now())
	}
	result, err := s.decide(family, func(family *state.Family) decide.Result { return decide.Entry(family, *stored, entry, s.Env, s.Now()) })
	for _, change := range result.Alerts {
		// The first word of a deletion seldom finds its alert there already, and not asking saves a round trip.
		if s.conflicts == 0 && stored.ID == "" && change.Content != nil && change.Operation == entry.Key() {
			s.AssumeNew(change.Key)
		}
	}
	return result, err
}

// DesiredChange is a write to a document in desired/.
type DesiredChange struct {
	ID   string
	Edit state.Edit
	// Versions are the document before and after, as far as the event tells. They say only where to look.
	Versions []resource.Document
}

// Desired reacts to a change of a document, by looking at what it names and what it used to name.
// It fails only if the change is not stored.
func (e *Engine) Desired(ctx context.Context, change DesiredChange) error {
	ctx, cancel := context.WithTimeout(ctx, EventTimeout)
	defer cancel()
	current, err := e.Store.Document(ctx, change.ID)
	if err != nil {
		return err
	}
	versions := slices.Clone(change.Versions)
	if current != nil {
		versions = append(versions, *current)
	}
	isConfig := slices.ContainsFunc(versions, func(doc resource.Document) bool { return doc.MaybeConfig })
	var toLook []resource.Ref
	s, err := e.transact(ctx, func(s *session) (err error) {
		if toLook, err = s.noteEdit(change, versions); err != nil {
			return err
		}
		if isConfig {
			if err := s.noteConfig(); err != nil {
				return err
			}
		}
		return s.reportDocument(change.ID, current)
	})
	if err != nil {
		return err
	}
	if isConfig {
		err = e.wakeHeldBack(ctx)
	}
	for _, root := range toLook {
		if err = errors.Join(err, s.look(Request{Root: root, IfDue: true})); len(toLook) > 1 {
			// A look may leave its session behind the store.
			s = e.begin(ctx)
		}
	}
	return e.leaveToTick(ctx, err)
}

func (s *session) noteEdit(change DesiredChange, versions []resource.Document) (toLook []resource.Ref, err error) {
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
			decide.StartBurst(family.Control(), s.Now())
		}
		result, err := s.decide(family, func(family *state.Family) decide.Result {
			return decide.Edited(family, doc.Target, doc.Kind == resource.KindHold, change.Edit, s.Now())
		})
		if err != nil {
			return nil, err
		}
		if result.Look && !slices.Contains(toLook, root) {
			toLook = append(toLook, root)
		}
	}
	return toLook, nil
}

// noteConfig has the resources that are held back looked at a second time. A look that read the old Config may
// commit after they are listed, and nothing else would tell it.
func (s *session) noteConfig() error {
	fleet, err := s.Fleet()
	if err != nil {
		return err
	}
	fleet.RecheckAt = s.Now().Add(EventTimeout).Truncate(time.Second)
	configs, err := s.Family(resource.Ref{})
	if err != nil {
		return err
	}
	return s.stage(decide.Configs(configs))
}

// reportDocument commits, with the alert on a document that is invalid and that no other alert covers.
func (s *session) reportDocument(id string, doc *resource.Document) error {
	found := false
	if doc != nil && doc.Err != nil {
		family, err := s.Family(doc.Target.Root())
		if err != nil {
			return err
		}
		found = slices.ContainsFunc(family.Documents, func(other resource.Document) bool { return other.ID == id })
	}
	return s.commit(decide.Stray(id, doc, found))
}

// wakeHeldBack looks again at every resource whose write the Config may have been holding back.
func (e *Engine) wakeHeldBack(ctx context.Context) error {
	statuses, err := e.Store.InState(ctx, state.Drifted, state.Waiting, state.Parked, state.Blocked, state.Missing)
	err = e.reportUnreadable(ctx, err)
	var looks []Request
	listed := map[resource.Ref]bool{}
	for _, status := range statuses {
		if root := status.Root(); !listed[root] {
			looks, listed[root] = append(looks, Request{Root: root}), true
		}
	}
	return errors.Join(err, e.wake(ctx, looks))
}
