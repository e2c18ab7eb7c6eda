package store

import (
	"errors"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/holdfast/holdfast/internal/core/state"
)

func TestEachDamagedVersionIsKeptWhole(t *testing.T) {
	s := open(t)
	var want []any
	for _, body := range []string{"{", "null"} {
		corrupt := set(t, s, statusID(orders), map[string]any{formatField: Format, bodyField: body, "a.b": []any{"c"}, originField: "its own"})
		want = append(want, corrupt.Data())
		must(t, change(t.Context(), s, orders, func(*state.Family) {}))
		if fresh := get(t, s, statusID(orders)).Data(); fresh["a.b"] != nil || fresh[existedField] == nil {
			t.Errorf("it was replaced with %v", fresh)
		}
	}
	copies, err := s.client.Collection(quarantineCollection).Documents(t.Context()).GetAll()
	must(t, err)
	var got []any
	for _, kept := range copies {
		got = append(got, kept.Data()[fieldsField])
		if field[string](kept, originField) != statusID(orders).String() || kept.Data()[timeField] == nil {
			t.Errorf("a copy is %v", kept.Data())
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestARecordRepairedMeanwhileIsNotQuarantined(t *testing.T) {
	s := open(t)
	set(t, s, statusID(orders), map[string]any{formatField: Format, bodyField: "{"})
	err := change(t.Context(), s, orders, func(*state.Family) { set(t, s, statusID(orders), oldOrders("")) })
	if copies, _, _ := s.Quarantined(t.Context()); !errors.Is(err, state.ErrConflict) || copies != 0 {
		t.Errorf("got %v and %d copies", err, copies)
	}
}

func TestAFreshStatusGoesByWhenItExistedAndElseByState(t *testing.T) {
	s := open(t)
	for _, c := range []struct {
		fields map[string]any
		alive  bool
	}{
		{map[string]any{existedField: noon, stateField: "deleted"}, true},
		{map[string]any{existedField: time.Time{}, stateField: "unknown"}, false},
		{map[string]any{stateField: "deleted"}, false},
		{map[string]any{stateField: "missing"}, false},
		{map[string]any{stateField: "in-sync"}, true},
		{map[string]any{}, true},
	} {
		set(t, s, statusID(orders), c.fields)
		family, err := s.Begin(t.Context()).Head(orders)
		must(t, err)
		if family.Members[0].Alive() != c.alive {
			t.Errorf("with %v, want alive to be %t", c.fields, c.alive)
		}
	}
}

func TestAFreshStatusRemembersWhatWasEverDeclared(t *testing.T) {
	s := open(t)
	must(t, change(t.Context(), s, orders, func(f *state.Family) { f.Ensure(orders).WasDeclared, f.Control().HadDeclaredChild = true, true }))
	fields := get(t, s, statusID(orders)).Data()
	fields[bodyField] = "{"
	set(t, s, statusID(orders), fields)
	family, err := s.Begin(t.Context()).Head(orders)
	must(t, err)
	if !family.Members[0].WasDeclared || !family.Control().HadDeclaredChild {
		t.Error("an ephemeral pattern would now cover it")
	}
}

// A tick and a sweep read each root's control record, which a child lacks.
func TestAChildWithARootsQueryFieldsIsNotListedAsARoot(t *testing.T) {
	s := open(t)
	must(t, change(t.Context(), s, orders, func(family *state.Family) {
		family.Control().Due, family.Ensure(shop).State = noon, state.Unmanaged
	}))
	fields := get(t, s, statusID(shop)).Data()
	fields[dueField], fields[rootOfField] = noon, orders.Project
	set(t, s, statusID(shop), fields)
	for name, list := range map[string]func() ([]*state.Status, error){
		"DueFamilies": func() ([]*state.Status, error) { return s.DueFamilies(t.Context(), noon, 10) },
		"Roots":       func() ([]*state.Status, error) { return s.Roots(t.Context(), orders.Project) },
		"AllRoots":    func() ([]*state.Status, error) { return s.AllRoots(t.Context()) },
	} {
		if found, err := list(); err != nil || len(found) != 1 || found[0].Ref != orders {
			t.Errorf("%s returns %v (%v)", name, state.RefsOf(found), err)
		}
	}
}
