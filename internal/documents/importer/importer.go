// Package importer turns Config Connector and Crossplane manifests, and Terraform state, into documents.
package importer

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/documents/docfile"
)

// Result is the outcome of an import. No part of it quotes a secret.
type Result struct {
	// Documents are valid, in observe mode and in the input's order. Each has warnings for the fields that it leaves out.
	Documents []resource.Document
	// Skipped says which resources have no document, and why.
	Skipped []string
	// OtherKinds are the kinds in the input that Holdfast does not watch.
	OtherKinds []string
}

// Import converts files, resolving references across all of them.
// Where the input names no project, location or parent, that of defaults is used.
func Import(files []docfile.File, defaults resource.Ref) (Result, error) {
	in := input{defaults: defaults, named: map[string][]*object{}}
	var problems []error
	for _, file := range files {
		objects, err := read(file)
		in.objects, problems = append(in.objects, objects...), append(problems, err)
	}
	for _, o := range in.objects {
		in.named[o.objectName()] = append(in.named[o.objectName()], o)
	}
	if err := errors.Join(problems...); err != nil {
		return Result{}, err
	}
	return in.convertAll(), nil
}

// Recognizes reports whether a parsed file holds manifests or Terraform state.
func Recognizes(nodes []*resource.Node) bool {
	return slices.ContainsFunc(flatten(nodes), func(n *resource.Node) bool { return isManifest(n) || isTerraform(n) })
}

// input is everything that was read, whatever its kind, since any object may be referred to.
type input struct {
	objects  []*object
	named    map[string][]*object
	defaults resource.Ref
}

func (in *input) convertAll() Result {
	var result Result
	first, others := map[resource.Ref]string{}, map[string]bool{}
	for _, o := range in.objects {
		if o.kind == "" {
			others[resource.Shown(o.typeName)] = true
			continue
		}
		doc, err := in.convert(o)
		if errors.Is(err, errNoProject) {
			err = fmt.Errorf("%w: add --project", err)
		}
		if source, seen := first[doc.Target]; err == nil && seen {
			err = fmt.Errorf("%s is already declared at %s", doc.Target, source)
		}
		if err != nil {
			result.Skipped = append(result.Skipped, fmt.Sprintf("%s: %s is skipped: %s", o.source(), o.label, strings.ReplaceAll(err.Error(), "\n", "; ")))
			continue
		}
		first[doc.Target] = doc.Source
		result.Documents = append(result.Documents, doc)
	}
	result.OtherKinds = slices.Sorted(maps.Keys(others))
	return result
}

func (in *input) convert(o *object) (resource.Document, error) {
	ref, err := in.identify(o)
	if err != nil {
		return resource.Document{}, err
	}
	if doc := resource.Declare(ref, nil); doc.Err != nil {
		return doc, doc.Err
	}
	w := walk{input: in, Conversion: o.kind.Definition().External.Conversion, from: o, ref: ref}
	doc := resource.Declare(ref, w.spec())
	doc.Source, doc.Warnings = o.source(), w.warnings
	return doc, doc.Err
}
