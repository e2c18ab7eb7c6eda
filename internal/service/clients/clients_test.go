package clients

import (
	"slices"
	"testing"

	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/google/gcp"
	"github.com/holdfast/holdfast/internal/service/cloudsql/sqlclient"
)

func TestASandboxWithOnlyTheOlderVariablesReadsNoDependencyFromGoogle(t *testing.T) {
	env := map[string]string{sqlclient.Variable: "http://127.0.0.1:1/"}
	endpoints := Endpoints(func(variable string) gcp.Endpoint { return gcp.Endpoint{URL: env[variable]} })
	for _, d := range Dependencies {
		if _, has := endpoints[d.Variable]; has {
			t.Errorf("%s would go to Google", d.Variable)
		}
	}
}

// A root that is in only one of the two lists would be swept and never alerted on, or the other way round.
func TestEveryRootHasAClientAndEveryClientARoot(t *testing.T) {
	served := state.Map(All, func(s gcp.Service) resource.Kind { return s.Root })
	if roots := resource.Roots(); !slices.Equal(slices.Sorted(slices.Values(served)), slices.Sorted(slices.Values(roots))) {
		t.Errorf("clients.All has %v, and service.Register was given %v", served, roots)
	}
}
