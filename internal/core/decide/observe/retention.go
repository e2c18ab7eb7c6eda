package observe

import (
	"slices"
	"time"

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
