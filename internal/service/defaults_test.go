package service_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/schema"
)

// answer says what a field's absence means. Take it from Google's description, never from the table that it tests.
type answer struct {
	path string
	// usual is the default, and other is any value that is not, or empty if none can differ. Both are YAML.
	usual, other string
	// given is what both sides must also hold for the field to have an effect.
	given string
}

// answersAt gives the answers for an object that the schema has at each of these paths.
func answersAt(members []answer, prefixes ...string) (all []answer) {
	for _, prefix := range prefixes {
		for _, a := range members {
			a.path = prefix + "." + a.path
			if a.given != "" {
				a.given = prefix + "." + a.given
			}
			all = append(all, a)
		}
	}
	return all
}

// checkDefaults wants an answer for each default of the kind, and that an absent field fulfils the usual value and no other.
func checkDefaults(t *testing.T, kind diff.Target, answers ...[]answer) {
	t.Helper()
	all := slices.Concat(answers...)
	for path := range kind.Rules.Defaults {
		if !slices.ContainsFunc(all, func(a answer) bool { return a.path == path }) {
			t.Errorf("%s has a default, but no answer from Google's descriptions", path)
		}
	}
	for _, a := range all {
		side := func(value string) map[string]any {
			whole := obj(t, a.given)
			schema.Set(whole, strings.Split(a.path, "."), obj(t, "value: "+value)["value"])
			return shaped(t, kind.Schema, whole).(map[string]any)
		}
		for _, tc := range []struct {
			desired, live string
			differs       bool
		}{{a.usual, "null", false}, {a.other, "null", true}, {a.usual, a.other, true}} {
			if tc.differs && a.other == "" {
				continue
			}
			changes := diff.Compare(diff.Input{Target: kind, Spec: side(tc.desired), Live: side(tc.live)}).Changes
			if differs := len(changes) > 0; differs != tc.differs {
				t.Errorf("%s: %s against %s: differs is %t, want %t", a.path, tc.desired, tc.live, differs, tc.differs)
			}
		}
	}
}

// shaped drops nulls, and makes an object the only entry where the schema has a list. It refuses names that the API lacks.
func shaped(t *testing.T, of *schema.Field, value any) any {
	t.Helper()
	members, isObject := value.(map[string]any)
	switch {
	case of.Type == schema.Enum && !slices.Contains(of.Values, value.(string)):
		t.Fatalf("%s is none of %v", value, of.Values)
	case isObject && of.Type == schema.List:
		return []any{shaped(t, of.Elem, value)}
	}
	for key, member := range members {
		switch {
		case of.Fields[key] == nil:
			t.Fatalf("the API has no field %s", key)
		case member == nil:
			delete(members, key)
		default:
			members[key] = shaped(t, of.Fields[key], member)
		}
	}
	return value
}
