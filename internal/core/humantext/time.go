package humantext

import (
	"fmt"
	"strings"
	"time"
)

var tidyTime = strings.NewReplacer(" UTC", "Z", " +", "+", " -", "-", " ", "T")

// Span formats a length of time in the single unit that suits it, given the units' names.
func Span(length time.Duration, seconds, minutes, hours string) string {
	switch {
	case length < 90*time.Second:
		return fmt.Sprintf("%.0f %s", length.Seconds(), seconds)
	case length < 2*time.Hour:
		return fmt.Sprintf("%.0f %s", length.Minutes(), minutes)
	}
	return fmt.Sprintf("%.0f %s", length.Hours(), hours)
}

// Time reads a time in RFC 3339 form, or with its offset written +0100, +01 or UTC, and returns it in UTC.
// It takes no other zone's name, since CST and its like each stand for several.
func Time(text string) (time.Time, bool) {
	t, err := time.Parse(time.RFC3339, text)
	for _, offset := range []string{"Z07:00", "Z0700", "Z07"} {
		if err != nil {
			t, err = time.Parse("2006-01-02T15:04:05"+offset, tidyTime.Replace(strings.ToUpper(text)))
		}
	}
	// A later year could not be stored and written out again.
	t = t.UTC()
	return t, err == nil && t.Year() >= 1 && t.Year() <= 9999
}
