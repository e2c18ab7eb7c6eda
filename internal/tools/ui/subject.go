package ui

import (
	"cmp"
	"net/url"
	"strings"

	"github.com/holdfast/holdfast/internal/core/humantext"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/tools/terminal"
)

// subject is a resource as lists name, link and filter it.
type subject struct {
	summary
	// Name identifies the resource in an address. People read Folder and then Leaf, which stands out.
	Name, Folder, Leaf, Link string
	Kind                     resource.Kind
	Facets                   facets
}

// isResource is false for the fleet as a whole, and for a document such as a policy.
func isResource(ref resource.Ref) bool { return ref.Project != "" && ref.String() != "" }

// isListed is false for a project that only an alert names, as that of a mass deletion does.
func (m *member) isListed() bool {
	return isResource(m.ref) && (m.ref.Kind != resource.Project || len(m.operations) > 0)
}

// nounOf is what people call one resource of the kind, such as "instance" or "user".
func nounOf(kind resource.Kind) string {
	if kind.Definition().Parent != "" {
		return strings.TrimSuffix(kind.Definition().Word, "s")
	}
	return cmp.Or(kind.Definition().Noun, "resource")
}

// link is the address of a resource's or an incident's view.
func (r records) link(view, name string) string {
	start := "#"
	if r.live() {
		start = "/?"
	}
	return start + view + "=" + strings.ReplaceAll(url.QueryEscape(name), "%2F", "/")
}

// naming returns a subject with no summary and no facets.
func (r records) naming(ref resource.Ref) subject {
	name := humantext.Visible(terminal.Name(ref))
	leaf := strings.LastIndex(name, "/") + 1
	s := subject{Name: name, Folder: name[:leaf], Leaf: name[leaf:], Link: r.link("resource", name), Kind: ref.Kind}
	if ref.Name == "" && ref.Root() != (resource.Ref{}) {
		s.Folder, s.Leaf = humantext.Visible(ref.Root().String())+": ", "a "+nounOf(ref.Kind)+" whose name is not known"
	}
	return s
}

func (f *fleet) subject(m *member) subject {
	s := f.naming(m.ref)
	s.summary, s.Facets = m.summary, facets{State: m.stateFacet(), Project: m.ref.Project, Kind: string(m.ref.Kind)}
	return s
}
