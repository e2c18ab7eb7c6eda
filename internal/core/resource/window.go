package resource

import (
	"slices"
	"time"
)

// Window is when restarts and upgrades may start.
type Window struct {
	// Days are the days on which the window opens; empty means every day.
	Days         []time.Weekday
	Hour, Minute int
	Length       time.Duration
	Zone         *time.Location
}

// Next returns now if the window is open, else the time it next opens. A nil window is always open.
func (w *Window) Next(now time.Time) time.Time {
	if w == nil {
		return now
	}
	year, month, today := now.In(w.Zone).Date()
	for day := today - 7; ; day++ {
		// Noon exists on every day, whatever daylight saving does to the opening hour.
		weekday := time.Date(year, month, day, 12, 0, 0, 0, w.Zone).Weekday()
		if len(w.Days) > 0 && !slices.Contains(w.Days, weekday) {
			continue
		}
		opens := w.opening(year, month, day)
		if opens.After(now) {
			return opens.UTC()
		}
		if now.Before(opens.Add(w.Length)) {
			return now
		}
	}
}

// opening moves a start that daylight saving skips forwards, where time.Date may move it either way.
func (w *Window) opening(year int, month time.Month, day int) time.Time {
	opens := time.Date(year, month, day, w.Hour, w.Minute, 0, 0, w.Zone)
	wanted := time.Date(year, month, day, w.Hour, w.Minute, 0, 0, time.UTC)
	got := time.Date(opens.Year(), opens.Month(), opens.Day(), opens.Hour(), opens.Minute(), 0, 0, time.UTC)
	return opens.Add(max(wanted.Sub(got), 0))
}
