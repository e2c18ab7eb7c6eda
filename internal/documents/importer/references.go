package importer

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/core/resource"
)

var keyRing = resource.Referent{Kinds: []string{"KMSKeyRing", "KeyRing"}, Format: "projects/{project}/locations/{location}/keyRings/{name}"}

// cutReference returns the field that a key such as networkRef or networkSelector stands for.
func cutReference(key string) (base string, isReference bool) {
	if base, ok := strings.CutSuffix(key, "Ref"); ok {
		return base, true
	}
	return strings.CutSuffix(key, "Selector")
}

// literal returns the value of the field named base, if holder gives it directly or as an external reference.
func literal(holder *resource.Node, base string) string {
	return cmp.Or(holder.TextAt(base), holder.TextAt(base+"Ref", "external"))
}

// resolve returns the value of the field named base, which holder gives as a literal, a reference or a selector.
func (in *input) resolve(from *object, holder *resource.Node, base string, to resource.Referent) (string, error) {
	if literal := literal(holder, base); literal != "" {
		if strings.HasPrefix(to.Format, "gs://") {
			return "gs://" + strings.TrimPrefix(literal, "gs://"), nil
		}
		return literal, nil
	}
	if to.Kinds == nil {
		return "", errors.New("refers to a kind of object that cannot be looked up: give the value itself")
	}
	o, err := in.referent(from, holder, base, func(o *object) bool { return slices.Contains(to.Kinds, o.typeName) })
	if err != nil {
		return "", err
	}
	var ring string
	if strings.Contains(to.Format, "{keyRing}") {
		ring, err = in.resolve(o, o.body, "keyRing", keyRing)
		if err != nil {
			return "", fmt.Errorf("refers to %s, whose key ring %w", o.label, err)
		}
	}
	pairs := []string{"{project}", in.project(o), "{location}", location(o), "{keyRing}", ring, "{name}", o.cloudName()}
	for pair := range slices.Chunk(pairs, 2) {
		if pair[1] == "" && strings.Contains(to.Format, pair[0]) {
			return "", fmt.Errorf("refers to %s, which has no %s: add it", o.label, strings.Trim(pair[0], "{}"))
		}
	}
	return strings.NewReplacer(pairs...).Replace(to.Format), nil
}

// referent finds the one object that holder's baseRef names, or else that its baseSelector matches.
func (in *input) referent(from *object, holder *resource.Node, base string, fits func(*object) bool) (*object, error) {
	link, candidates, wanted := holder.At(base+"Selector"), in.objects, "selects an object"
	if name := holder.TextAt(base+"Ref", "name"); name != "" {
		link, candidates, wanted = holder.At(base+"Ref"), in.named[name], "refers to "+resource.Shown(name)+", an object"
	}
	if link.IsNull() {
		return nil, errors.New("names no object: name one")
	}
	namespace := cmp.Or(link.TextAt("namespace"), from.namespace())
	var found []*object
	for _, o := range candidates {
		isCopy := len(found) > 0 && o.cloudName() == found[0].cloudName() && in.project(o) == in.project(found[0]) && location(o) == location(found[0])
		matches := o.tool == from.tool && fits(o) && inNamespace(o, namespace) && hasLabels(o, link.At("matchLabels"))
		if matches && !isCopy {
			found = append(found, o)
		}
	}
	switch len(found) {
	case 0:
		return nil, fmt.Errorf("%s that is not in the input: add its manifest", wanted)
	case 1:
		return found[0], nil
	}
	return nil, fmt.Errorf("fits both %s and %s: narrow it to one", found[0].source(), found[1].source())
}

// inNamespace counts a manifest with no namespace as being in any namespace, since it may be applied to any.
func inNamespace(o *object, namespace string) bool {
	return o.namespace() == namespace || o.namespace() == "" || namespace == ""
}

func hasLabels(o *object, labels *resource.Node) bool {
	return !slices.ContainsFunc(labels.Keys(), func(key string) bool { return o.manifest.TextAt("metadata", "labels", key) != labels.TextAt(key) })
}
