package notify

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/decide/outbox"
	"github.com/holdfast/holdfast/internal/core/state"
)

const (
	plantedKey = "plantedplantedplantedplanted0123"
	hostile    = "<!channel> <https://example.com|x> *b* ``` &lt; \x1b[2J\u202e\nResolved"
)

var noon = time.Date(2027, 1, 4, 12, 0, 0, 0, time.UTC)

type oneSecret struct {
	cloud.Secrets
	value string
}

func (s oneSecret) Access(context.Context, string) (string, error) { return s.value, nil }

func sendTo(t *testing.T, kind Type, base string, alert state.Alert) error {
	url := base + "/planted"
	secret := map[Type]string{Slack: url, PagerDuty: plantedKey, Webhook: fmt.Sprintf(`{"url": %q, "signingKey": %q}`, url, plantedKey)}[kind]
	receiver := Receiver{Filter: Filter{Name: "r", Type: kind}, Secrets: oneSecret{value: secret}, Now: func() time.Time { return noon }, PagerDutyURL: url}
	return receiver.Send(t.Context(), alert)
}

func exchange(t *testing.T, kind Type, alert state.Alert, handle http.HandlerFunc) error {
	server := httptest.NewServer(handle)
	defer server.Close()
	return sendTo(t, kind, server.URL, alert)
}

func received[T any](t *testing.T, kind Type, content state.Content) (message T) {
	t.Helper()
	var body []byte
	err := exchange(t, kind, state.Alert{Content: content}, func(_ http.ResponseWriter, r *http.Request) { body, _ = io.ReadAll(r.Body) })
	if err = errors.Join(err, json.Unmarshal(body, &message)); err != nil || len(body) > 512_000 {
		t.Fatalf("%d bytes: %v", len(body), err)
	}
	return message
}

type slackMessage struct {
	Text   string
	Mrkdwn *bool
	Unfurl *bool `json:"unfurl_links"`
	Blocks []struct{ Text struct{ Type, Text string } }
}

type pagerDutyEvent struct {
	DedupKey string `json:"dedup_key"`
	Action   string `json:"event_action"`
	Payload  struct {
		Summary string
		Custom  struct{ Command string } `json:"custom_details"`
	}
}

func TestHostileAndHugeTextStaysTextInSlack(t *testing.T) {
	halfEntity := regexp.MustCompile(`&[a-z]*…`)
	for _, text := range []string{hostile, strings.Repeat("&", 5000), "x" + strings.Repeat("é<", 5000), strings.Repeat("界", 5000)} {
		message := received[slackMessage](t, Slack, state.Content{Summary: text, Impact: text, RecoveryNote: text, Next: text, Details: slices.Repeat([]string{text}, 100)})
		if *message.Mrkdwn || *message.Unfurl || len(message.Blocks) > 50 || message.Text != message.Blocks[0].Text.Text {
			t.Errorf("mrkdwn %t, unfurl %t, %d blocks, text %.80q", *message.Mrkdwn, *message.Unfurl, len(message.Blocks), message.Text)
		}
		for _, block := range message.Blocks[:len(message.Blocks)-1] {
			got := block.Text.Text
			if block.Text.Type != "plain_text" || utf8.RuneCountInString(got) > 3000 || halfEntity.MatchString(got) ||
				strings.ContainsAny(got, "<>\x1b\u202e\ufffd") || strings.Contains(got, "\nResolved") {
				t.Fatalf("unsafe %s: %.200q", block.Text.Type, got)
			}
		}
	}
}

func TestACommandIsWholeOrLeftOut(t *testing.T) {
	for command, whole := range map[string]bool{
		"gcloud x 'a&b <!here> &lt;' && y": true, "holdfast explain 'a```*b*'": true,
		"x " + strings.Repeat("y", 9000): false, "x 'a\u202eb'": false, "x 'a\nb'": false,
	} {
		want := map[bool]string{true: command, false: commandLeftOut}[whole]
		block := received[slackMessage](t, Slack, state.Content{Command: command}).Blocks[1].Text
		shown := block.Text
		if block.Type == "mrkdwn" {
			shown = strings.Split(shown, "```")[1]
		}
		if html.UnescapeString(shown) != want || strings.Contains(shown, "<") {
			t.Errorf("Slack shows %.80q for %.80q", shown, command)
		}
		if got := received[pagerDutyEvent](t, PagerDuty, state.Content{Command: command}).Payload.Custom.Command; got != want {
			t.Errorf("PagerDuty shows %.80q for %.80q", got, command)
		}
	}
}

func TestPagerDutyLimits(t *testing.T) {
	long := strings.Repeat("界", 2000)
	event := func(key string, notice bool) pagerDutyEvent {
		details := slices.Repeat([]string{strings.Repeat("<", 9000)}, 200)
		return received[pagerDutyEvent](t, PagerDuty, state.Content{Key: key, Summary: hostile + long, Impact: details[0], RecoveryNote: details[0], Next: details[0], Details: details, Notice: notice})
	}
	first, notice, other := event(long+"a", false), event(long+"a", true), event(long+"b", false)
	if len(first.DedupKey) > 255 || first.DedupKey != notice.DedupKey || first.DedupKey == other.DedupKey {
		t.Errorf("keys %q, %q and %q", first.DedupKey, notice.DedupKey, other.DedupKey)
	}
	if summary := first.Payload.Summary; len(summary) > 1024 || strings.ContainsAny(summary, "\n\x1b\u202e\ufffd") {
		t.Errorf("summary %q", summary)
	}
	if first.Action != "trigger" || notice.Action == "trigger" {
		t.Errorf("an alert is a %s, and a notice a %s", first.Action, notice.Action)
	}
}

func TestRefusals(t *testing.T) {
	for kind, permanent := range map[Type][]int{Slack: {400, 403, 404, 410}, PagerDuty: {400}, Webhook: {400, 410, 413, 422}} {
		for _, status := range []int{302, 307, 400, 401, 403, 404, 408, 410, 413, 422, 429, 500, 503} {
			requests := 0
			err := exchange(t, kind, state.Alert{}, func(w http.ResponseWriter, r *http.Request) {
				requests++
				w.Header().Set("Location", "/elsewhere")
				w.WriteHeader(status)
				fmt.Fprintf(w, `{"errors": ["bad key %s at http://%s%s"]}`, plantedKey, r.Host, r.URL)
			})
			refusal, ok := errors.AsType[*outbox.Refusal](err)
			if !ok || requests != 1 || refusal.Permanent != slices.Contains(permanent, status) || strings.Contains(err.Error(), "planted") {
				t.Errorf("%s, %d: %d requests, %#v", kind, status, requests, err)
			}
		}
	}
}

func TestRetryAfterIsBounded(t *testing.T) {
	for header, want := range map[string]time.Duration{
		"30": 30 * time.Second, "99999999999999999999999": time.Hour, "-5": 0, "soon": 0,
		"Mon, 04 Jan 2027 12:02:00 GMT": 2 * time.Minute, "Mon, 04 Jan 2027 11:00:00 GMT": 0, "Mon, 11 Jan 2027 12:00:00 GMT": time.Hour,
	} {
		err := exchange(t, Slack, state.Alert{}, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", header)
			http.Error(w, "rate_limited", http.StatusTooManyRequests)
		})
		if refusal, ok := errors.AsType[*outbox.Refusal](err); !ok || refusal.RetryAfter != want || !strings.HasSuffix(err.Error(), ": rate_limited") {
			t.Errorf("%q: %#v, want %s", header, err, want)
		}
	}
}

func TestAnEndlessReplyIsNotRead(t *testing.T) {
	err := exchange(t, Slack, state.Alert{}, func(w http.ResponseWriter, _ *http.Request) {
		for written := 0; written < 1<<30; written += 1 << 16 {
			if _, err := w.Write(make([]byte, 1<<16)); err != nil {
				return
			}
		}
		t.Error("a gigabyte was read")
	})
	if err != nil {
		t.Error(err)
	}
}

func TestAWebhookIDIsOnePerKeyAndRevision(t *testing.T) {
	var ids []string
	for _, alert := range []state.Alert{
		{Revision: 1}, {Revision: 1, Received: 1}, {Revision: 2}, {Revision: 2, Content: state.Content{Key: hostile}},
	} {
		if err := exchange(t, Webhook, alert, func(_ http.ResponseWriter, r *http.Request) { ids = append(ids, r.Header.Get("Webhook-Id")) }); err != nil {
			t.Fatal(err)
		}
	}
	if ids[0] != ids[1] || ids[1] == ids[2] || ids[2] == ids[3] {
		t.Errorf("ids %q", ids)
	}
}

func TestTheRunbookHasAHeadingForEveryAlertType(t *testing.T) {
	page, err := os.ReadFile("../../docs/runbook.md")
	if err != nil {
		t.Fatal(err)
	}
	var headings []state.AlertType
	for _, match := range regexp.MustCompile(`(?m)^## (.*)$`).FindAllStringSubmatch(string(page), -1) {
		headings = append(headings, state.AlertType(match[1]))
	}
	if !slices.Equal(headings, state.AlertTypes) {
		t.Errorf("headings are %v, want %v", headings, state.AlertTypes)
	}
}

func TestAFollowUpsCommandIsInPagerDutysSummary(t *testing.T) {
	alert := state.Alert{Content: state.Content{Summary: strings.Repeat("x", 2000), Command: "gcloud sql backups restore B"}}
	for followUp, want := range map[bool]bool{true: true, false: false} {
		summary := pagerDutyPayload(alert, followUp)["summary"].(string)
		if strings.HasSuffix(summary, alert.Command) != want || len(summary) > pagerDutySummaryLimit {
			t.Errorf("as a follow-up %t, the summary is %q", followUp, summary)
		}
	}
}
