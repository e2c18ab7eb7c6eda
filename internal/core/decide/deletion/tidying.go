package deletion

import (
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/decide/draft"
	"github.com/holdfast/holdfast/internal/core/importance"
	"github.com/holdfast/holdfast/internal/core/state"
)

// Google's creation time may be this far before or after the time of the create call.
const (
	createdBefore = time.Minute
	createdAfter  = 10 * time.Minute
)

// tidyingUp reports whether a caller deleted what it had created less than a day before, so that little can have been lost.
func tidyingUp(d *draft.Draft, m *state.Status, deleted state.Generation) bool {
	r := deleted.Deletion
	caller := r.Attributed().Principal
	if caller == "" || !d.Known() {
		return false
	}
	marked := func(m *state.Status) bool { return d.ImportanceFacts(m).Marked() }
	if marked(m) || m.Name == "" && slices.ContainsFunc(possibleChildren(d, m.Ref), marked) {
		return false
	}
	isOwn := func(made state.Creation) bool {
		return strings.EqualFold(made.By, caller) && !made.At.After(r.Latest) && r.Latest.Sub(made.At) < state.Day
	}
	root, parent := d.Root(), deleted
	if !m.IsRoot() && root.Current() != nil {
		parent = *root.Current()
	}
	made, madeRoot := creationOf(d, m, deleted), creationOf(d, root, parent)
	if made.By == "" {
		// A child with no create call of its own was created with its parent.
		made = madeRoot
	}
	if !isOwn(made) {
		return false
	}
	copied := root.Copied
	isOwnCopy := copied != nil && isOwn(madeRoot) && isOwn(copied.Creation) && !copied.At.Before(madeRoot.At)
	if isOwnCopy && sourceKeptData(d.Family.Source, copied.At, r.Latest) {
		return true
	}
	said, _ := importance.Says(d.ImportanceFacts(root).Labels, root.Project)
	return said != importance.Production && !wasProtected(root)
}

// creationOf returns who created this generation of m, and when, or the zero value if that is not known.
func creationOf(d *draft.Draft, m *state.Status, generation state.Generation) state.Creation {
	if cloud.IsBackup(m.Kind) {
		return d.Control().FindOnDemand(m.Name).Creation
	}
	var candidates []state.Creation
	for _, call := range m.Evidence.Calls {
		if call.Verb == audit.Create && !call.Refused() {
			candidates = append(candidates, state.Creation{By: call.Principal, At: call.Time})
		}
	}
	if m.Copied != nil {
		candidates = append(candidates, m.Copied.Creation)
	}
	return state.First(candidates, func(made state.Creation) bool {
		lag := generation.Began().Sub(made.At)
		return lag > -createdBefore && (lag < createdAfter || generation.Created.IsZero()) && !made.At.Before(generation.NotBefore)
	})
}

// sourceKeptData reports whether the instance that the root was copied from still had its data when the copy was deleted. source may be nil.
func sourceKeptData(source *state.Status, copied, deleted time.Time) bool {
	if source == nil {
		return false
	}
	// A copy is often made to rescue data that a restore has just overwritten, so a restore shortly before the copy counts too.
	if restore := source.Control.Restore; restore != nil && restore.At.After(copied.Add(-state.Day)) {
		return false
	}
	if slices.ContainsFunc(source.Control.ChildDeletions, func(child state.ChildDeletion) bool {
		return isLostData(child) && !child.Expected && child.At.After(copied.Add(-state.Day))
	}) {
		return false
	}
	// A backup or a clone may be of an earlier instance of that name, whose data is nowhere else.
	if earlier := source.LastDeleted(); earlier != nil {
		return len(source.Generations) == 1 && earlier.Deletion.Earliest.After(deleted)
	}
	return source.Seen
}

// wasProtected reports whether anything shows that the root has had deletion protection, which is always off by the time of a deletion.
func wasProtected(root *state.Status) bool {
	return root.Live != nil && root.Live.Protected ||
		slices.ContainsFunc(root.Events, func(event state.Event) bool { return strings.HasPrefix(event.What, ProtectionOff) }) ||
		slices.ContainsFunc(root.Control.Unclassified, func(op audit.Operation) bool { return op.Hint == audit.HintProtectionOff })
}
