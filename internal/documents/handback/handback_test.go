package handback

import (
	"strings"
	"testing"

	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/documents/importer"
	"github.com/holdfast/holdfast/internal/service/cloudsql"
	"github.com/holdfast/holdfast/internal/service/gke"
)

func TestBlocks(t *testing.T) {
	old := resource.Ref{Kind: cloudsql.Instance, Project: "p", Name: "old"}
	copied := resource.Ref{Kind: cloudsql.Instance, Project: "p", Name: "new"}
	cluster := resource.Ref{Kind: gke.Cluster, Project: "p", Location: "l", Name: "c"}
	database, user, pool := old.Child(cloudsql.Database, "a/b"), old.Child(cloudsql.User, `${a}"`), cluster.Child(gke.NodePool, "web")
	at := func(address string, ref resource.Ref) []importer.Managed {
		return []importer.Managed{{Address: address, Ref: ref}}
	}
	for name, c := range map[string]struct {
		state      []importer.Managed
		back       Return
		has, lacks string
	}{
		"old name":        {at("t.a", old), Return{Lost: old, As: old}, "to = t.a\n  id = \"projects/p/instances/old\"", "removed"},
		"new name":        {at("t.a", old), Return{Lost: old, As: copied}, "from = t.a\n  lifecycle {\n    destroy = false", "replacement"},
		"label in use":    {append(at("t.a", old), at("t.a_restored", cluster)...), Return{Lost: old, As: copied}, "to = t.a_restored_again\n", "state rm"},
		"module":          {at("module.m.t.a", old), Return{Lost: old, As: copied}, "terraform state rm module.m.t.a\n", "removed"},
		"replacement":     {at("t.a", old), Return{Lost: old, As: copied, Taken: true}, "empty replacement", "state rm"},
		"handed back":     {at("t.a", copied), Return{Lost: old, As: copied}, "already", "import {"},
		"destroyed":       {nil, Return{Lost: old, As: old}, "terraform.tfstate.backup", "import {"},
		"not back":        {at("t.a", user), Return{Lost: user}, "does not come back", "import {"},
		"quoted name":     {at("t.a", user), Return{Lost: user, As: user}, `id = "p/old/$${a}\""`, "removed"},
		"pool":            {at("t.a", pool), Return{Lost: pool, As: pool}, "ignore_changes = [initial_node_count] }", "removed"},
		"cluster":         {at("t.a", cluster), Return{Lost: cluster, As: cluster}, "ignore_changes = [initial_node_count, remove_default_node_pool] }", "removed"},
		"pool in cluster": {at("t.a", cluster), Return{Lost: pool, As: pool}, "node_pool block of t.a", "import {"},
		"tainted":         {[]importer.Managed{{Address: "t.a", Ref: old, Tainted: true}}, Return{Lost: old, As: old}, "terraform untaint t.a\n", "removed"},
		"database id":     {at("t.a", database), Return{Lost: database, As: database.Under(copied)}, `id = "projects/p/instances/new/databases/a/b"`, "set: name"},
		"new parent":      {at("t.a", database), Return{Lost: database, As: database.Under(copied)}, `the instance's resource, set: instance = "new"`, "set: name"},
		"user's host":     {[]importer.Managed{{Address: "t.a", Ref: user, Host: "%"}}, Return{Lost: user, As: user}, `id = "p/old/%/$${a}`, "removed"},
		"cluster id":      {at("t.a", cluster), Return{Lost: cluster, As: cluster}, `id = "projects/p/locations/l/clusters/c"`, "removed"},
		"pool id":         {at("t.a", pool), Return{Lost: pool, As: pool}, `id = "p/l/c/web"`, "removed"},
		"replica":         {at("t.a", old), Return{Lost: old, As: old, Primary: copied}, `set: master_instance_name = "new"`, "removed"},
		"cluster by id": {
			[]importer.Managed{{Address: "t.a", Ref: pool, ParentByID: true}}, Return{Lost: pool, As: pool}, "ignore_changes = [initial_node_count, cluster]", "removed",
		},
		"once a clone": {
			[]importer.Managed{{Address: "t.a", Ref: old, Has: map[string]bool{"clone": true}}}, Return{Lost: old, As: old}, "ignore_changes = [clone]", "removed",
		},
	} {
		if got := Blocks(c.state, []Return{c.back, c.back}); strings.Count(got, c.has) != 1 || strings.Contains(got, c.lacks) {
			t.Errorf("%s: want %q once and no %q in:\n%s", name, c.has, c.lacks, got)
		}
	}
}
