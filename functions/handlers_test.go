package functions_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/holdfast/holdfast/internal/sandbox"
)

func TestInputThatCanNeverSucceedIsAcknowledgedAndTouchesNothing(t *testing.T) {
	var log strings.Builder
	box, err := sandbox.Start(t.Context(), sandbox.Options{ManualClock: true, Log: &log})
	if err != nil {
		t.Fatal(err)
	}
	defer box.Close()
	const pubsub, firestore = "google.cloud.pubsub.topic.v1.messagePublished", "google.cloud.firestore.document.v1.written"
	events := [][2]string{
		{pubsub, "{broken"}, {pubsub, "{}"}, {pubsub, `{"message":{"data":"not base64"}}`}, {pubsub, `{"message":{"data":"WzFd"}}`},
		{firestore, "\x0a\xff"}, {"com.example.other", "{}"},
	}
	functions := []string{"OnAuditEvent", "OnDesiredChange", "OnTick", "OnAlert"}
	for _, function := range functions {
		for _, e := range events {
			request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, box.Functions+function, strings.NewReader(e[1]))
			for name, value := range map[string]string{
				"ce-specversion": "1.0", "ce-id": "1", "ce-source": "test", "ce-type": e[0], "ce-subject": "documents/status/x", "Content-Type": "application/json",
			} {
				request.Header.Set(name, value)
			}
			response, err := http.DefaultClient.Do(request)
			if err != nil {
				t.Fatal(err)
			}
			response.Body.Close()
			if response.StatusCode != http.StatusOK {
				t.Errorf("%s answered %s to %q", function, response.Status, e)
			}
		}
	}
	if got, want := strings.Count(log.String(), `"discarded"`), len(functions)*len(events); got != want {
		t.Errorf("%d events were logged as discarded, want %d", got, want)
	}
	if stats := box.Stats(); stats.StoreReads+stats.APIReads > 0 {
		t.Errorf("they cost %+v", stats)
	}
}
