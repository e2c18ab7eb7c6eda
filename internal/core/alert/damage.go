package alert

import "github.com/holdfast/holdfast/internal/core/state"

const (
	damageKeyPrefix = string(state.Pipeline) + "/record/"
	newerKey        = damageKeyPrefix + "newer-format"
)

// DamageKey is the key of the alert on a quarantined record.
func DamageKey(record string) string { return damageKeyPrefix + record }

// ForDamage reports a record that was found unreadable. A rollback leaves many of a newer format, which are found again and again,
// and share one alert. An undelivered alert among them is named in one of its own, since nothing else would tell of it.
func ForDamage(damage state.Damage) Change {
	a := Alert{Key: DamageKey(damage.Record.String()), Type: state.Pipeline, Severity: state.Warning, Ref: damage.Ref, Finding: Damaged(damage)}
	if damage.Undelivered {
		a.Severity = state.Critical
	}
	switch {
	case damage.Newer && damage.Undelivered:
		a.Key = newerKey + "/" + damage.Record.String()
		return Change{Key: a.Key, Alert: &a, Once: true}
	case damage.Newer:
		a.Key = newerKey
	}
	return Change{Key: a.Key, Alert: &a, UnlessOpen: damage.Newer || damage.Reported}
}
