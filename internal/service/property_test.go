package service_test

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/schema"
)

// generate draws from few values, so that the two sides of a comparison often agree.
func generate(r *rand.Rand, of *schema.Field, isSpec bool) any {
	pick := func(values ...any) any { return values[r.IntN(len(values))] }
	members := map[string]any{}
	switch of.Type {
	case schema.Object:
		for _, key := range slices.Sorted(maps.Keys(of.Fields)) {
			if member := of.Fields[key]; member.Access == schema.ReadWrite && r.IntN(3) > 0 {
				members[key] = generate(r, member, isSpec)
			}
		}
		return members
	case schema.Map:
		members[diff.Text(pick("a", "b.c"))] = pick("x", "y")
		if of.Elem.Type == schema.Object {
			members = map[string]any{diff.Text(pick("a", "b.c")): generate(r, of.Elem, isSpec)}
		}
		if isSpec {
			members[diff.Text(pick("a", "d"))] = nil
		}
		return members
	case schema.List:
		entries := make([]any, r.IntN(4))
		for i := range entries {
			entries[i] = generate(r, of.Elem, isSpec)
		}
		return entries
	case schema.Enum:
		return of.Values[r.IntN(len(of.Values))]
	case schema.Bool:
		return pick(true, false)
	case schema.Int32, schema.Float:
		return pick(0.0, 1.0, 2.0)
	case schema.Int64:
		return pick("0", "9", "10")
	}
	return pick("", "a", "2:30", "10.0.0.1")
}

// patch merges a body as the API does: null removes a key, and a list is replaced.
func patch(live, body map[string]any) {
	for key, value := range body {
		switch {
		case value == nil:
			delete(live, key)
		case diff.Object(value) == nil:
			live[key] = value
		default:
			if diff.Object(live[key]) == nil {
				live[key] = map[string]any{}
			}
			patch(diff.Object(live[key]), diff.Object(value))
		}
	}
}

var (
	sqlKinds = []diff.Target{sqlInstance, sqlDatabase, sqlUser}
	gkeKinds = []diff.Target{gkeCluster, gkeNodePool}
)

func forRandomInputs(t *testing.T, kinds []diff.Target, seeds uint64, check func(t *testing.T, in diff.Input)) {
	for i, kind := range kinds {
		for seed := range seeds {
			r := rand.New(rand.NewPCG(seed, 0))
			in := diff.Input{
				Target: diff.Target{Schema: kind.Schema, Rules: kind.Rules, Project: "p", Name: "n"},
				Spec:   diff.Object(generate(r, kind.Schema, true)), Live: diff.Object(generate(r, kind.Schema, false)),
				Parent: map[string]any{"databaseVersion": "MYSQL_8_0"},
			}
			// Validation takes identity out of a spec.
			for _, key := range []string{"name", "project", "instance"} {
				delete(in.Spec, key)
				in.Live[key] = "n"
			}
			if check(t, in); t.Failed() {
				t.Fatalf("kind %d, seed %d", i, seed)
			}
		}
	}
}

func TestOnePassOfCallsLeavesNoDifference(t *testing.T) {
	forRandomInputs(t, sqlKinds, 200, func(t *testing.T, in diff.Input) {
		for _, call := range diff.Calls(in, diff.Compare(in).Changes) {
			patch(in.Live, call.Body)
		}
		for _, change := range diff.Compare(in).Changes {
			if change.Effect != diff.Immutable {
				t.Errorf("still differs: %+v", change)
			}
		}
	})
}

func TestACallMovesOnlyItsOwnPaths(t *testing.T) {
	forRandomInputs(t, sqlKinds, 200, func(t *testing.T, in diff.Input) {
		kind, untouched := in.Target, diff.Encode([]any{in.Spec, in.Live})
		calls := diff.Calls(in, diff.Compare(in).Changes)
		if diff.Encode([]any{in.Spec, in.Live}) != untouched {
			t.Error("the input was changed")
		}
		for _, call := range calls {
			before := kind.Snapshot(in.Live)
			patch(in.Live, call.Body)
			for _, path := range diff.Moved(before, kind.Snapshot(in.Live)) {
				demanded := (path == sslMode || path == requireSSL) && (slices.Contains(call.Paths, sslMode) || slices.Contains(call.Paths, requireSSL))
				demanded = demanded || path == pointInTime && slices.Contains(call.Paths, logArchiving)
				if !slices.Contains(call.Paths, path) && !demanded {
					t.Errorf("a call for %v moved %s", call.Paths, path)
				}
			}
		}
	})
}

func TestASnapshotAsASpecNeedsNoCall(t *testing.T) {
	check := func(t *testing.T, in diff.Input) {
		in.Spec = in.Snapshot(in.Live)
		if changes := diff.Compare(in).Changes; len(changes) > 0 {
			t.Errorf("got %+v", changes)
		}
	}
	forRandomInputs(t, sqlKinds, 200, check)
	forRandomInputs(t, gkeKinds, 50, check)
}

// GKE replaces whatever a call names, so this stores each whole value as it is sent.
func TestOnePassOfWholeValuesLeavesNoDifference(t *testing.T) {
	forRandomInputs(t, gkeKinds, 50, func(t *testing.T, in diff.Input) {
		untouched, changes := diff.Encode([]any{in.Spec, in.Live}), diff.Compare(in).Changes
		var carried []string
		for _, call := range diff.Calls(in, changes) {
			carried = append(carried, call.Paths...)
		}
		if diff.Encode([]any{in.Spec, in.Live}) != untouched {
			t.Error("the input was changed")
		}
		changed := map[string]any{}
		root := diff.RootField(in)
		root.Walk(func(f diff.Field) {
			if slices.Contains(carried, f.Path) {
				schema.Set(changed, f.Keys, f.Outgoing())
			}
		})
		for _, step := range root.In.Rules.Steps {
			for _, path := range step.Paths {
				schema.Set(in.Live, strings.Split(path, "."), diff.Whole(in, changed, path))
			}
		}
		for _, change := range diff.Compare(in).Changes {
			if change.Effect != diff.Immutable {
				t.Errorf("still differs: %+v", change)
			}
		}
	})
}

func BenchmarkCompare(b *testing.B) {
	live := diff.Object(generate(rand.New(rand.NewPCG(3, 0)), sqlInstance.Schema, false))
	in := diff.Input{Target: sqlInstance, Spec: sqlInstance.Snapshot(live), Live: live}
	for b.Loop() {
		diff.Compare(in)
	}
}
