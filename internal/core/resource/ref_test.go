package resource

import "testing"

func TestRefWords(t *testing.T) {
	for word, ref := range map[string]Ref{
		"sql/p/i":                        {Kind: SQLInstance, Project: "p", Name: "i"},
		"sql/example.com:p/i":            {Kind: SQLInstance, Project: "example.com:p", Name: "i"},
		"sql/p/i/databases/a%2Fb":        {Kind: SQLDatabase, Project: "p", Instance: "i", Name: "a/b"},
		"sql/p/i/users/u":                {Kind: SQLUser, Project: "p", Instance: "i", Name: "u"},
		"sql/p/i/users/u/hosts/10.0.%25": {Kind: SQLUser, Project: "p", Instance: "i", Name: "u", Host: "10.0.%"},
		"gke/p/l/c":                      {Kind: GKECluster, Project: "p", Location: "l", Name: "c"},
		"gke/p/l/c/pools/n":              {Kind: GKENodePool, Project: "p", Location: "l", Cluster: "c", Name: "n"},
	} {
		if got, err := ParseRef(word); err != nil || got != ref || ref.String() != word {
			t.Errorf("%s: parsed as %#v, %v; written as %s", word, got, err, ref)
		}
	}
	for _, word := range []string{"", "sql/p", "sql//i", "sql/p/i/tables/t", "gke/p/c", "vm/p/i"} {
		if got, err := ParseRef(word); err == nil {
			t.Errorf("%q parsed as %v", word, got)
		}
	}
	if got, _ := ParseRef("sql/p/i/users/u/hosts/%"); got.String() != "sql/p/i/users/u" {
		t.Errorf("the default host gave %s", got)
	}
}

func TestRefFamily(t *testing.T) {
	instance := Ref{Kind: SQLInstance, Project: "shop-prod", Name: "i"}
	user := Ref{Kind: SQLUser, Project: "shop-prod", Instance: "i", Name: "u"}
	pool := Ref{Kind: GKENodePool, Project: "shop-prod", Location: "l", Cluster: "i", Name: "n"}
	for claim, holds := range map[string]bool{
		"a user's root is its instance":      user.Root() == instance,
		"a pool's root is its cluster":       pool.Root().String() == "gke/shop-prod/l/i",
		"only an instance is a root":         instance.IsRoot() && !user.IsRoot() && !(Ref{}).IsRoot(),
		"a child is within its parent":       user.Within(instance) && !instance.Within(user) && !pool.Within(instance),
		"a parent's pattern covers children": user.Matches([]string{"sql/*-prod/*"}) && !pool.Matches([]string{"sql/*-prod/*"}),
		"a child's pattern covers no parent": !instance.Matches([]string{"sql/*/*/users/*"}),
	} {
		if !holds {
			t.Errorf("not so: %s", claim)
		}
	}
}
