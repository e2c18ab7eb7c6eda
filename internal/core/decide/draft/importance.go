package draft

import (
	"github.com/holdfast/holdfast/internal/core/importance"
	"github.com/holdfast/holdfast/internal/core/schema"
	"github.com/holdfast/holdfast/internal/core/state"
)

// Importance says how much is at stake in m.
func (d *Draft) Importance(m *state.Status) importance.Importance {
	if m.WasDeclared || m.Matches(d.Config.Critical) {
		return importance.Importance{Level: importance.Critical, Reason: "it is declared, or matches critical"}
	}
	if d.Ephemeral(m) {
		return importance.Importance{Level: importance.Ephemeral, Reason: "it matches ephemeral"}
	}
	if said, where := importance.Says(d.Labels(m), m.Project); said == importance.NonProduction {
		return importance.Importance{Level: importance.Normal, Reason: where}
	}
	return importance.Importance{Level: importance.Critical, Reason: "nothing says that it is not production"}
}

// Labels are those of the instance or cluster that m is, or belongs to, as it was last read.
func (d *Draft) Labels(m *state.Status) map[string]string {
	root := d.Family.Member(m.Root())
	if root == nil || root.Live == nil {
		return nil
	}
	stored, _ := schema.Get(root.Live.Config, root.Kind.Definition().Labels).(map[string]any)
	labels := map[string]string{}
	for key, value := range stored {
		labels[key], _ = value.(string)
	}
	return labels
}
