package observe

import (
	"time"

	"github.com/holdfast/holdfast/internal/core/alert"
	"github.com/holdfast/holdfast/internal/core/decide/draft"
	"github.com/holdfast/holdfast/internal/core/importance"
	"github.com/holdfast/holdfast/internal/core/state"
)

// Labels reports a change of labels that would lower the importance of a critical instance or cluster, and delays its effect by a day.
// Otherwise anyone who may delete a resource could silence its page a moment before.
func Labels(d *draft.Draft) {
	root := d.Root()
	found := d.Reading(root)
	if found.Live == nil {
		return
	}
	key := alert.Key(state.GuardChanged, root.String()+"/labels")
	before := draft.LabelsIn(root, found.Before)
	lowered := d.ImportanceFactsWith(root, draft.LabelsIn(root, root.Live)).Importance()
	switch {
	case lowered.Level == importance.Critical:
		root.Relabelled = nil
		d.End(root, alert.Resolve(key, "it is critical again"))
	case found.Before != nil && d.ImportanceFactsWith(root, before).Importance().Level == importance.Critical:
		root.Relabelled = &state.Relabelling{Before: before, Until: d.Now.Add(state.Day).Truncate(time.Second)}
		a := alert.On(root.Ref, state.GuardChanged, alert.Relabelled{To: lowered, From: root.Relabelled.Until})
		a.Key, a.Actor = key, d.Causes(root, "")[0].Actor
		a.NotPaged = "the resource stays critical for another day"
		d.Open(root, a)
	}
	if change := root.Relabelled; change != nil && !d.Reached(change.Until) {
		d.ReconcileAt(change.Until)
	}
}
