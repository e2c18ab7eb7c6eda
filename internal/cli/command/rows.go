package command

import (
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/importance"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/documents/tfplan"
)

// OperationRow is the public shape of an operation.
type OperationRow struct {
	state.Operation
	Resource string         `json:"resource"`
	Changes  []state.Change `json:"changes"`
}

// NewOperationRow converts an operation to its public shape.
func NewOperationRow(op state.Operation) OperationRow {
	row := OperationRow{op, op.String(), OrEmpty(op.Changes)}
	if op.Document != "" && op.Kind == "" {
		row.Resource = ""
	}
	return row
}

// StateNames are the states that a flag may name.
var StateNames = Each(state.States, func(s state.State) string { return string(s) })

// ReviewRow is one resource of a Terraform plan. Its own fields are filled in only if a deployment is named.
type ReviewRow struct {
	tfplan.Row
	Importance       importance.Level `json:"importance,omitempty"`
	ImportanceReason string           `json:"importanceReason,omitempty"`
	// Critical is whether the resource's deletion would page.
	Critical *bool `json:"critical,omitempty"`
	// Route is the recovery method that the resource's settings would leave, once the whole plan was applied.
	Route cloud.Route `json:"route,omitempty"`
}

// ReadPlan reviews the Terraform plan in a file, and prints its warnings.
func (a *App) ReadPlan(path string) ([]ReviewRow, error) {
	review, err := tfplan.Read(path, a.Stdin)
	a.WarnEach(review.Warnings)
	return Each(review.Rows, func(row tfplan.Row) ReviewRow { return ReviewRow{Row: row} }), err
}
