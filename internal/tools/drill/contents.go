package drill

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/humantext"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/google/store"
)

// past is the evidence of which databases and users a source had when a backup was taken.
type past struct {
	source cloud.Resource
	backup cloud.Backup
	// live are the source's children now. listed is false if the source is stopped, and so has none to list.
	live   []cloud.Resource
	listed bool
	// statuses are those of the children, and operations are the source's, newest first.
	statuses   []*state.Status
	operations []audit.Operation
}

// recall gathers the evidence before the restore, so that no copy is paid for that could not be checked.
func (s *session) recall(ctx context.Context, source cloud.Resource, backup cloud.Backup) (p past, err error) {
	p = past{source: source, backup: backup, listed: source.Phase != cloud.Stopped}
	err = s.restorer.Connect(ctx, func(ctx context.Context, records *store.Store, _ time.Time) error {
		statuses, err := records.Statuses(ctx, source.Ref)
		p.statuses = slices.DeleteFunc(statuses, (*state.Status).IsRoot)
		return state.IgnoreUnreadable(err)
	})
	if err == nil && p.listed {
		p.live, err = retried(ctx, s, func() ([]cloud.Resource, error) { return s.scratch.Children(ctx, source) })
	}
	if err == nil {
		p.operations, err = retried(ctx, s, func() ([]audit.Operation, error) { return s.scratch.Operations(ctx, source.Ref) })
	}
	switch {
	case err != nil:
		return p, fmt.Errorf("cannot tell which databases and users it had: %w", err)
	case !p.listed && !slices.ContainsFunc(p.statuses, p.spansBackup):
		return p, errors.New("it is stopped, and Holdfast has no record of the databases and users that it had")
	}
	return p, nil
}

// compare fails if the copy lacks a database or user that the source had. The notes name those that it lacks, but that may be newer than the backup.
func (p past) compare(copied resource.Ref, children []cloud.Resource) (notes []string, _ error) {
	const mostNamed = 10
	var missing, doubtful []string
	unnamed := p.unnamedCreations()
	for _, ref := range p.candidates() {
		if includes(children, ref.Under(copied)) {
			continue
		}
		name, created := strings.TrimPrefix(ref.String(), p.source.Ref.String()+"/"), p.creationOf(ref)
		switch {
		case slices.ContainsFunc(p.statuses, func(m *state.Status) bool { return m.Names(m.Ref, ref) && p.spansBackup(m) }):
			missing = append(missing, name)
		case created != nil && (!created.Done() || !created.End.Before(p.backup.Began)):
		case created != nil:
			missing = append(missing, name)
		case p.listedBeforeBackup():
			doubtful = append(doubtful, name)
		case unnamed[ref.Kind] > 0:
			unnamed[ref.Kind]--
			doubtful = append(doubtful, name)
		default:
			missing = append(missing, name)
		}
	}
	if len(doubtful) > 0 {
		notes = append(notes, "The copy lacks these, which seem to be newer than the backup: "+humantext.ListFirst(doubtful, mostNamed)+".")
	}
	if len(missing) > 0 {
		return notes, fmt.Errorf("the copy lacks %s", humantext.ListFirst(missing, mostNamed))
	}
	return notes, nil
}

// candidates are the source's children now, and those that it had at the backup and has lost since.
func (p past) candidates() (refs []resource.Ref) {
	for _, child := range p.live {
		if !child.Transient {
			refs = append(refs, child.Ref)
		}
	}
	for _, m := range p.statuses {
		transient := m.Live != nil && m.Live.Transient
		if p.spansBackup(m) && !includes(p.live, m.Ref) && !transient {
			refs = append(refs, m.Ref)
		}
	}
	return slices.DeleteFunc(refs, func(ref resource.Ref) bool { return ref.IsBuiltIn(p.source.Raw) })
}

func includes(children []cloud.Resource, ref resource.Ref) bool {
	return slices.ContainsFunc(children, func(child cloud.Resource) bool { return child.Names(child.Ref, ref) })
}

// spansBackup reports whether a child is known to have existed from before the backup began until after it ended.
func (p past) spansBackup(m *state.Status) bool {
	return slices.ContainsFunc(m.Generations, func(g state.Generation) bool {
		if !g.ExistedBy.Before(p.backup.Began) {
			return false
		}
		if g.Deletion != nil {
			return g.Deletion.Earliest.After(p.backup.Time)
		}
		// A child that has gone unnoticed may have been dropped before the backup.
		return !p.listed || includes(p.live, m.Ref)
	})
}

// creationOf returns the latest call that created the child, from the source's operations or else from the audit entries, or nil.
func (p past) creationOf(ref resource.Ref) *audit.Operation {
	calls := slices.Clone(p.operations)
	for _, m := range p.statuses {
		for _, call := range slices.Backward(m.Evidence.Calls) {
			calls = append(calls, call.Operation)
		}
	}
	return state.Find(calls, func(op audit.Operation) bool {
		named := op.Kind == ref.Kind && op.Name != "" && op.Host == ref.Host && ref.Kind.ListsAs(op.Name, ref.Name)
		return named && op.Verb == audit.Create && !op.Refused()
	})
}

// listedBeforeBackup reports whether Holdfast had listed this source's children before the backup. It does so daily, so a child that
// it did not know by then is probably newer.
func (p past) listedBeforeBackup() bool {
	return slices.ContainsFunc(p.statuses, func(m *state.Status) bool {
		return slices.ContainsFunc(m.Generations, func(g state.Generation) bool {
			return g.FirstSeen.After(p.source.CreateTime) && g.FirstSeen.Before(p.backup.Began)
		})
	})
}

// unnamedCreations counts, by kind, the creations since the backup whose operations do not say what they created.
func (p past) unnamedCreations() map[resource.Kind]int {
	counts := map[resource.Kind]int{}
	for _, op := range p.operations {
		created := op.Verb == audit.Create && !op.Refused()
		if created && op.Name == "" && !op.Time.Before(p.backup.Began) {
			counts[op.Kind]++
		}
	}
	return counts
}
