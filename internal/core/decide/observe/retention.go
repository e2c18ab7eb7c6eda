package observe

import (
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/decide/draft"
	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/state"
)

// retentionsKept is how long a cut in retention is measured against an earlier value, so that small cuts add up.
const retentionsKept = 30 * state.Day

// rememberRetention notes the value that a retention setting was cut from, and returns the setting's highest recent value.
// It returns zero for any other safeguard. Only the highest value of each day is kept.
func rememberRetention(live *state.Observed, cut diff.Weakening, now time.Time) (highest float64) {
	if cut.Left == 0 {
		return 0
	}
	today := state.PreviousRetention{Safeguard: cut.Safeguard, Level: cut.Level, Until: now}
	var kept []state.PreviousRetention
	for _, previous := range live.PreviousRetentions {
		switch {
		case now.Sub(previous.Until) > retentionsKept:
		case previous.Safeguard != cut.Safeguard:
			kept = append(kept, previous)
		case previous.Until.Truncate(state.Day).Equal(now.Truncate(state.Day)):
			today.Level = max(today.Level, previous.Level)
		default:
			kept, highest = append(kept, previous), max(highest, previous.Level)
		}
	}
	live.PreviousRetentions = slices.Concat(kept, []state.PreviousRetention{today})
	return max(highest, today.Level)
}

// hiddenCuts returns the cuts that this read shows in retentions whose switch is, or was just now, off. They count if the switch was on
// in the last 30 days, since to switch it off and on again must hide no cut, while to switch it on for the first time cuts nothing.
// Holdfast's own write is left out, since a document needs no allow to set a retention that is off.
func hiddenCuts(d *draft.Draft, m *state.Status) []diff.Weakening {
	found := d.Reading(m)
	switchedOff, cuts := m.DiffTarget().Retentions(found.Before.Config, found.Live.Raw)
	for _, retention := range switchedOff {
		rememberRetention(m.Live, retention, d.Now)
	}
	return slices.DeleteFunc(cuts, func(cut diff.Weakening) bool {
		isDeclared := d.Control().IsWriting(m.Ref, cut.Moves[0].Path)
		return isDeclared || !slices.ContainsFunc(m.Live.PreviousRetentions, func(previous state.PreviousRetention) bool {
			return previous.Safeguard == cut.Safeguard && d.Now.Sub(previous.Until) <= retentionsKept
		})
	})
}
