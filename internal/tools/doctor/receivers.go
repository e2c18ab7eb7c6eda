package doctor

import (
	"maps"
	"slices"

	"al.essio.dev/pkg/shellescape"

	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/tools/terminal"
)

// testAlert is critical and has the receiver's labels, since only such an alert is sure to be routed to the receiver.
func testAlert(receiver state.Receiver) string {
	args := []string{"holdfast", "alerts", "test", "--severity=critical"}
	for _, key := range slices.Sorted(maps.Keys(receiver.Labels)) {
		args = append(args, "--label="+key+"="+receiver.Labels[key][0])
	}
	return shellescape.QuoteCommand(args)
}

func (r Records) receivers(home string) (findings []Finding) {
	for _, receiver := range r.Fleet.Deployment.Receivers {
		findings = append(findings, r.receiver(receiver).of(home, "receivers"))
	}
	if len(findings) == 0 {
		return []Finding{found(Warning, "none is configured, so alerts go only to the log and Cloud Monitoring: add one to receivers in the Terraform variables").
			withFix(redeploy).of(home, "receivers")}
	}
	return findings
}

// receiver checks the deliveries that are being retried or, if there are none, the newest delivery that has ended.
func (r Records) receiver(receiver state.Receiver) Finding {
	name := receiver.Name + " (" + receiver.Type + ")"
	var last *state.Alert
	for _, alert := range r.alerts {
		delivery := alert.Deliveries[receiver.Name]
		if delivery.Error != "" && !delivery.Refused {
			return found(Failed, "%s is failing, and alerts wait for it: %s", name, delivery.Error).withFix(replaceSecret(receiver))
		}
		if delivery.Revision > 0 && (last == nil || !alert.Updated.Before(last.Updated)) {
			last = alert
		}
	}
	if last == nil && len(r.alerts) >= alertsRead {
		return found(Warning, "%s was sent none of the latest %d alerts", name, alertsRead).withFix(testAlert(receiver))
	}
	if last == nil {
		return found(Warning, "%s has never been sent an alert", name).withFix(testAlert(receiver))
	}
	if delivery := last.Deliveries[receiver.Name]; delivery.Refused {
		return found(Failed, "%s refused its last alert: %s", name, delivery.Error).withFix(replaceSecret(receiver) + " && " + testAlert(receiver))
	}
	return found(OK, "%s took its last alert, of %s", name, terminal.Time(last.Updated))
}

// replaceSecret reads the new URL or key from standard input, which keeps the secret out of the shell's history.
func replaceSecret(receiver state.Receiver) string {
	return gcloud("secrets", "versions", "add", receiver.Secret, "--data-file=-")
}
