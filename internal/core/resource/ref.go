// Package resource names the things Holdfast watches and reads the documents that declare them.
package resource

import (
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"
)

// Kind is the type of a resource or of a document.
type Kind string

// Kinds that a document can declare.
const (
	SQLInstance Kind = "SQLInstance"
	SQLDatabase Kind = "SQLDatabase"
	SQLUser     Kind = "SQLUser"
	GKECluster  Kind = "GKECluster"
	GKENodePool Kind = "GKENodePool"
)

// Kinds that appear only in audit entries and alerts.
const (
	SQLBackup Kind = "SQLBackup"
	Project   Kind = "Project"
	LogSink   Kind = "LogSink"
)

// Kinds of document that declare no resource.
const (
	KindHold   Kind = "Hold"
	KindConfig Kind = "Config"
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

var (
	sqlCollections = map[Kind]string{SQLDatabase: "databases", SQLUser: "users", SQLBackup: "backups"}
	segmentEscaper = strings.NewReplacer("%", "%25", "/", "%2F")
)

// String returns the one-word form, such as sql/P/I/users/U.
func (r Ref) String() string {
	var parts []string
	switch r.Kind {
	case SQLInstance:
		parts = []string{"sql", r.Project, r.Name}
	case SQLDatabase, SQLUser, SQLBackup:
		parts = []string{"sql", r.Project, r.Instance, sqlCollections[r.Kind], r.Name}
		if r.Host != "" {
			parts = append(parts, "hosts", r.Host)
		}
	case GKECluster:
		parts = []string{"gke", r.Project, r.Location, r.Name}
	case GKENodePool:
		parts = []string{"gke", r.Project, r.Location, r.Cluster, "pools", r.Name}
	case Project:
		parts = []string{"project", r.Project}
	case LogSink:
		parts = []string{"sink", r.Project, r.Name}
	}
	for i, part := range parts {
		parts[i] = segmentEscaper.Replace(part)
	}
	return strings.Join(parts, "/")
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
	return Ref{}, fmt.Errorf("%q names no resource: write sql/PROJECT/INSTANCE, optionally with /databases/NAME or /users/NAME, "+
		"or gke/PROJECT/LOCATION/CLUSTER, optionally with /pools/NAME", word)
}

func refFromParts(p []string) (Ref, bool) {
	switch {
	case p[0] == "sql" && len(p) == 3:
		return Ref{Kind: SQLInstance, Project: p[1], Name: p[2]}, true
	case p[0] == "sql" && len(p) == 5:
		for kind, collection := range sqlCollections {
			if p[3] == collection {
				return Ref{Kind: kind, Project: p[1], Instance: p[2], Name: p[4]}, true
			}
		}
	case p[0] == "sql" && len(p) == 7 && p[3] == "users" && p[5] == "hosts":
		return Ref{Kind: SQLUser, Project: p[1], Instance: p[2], Name: p[4], Host: UserHost(p[6])}, true
	case p[0] == "gke" && len(p) == 4:
		return Ref{Kind: GKECluster, Project: p[1], Location: p[2], Name: p[3]}, true
	case p[0] == "gke" && len(p) == 6 && p[4] == "pools":
		return Ref{Kind: GKENodePool, Project: p[1], Location: p[2], Cluster: p[3], Name: p[5]}, true
	}
	return Ref{}, false
}

// Root returns the instance or cluster that r is, or belongs to.
// It is the zero Ref for a project, a sink, and a backup that names no instance.
func (r Ref) Root() Ref {
	switch {
	case r.Kind == SQLInstance || r.Kind == GKECluster:
		return r
	case r.Instance != "":
		return Ref{Kind: SQLInstance, Project: r.Project, Name: r.Instance}
	case r.Cluster != "":
		return Ref{Kind: GKECluster, Project: r.Project, Location: r.Location, Name: r.Cluster}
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
	return r.Kind == GKENodePool && r.Name == "default-pool" || r.Kind == SQLUser && r.Name == "root" && r.Host == ""
}
