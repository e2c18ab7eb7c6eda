package reconcile

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/core/alert"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/decide/facts"
	"github.com/holdfast/holdfast/internal/core/decide/fleet"
	"github.com/holdfast/holdfast/internal/core/policy"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// Sweep asks for a project's lists to be compared with the stored statuses.
type Sweep struct {
	Project string `json:"project"`
	// At is the tick's time. It picks the daily checks that fall in this hour, however late the sweep runs.
	At        time.Time `json:"at"`
	Unwatched bool      `json:"stray,omitempty"`
	// Others counts the other sweeps of the same minute, with which this one shares the quotas.
	Others int `json:"others,omitempty"`
}

// sweeper gathers what one sweep finds. A list is only a hint, so it changes no status: it asks for reconciles.
type sweeper struct {
	*Engine
	Sweep
	// record and roots are what was stored of the project before the lists were made. known has the roots by name.
	record *state.Project
	roots  []*state.Status
	known  map[resource.Ref]*state.Status
	listed map[resource.Ref]bool
	// resources are what the lists returned, and listErrs has the lists that failed.
	resources []cloud.Resource
	listErrs  map[resource.Kind]error
	requests  []Request
	tasks     []Task
	census    state.Census
	checks    []Check
	secrets   map[string]facts.Fetched[cloud.SecretVersion]
	// policies are read only for the census of a project's first sweep.
	policies policy.Set
	// deletionsAfter has the new values for the project's DeletionsAfter.
	deletionsAfter map[resource.Kind]time.Time
}

func (e *Engine) sweep(ctx context.Context, request Sweep) error {
	s := &sweeper{
		Engine: e, Sweep: request, known: map[resource.Ref]*state.Status{}, listed: map[resource.Ref]bool{},
		listErrs: map[resource.Kind]error{}, deletionsAfter: map[resource.Kind]time.Time{},
	}
	var err, projectErr, listErr error
	first := e.begin(ctx)
	e.overlap(
		func() { s.roots, err = e.readRoots(ctx, request.Project) },
		func() { s.record, projectErr = first.Project(request.Project) },
	)
	if err := errors.Join(err, projectErr); err != nil {
		return err
	}
	if !s.sweptBefore() {
		documents, err := e.Store.Policies(ctx)
		if err != nil {
			return err
		}
		s.policies = policy.Among(documents)
	}
	for _, status := range s.roots {
		s.known[status.Ref] = status
	}
	for _, lists := range s.read(ctx) {
		operationsListed := s.findDeletions(ctx, lists.kind, lists.deletions)
		if err := s.compare(lists, operationsListed); err != nil {
			s.listErrs[lists.kind], listErr = err, errors.Join(listErr, err)
		}
	}
	if !s.sweptBefore() || fleet.Slot(request.Project, 24) == request.At.Hour() {
		err = s.findUnnoticedDocuments(ctx)
	}
	err = errors.Join(err, s.publish(ctx, s.tasks), e.wake(ctx, s.requests))
	if err != nil {
		// The failure may last, and must not keep the daily checks from being made.
		return errors.Join(err, s.publish(ctx, s.makeChecks(ctx)))
	}
	var checksErr, dependenciesErr error
	e.overlap(
		func() { dependenciesErr = s.sweepDependencies(first) },
		func() { checksErr = s.publish(ctx, s.makeChecks(ctx)) },
	)
	probedAt := s.probe(ctx)
	err = e.amendProject(ctx, request.Project, func(project *state.Project) []alert.Change {
		if project.Found == nil {
			project.Found = &s.census
		}
		for kind, after := range s.deletionsAfter {
			state.Put(&project.DeletionsAfter, kind, after)
		}
		var changes, quiet []alert.Change
		failing, failure := s.unexplained(project)
		*project, changes = fleet.Health(request.Project, request.Unwatched, *project, failure, failing, e.Now())
		project.Probes, quiet = s.evaluateProbes(project.Probes, probedAt)
		return append(changes, quiet...)
	})
	e.Log.InfoContext(ctx, "sweep", "project", request.Project, "listed", len(s.listed), "looks", len(s.requests), "error", listErr)
	return errors.Join(err, checksErr, dependenciesErr)
}

func (s *sweeper) sweptBefore() bool { return s.record.Found != nil }

// compare holds one kind's list against the statuses. It returns an error unless the list was complete.
func (s *sweeper) compare(lists *kindLists, operationsListed bool) error {
	kind, listing, err := lists.kind, lists.listing, lists.err
	s.resources = append(s.resources, listing.Resources...)
	for _, live := range listing.Resources {
		s.listed[live.Ref] = true
		s.inspect(live, operationsListed)
	}
	expected := false
	for _, status := range s.roots {
		if status.Kind != kind || s.listed[status.Ref] || !status.Alive() {
			continue
		}
		expected = true
		// Only a read of the resource itself can tell gone from unknown. A resource whose reads are failing is already being retried.
		if status.Newer {
			// The status cannot be stored as due, so the reconcile cannot be left to a tick.
			s.tasks = append(s.tasks, Task{Reconcile: &Request{Root: status.Ref}})
		} else if err == nil && len(listing.Unreachable) == 0 || status.Control.ReadFailures == 0 {
			s.requests = append(s.requests, Request{Root: status.Ref})
		}
	}
	switch {
	case !expected && (cloud.Lists{s.Project: err}).SwitchedOff(kind, s.Project):
		return nil
	case err == nil && len(listing.Unreachable) > 0:
		return fmt.Errorf("no answer from %s", strings.Join(listing.Unreachable, ", "))
	}
	return err
}

// inspect compares a listed resource with its status. Unless the project's operations were listed, the daily check lists the resource's own.
func (s *sweeper) inspect(live cloud.Resource, operationsListed bool) {
	status := s.known[live.Ref]
	children := fleet.Slot(live.Ref.String(), 24) == s.At.Hour()
	backups, operations := fleet.BackupsDue(live, s.At), children && !operationsListed
	switch {
	case status == nil && s.sweptBefore() && s.Now().Sub(live.CreateTime) < state.Day:
		s.requests = append(s.requests, Request{Root: live.Ref, Children: true, IsNew: true})
	case status == nil && s.census.Resources >= fleet.FirstReconciles(s.Others):
		s.census = fleet.Count(s.census, live, s.policies, s.Now())
		s.tasks = append(s.tasks, Task{Check: &Check{Listed: live}})
	case status == nil:
		s.census = fleet.Count(s.census, live, s.policies, s.Now())
		s.requests = append(s.requests, Request{Root: live.Ref, Children: true})
	case !status.Newer && s.needsReconcile(status, live, children):
		s.requests = append(s.requests, Request{Root: live.Ref, Children: children, Backups: backups, Operations: operations})
	case children || backups:
		s.checks = append(s.checks, Check{Listed: live, Children: children, Backups: backups, Operations: operations})
	}
}

func (s *sweeper) needsReconcile(status *state.Status, live cloud.Resource, childrenDue bool) bool {
	changed := fleet.Changed(status, live) || s.secretMoved(status)
	return changed || childrenDue && fleet.AwaitsChildren(status, live)
}

// findUnnoticedDocuments finds the documents whose events were lost, or that were stored before the trigger existed.
func (s *sweeper) findUnnoticedDocuments(ctx context.Context) error {
	documents, err := s.Store.Documents(ctx, s.Project)
	requested := map[resource.Ref]bool{{}: true}
	for _, request := range s.requests {
		requested[request.Root] = true
	}
	for _, doc := range documents {
		root := doc.Target.Root()
		status := s.known[root]
		unnoticed := status == nil && !s.listed[root] || status != nil && !status.Newer && doc.StoredAt.After(status.Control.ReadAt)
		if unnoticed && !requested[root] {
			s.requests, requested[root] = append(s.requests, Request{Root: root}), true
		}
	}
	return errors.Join(err, s.reportInvalid(ctx, documents))
}
