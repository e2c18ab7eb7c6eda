package alert

import "github.com/holdfast/holdfast/internal/core/state"

const damageKeyPrefix = string(state.Pipeline) + "/record/"

// ForDamage reports each record that was found unreadable, and resolves that when it is mended.
// A rollback leaves many of a newer format, which share one alert.
func ForDamage(news []state.Damage) (changes []Change) {
	const mended = "the record was mended or removed"
	for _, damage := range news {
		own := damageKeyPrefix + damage.Record.String()
		a := Alert{Key: own, Type: state.Pipeline, Severity: state.Warning, Ref: damage.Ref, Finding: Damaged(damage)}
		if damage.Undelivered {
			a.Severity = state.Critical
		} else if damage.Newer {
			a.Key = damageKeyPrefix + "newer-format"
		}
		if damage.Err == nil {
			changes = append(changes, Resolve(own, mended), Resolve(a.Key, mended))
		} else {
			changes = append(changes, Change{Key: a.Key, Alert: &a, UnlessOpen: true})
		}
	}
	return changes
}
