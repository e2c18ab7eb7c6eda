package resource

import (
	"testing"
	"time"
)

func TestWindowNext(t *testing.T) {
	const (
		sundays = `{days: [sun], start: "02:00", hours: 4, timeZone: Europe/Paris}`
		skipped = `{start: "02:30", hours: 1, timeZone: America/New_York}`
	)
	for name, tc := range map[string]struct{ window, now, want string }{
		"no window is always open":      {`null`, "2027-01-04T12:00:00Z", "2027-01-04T12:00:00Z"},
		"winter time":                   {sundays, "2027-01-04T12:00:00Z", "2027-01-10T01:00:00Z"},
		"summer time":                   {sundays, "2027-07-01T12:00:00Z", "2027-07-04T00:00:00Z"},
		"open":                          {sundays, "2027-01-10T04:59:00Z", "2027-01-10T04:59:00Z"},
		"closed at its end":             {sundays, "2027-01-10T05:00:00Z", "2027-01-17T01:00:00Z"},
		"still open after midnight":     {`{days: [Saturday], start: "23:00", hours: 3}`, "2027-01-10T01:00:00Z", "2027-01-10T01:00:00Z"},
		"a skipped start, east":         {sundays, "2027-03-27T12:00:00Z", "2027-03-28T01:00:00Z"},
		"a skipped start, west":         {skipped, "2027-03-14T00:00:00Z", "2027-03-14T07:30:00Z"},
		"a skipped midnight":            {`{days: [sun], start: "00:00", hours: 1, timeZone: America/Havana}`, "2027-03-13T12:00:00Z", "2027-03-14T05:00:00Z"},
		"hours are real on a long day":  {`{start: "00:00", hours: 4, timeZone: America/New_York}`, "2027-11-07T08:00:00Z", "2027-11-08T05:00:00Z"},
		"a repeated hour opens it once": {`{start: "01:00", hours: 1, timeZone: America/New_York}`, "2027-11-07T06:00:00Z", "2027-11-08T06:00:00Z"},
	} {
		now, err := time.Parse(time.RFC3339, tc.now)
		if err != nil {
			t.Fatal(err)
		}
		if got := formatTime(readOne(t, instance+"window: "+tc.window).Desired.Window.Next(now)); got != tc.want {
			t.Errorf("%s: got %s, want %s", name, got, tc.want)
		}
	}
}
