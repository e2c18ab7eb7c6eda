package importer

import (
	"maps"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/core/resource"
)

// spec converts the object's body, with what its tool keeps outside the body.
func (w *walk) spec() map[string]any {
	o, spec := w.from, map[string]any{}
	origin := resource.Origin{Ref: w.ref, IsState: w.isState(), ViaProvider: o.tool != classic, Annotations: o.manifest.At("metadata", "annotations")}
	if o.tool == configConnector && w.statedProject(o) == "" && !slices.Contains([]string{"", "default", w.project(o)}, o.namespace()) {
		w.warn(o.manifest.At("metadata", "namespace"), "metadata.namespace", "is not taken for the project, which is "+w.ref.Project)
	}
	switch {
	case o.body.IsNull():
	case o.body.Fields == nil:
		w.leaveOut(o.body, "spec", "must be a mapping")
	default:
		body := &resource.Node{Line: o.body.Line, Fields: maps.Clone(o.body.Fields)}
		maps.DeleteFunc(body.Fields, func(key string, _ *resource.Node) bool { return isIdentity(o.kind, key) })
		if w.Before != nil {
			w.Before(body.Fields, origin)
		}
		spec = w.members(body, place{field: o.kind.Schema(), spec: func(spec any) any { return spec }}, "")
	}
	initial := o.manifest.At("spec", "initProvider")
	for _, key := range initial.Keys() {
		w.leaveOut(initial.Fields[key], join("initProvider", key), "applies only at creation")
	}
	if o.tool == configConnector {
		addLabels(spec, o)
	}
	if w.After != nil {
		w.After(spec, origin)
	}
	return spec
}

// isIdentity reports whether a field belongs in a document's name, and not in its spec.
func isIdentity(kind resource.Kind, key string) bool {
	parent := kind.ParentField()
	namesParent := parent != "" && has([]string{parent, parent + "Ref", parent + "Selector"}, key)
	namesLocation := key == "region" && slices.Contains(kind.Levels(), "location")
	return has([]string{"name", "resourceID", "project", "projectRef", "location", "zone"}, key) || namesParent || namesLocation
}

// addLabels adds the labels that Config Connector would: the object's labels that have no prefix, and managed-by-cnrm.
func addLabels(spec map[string]any, o *object) {
	path := o.kind.Definition().Labels
	if path == "" {
		return
	}
	labels, given := map[string]any{"managed-by-cnrm": "true"}, o.manifest.At("metadata", "labels")
	for _, key := range given.Keys() {
		if !strings.Contains(key, "/") {
			labels[key] = given.TextAt(key)
		}
	}
	put(spec, strings.Split(path, "."), labels, false)
}
