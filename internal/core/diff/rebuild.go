package diff

import (
	"maps"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/core/schema"
)

// Rebuilt turns a snapshot into the spec of a new resource like it. What the server chose for the old one is left for it to choose again.
func (t Target) Rebuilt(snapshot map[string]any) map[string]any {
	root := rootField(Input{Target: t})
	spec := object(root.settable(snapshot))
	if spec == nil {
		return map[string]any{}
	}
	if rebuild := root.in.Rules.rebuild; rebuild != nil {
		rebuild(spec)
	}
	drop(spec, "name", "project", "instance")
	return spec
}

// Reinstated is the spec that gives a new resource the settings of a snapshot. It also clears those that the snapshot lacks.
func (t Target) Reinstated(snapshot, live map[string]any) map[string]any {
	spec := t.Rebuilt(snapshot)
	drop(spec, masterVersion)
	present := rootField(Input{Target: t, Spec: t.Rebuilt(t.Snapshot(live))})
	present.walk(func(f field) {
		holder := spec
		for _, key := range f.keys[:len(f.keys)-1] {
			holder = object(holder[key])
		}
		switch _, kept := holder[f.keys[len(f.keys)-1]]; {
		case kept:
		case f.keyed:
			schema.Set(spec, f.keys, nil)
		case f.schema.Type == schema.List:
			schema.Set(spec, f.keys, []any{})
		case f.schema.Type == schema.Bool && f.in.Rules.defaults[f.path] != true:
			schema.Set(spec, f.keys, false)
		}
	})
	return spec
}

func drop(spec map[string]any, fields ...string) {
	for _, path := range fields {
		holder, last := spec, strings.LastIndex(path, ".")
		if last >= 0 {
			holder = object(schema.Get(spec, path[:last]))
		}
		delete(holder, path[last+1:])
	}
}

// replicaFields are what a replica is created with besides its settings. A primary gets them from its backup.
var replicaFields = []string{"region", "databaseVersion", "diskEncryptionConfiguration", "instanceType", "nodeCount", "replicaConfiguration"}

// rebuildInstance keeps what a new instance must be told, and has it run.
func rebuildInstance(spec map[string]any) {
	isReplica := spec["masterInstanceName"] != nil
	maps.DeleteFunc(spec, func(key string, _ any) bool {
		return key != "settings" && (!isReplica || !slices.Contains(replicaFields, key))
	})
	drop(spec, "settings.locationPreference", activationPolicy)
	if isReplica && schema.Get(spec, edition) == nil {
		// A snapshot leaves out this edition, but newer versions default to the other.
		schema.Set(spec, Keys(edition), "ENTERPRISE")
	}
}
