package observe

import (
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/state"
)

// peaksKept is how long a cut in retention is measured against an earlier value, so that small cuts add up.
const peaksKept = 30 * state.Day

// rememberPeak notes the value from which a retention was cut, and returns its highest of late. It is zero for any other safeguard.
// Each retention keeps one peak a day, the highest.
func rememberPeak(live *state.Observed, cut diff.Weakening, now time.Time) (highest float64) {
	if cut.Left == 0 {
		return 0
	}
	today := state.Peak{Safeguard: cut.Safeguard, Level: cut.Level, Until: now}
	var kept []state.Peak
	for _, peak := range live.Peaks {
		switch {
		case now.Sub(peak.Until) > peaksKept:
		case peak.Safeguard == cut.Safeguard && peak.Until.Truncate(state.Day).Equal(now.Truncate(state.Day)):
			today.Level = max(today.Level, peak.Level)
		default:
			kept = append(kept, peak)
		}
	}
	live.Peaks = slices.Concat(kept, []state.Peak{today})
	for _, peak := range live.Peaks {
		if peak.Safeguard == cut.Safeguard {
			highest = max(highest, peak.Level)
		}
	}
	return highest
}
