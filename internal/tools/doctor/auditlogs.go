package doctor

import (
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
)

const sqlService = "cloudsql.googleapis.com"

// addDataWrite is a jq program that keeps the rest of the policy, its etag included.
const addDataWrite = `.auditConfigs //= [] | if any(.auditConfigs[]; .service == $s) ` +
	`then (.auditConfigs[] | select(.service == $s)).auditLogConfigs += [{logType: "DATA_WRITE"}] ` +
	`else .auditConfigs += [{service: $s, auditLogConfigs: [{logType: "DATA_WRITE"}]}] end`

// auditLogs checks for Cloud SQL's DATA_WRITE logs. Settings and exemptions both add up over the levels.
func auditLogs(line lineage) Finding {
	var from string
	var exempt []string
	for _, level := range line.levels {
		for _, config := range level.AuditConfigs {
			for _, log := range config.AuditLogConfigs {
				if log.LogType == "DATA_WRITE" && (config.Service == sqlService || config.Service == "allServices") {
					from, exempt = level.scope, append(exempt, log.ExemptedMembers...)
				}
			}
		}
	}
	switch scope := line.scopes[0]; {
	case len(exempt) > 0:
		slices.Sort(exempt)
		return found(Warning, "DATA_WRITE logs are on, but databases and users deleted by %s leave no entry", strings.Join(slices.Compact(exempt), ", "))
	case from != "":
		return found(OK, "DATA_WRITE logs for Cloud SQL are on, set in %s", from)
	case line.gap != nil:
		return found(Unknown, "DATA_WRITE logs for Cloud SQL are on in no policy that could be read: %v", line.gap)
	default:
		return found(Failed, "DATA_WRITE logs for Cloud SQL are off, so a deleted database or user is missed for up to a day").
			mendedBy(policyCommand("get-iam-policy", scope, "--format=json") + " | " +
				shellescape.QuoteCommand([]string{"jq", "--arg", "s", sqlService, addDataWrite}) + " | " +
				policyCommand("set-iam-policy", scope, "/dev/stdin"))
	}
}
