package diff

import (
	"strings"

	"github.com/holdfast/holdfast/internal/core/schema"
)

// Rebuilt turns a snapshot into the spec of a new resource. It leaves out what the server chose, for the server to choose again.
func (t Target) Rebuilt(snapshot map[string]any) map[string]any {
	spec := Object(RootField(Input{Target: t}).Settable(snapshot))
	if rebuild := t.rules().Rebuild; rebuild != nil {
		rebuild(spec)
	}
	Drop(spec, "name", "project")
	return spec
}

// Reinstated is the spec that gives a new resource the settings of a snapshot. It also clears the settings that the snapshot lacks.
func (t Target) Reinstated(snapshot, live map[string]any) map[string]any {
	spec := t.Rebuilt(snapshot)
	Drop(spec, t.rules().NotReinstated...)
	present := RootField(Input{Target: t, Spec: t.Rebuilt(t.Snapshot(live))})
	present.Walk(func(f Field) {
		holder := spec
		for _, key := range f.Keys[:len(f.Keys)-1] {
			holder = Object(holder[key])
		}
		switch _, kept := holder[f.Keys[len(f.Keys)-1]]; {
		case kept:
		case f.keyed:
			schema.Set(spec, f.Keys, nil)
		case f.Schema.Type == schema.List:
			schema.Set(spec, f.Keys, []any{})
		case f.Schema.Type == schema.Bool && f.In.Rules.Defaults[f.Path] != true:
			schema.Set(spec, f.Keys, false)
		}
	})
	return spec
}

// Drop deletes the fields at these paths.
func Drop(spec map[string]any, fields ...string) {
	for _, path := range fields {
		holder, last := spec, strings.LastIndex(path, ".")
		if last >= 0 {
			holder = Object(schema.Get(spec, path[:last]))
		}
		delete(holder, path[last+1:])
	}
}
