package connect

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/google/gcp"
)

func TestTheBusiestMinuteStaysUnderAServicesQuota(t *testing.T) {
	for quota, want := range map[int]int{0: 460, 500: 460, 3000: 2760} {
		limiter := limiterFor(gcp.Service{Quota: quota})
		if got := limiter.Burst() + int(60*limiter.Limit()); got != want {
			t.Errorf("a quota of %d allows %d calls in a minute, want %d", quota, got, want)
		}
	}
}

func TestOnlyAReadThatMaySucceedLaterIsRepeated(t *testing.T) {
	for _, c := range []struct {
		method, reason string
		status, want   int
	}{
		{http.MethodGet, "backendError", http.StatusServiceUnavailable, 6},
		{http.MethodGet, "rateLimitExceeded", http.StatusTooManyRequests, 6},
		{http.MethodGet, "rateLimitExceeded", http.StatusForbidden, 6},
		{http.MethodGet, "notFound", http.StatusNotFound, 1},
		{http.MethodGet, "notAuthorized", http.StatusForbidden, 1},
		{http.MethodPost, "backendError", http.StatusServiceUnavailable, 1},
		{http.MethodDelete, "rateLimitExceeded", http.StatusTooManyRequests, 1},
	} {
		var calls atomic.Int32
		server := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, _ *http.Request) {
			calls.Add(1)
			http.Error(reply, `{"error": {"message": "Google's words", "errors": [{"reason": "`+c.reason+`"}]}}`, c.status)
		}))
		defer server.Close()
		request, err := http.NewRequestWithContext(t.Context(), c.method, server.URL, http.NoBody)
		if err != nil {
			t.Fatal(err)
		}
		reply, err := retrying{http.DefaultTransport, time.Microsecond}.RoundTrip(request)
		if err != nil {
			t.Fatal(err)
		}
		body, _ := io.ReadAll(reply.Body)
		_ = reply.Body.Close()
		if int(calls.Load()) != c.want || !strings.Contains(string(body), "Google's words") {
			t.Errorf("%s answered %d was sent %d times, and ended with %q", c.method, c.status, calls.Load(), body)
		}
	}
}
