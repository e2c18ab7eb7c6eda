package scenario

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/holdfast/holdfast/internal/notify"
	"github.com/holdfast/holdfast/internal/sandbox/platform"
)

const (
	slackPath   = "/services/T0/B0/plantedSlackToken"
	webhookPath = "/hook/plantedWebhookToken"
	routingKey  = "plantedRoutingKey0123456789abcde"
	signingKey  = "cGxhbnRlZC1zaWduaW5nLWtleS0wMTIzNDU2Nzg5"
)

// inbox is a receiver on loopback. It fails the test on a request that breaks its protocol.
type inbox struct {
	*httptest.Server
	mu sync.Mutex
	// status, unless zero, is the answer to every request.
	status     int
	retryAfter string
	attempts   int
	heard      []heard
}

// heard is one accepted message: what identifies it, its first line, and its whole body.
type heard struct{ id, line, body string }

type protocol func(r *http.Request, body []byte) (heard, error)

func newInbox(t *testing.T, path string, accepted int, read protocol) *inbox {
	box := &inbox{}
	box.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		box.mu.Lock()
		defer box.mu.Unlock()
		box.attempts++
		body, _ := io.ReadAll(r.Body)
		message, err := read(r, body)
		if err != nil || r.Method != http.MethodPost || r.URL.Path != path || r.Header.Get("Content-Type") != "application/json" {
			t.Errorf("%s %s breaks the protocol: %v\n%s", r.Method, r.URL, err, body)
		}
		if box.status != 0 {
			w.Header().Set("Retry-After", box.retryAfter)
			// An error page may well repeat the request.
			http.Error(w, r.Host+r.URL.Path+string(body), box.status)
			return
		}
		message.body = string(body)
		box.heard = append(box.heard, message)
		w.WriteHeader(accepted)
	}))
	t.Cleanup(box.Close)
	return box
}

func (b *inbox) answer(status int, retryAfter string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.status, b.retryAfter = status, retryAfter
}

func (b *inbox) seen() (messages []heard, attempts int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.heard), b.attempts
}

func readSlack(_ *http.Request, body []byte) (heard, error) {
	var message struct {
		Text   string
		Blocks []struct{ Type string }
	}
	if err := json.Unmarshal(body, &message); err != nil || message.Text == "" || len(message.Blocks) > 50 {
		return heard{}, errors.Join(errors.New("invalid_payload"), err)
	}
	return heard{line: message.Text}, nil
}

func readPagerDuty(_ *http.Request, body []byte) (heard, error) {
	var event struct {
		RoutingKey string `json:"routing_key"`
		DedupKey   string `json:"dedup_key"`
		Action     string `json:"event_action"`
		Payload    struct{ Summary, Source, Severity string }
	}
	err := json.Unmarshal(body, &event)
	trigger := event.Action == "trigger" && event.Payload.Summary != "" && event.Payload.Source != "" &&
		slices.Contains([]string{"critical", "error", "warning", "info"}, event.Payload.Severity)
	if err != nil || event.RoutingKey != routingKey || event.DedupKey == "" || len(event.DedupKey) > 255 || !trigger && event.Action != "resolve" {
		return heard{}, errors.Join(errors.New("invalid event"), err)
	}
	return heard{id: event.DedupKey, line: event.Action + " " + event.Payload.Summary}, nil
}

func (w *wired) readWebhook(r *http.Request, body []byte) (heard, error) {
	verifier, err := standardwebhooks.NewWebhook("whsec_" + signingKey)
	if err != nil {
		return heard{}, err
	}
	// The library would check the timestamp against the real clock.
	if err := verifier.VerifyIgnoringTimestamp(body, r.Header); err != nil {
		return heard{}, err
	}
	if sent, _ := strconv.ParseInt(r.Header.Get("Webhook-Timestamp"), 10, 64); w.Now().Sub(time.Unix(sent, 0)).Abs() > time.Minute {
		return heard{}, fmt.Errorf("stale timestamp %d", sent)
	}
	var payload notify.Payload
	err = json.Unmarshal(body, &payload)
	return heard{id: r.Header.Get("Webhook-Id"), line: fmt.Sprintf("resolved=%t %s", payload.Resolved, payload.Summary)}, err
}

// wired is a world with orders declared, and a receiver of each type. At its end it is searched for their secrets.
type wired struct {
	*world
	slack, pager, hook *inbox
}

// newWired takes further JSON fields for the Slack receiver.
func newWired(t *testing.T, slackFields string) *wired {
	t.Helper()
	return newWiredWith(t, slackFields, "")
}

func newWiredWith(t *testing.T, slackFields, pagerFields string) *wired {
	t.Helper()
	w := &wired{slack: newInbox(t, slackPath, http.StatusOK, readSlack), pager: newInbox(t, "/v2/enqueue", http.StatusAccepted, readPagerDuty)}
	w.hook = newInbox(t, webhookPath, http.StatusNoContent, w.readWebhook)
	w.world = newWorldWith(t, map[string]string{
		"HOLDFAST_PAGERDUTY_URL": w.pager.URL + "/v2/enqueue",
		"HOLDFAST_RECEIVERS": `[
			{"name": "slack", "type": "slack", "secret": "projects/sandbox/secrets/slack/versions/latest"` + slackFields + `},
			{"name": "pager", "type": "pagerduty", "secret": "projects/sandbox/secrets/pager/versions/latest"` + pagerFields + `},
			{"name": "hook", "type": "webhook", "secret": "projects/sandbox/secrets/hook/versions/latest"}]`,
	})
	w.Secrets.Add(platform.Project, "slack", w.slack.URL+slackPath+"\n")
	w.Secrets.Add(platform.Project, "pager", " "+routingKey+"\n")
	w.Secrets.Add(platform.Project, "hook", fmt.Sprintf(`{"url": %q, "signingKey": %q}`, w.hook.URL+webhookPath, "whsec_"+signingKey))
	t.Cleanup(w.wantNoSecretKept)
	// The first sweep finds nothing, so no digest comes between the messages under test.
	w.advance(10 * time.Minute)
	w.create("orders", "retainBackupsOnDelete: true, finalBackupConfig: {enabled: true}")
	w.apply(instanceDoc("orders", ""))
	return w
}

func (w *wired) wantNoSecretKept() {
	kept := w.Store.Dump() + w.log.String()
	for _, message := range w.Published(platform.TopicAlerts) {
		kept += string(message.Data)
	}
	for _, secret := range []string{slackPath, webhookPath, routingKey, signingKey, w.slack.Listener.Addr().String(), w.hook.Listener.Addr().String()} {
		if strings.Contains(kept, secret) {
			w.t.Errorf("%s is in Firestore, the log or the topic", secret)
		}
	}
}

// wantHeard checks that the receiver accepted one message for each phrase, in order, and returns them.
func (w *wired) wantHeard(box *inbox, phrases ...string) []heard {
	w.t.Helper()
	messages, _ := box.seen()
	if !slices.EqualFunc(messages, phrases, func(message heard, phrase string) bool { return strings.Contains(message.line, phrase) }) {
		w.t.Fatalf("heard %q, want %q", messages, phrases)
	}
	return messages
}

func (w *wired) wantAttempts(box *inbox, want int) {
	w.t.Helper()
	if _, got := box.seen(); got != want {
		w.t.Fatalf("%d attempts, want %d", got, want)
	}
}
