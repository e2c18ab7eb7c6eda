package importer

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/core/resource"
)

var selfLink = regexp.MustCompile(`/projects/([^/]+)/(?:(?:locations|zones)/([^/]+)/clusters/([^/]+)(/nodePools/)?)?`)

// Described returns as much as a live resource, as the API's GET returns it, tells of its own identity.
func Described(live map[string]any) resource.Ref {
	field := func(name string) string { value, _ := live[name].(string); return value }
	kind := resource.KindWhere(func(d *resource.Definition) bool { return d.APIKind != "" && d.APIKind == field("kind") })
	ref := resource.Ref{
		Kind: kind, Project: field("project"), Instance: field("instance"), Location: field("location"),
		Name: field("name"), Host: resource.UserHost(field("host")),
	}
	if link := selfLink.FindStringSubmatch(field("selfLink")); link != nil {
		ref.Project, ref.Location = cmp.Or(ref.Project, link[1]), cmp.Or(ref.Location, link[2])
		if link[4] != "" {
			ref.Kind, ref.Cluster = resource.GKENodePool, link[3]
		} else if link[3] != "" {
			ref.Kind = resource.GKECluster
		}
	}
	if strings.Trim(ref.Project, "0123456789") == "" {
		ref.Project = "" // A project's number cannot stand for its id.
	}
	return ref
}

// Pick returns the document for a live resource. The only document is returned whatever it names.
func (r Result) Pick(live map[string]any) (resource.Document, error) {
	if len(r.Documents) == 1 {
		return r.Documents[0], nil
	}
	described := Described(live)
	var best []resource.Document
	most := 0
	for _, doc := range r.Documents {
		switch fit := likeness(doc.Target, described, live); {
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

// likeness is 0 if live is not ref. Otherwise it counts live's fields that ref's kind has, which tells a cluster from a pool of its name.
func likeness(ref, described resource.Ref, live map[string]any) int {
	if ref.Kind.ListsAs(ref.Name, described.Name) {
		described.Name = ref.Name
	}
	parts := [][2]string{
		{string(ref.Kind), string(described.Kind)}, {ref.Project, described.Project}, {ref.Instance, described.Instance},
		{ref.Location, described.Location}, {ref.Cluster, described.Cluster}, {ref.Name, described.Name},
	}
	if ref.Host != described.Host || slices.ContainsFunc(parts, func(part [2]string) bool { return part[1] != "" && part[0] != part[1] }) {
		return 0
	}
	count := 0
	for name := range live {
		if ref.Kind.Schema().Fields[name] != nil {
			count++
		}
	}
	return count
}
