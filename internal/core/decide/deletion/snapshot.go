package deletion

import (
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/decide/draft"
	"github.com/holdfast/holdfast/internal/core/recovery"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/core/timeline"
)

const (
	// precedingPeriod is how far back a deletion's alert lists preceding events.
	precedingPeriod = 30 * state.Day
	// ProtectionOff is the event that most often precedes a deletion.
	ProtectionOff = "deletion protection was switched off"
	// protectionWasOff replaces ProtectionOff if only the deletion itself shows that protection was switched off.
	protectionWasOff = "deletion protection, on at the last read, had been switched off"
)

// snapshot copies what the statuses say about a resource when its deletion is first known.
func snapshot(d *draft.Draft, e deletedGeneration) state.Issued {
	issued := describe(d, e)
	issued.Grade = grade(d, e.status, e.Generation, issued.Config)
	return issued
}

func describe(d *draft.Draft, e deletedGeneration) (issued state.Issued) {
	m, r := e.status, e.Deletion
	// A status describes the generation that was read last.
	described := m.Current() == nil || m.Current().ExistedBy.Before(r.Latest.Add(timeline.ClockSkew)) || m.Current().FirstSeen.Equal(e.FirstSeen)
	if !described {
		return issued
	}
	if m.Live != nil && !e.FirstSeen.IsZero() && !m.Live.ChangedAt.After(timeline.Later(timeline.Later(r.GoneBy, r.Latest), e.FirstSeen).Add(time.Minute)) {
		issued.Config, issued.Retention, issued.Risks = m.Live.Config, m.Live.Retention, slices.Clone(m.Risks)
	}
	if r.WithParent {
		return issued
	}
	issued.Opened = cloud.HoldsData(m.Kind) && slices.ContainsFunc(d.Root().Risks, func(risk state.Risk) bool {
		return risk.IsExposure() && !risk.Held && r.Latest.Sub(risk.At) <= recovery.WeakeningsFor
	})
	issued.PrecedingEvents = precedingEvents(d, m, r.Operation.Time)
	var children []*state.Status
	if m.Name == "" {
		children = slices.DeleteFunc(possibleChildren(d, m.Ref), func(child *state.Status) bool { return !child.Alive() })
	} else if m.IsRoot() {
		children = slices.DeleteFunc(slices.Clone(d.Children()), func(child *state.Status) bool { return child.Current() == nil || child.Deletion() != nil })
	}
	issued.Children = state.Map(children, (*state.Status).String)
	issued.KeepChildren(state.MaxChildren)
	return issued
}

func precedingEvents(d *draft.Draft, m *state.Status, deleted time.Time) []state.Event {
	events := slices.DeleteFunc(slices.Clone(m.Events), func(event state.Event) bool { return deleted.Sub(event.At) > precedingPeriod })
	if m.IsRoot() {
		events = append(events, childrenGoneBefore(d, deleted)...)
		slices.SortStableFunc(events, func(a, b state.Event) int { return a.At.Compare(b.At) })
	}
	restore := d.Control().Restore
	justRestored := restore != nil && restore.Overwritten && restore.At.Before(deleted) && deleted.Sub(restore.At) < state.Day
	if !m.IsRoot() && justRestored {
		events = append(events, state.Event{At: restore.At, What: "its " + m.Kind.RootNoun() + " " + draft.WasRestored, By: restore.By.Principal})
	}
	if m.Live == nil || !m.Live.Protected {
		return events
	}
	// The last read showed protection on, but Google would have refused the deletion unless it had been switched off since.
	event := state.Event{At: deleted, What: protectionWasOff}
	for _, op := range d.Control().Unclassified {
		if op.Hint == audit.HintProtectionOff {
			event = state.Event{At: op.Time, What: ProtectionOff, By: op.Principal}
		}
	}
	return append(events, event)
}

// ProtectionRemoval returns the last removal of deletion protection among the events, or nil.
func ProtectionRemoval(events []state.Event) *state.Event {
	for _, event := range slices.Backward(events) {
		if strings.HasPrefix(event.What, ProtectionOff) || event.What == protectionWasOff {
			return &event
		}
	}
	return nil
}

// childrenGoneBefore finds the first steps of a teardown: Terraform deletes the children, and then their parent.
func childrenGoneBefore(d *draft.Draft, deleted time.Time) (events []state.Event) {
	for _, child := range childDeletions(d) {
		if child.Ref.Name != "" && deleted.Sub(child.At).Abs() < timeline.ParentWait {
			events = append(events, state.Event{At: child.At, What: child.Ref.String() + " was deleted", By: child.By})
		}
	}
	return state.Latest(events, 10)
}
