package command

import "github.com/holdfast/holdfast/internal/core/state"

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
