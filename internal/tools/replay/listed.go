package replay

import (
	"slices"

	"github.com/holdfast/holdfast/internal/core/alert"
	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/state"
)

// ListedChurn finds churn in a service's own list of operations, in any order.
func ListedChurn(listed []audit.Operation) []alert.Churn {
	var operations []state.Operation
	for _, op := range listed {
		if !op.System {
			operations = append(operations, state.Operation{Operation: op, Verdict: state.VerdictChange})
		}
	}
	slices.SortStableFunc(operations, func(a, b state.Operation) int { return a.Time.Compare(b.Time) })
	return churn(operations)
}
