package decide

import (
	"fmt"

	"github.com/holdfast/holdfast/internal/core/state"
)

const damageKeyPrefix = string(state.Pipeline) + "/record/"

// Damaged reports each record that was found unreadable, and resolves that when it is mended.
// A rollback leaves many of a newer format, which share one alert.
func Damaged(news []state.Damage) Result {
	var result Result
	for _, damage := range news {
		alert := state.Content{
			Key: damageKeyPrefix + damage.Record.String(), Type: state.Pipeline, Severity: state.Warning, Ref: damage.Ref,
			Summary: fmt.Sprintf("Holdfast's record %s cannot be read", damage.Record), Command: command("doctor"),
		}
		remedy := "Restore it in Firestore, or delete it to go on from what Holdfast has learned since."
		if damage.Newer {
			alert.Key, remedy = damageKeyPrefix+"newer-format", "There may be others like it. Deploy the release that wrote them."
		}
		if damage.Err == nil {
			result.resolve(damageKeyPrefix+damage.Record.String(), "the record was mended or removed")
			result.resolve(alert.Key, "the record was mended or removed")
			continue
		}
		alert.Details = []string{damage.Err.Error() + ".", "It is left as it is, and deletions still alert. " + remedy}
		if damage.Ref.Kind != "" {
			alert.Details = append(alert.Details, fmt.Sprintf("Until then nothing is written to %s or its children.", damage.Ref.Root()))
		}
		if damage.Undelivered {
			alert.Key, alert.Severity = damageKeyPrefix+damage.Record.String(), state.Critical
			alert.Details = append(alert.Details, "It is an alert that not every receiver had been sent.")
		}
		result.Alerts = append(result.Alerts, AlertChange{Key: alert.Key, Content: &alert, UnlessOpen: true})
	}
	return result
}
