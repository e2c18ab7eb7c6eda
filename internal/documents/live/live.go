// Package live reads a saved description of a resource, as the API's GET or gcloud's describe gives it, and identifies the resource.
package live

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/schema"
	"github.com/holdfast/holdfast/internal/documents/docfile"
)

// File is a saved description. Its name is used in messages.
type File struct {
	Name   string
	Fields map[string]any
}

// Read reads a file, or stdin for "-".
func Read(path string, stdin io.Reader) (File, error) {
	file, err := docfile.Read(path, stdin)
	if err != nil {
		return File{}, err
	}
	nodes, err := resource.Parse(file.Name, file.Data)
	if err != nil {
		return File{}, err
	}
	var value any
	if len(nodes) == 1 {
		value = nodes[0].Plain()
	}
	return only(file.Name, value)
}

// only returns the one resource that a value holds, whether by itself, in an array or in a list reply.
func only(name string, value any) (File, error) {
	if items, isList := value.([]any); isList {
		if len(items) != 1 {
			return File{}, fmt.Errorf("%s lists %d resources: give exactly one", name, len(items))
		}
		return only(name, items[0])
	}
	file := File{name, diff.Object(value)}
	if file.Fields == nil {
		return File{}, &resource.Problem{File: name, Message: "must hold exactly one YAML or JSON object"}
	}
	entries, _ := file.listed()
	// A resource may also list its children.
	if len(diff.List(entries)) > 0 && file.otherFields() == 1 {
		return only(name, entries)
	}
	return file.unwrapped()
}

// otherFields counts the file's fields, except those that a list reply may have beside its list.
func (f File) otherFields() int {
	rest, beside := maps.Clone(f.Fields), []string{"kind", "readTime", "nextPageToken", "warnings"}
	for _, kind := range resource.Declarable() {
		beside = append(beside, kind.Definition().External.MissingKey)
	}
	for _, name := range beside {
		diff.Drop(rest, name, snakeCase(name))
	}
	return len(rest)
}

// unwrapped takes the resource out of a record of Cloud Asset Inventory, as it is exported, listed or sent to a feed.
func (f File) unwrapped() (File, error) {
	if f.assetType() == "" {
		return f, nil
	}
	data, _ := schema.Get(f.record().Fields, "resource.data").(map[string]any)
	switch {
	case f.Fields["deleted"] == true:
		return f, fmt.Errorf("%s is an Asset Inventory record of a deletion, so there is nothing to compare", f.Name)
	case data == nil:
		return f, fmt.Errorf("%s is an Asset Inventory record with no object at resource.data: list or export it as JSON with --content-type=resource", f.Name)
	}
	return File{f.Name, data}, nil
}

// record removes the wrapper that a feed puts around an asset.
func (f File) record() File {
	if asset, inFeed := f.Fields["asset"].(map[string]any); inFeed {
		f.Fields = asset
	}
	return f
}

func (f File) text(field string) string {
	value, _ := f.Fields[field].(string)
	return value
}

// field returns a field of a list reply or an asset's record, which client libraries and exports may save in snake case.
func (f File) field(name string) any {
	return cmp.Or(f.Fields[name], f.Fields[snakeCase(name)])
}

var capital = regexp.MustCompile(`[A-Z]`)

func snakeCase(name string) string { return strings.ToLower(capital.ReplaceAllString(name, "_$0")) }

var linkedProject = regexp.MustCompile(`/projects/([^/]+)/`)

// linked returns the project in a URL and, for a kind whose descriptions have no kind field, the resource.
func linked(link string) resource.Ref {
	for _, kind := range resource.Declarable() {
		if ref, isLink := kind.ParseLink(link); isLink && kind.Definition().External.APIKind == "" {
			return ref
		}
	}
	if parts := linkedProject.FindStringSubmatch(link); parts != nil {
		return resource.Ref{Project: parts[1]}
	}
	return resource.Ref{}
}

// namedChild returns a kind of child whose parent the file names, or "".
func (f File) namedChild() resource.Kind {
	return resource.KindWhere(func(d *resource.Definition) bool {
		return d.External.NamesParent && f.Fields[d.Kind.ParentField()] != nil
	})
}

// Ref returns as much of the resource's identity as the file gives.
func (f File) Ref() resource.Ref {
	ref := linked(f.text("selfLink"))
	if ref.Kind == "" {
		if child := f.namedChild(); child != "" {
			ref = resource.Ref{Project: ref.Project, Name: f.text(child.ParentField())}.Child(child, "")
		}
		ref.Kind = resource.KindWhere(func(d *resource.Definition) bool {
			return d.External.APIKind != "" && d.External.APIKind == f.text("kind")
		})
	}
	ref.Project, ref.Location = cmp.Or(f.text("project"), ref.Project), cmp.Or(f.text("location"), ref.Location)
	ref.Name, ref.Host = f.text("name"), resource.UserHost(f.text("host"))
	// A project's number can neither replace its id nor be checked against its id.
	if diff.IsProjectNumber(ref.Project) {
		ref.Project = ""
	}
	return ref
}

// Check refuses a file that is plainly not about ref, since every field would then show as a difference, or none.
func (f File) Check(ref resource.Ref) error {
	if err := f.mismatch(ref); err != nil {
		return fmt.Errorf("%s %w: give what the API's GET, or gcloud's describe, returns for %s", f.Name, err, ref)
	}
	return nil
}

func (f File) mismatch(ref resource.Ref) error {
	switch kind := f.text("kind"); {
	case f.Fields["error"] != nil:
		return fmt.Errorf("holds an error from the API (%q)", fmt.Sprint(schema.Get(f.Fields, "error.message")))
	case f.Fields["spec"] != nil:
		return errors.New("holds a document or a manifest, not a live resource")
	case kind != "" && kind != ref.Kind.Definition().External.APIKind:
		return fmt.Errorf("describes a %s, not a %s", kind, ref.Kind)
	case f.Ref().Kind != "" && f.Ref().Kind != ref.Kind:
		return fmt.Errorf("describes a %s, not a %s", f.Ref().Kind, ref.Kind)
	case f.fieldsOf(ref.Kind) == 0:
		return fmt.Errorf("has no field of a %s", ref.Kind)
	}
	if err := f.checkShape(ref.Kind); err != nil {
		return err
	}
	names := [][2]string{{"name", ref.Name}, {"project", ref.Project}}
	if ref.Kind.Definition().External.NamesParent {
		names = slices.Insert(names, 1, [2]string{ref.Kind.ParentField(), ref.Parent().Name})
	}
	for _, part := range names {
		field, got, want := part[0], f.text(part[0]), part[1]
		same := got == want || path.Base(got) == want || field == "name" && sameAccount(ref.Kind, got, want) || field == "project" && diff.IsProjectNumber(got)
		if got != "" && want != "" && !same {
			return fmt.Errorf("describes another resource, whose %s is %q", field, got)
		}
	}
	return nil
}

// commonFields say nothing of a file's kind, since an operation, a wrapper or a reference may have them too.
var commonFields = []string{"kind", "name", "project", "region", "location", "zone", "selfLink", "etag", "id", "status", "state"}

// checkShape refuses a file that has the resource's name but not its shape, since every setting would be read as absent.
func (f File) checkShape(kind resource.Kind) error {
	described := kind.Schema()
	if names := misspelled(described, f.Fields); len(names) > 0 {
		return fmt.Errorf("has %s, which is not how the API spells a field", resource.Shown(slices.Min(names)))
	}
	var known int
	var unknown []string
	for _, name := range slices.Sorted(maps.Keys(f.Fields)) {
		field := described.Fields[name]
		_, isObject := f.Fields[name].(map[string]any)
		switch {
		case field != nil && field.Fields != nil && f.Fields[name] != nil && !isObject:
			return fmt.Errorf("has a %s that is not an object", name)
		case slices.Contains(commonFields, name), name == f.namedChild().ParentField():
		case field != nil || described.Beta[name]:
			known++
		default:
			unknown = append(unknown, resource.Shown(name))
		}
	}
	// A few unknown fields may be newer than this build.
	if len(unknown) > known && f.text("kind") == "" {
		return fmt.Errorf("is not a %s, which has no %s", kind, strings.Join(unknown[:min(len(unknown), 3)], ", "))
	}
	return nil
}

// misspelled returns the fields in snake case, at any depth. The keys of a map, such as labels, are not fields.
func misspelled(described *schema.Field, value any) (names []string) {
	if described.Elem != nil {
		for _, item := range slices.AppendSeq(diff.List(value), maps.Values(diff.Object(value))) {
			names = append(names, misspelled(described.Elem, item)...)
		}
		return names
	}
	for name, inner := range diff.Object(value) {
		if field := described.Fields[name]; field != nil {
			names = append(names, misspelled(field, inner)...)
		} else if strings.Contains(name, "_") {
			names = append(names, name)
		}
	}
	return names
}

// sameAccount compares the parts before the @, since Cloud SQL shortens an IAM user's address.
func sameAccount(kind resource.Kind, a, b string) bool {
	a, _, _ = strings.Cut(a, "@")
	b, _, _ = strings.Cut(b, "@")
	return kind.Definition().Account && strings.EqualFold(a, b)
}

// fieldsOf counts the file's fields that a kind has.
func (f File) fieldsOf(kind resource.Kind) (count int) {
	for name := range f.Fields {
		if kind.Schema().Fields[name] != nil {
			count++
		}
	}
	return count
}

// Pick returns the document for the file's resource. The only document is returned whatever it names.
func (f File) Pick(documents []resource.Document) (resource.Document, error) {
	if len(documents) == 1 {
		return documents[0], nil
	}
	var best []resource.Document
	most := 0
	for _, doc := range documents {
		switch fit := f.likeness(doc.Target); {
		case fit > most:
			best, most = []resource.Document{doc}, fit
		case fit == most && fit > 0:
			best = append(best, doc)
		}
	}
	switch len(best) {
	case 0:
		return resource.Document{}, errors.New("declares no resource that the live file describes: holdfast import shows what it declares")
	case 1:
		return best[0], nil
	}
	return resource.Document{}, fmt.Errorf("declares both %s and %s, and the live file fits either: give all that the API returns", best[0].Target, best[1].Target)
}

// likeness is 0 if the file is not about ref. Otherwise it is higher the more fields fit, which separates a parent from a child of the same name.
// To choose among several documents, it also compares what Check ignores: the link, the location and the host.
func (f File) likeness(ref resource.Ref) int {
	own := f.Ref()
	elsewhere := slices.ContainsFunc([][2]string{
		{string(own.Kind), string(ref.Kind)}, {own.Project, ref.Project}, {own.Location, ref.Location}, {linked(f.text("selfLink")).Parent().Name, ref.Parent().Name},
	}, func(part [2]string) bool { return part[0] != "" && part[0] != part[1] })
	otherName := own.Name != "" && !ref.Kind.ListsAs(ref.Name, own.Name) || own.Host != ref.Host
	if elsewhere || otherName || f.mismatch(ref) != nil {
		return 0
	}
	return f.fieldsOf(ref.Kind)
}
