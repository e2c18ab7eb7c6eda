package gcp

import (
	"context"
	"errors"
	"strings"
	"testing"

	"google.golang.org/api/googleapi"

	"github.com/holdfast/holdfast/internal/core/cloud"
)

func reply(code int, reason, message string) error {
	return &googleapi.Error{Code: code, Message: message, Errors: []googleapi.ErrorItem{{Reason: reason}}}
}

func TestClassify(t *testing.T) {
	for want, failures := range map[cloud.Fault][]error{
		"":             {nil},
		cloud.NotFound: {reply(404, "notFound", "")},
		cloud.Denied:   {reply(403, "notAuthorized", ""), reply(401, "authError", "")},
		cloud.Disabled: {&googleapi.Error{Code: 403, Message: "Off.", Details: []any{map[string]any{"reason": "SERVICE_DISABLED"}}}},
		cloud.Refused:  {reply(400, "invalid", ""), reply(409, "instanceAlreadyExists", "")},
		cloud.Later: {
			reply(409, "operationInProgress", ""), reply(403, "operationInProgress", ""), reply(412, "staleData", ""), &googleapi.Error{Code: 429},
			reply(403, "forbidden", "Quota exceeded for 'Queries per minute'."), reply(400, "invalid", "Invalid request since instance is not running."),
		},
		cloud.Uncertain: {reply(503, "backendError", ""), &googleapi.Error{Code: 404, Body: "<html>"}, &googleapi.Error{Code: 307}, context.DeadlineExceeded},
	} {
		for _, err := range failures {
			if got := cloud.FaultOf(Classify(err)); got != want {
				t.Errorf("%v is %q, want %q", err, got, want)
			}
		}
	}
}

func TestClassifyKeepsTheAPIsWordsButNoSecret(t *testing.T) {
	got := Classify(reply(400, "invalid", `Weak: a"b c, "a\"b c", a%22b+c.`), `a"b c`, "").Error()
	if want := `Weak: [redacted], "[redacted]", [redacted]. (HTTP 400 invalid)`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if err := Classify(errors.New("invalid value hunter2")); strings.Contains(err.Error(), "hunter2") {
		t.Errorf("quoted the reply: %v", err)
	}
}
