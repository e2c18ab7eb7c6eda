package notify

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"syscall"
	"time"

	"github.com/holdfast/holdfast/internal/core/decide/outbox"
)

const (
	postTimeout  = 10 * time.Second
	longestReply = 4 << 10
	// longestRetryAfter keeps one mistaken header from silencing a receiver for days.
	longestRetryAfter = time.Hour
)

// client follows no redirect, which would hand the alert and its key to an address that nobody configured.
var client = &http.Client{
	Timeout:       postTimeout,
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// post is one request to a receiver, with what is needed to interpret a refusal.
type post struct {
	url    string
	header http.Header
	body   []byte
	// permanent has the statuses that the same alert would get again.
	permanent []int
	// reason, if set, picks from a refusal's body the words that are safe to store.
	reason func(reply []byte) string
	// simpler, if set, returns a body to send at once in place of one that got this reply, or nil.
	simpler func(reply []byte) []byte
}

// CheckURL accepts https, and http to this machine. Its error does not quote the URL.
func CheckURL(address string) error {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Hostname() == "" {
		return errors.New("a URL must be whole, as https://HOST/PATH")
	}
	loopback := parsed.Hostname() == "localhost" || net.ParseIP(parsed.Hostname()).IsLoopback()
	if parsed.Scheme == "https" || parsed.Scheme == "http" && loopback {
		return nil
	}
	return errors.New("a URL must use https, unless it is on loopback")
}

func (p post) send(ctx context.Context, now func() time.Time) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, p.url, bytes.NewReader(p.body))
	if err != nil {
		return connectionError(err)
	}
	maps.Copy(request.Header, p.header)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "holdfast")
	response, err := client.Do(request)
	if err != nil {
		return connectionError(err)
	}
	defer response.Body.Close()
	// The status is the answer, so a body that breaks off changes nothing.
	reply, _ := io.ReadAll(io.LimitReader(response.Body, longestReply))
	if response.StatusCode/100 == 2 {
		return nil
	}
	if response.StatusCode == http.StatusBadRequest && p.simpler != nil {
		p.body, p.simpler = p.simpler(reply), nil
		if p.body != nil {
			return p.send(ctx, now)
		}
	}
	return &outbox.Refusal{
		Message:    p.describe(response.StatusCode, reply),
		Permanent:  slices.Contains(p.permanent, response.StatusCode),
		RetryAfter: retryAfter(response.Header.Get("Retry-After"), now()),
	}
}

func (p post) describe(status int, reply []byte) string {
	message := fmt.Sprintf("it answered %d %s", status, http.StatusText(status))
	if status/100 == 3 {
		return message + ", and redirects are not followed"
	}
	if p.reason != nil {
		if reason := p.reason(reply); reason != "" {
			return message + ": " + reason
		}
	}
	return message
}

// connectionError says what kind of failure err is, but never wraps it, since Go's errors quote the URL or its host.
func connectionError(err error) error {
	why := "the connection failed"
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		why = "its host name could not be resolved"
	} else if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		why = "its certificate is not trusted"
	} else if failure, ok := errors.AsType[net.Error](err); ok && failure.Timeout() {
		why = "it did not answer in time"
	} else if errors.Is(err, syscall.ECONNREFUSED) {
		why = "the connection was refused"
	}
	return errors.New("it could not be reached: " + why)
}

func retryAfter(header string, now time.Time) time.Duration {
	if seconds, err := strconv.ParseUint(header, 10, 64); err == nil || errors.Is(err, strconv.ErrRange) {
		return time.Duration(min(seconds, uint64(longestRetryAfter/time.Second))) * time.Second
	}
	if at, err := http.ParseTime(header); err == nil {
		return min(max(at.Sub(now), 0), longestRetryAfter)
	}
	return 0
}
