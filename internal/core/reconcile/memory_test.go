package reconcile_test

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// memory is a Store of JSON text by id, whose commits fail if a record that they write has moved.
type memory struct {
	records   map[string]string
	documents []resource.Document
	damage    []state.UnreadableRecord
	commits   int
	// extensions are the pages of history that were asked for.
	extensions []state.Extension
	// newer, if set, has a status of a newer format, which starts afresh each time and is never stored.
	newer resource.Ref
	// beforeCommit, if set, runs once before the next commit, and may fail it.
	beforeCommit func() error
	familiesErr  error
}

func (m *memory) Begin(context.Context) state.Tx {
	return &tx{memory: m, read: map[string]string{}, values: map[string]any{}}
}

func all[T any](m *memory, prefix string, keep func(*T) bool) (found []*T) {
	for _, id := range slices.Sorted(maps.Keys(m.records)) {
		if value := new(T); strings.HasPrefix(id, prefix) && json.Unmarshal([]byte(m.records[id]), value) == nil && keep(value) {
			found = append(found, value)
		}
	}
	return found
}

func (m *memory) statuses(keep func(*state.Status) bool) (found []*state.Status, _ error) {
	for _, family := range all(m, "family/", func(*state.Family) bool { return true }) {
		found = append(found, slices.DeleteFunc(family.Members, func(s *state.Status) bool { return !keep(s) })...)
	}
	return found, nil
}

func isDue(at, now time.Time) bool { return !at.IsZero() && !at.After(now) }

func (m *memory) DueFamilies(_ context.Context, now time.Time, _ int) ([]*state.Status, error) {
	return m.statuses(func(s *state.Status) bool { return s.IsRoot() && isDue(s.Control.Due, now) })
}

func (m *memory) DueAlerts(_ context.Context, now time.Time, _ int) ([]*state.Alert, error) {
	return all(m, "alert/", func(a *state.Alert) bool { return isDue(a.Due, now) }), nil
}

func (m *memory) Roots(context.Context, string) ([]*state.Status, error) {
	return m.statuses((*state.Status).IsRoot)
}

func (m *memory) Families(ctx context.Context, roots []*state.Status) (map[resource.Ref]*state.Family, error) {
	if m.familiesErr != nil {
		return nil, m.familiesErr
	}
	families := map[resource.Ref]*state.Family{}
	for _, root := range roots {
		if m.newer.Root() != root.Ref {
			families[root.Ref], _ = m.Begin(ctx).Family(root.Ref)
		}
	}
	return families, nil
}

func (m *memory) FailingProjects(context.Context) (projects []string, _ error) {
	failing, err := m.statuses(func(s *state.Status) bool { return s.IsRoot() && s.Control.ReadFailures > 0 })
	for _, root := range failing {
		projects = append(projects, root.Project)
	}
	return projects, err
}

func (m *memory) InState(_ context.Context, states ...state.State) ([]*state.Status, error) {
	return m.statuses(func(s *state.Status) bool { return slices.Contains(states, s.State) })
}

func (m *memory) Policies(context.Context) ([]resource.Document, error) {
	return slices.DeleteFunc(slices.Clone(m.documents), func(doc resource.Document) bool { return !doc.IsFleetWide() }), nil
}

func (m *memory) StatusPage(context.Context, string) ([]*state.Status, string, error) {
	statuses, err := m.statuses(func(*state.Status) bool { return true })
	return statuses, "", err
}

func (m *memory) Documents(context.Context, string) ([]resource.Document, error) {
	return m.documents, nil
}

func (m *memory) Document(_ context.Context, id string) (*resource.Document, error) {
	if i := slices.IndexFunc(m.documents, func(doc resource.Document) bool { return doc.ID == id }); i >= 0 {
		return &m.documents[i], nil
	}
	return nil, nil
}

func (*memory) OpenInIncident(context.Context, string) ([]*state.Alert, error) { return nil, nil }

func (*memory) Search(context.Context, state.Search) ([]*state.Operation, error) { return nil, nil }

func (*memory) InIncident(context.Context, string) ([]*state.Alert, error) { return nil, nil }

func (m *memory) OpenAlerts(context.Context, resource.Ref) ([]*state.Alert, error) {
	return all(m, "alert/", func(a *state.Alert) bool { return !a.Resolved }), nil
}

func (m *memory) ExpiringAlerts(_ context.Context, after, until time.Time) ([]*state.Alert, error) {
	return all(m, "alert/", func(a *state.Alert) bool { return a.ExpiresAt().After(after) && isDue(a.ExpiresAt(), until) }), nil
}

func (*memory) Migrate(context.Context, state.Migration) (state.Migration, []state.RecordID, error) {
	return state.Migration{Done: true}, nil, nil
}

// ExtendHistory has three pages, of which only the first has a row to extend.
func (m *memory) ExtendHistory(_ context.Context, from state.Extension) (*state.HistoryCursor, int, error) {
	m.extensions = append(m.extensions, from)
	switch from.After.ID {
	case "":
		return &state.HistoryCursor{ID: "first"}, 1, nil
	case "first":
		return &state.HistoryCursor{ID: "second"}, 0, nil
	}
	return nil, 0, nil
}

type tx struct {
	*memory
	read   map[string]string
	values map[string]any
}

func load[T any](t *tx, id string) (*T, error) {
	if t.values[id] == nil {
		t.read[id], t.values[id] = t.records[id], new(T)
		if err := json.Unmarshal([]byte(cmp.Or(t.records[id], "{}")), t.values[id]); err != nil {
			return nil, err
		}
	}
	return t.values[id].(*T), nil
}

func (t *tx) Family(root resource.Ref) (*state.Family, error) {
	family, err := load[state.Family](t, "family/"+root.String())
	family.Root, family.Documents = root, slices.DeleteFunc(slices.Clone(t.documents), func(doc resource.Document) bool {
		return doc.Kind != resource.KindConfig && !doc.IsFleetWide() && (doc.Kind == "" || doc.Target.Root() != root)
	})
	if t.newer.Root() == root && family.Member(t.newer) == nil {
		family.Ensure(t.newer).Newer = true
	}
	return family, err
}

func (t *tx) Entry(entry audit.Operation, _ bool) (*state.Family, *state.Operation, error) {
	family, _ := t.Family(entry.Root())
	row, err := t.Operation(entry.Key())
	return family, row, err
}

func (t *tx) ProjectRecords(ids []string) (projects []*state.Project, _ error) {
	for _, id := range ids {
		project, _ := t.Project(id)
		projects = append(projects, project)
	}
	return projects, nil
}

func (t *tx) UnknownKinds() ([]resource.Document, error) {
	return slices.DeleteFunc(slices.Clone(t.documents), func(doc resource.Document) bool { return doc.Kind != "" }), nil
}

func (t *tx) TakeUnreadable() (damage []state.UnreadableRecord) {
	damage, t.damage = t.damage, nil
	return damage
}

func (t *tx) Head(root resource.Ref) (*state.Family, error) { return t.Family(root) }
func (t *tx) Operation(key string) (*state.Operation, error) {
	return load[state.Operation](t, "row/"+key)
}
func (t *tx) Alert(key string) (*state.Alert, error) { return load[state.Alert](t, "alert/"+key) }
func (t *tx) Fleet() (*state.Fleet, error)           { return load[state.Fleet](t, "fleet") }
func (t *tx) ConfigHistory() (*state.ConfigHistory, error) {
	return load[state.ConfigHistory](t, "guard")
}
func (t *tx) PolicyIndex() (*state.PolicyIndex, error)         { return load[state.PolicyIndex](t, "policies") }
func (t *tx) Project(id string) (*state.Project, error)        { return load[state.Project](t, "project/"+id) }
func (t *tx) Tally(who string) (*state.Tally, error)           { return load[state.Tally](t, "tally/"+who) }
func (t *tx) Edit(id string) (*state.Edit, error)              { return load[state.Edit](t, "edit/"+id) }
func (t *tx) CommitIntent(*state.Family) error                 { return t.Commit() }
func (*tx) Recall(*state.Family, []resource.Ref) (bool, error) { return false, nil }
func (*tx) Prefetch(_, _ []string) error                       { return nil }
func (*tx) Examine(state.RecordID) error                       { return nil }
func (*tx) AssumeNew(string)                                   {}

func (t *tx) Commit() error {
	if interfere := t.beforeCommit; interfere != nil {
		t.beforeCommit = nil
		if err := interfere(); err != nil {
			return err
		}
	}
	changed := map[string]string{}
	for id, value := range t.values {
		if family, ok := value.(*state.Family); ok {
			value = &state.Family{Members: slices.DeleteFunc(slices.Clone(family.Members), func(m *state.Status) bool { return m.Newer })}
		}
		if text := state.Canonical(value); text != t.read[id] && !reflect.ValueOf(value).Elem().IsZero() {
			if changed[id] = text; t.records[id] != t.read[id] {
				return state.ErrConflict
			}
		}
	}
	maps.Copy(t.records, changed)
	maps.Copy(t.read, changed)
	t.commits += min(len(changed), 1)
	return nil
}
