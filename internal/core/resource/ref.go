// Package resource names the things Holdfast watches and reads the documents that declare them.
package resource

import (
	"cmp"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"
)

// Ref identifies a resource. It is comparable, and is embedded wherever JSON names one.
type Ref struct {
	Kind     Kind   `json:"kind"`
	Project  string `json:"project"`
	Instance string `json:"instance,omitempty"`
	Location string `json:"location,omitempty"`
	Cluster  string `json:"cluster,omitempty"`
	Name     string `json:"name"`
	// Host is a MySQL user's host. It is empty for the default host, "%".
	Host string `json:"host,omitempty"`
}

// UserHost returns the value of Ref.Host for a user's host as the API spells it.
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
	case d.Kind == "":
		return nil
	case d.Parent != "" && r.Host != "":
		return append(r.parent(d.Parent).parts(), d.Word, r.Name, "hosts", r.Host)
	case d.Parent != "":
		return append(r.parent(d.Parent).parts(), d.Word, r.Name)
	case d.Located:
		return []string{d.Word, r.Project, r.Location, r.Name}
	default:
		return []string{d.Word, r.Project, r.Name}
	}
}

func (r Ref) parent(kind Kind) Ref {
	return Ref{Kind: kind, Project: r.Project, Location: r.Location, Name: cmp.Or(r.Instance, r.Cluster)}
}

// Child returns the child of r with this kind and name.
func (r Ref) Child(kind Kind, name string) Ref {
	if kind.Definition().Located {
		return Ref{Kind: kind, Project: r.Project, Location: r.Location, Cluster: r.Name, Name: name}
	}
	return Ref{Kind: kind, Project: r.Project, Instance: r.Name, Name: name}
}

// Backup returns the backup of r with this id.
func (r Ref) Backup(id string) Ref {
	return r.Child(KindWhere(func(d *Definition) bool { return d.Parent == r.Kind && d.Backup }), id)
}

// ParseRef reads the one-word form of an instance, a cluster or one of their children.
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

// refForms spells out each form of a REF, for an error.
func refForms() string {
	var forms []string
	for _, root := range definitions {
		if root.Parent != "" {
			continue
		}
		form := Ref{Kind: root.Kind, Project: "PROJECT", Location: "LOCATION", Name: strings.ToUpper(root.Noun)}.String()
		var children []string
		for _, child := range definitions {
			if child.Parent == root.Kind && child.Kind.HasStatus() {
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

func refFromParts(p []string) (Ref, bool) {
	root := Ref{Kind: KindWhere(func(d *Definition) bool { return d.Parent == "" && d.Word == p[0] })}
	length := len(root.parts())
	if root.Kind == "" || len(p) < length {
		return Ref{}, false
	}
	if root.Project, root.Name = p[1], p[length-1]; root.Kind.Definition().Located {
		root.Location = p[2]
	}
	if p = p[length:]; len(p) < 2 {
		return root, len(p) == 0
	}
	child := root.Child(KindWhere(func(d *Definition) bool { return d.Parent == root.Kind && d.Word == p[0] }), p[1])
	if len(p) == 4 && p[2] == "hosts" && child.Kind.Definition().Account {
		child.Host, p = UserHost(p[3]), p[:2]
	}
	return child, child.Kind != "" && len(p) == 2
}

// Root returns the instance or cluster that r is, or belongs to.
// It is the zero Ref for a project, a sink, and a backup that names no instance.
func (r Ref) Root() Ref {
	switch d := r.Kind.Definition(); {
	case d.Kind != "" && d.Parent == "":
		return r
	case r.Instance != "" || r.Cluster != "":
		return r.parent(d.Parent)
	}
	return Ref{}
}

// IsRoot reports whether r is an instance or a cluster.
func (r Ref) IsRoot() bool { return r.Kind != "" && r.Root() == r }

// Within reports whether r is other, or one of its children.
func (r Ref) Within(other Ref) bool { return r == other || r.Root() == other }

// Matches reports whether r, or the instance or cluster it belongs to, fits one of the glob patterns.
func (r Ref) Matches(patterns []string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		// Validation refuses malformed patterns, and one matches nothing.
		own, _ := path.Match(pattern, r.String())
		parent, _ := path.Match(pattern, r.Root().String())
		return own || parent
	})
}

// IsPlaceholder reports whether r is a child that comes with a new parent, and that Terraform removes straight away.
func (r Ref) IsPlaceholder() bool {
	return r.Name != "" && r.Name == r.Kind.Definition().Placeholder && r.Host == ""
}

// IsBuiltIn reports whether r is the service's own, under a parent that reads so.
func (r Ref) IsBuiltIn(parent map[string]any) bool {
	isBuiltIn := r.Kind.Definition().BuiltIn
	return isBuiltIn != nil && isBuiltIn(r.Name, parent)
}

// ProjectRef names a whole project.
func ProjectRef(id string) Ref { return Ref{Kind: Project, Project: id, Name: id} }
