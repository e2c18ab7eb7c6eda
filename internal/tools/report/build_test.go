package report

import (
	"slices"
	"testing"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/resource"
	_ "github.com/holdfast/holdfast/internal/service"
	"github.com/holdfast/holdfast/internal/service/cloudsql"
)

// The roots that a failed list leaves to the records come in no order.
func TestExposedReplicasAreInOrderOfName(t *testing.T) {
	primary := resource.NewRef(cloudsql.Instance, "acme", "orders")
	open := map[string]any{"settings": map[string]any{"ipConfiguration": map[string]any{
		"ipv4Enabled": true, "authorizedNetworks": []any{map[string]any{"value": "0.0.0.0/0"}},
	}}}
	var roots []cloud.Resource
	for _, name := range []string{"west", "east"} {
		roots = append(roots, cloud.Resource{Ref: resource.NewRef(cloudsql.Instance, "acme", name), Primary: primary, Role: "replica", Raw: open})
	}
	if got := exposedReplicas(roots)[primary]; !slices.Equal(got, []string{"sql/acme/east", "sql/acme/west"}) {
		t.Errorf("they are %v", got)
	}
}
