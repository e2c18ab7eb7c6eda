package deletion

import (
	"cmp"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/decide/draft"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// teardown returns the incident of a deletion within a family. It is the last one's, if that was the same caller's and under an hour before.
func teardown(d *draft.Draft, key string, op audit.Operation) string {
	if d.Family.Root == (resource.Ref{}) || !d.Known() {
		return ""
	}
	last := &d.Control().Teardown
	switch sameCaller := last.By == op.Principal || last.By == "" || op.Principal == ""; {
	case last.Incident != "" && sameCaller && op.Time.Sub(last.Last).Abs() < incidentPeriod:
		if last.By = cmp.Or(last.By, op.Principal); op.Time.After(last.Last) {
			last.Last = op.Time
		}
		return last.Incident
	case op.Time.After(last.Last):
		*last = state.Teardown{Incident: key, By: op.Principal, Last: op.Time}
	}
	return ""
}
