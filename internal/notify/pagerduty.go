package notify

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/core/humantext"
	"github.com/holdfast/holdfast/internal/core/state"
)

// DefaultPagerDutyURL is the Events API v2 in PagerDuty's US service region.
const DefaultPagerDutyURL = "https://events.pagerduty.com/v2/enqueue"

const (
	pagerDutySummaryLimit = 1024
	pagerDutyFieldLimit   = 255
	// The lead, forty details and a command of these sizes stay within an event's 512 KB, even if JSON escapes every byte.
	pagerDutyDetailLimit  = 1500
	pagerDutyCommandLimit = 8000
)

var routingKey = regexp.MustCompile(`^[[:alnum:]]{32}$`)

// pagerDutyEvents returns the alert's own event, and then a resolution of each incident that it has left, so that an incident is always open.
func pagerDutyEvents(alert state.Alert) (events []state.Alert) {
	if !alert.IncidentGoesOn {
		events = append(events, alert)
	}
	for _, incident := range alert.Ended {
		events = append(events, state.Alert{Content: state.Content{Key: incident, Resolved: true}})
	}
	return events
}

func pagerDutyPost(url, key string, alert state.Alert, followUp bool) (post, error) {
	if !routingKey.MatchString(key) {
		return post{}, errors.New("it must hold an Events API v2 routing key, which is 32 letters and digits")
	}
	event := object{"routing_key": key, "dedup_key": dedupKey(alert.IncidentKey()), "event_action": "resolve"}
	if !alert.Resolved && !alert.Notice {
		event["event_action"], event["client"] = "trigger", "Holdfast"
		event["payload"] = pagerDutyPayload(alert, followUp)
		event["links"] = []object{{"href": runbook(alert.Type), "text": "Runbook"}}
	}
	body, err := json.Marshal(event)
	return post{
		url: url, body: body, permanent: []int{http.StatusBadRequest},
		reason: func(reply []byte) string { return pagerDutyReason(reply, url, key) },
	}, err
}

func pagerDutyPayload(alert state.Alert, followUp bool) object {
	// PagerDuty may show an object's fields in any order, so the lines that are read in order are one list.
	fit := func(line string) string { return humantext.Cut(line, pagerDutyDetailLimit) }
	details := object{"details": append(detailLines(leadLines(alert.Content), fit), detailLines(Lines(alert.Content), fit)...)}
	if !alert.Deadline.IsZero() {
		details["deadline"] = state.When(alert.Deadline)
	}
	switch {
	case !showable(alert.Command) || len(alert.Command) > pagerDutyCommandLimit:
		details["command"] = commandLeftOut
	case alert.Command != "":
		details["command"] = alert.Command
	}
	if whole := incidentCommand(alert); whole != "" && showable(whole) {
		details["incident_command"] = whole
	}
	source := "holdfast"
	if alert.Project != "" {
		source = cmp.Or(alert.String(), alert.Project)
	}
	summary := headline(alert, followUp)
	// A repeated trigger may leave the incident's details as they were, and show only as its summary in the timeline.
	repeatsTrigger, next := followUp || alert.Incident != "", ". Run: "+alert.Command
	if repeatsTrigger && details["command"] == alert.Command && len(next) < pagerDutySummaryLimit/2 {
		summary = humantext.Cut(summary, pagerDutySummaryLimit-len(next)) + next
	}
	return object{
		"summary": humantext.Cut(summary, pagerDutySummaryLimit), "severity": alert.Severity,
		"source": humantext.Cut(humantext.Visible(source), pagerDutyFieldLimit), "class": alert.Type,
		"timestamp": alert.Time.UTC().Format(time.RFC3339), "custom_details": details,
	}
}

// incidentCommand covers every alert that may share this alert's incident. PagerDuty may keep only the details of the last trigger,
// which may be about the least of them.
func incidentCommand(alert state.Alert) string {
	switch {
	case alert.Dependency != nil:
		return command("alerts", "--open")
	case alert.Type == state.UnexpectedDeletion, alert.Type == state.MassDeletion, state.IsMass(alert.Incident):
		return command("recover", "--incident", alert.IncidentKey())
	case alert.Incident != "":
		return command("alerts")
	}
	return ""
}

// dedupKey returns an incident's key for PagerDuty. A key that does not fit ends in its hash, so that it stays distinct.
func dedupKey(key string) string {
	if len(key) <= pagerDutyFieldLimit && humantext.Visible(key) == key {
		return key
	}
	hash := fmt.Sprintf("#%x", sha256.Sum256([]byte(key)))
	return humantext.Cut(humantext.Visible(key), pagerDutyFieldLimit-len(hash)) + hash
}

func pagerDutyReason(reply []byte, url, key string) string {
	var answer struct{ Errors []string }
	if json.Unmarshal(reply, &answer) != nil {
		return ""
	}
	return humantext.Cut(humantext.Visible(strings.NewReplacer(key, "[key]", url, "[url]").Replace(strings.Join(answer.Errors, "; "))), 200)
}
