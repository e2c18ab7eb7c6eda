// Package resource names the things Holdfast watches and reads the documents that declare them.
package resource

import (
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"
)

// Ref identifies a resource by its kind and a path of any depth, which NewRef takes and Path returns.
// It is comparable, and is embedded wherever JSON names a resource, so the levels that scripts know by name have fields of their own.
type Ref struct {
	Kind     Kind   `json:"kind"`
	Project  string `json:"project"`
	Instance string `json:"instance,omitempty"`
	Location string `json:"location,omitempty"`
	Cluster  string `json:"cluster,omitempty"`
	// Parents has every other level above Name, joined by slashes.
	Parents string `json:"parents,omitempty"`
	Name    string `json:"name"`
	// Host is a MySQL user's host. It is empty for the default host, "%".
	Host string `json:"host,omitempty"`
}

// NewRef returns the resource with this path, which has a name for each of the kind's Levels.
func NewRef(kind Kind, path ...string) Ref {
	ref := Ref{Kind: kind}
	var parents []string
	for i, level := range kind.Levels() {
		if field := ref.field(level); field != nil {
			*field = path[i]
		} else {
			parents = append(parents, path[i])
		}
	}
	ref.Parents = strings.Join(parents, "/")
	return ref
}

// Path has a name for each of the kind's Levels, from the project down.
func (r Ref) Path() []string { return r.appendPath(make([]string, 0, len(r.Kind.Levels()))) }

// usualDepth is room for a path that need not be allocated.
const usualDepth = 6

func (r *Ref) appendPath(path []string) []string {
	parents := r.Parents
	for _, level := range r.Kind.Levels() {
		name := ""
		if field := r.field(level); field != nil {
			name = *field
		} else {
			name, parents, _ = strings.Cut(parents, "/")
		}
		path = append(path, name)
	}
	return path
}

// field is nil for a level that is kept in Parents.
func (r *Ref) field(level string) *string {
	switch level {
	case "project":
		return &r.Project
	case "location":
		return &r.Location
	case "instance":
		return &r.Instance
	case "cluster":
		return &r.Cluster
	case "name":
		return &r.Name
	}
	return nil
}

// UserHost returns the value of Ref.Host for a user's host as the API gives it.
func UserHost(host string) string {
	if host == "%" {
		return ""
	}
	return host
}

var segmentEscaper = strings.NewReplacer("%", "%25", "/", "%2F")

// String returns the one-word form, such as sql/P/I/users/U.
func (r Ref) String() string {
	parts := r.parts()
	for i, part := range parts {
		parts[i] = segmentEscaper.Replace(part)
	}
	return strings.Join(parts, "/")
}

func (r Ref) parts() []string {
	switch d := r.Kind.Definition(); {
	case r.Kind == Project:
		return []string{"project", r.Project}
	case r.Kind == LogSink:
		return []string{"sink", r.Project, r.Name}
	case d.Kind == "" && strings.HasPrefix(r.Name, "projects/"):
		// A dependency, such as a key version, goes by Google's name for it.
		return strings.Split(r.Name, "/")
	case d.Kind == "":
		return nil
	case d.Parent == "":
		return append([]string{d.Word}, r.Path()...)
	case r.Host != "":
		return append(r.Parent().parts(), d.Word, r.Name, "hosts", r.Host)
	default:
		return append(r.Parent().parts(), d.Word, r.Name)
	}
}

// Parent returns r's parent. It must not be called on a root.
func (r Ref) Parent() Ref { return NewRef(r.Kind.Definition().Parent, r.Path()...) }

// Child returns the child of r with this kind and name.
func (r Ref) Child(kind Kind, name string) Ref {
	// A reader may know a parent's names before its kind.
	r.Kind = kind.Definition().Parent
	return NewRef(kind, append(r.Path(), name)...)
}

// Under returns the child with the same name and host under another parent.
func (r Ref) Under(parent Ref) Ref {
	child := parent.Child(r.Kind, r.Name)
	child.Host = r.Host
	return child
}

// ParseRef reads a REF, the one-word form of a resource.
func ParseRef(word string) (Ref, error) {
	parts := strings.Split(word, "/")
	for i, part := range parts {
		// A lone percent sign, as in a MySQL host pattern, stands for itself.
		if plain, err := url.PathUnescape(part); err == nil {
			parts[i] = plain
		}
	}
	if ref, ok := refFromParts(parts); ok && !slices.Contains(parts, "") {
		return ref, nil
	}
	return Ref{}, fmt.Errorf("%q names no resource: write %s", word, refForms())
}

// refForms lists each form of a REF, for an error.
func refForms() string {
	var forms []string
	for _, root := range Roots() {
		form := root.placeholder().String()
		var children []string
		for _, child := range definitions {
			if child.Parent == root && child.Kind.HasStatus() {
				children = append(children, "/"+child.Word+"/NAME")
			}
		}
		if children != nil {
			form += ", optionally with " + strings.Join(children, " or ")
		}
		forms = append(forms, form)
	}
	return strings.Join(forms, ", or ")
}

// placeholder returns a root with a placeholder, such as PROJECT, for each name.
func (k Kind) placeholder() Ref {
	return NewRef(k, strings.Fields(strings.ToUpper(strings.Join(k.Definition().childLevels(), " ")))...)
}

func refFromParts(parts []string) (Ref, bool) {
	kind := KindWhere(func(d *Definition) bool { return d.Parent == "" && d.Word == parts[0] })
	if kind == "" || len(parts) <= len(kind.Levels()) {
		return Ref{}, false
	}
	ref := NewRef(kind, parts[1:]...)
	for parts = parts[1+len(kind.Levels()):]; len(parts) >= 2; parts = parts[2:] {
		if len(parts) == 2 && parts[0] == "hosts" && ref.Kind.Definition().Account {
			ref.Host = UserHost(parts[1])
			continue
		}
		child := KindWhere(func(d *Definition) bool { return d.Parent == ref.Kind && d.Word == parts[0] })
		if child == "" {
			return Ref{}, false
		}
		ref = ref.Child(child, parts[1])
	}
	return ref, len(parts) == 0
}

// Root returns the top of r's family, such as its instance or cluster.
// It is the zero Ref for a project, a sink, and a backup that names no instance.
func (r Ref) Root() Ref {
	if r.IsRoot() {
		return r
	}
	if root := NewRef(r.Kind.Root(), r.appendPath(make([]string, 0, usualDepth))...); root.Name != "" {
		return root
	}
	return Ref{}
}

// IsRoot reports whether r is the top of a family.
func (r Ref) IsRoot() bool { return r.Kind != "" && r.Kind.Root() == r.Kind }

// Within reports whether r is other, or one of its children.
func (r Ref) Within(other Ref) bool { return r == other || r.Root() == other }

// Matches reports whether r, or its root, fits one of the glob patterns.
func (r Ref) Matches(patterns []string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		// Validation refuses malformed patterns, and a malformed pattern matches nothing.
		own, _ := path.Match(pattern, r.String())
		parent, _ := path.Match(pattern, r.Root().String())
		return own || parent
	})
}

// IsPlaceholder reports whether r is a child that comes with a new parent, and that Terraform removes straight away.
func (r Ref) IsPlaceholder() bool {
	return r.Name != "" && r.Name == r.Kind.Definition().Placeholder && r.Host == ""
}

// IsBuiltIn reports whether the service keeps r for itself. parent is the configuration of r's parent.
func (r Ref) IsBuiltIn(parent map[string]any) bool {
	isBuiltIn := r.Kind.Definition().BuiltIn
	return isBuiltIn != nil && isBuiltIn(r.Name, parent)
}

// ProjectRef names a whole project.
func ProjectRef(id string) Ref { return Ref{Kind: Project, Project: id, Name: id} }
