package command

import (
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/importance"
	"github.com/holdfast/holdfast/internal/documents/tfplan"
)

// ReviewRow adds what a deployment knows, if one is named.
type ReviewRow struct {
	tfplan.Row
	Importance       importance.Level `json:"importance,omitempty"`
	ImportanceReason string           `json:"importanceReason,omitempty"`
	// Critical is whether its deletion would page.
	Critical *bool `json:"critical,omitempty"`
	// Route is what its settings would leave, once all of the plan had been applied.
	Route cloud.Route `json:"route,omitempty"`
}

// ReadPlan reviews the Terraform plan in a file, and prints its warnings.
func (a *App) ReadPlan(path string) ([]ReviewRow, error) {
	review, err := tfplan.Read(path, a.Stdin)
	a.WarnEach(review.Warnings)
	return Each(review.Rows, func(row tfplan.Row) ReviewRow { return ReviewRow{Row: row} }), err
}
