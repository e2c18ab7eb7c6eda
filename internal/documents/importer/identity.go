package importer

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/resource"
)

const projectAnnotation = "cnrm.cloud.google.com/project-id"

// errNoProject suggests no flag, since the commands that read a Terraform plan have none for a project.
var errNoProject = errors.New("it names no project")

// identify names the cloud resource that an object declares. Its error says what to add.
func (in *input) identify(o *object) (resource.Ref, error) {
	ref := resource.Ref{Kind: o.kind, Name: o.cloudName()}
	if ref.Name == "" {
		return ref, errors.New("it has no name: add one")
	}
	if o.kind.ParentField() != "" {
		parent, err := in.parent(o)
		if err != nil {
			return ref, err
		}
		ref = ref.Under(parent)
	}
	ref.Project = cmp.Or(ref.Project, in.project(o))
	if ref.Project == "" {
		return ref, errNoProject
	}
	if slices.Contains(o.kind.Levels(), "location") {
		ref.Location = cmp.Or(location(o), ref.Location, in.parentLocation(ref), in.defaults.Location)
		if ref.Location == "" {
			return ref, errors.New("it names no location: add location")
		}
	}
	return ref, nil
}

func location(o *object) string {
	return cmp.Or(o.body.TextAt("location"), o.body.TextAt("zone"), o.body.TextAt("region"))
}

// parentLocation returns the location of a child's parent, if all the parents of that name in the input agree on it.
func (in *input) parentLocation(child resource.Ref) string {
	parent := child.Parent()
	var found []string
	for _, o := range in.objects {
		if !child.IsRoot() && o.kind == parent.Kind && o.cloudName() == parent.Name && in.project(o) == parent.Project {
			found = append(found, location(o))
		}
	}
	if len(slices.Compact(found)) != 1 {
		return ""
	}
	return found[0]
}

// parent returns as much of the identity of an object's parent as the input gives.
func (in *input) parent(o *object) (resource.Ref, error) {
	key, kind := o.kind.ParentField(), o.kind.Definition().Parent
	if literal := literal(o.body, key); literal != "" {
		return parseParent(kind, literal), nil
	}
	fallback := in.defaults
	fallback.Kind = o.kind
	target, err := in.referent(o, o.body, key, func(other *object) bool { return other.kind == kind })
	switch {
	case err == nil:
		return resource.Ref{Project: cmp.Or(in.statedProject(target), in.statedProject(o), in.project(target)),
			Location: location(target), Name: target.cloudName()}, nil
	case fallback.Parent().Name != "":
		return resource.Ref{Name: fallback.Parent().Name}, nil
	case o.tool == configConnector:
		return resource.Ref{}, fmt.Errorf("%sRef %w, or set %[1]sRef.external", key, err)
	}
	return resource.Ref{}, fmt.Errorf("its %s %w, or set %[1]s to its name", key, err)
}

// parseParent reads a name, PROJECT:NAME, a path or a URL.
func parseParent(kind resource.Kind, literal string) resource.Ref {
	if ref, isLink := kind.ParseLink("/" + literal); isLink {
		return ref
	}
	project, name := audit.CutLast(literal, ':')
	return resource.Ref{Project: project, Name: name}
}

// project falls back on the namespace's name last, since the namespace may have an annotation that is not in the input.
func (in *input) project(o *object) string {
	project := cmp.Or(in.statedProject(o), in.defaults.Project)
	if project == "" && o.tool == configConnector && o.namespace() != "default" {
		return o.namespace()
	}
	return project
}

func (in *input) statedProject(o *object) string {
	candidates := []string{o.body.TextAt("project")}
	switch o.tool {
	case configConnector:
		candidates = append(candidates, o.annotation(projectAnnotation), strings.TrimPrefix(o.body.TextAt("projectRef", "external"), "projects/"))
		for _, namespace := range in.named[o.namespace()] {
			if namespace.typeName == "Namespace" {
				candidates = append(candidates, namespace.annotation(projectAnnotation))
			}
		}
	case upjet, classic:
		candidates = append(candidates, o.manifest.TextAt("status", "atProvider", "project"), in.providerProject(o))
	}
	return cmp.Or(slices.DeleteFunc(candidates, isPlaceholder)...)
}

func (in *input) providerProject(o *object) string {
	ref := o.manifest.At("spec", "providerConfigRef")
	kind := "ProviderConfig"
	if strings.Contains(o.manifest.TextAt("apiVersion"), ".m.upbound.io/") {
		kind = cmp.Or(ref.TextAt("kind"), "ClusterProviderConfig")
	}
	for _, config := range in.named[cmp.Or(ref.TextAt("name"), "default")] {
		if config.tool == o.tool && config.typeName == kind && inNamespace(config, o.namespace()) {
			return config.manifest.TextAt("spec", "projectID")
		}
	}
	return ""
}
