package alert

import "github.com/holdfast/holdfast/internal/core/state"

const (
	unreadableKeyPrefix = string(state.Pipeline) + "/record/"
	newerKey            = unreadableKeyPrefix + "newer-format"
)

// UnreadableKey is the key of the alert on a quarantined record.
func UnreadableKey(record string) string { return unreadableKeyPrefix + record }

// ForUnreadable reports a record that cannot be read. Records of a newer format share one alert, since a rollback leaves many, which are found
// again and again. An undelivered alert among them gets an alert of its own, since nothing else would report it.
func ForUnreadable(found state.UnreadableRecord) Change {
	a := Alert{Key: UnreadableKey(found.Record.String()), Type: state.Pipeline, Severity: state.Warning, Ref: found.Ref, Finding: Unreadable(found)}
	if found.Undelivered {
		a.Severity = state.Critical
	}
	switch {
	case found.Newer && found.Undelivered:
		a.Key = newerKey + "/" + found.Record.String()
		return Change{Key: a.Key, Alert: &a, Once: true}
	case found.Newer:
		a.Key = newerKey
	}
	return Change{Key: a.Key, Alert: &a, UnlessOpen: found.Newer || found.Reported}
}
