package reconcile

import (
	"context"
	"errors"
	"time"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/decide"
	"github.com/holdfast/holdfast/internal/core/decide/facts"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// Request asks for one family to be reconciled.
type Request struct {
	Root resource.Ref `json:"root"`
	// IfDue drops the request if someone else has reconciled the family in the meantime.
	IfDue      bool `json:"ifDue,omitempty"`
	Children   bool `json:"children,omitempty"`
	Backups    bool `json:"backups,omitempty"`
	Operations bool `json:"operations,omitempty"`
	// IsNew says that the root was created while its project was watched.
	IsNew bool `json:"isNew,omitempty"`
}

// note stores which lists were requested, so that whichever reconcile comes next fetches them.
func (r Request) note(control *state.Control) {
	control.ListChildren, control.ListBackups = control.ListChildren || r.Children, control.ListBackups || r.Backups
	control.ListOperations, control.IsNew = control.ListOperations || r.Operations, control.IsNew || r.IsNew
}

const (
	// A reconcile goes round again while there is more to do at once. Past these limits the rest is left to a tick.
	maxRounds    = 8
	roundsBudget = 20 * time.Second
	// readBudget limits all the reads of one round, so that there is time left to store that they failed.
	readBudget = 30 * time.Second
	// callTimeout limits each call to a service.
	callTimeout = 20 * time.Second
)

// reconcile reads a family and acts on the decision, starting from the records that the session has read already.
func (s *session) reconcile(request Request) error {
	began := s.Now()
	for range maxRounds {
		s.committed = false
		again, err := s.round(request)
		if s.committed {
			request = Request{Root: request.Root, IfDue: true}
		}
		switch {
		case errors.Is(err, state.ErrConflict):
			s = s.retry()
		case err != nil || !again:
			return err
		}
		if s.Now().Sub(began) > roundsBudget {
			break
		}
	}
	if request.IfDue {
		return nil
	}
	return s.markDue(s.ctx, []Request{request})
}

// round makes one read and one decision, and commits them with whatever the session holds already.
// The store is read before the service, so a commit that succeeds has missed no event.
func (s *session) round(request Request) (again bool, err error) {
	w := s.workerFor(request.Root)
	if w.service == nil {
		s.Log.WarnContext(s.ctx, "no service reads this kind", "resource", request.Root.String())
		return false, nil
	}
	family, err := s.Family(w.root)
	if err != nil {
		return false, err
	}
	if family.Unindexed {
		family.Unindexed = false
		defer s.buildIndex(s.ctx)
	}
	control, now := family.Control(), s.Now()
	request.note(control)
	notDue := request.IfDue && (control.Due.IsZero() || control.Due.After(now))
	contended := s.conflicts > 0 && control.InBurst()
	if notDue || contended || !control.Admit(now) {
		if !request.IfDue {
			control.MarkDirty(now)
		}
		return false, s.commit(decide.Result{})
	}
	defer s.followNeeds(family, reliance(family))
	result, err := s.readAndDecide(w, family)
	switch {
	case err != nil:
		return false, err
	case result.Write != nil:
		return s.write(w, family, result)
	case result.Failure != nil:
		s.Log.WarnContext(s.ctx, "a read failed, and will be tried again", "resource", w.root.String(), "error", result.Failure)
	}
	return result.Reconcile && !cloud.FaultOf(result.Failure).Retryable(), s.commit(result)
}

// readAndDecide reads the family from its service, and fetches further facts until the decision can be made.
func (s *session) readAndDecide(w *worker, family *state.Family) (decide.Result, error) {
	ctx, cancel := context.WithTimeout(s.ctx, readBudget)
	defer cancel()
	read := w.observe(ctx, facts.Plan(family, s.Now()), nil)
	for {
		result, err := s.decide(family, func() decide.Result { return decide.Reconcile(family, read, s.Env, s.Now()) })
		switch {
		case err != nil:
			return result, err
		case result.Need == 0:
			if read.Fleet != nil {
				*read.Fleet = *result.Fleet
			}
			return result, nil
		case result.Need != facts.NeedFleet:
			w.fetch(ctx, result, read)
			continue
		}
		read.UnknownKinds, err = s.UnknownKinds()
		if err != nil {
			return result, err
		}
		read.Fleet, err = s.Fleet()
		if err != nil {
			return result, err
		}
	}
}
