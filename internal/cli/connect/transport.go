package connect

import (
	"cmp"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/googleapis/gax-go/v2"
	"golang.org/x/time/rate"
	"google.golang.org/api/googleapi"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/google/gcp"
)

// assumedQuota is the reads in a minute of an API that states no quota.
const assumedQuota = 500

// limiterFor allows 20% of the API's quota at once and 72% more each minute, so the busiest minute stays under the quota.
func limiterFor(api gcp.Service) *rate.Limiter {
	quota := cmp.Or(api.Quota, assumedQuota)
	return rate.NewLimiter(rate.Limit(quota)*72/100/60, max(quota/5, 1))
}

// paced delays calls to stay within a quota.
type paced struct{ limiter *rate.Limiter }

func (p paced) RoundTrip(request *http.Request) (*http.Response, error) {
	if err := p.limiter.Wait(request.Context()); err != nil {
		return nil, err
	}
	return http.DefaultTransport.RoundTrip(request)
}

// maxRetries keeps the pauses, which double, within the 20 seconds that a call is given.
const maxRetries = 5

// retrying repeats a read that was throttled or failed, since a command cannot leave it to a later tick as a function does.
// It never repeats a write, which may have been made.
type retrying struct {
	next       http.RoundTripper
	firstPause time.Duration
}

func (r retrying) RoundTrip(request *http.Request) (*http.Response, error) {
	backoff := gax.Backoff{Initial: r.firstPause}
	for retries := 0; ; retries++ {
		reply, err := r.next.RoundTrip(request)
		mayRepeat := request.Method == http.MethodGet && retries < maxRetries && (err != nil || faultOf(reply).Retryable())
		if !mayRepeat || gax.Sleep(request.Context(), backoff.Pause()) != nil {
			return reply, err
		}
	}
}

// faultOf classifies a reply. It reads and closes the body of a failed one, and leaves a copy for the client.
func faultOf(reply *http.Response) cloud.Fault {
	failure, failed := errors.AsType[*googleapi.Error](googleapi.CheckResponse(reply))
	if !failed {
		return ""
	}
	_ = reply.Body.Close()
	reply.Body = io.NopCloser(strings.NewReader(failure.Body))
	return cloud.FaultOf(gcp.Classify(failure))
}
