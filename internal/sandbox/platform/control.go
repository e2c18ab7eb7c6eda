package platform

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/sandbox/fakeapi"
)

// Faults is what goes wrong from now on. The zero value is a healthy cloud.
type Faults struct {
	// DropEvents and DuplicateEvents are the shares of audit entries lost and doubled.
	DropEvents      float64 `json:"dropEvents,omitempty"`
	DuplicateEvents float64 `json:"duplicateEvents,omitempty"`
	// InterceptEvents simulates an intercepting sink, above the deployment's sink, that takes every entry.
	InterceptEvents bool `json:"interceptEvents,omitempty"`
	// Rewrite gives, by path, what Cloud SQL stores in place of whatever is written there.
	Rewrite map[string]any `json:"rewrite,omitempty"`
	// IgnoreOverrides makes a restored instance take every setting from its backup.
	IgnoreOverrides bool `json:"ignoreOverrides,omitempty"`
}

func checkShare(name string, share float64) error {
	if share >= 0 && share <= 1 {
		return nil
	}
	return fmt.Errorf("%s is %v; it must be a share from 0 to 1", name, share)
}

// SetFaults replaces all the faults, or none if f is invalid.
func (c *Cloud) SetFaults(f Faults) error {
	for path := range f.Rewrite {
		if slices.Contains(strings.Split(path, "."), "") {
			return fmt.Errorf("rewrite: %q is not a path such as settings.userLabels.team", path)
		}
	}
	if err := errors.Join(checkShare("dropEvents", f.DropEvents), checkShare("duplicateEvents", f.DuplicateEvents)); err != nil {
		return err
	}
	c.Admin.intercepted.Store(f.InterceptEvents)
	if f.InterceptEvents {
		f.DropEvents = 1
	}
	c.sink.setFaults(f.DropEvents, f.DuplicateEvents)
	c.SQL.SetRewrites(f.Rewrite)
	c.SQL.SetOverridesIgnored(f.IgnoreOverrides)
	return nil
}

// Stats counts the functions' use of the cloud so far.
type Stats struct {
	APIReads    int `json:"apiReads"`
	APIWrites   int `json:"apiWrites"`
	StoreCalls  int `json:"storeCalls"`
	StoreReads  int `json:"storeReads"`
	StoreWrites int `json:"storeWrites"`
	Invocations int `json:"invocations"`
	// Probes are requests to back up an instance that does not exist. They are not among the writes.
	Probes int `json:"probes"`
}

var probePath = regexp.MustCompile(`/instances/holdfast-probe-[^/]+/backupRuns$`)

// metered counts the calls to a service.
func (c *Cloud) metered(service http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Method == http.MethodGet:
			c.apiReads.Add(1)
		case probePath.MatchString(r.URL.Path):
			c.probes.Add(1)
		default:
			c.apiWrites.Add(1)
		}
		service.ServeHTTP(w, r)
	})
}

// Stats counts the calls to the metered addresses, so someone who borrows the functions' identity is not counted.
func (c *Cloud) Stats() Stats {
	stats := Stats{Invocations: int(c.host.invocations.Load()), StoreCalls: c.storeUsage.Calls()}
	stats.StoreReads, stats.StoreWrites = c.storeUsage.Usage()
	stats.APIReads, stats.APIWrites, stats.Probes = int(c.apiReads.Load()), int(c.apiWrites.Load()), int(c.probes.Load())
	return stats
}

func (c *Cloud) control() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("POST /advance", fakeapi.Handler(c.postAdvance))
	mux.Handle("PUT /faults", fakeapi.Handler(c.putFaults))
	mux.Handle("GET /stats", fakeapi.Handler(func(*http.Request) (any, error) { return c.Stats(), nil }))
	mux.Handle("GET /clock", fakeapi.Handler(c.getClock))
	return http.NewCrossOriginProtection().Handler(mux)
}

func (c *Cloud) getClock(*http.Request) (any, error) {
	return map[string]time.Time{"now": c.Now()}, nil
}

func (c *Cloud) postAdvance(r *http.Request) (any, error) {
	by := r.URL.Query().Get("by")
	d, err := time.ParseDuration(by)
	if err != nil || d < 0 {
		return nil, fakeapi.Invalidf("by is %q; it must be a duration of zero or more, such as 0s, 15m or 24h", by)
	}
	if err := c.Advance(r.Context(), d); err != nil {
		return nil, err
	}
	if c.StoreEmulator != nil && d > 0 {
		const warning = "Google's Firestore emulator keeps the real time, so documents stored from now on look older than they are"
		return map[string]any{"now": c.Now(), "warning": warning}, nil
	}
	return c.getClock(r)
}

func (c *Cloud) putFaults(r *http.Request) (any, error) {
	const maxBytes, expected = 1 << 20, "the body must be one JSON object with any of dropEvents, duplicateEvents, interceptEvents, rewrite and ignoreOverrides"
	body := json.NewDecoder(io.LimitReader(r.Body, maxBytes))
	body.DisallowUnknownFields()
	var f *Faults
	if err := body.Decode(&f); err != nil {
		return nil, fakeapi.Invalidf("%s: %v", expected, err)
	}
	if _, err := body.Token(); f == nil || !errors.Is(err, io.EOF) {
		return nil, fakeapi.Invalidf(expected)
	}
	if err := c.SetFaults(*f); err != nil {
		return nil, fakeapi.Invalidf("%v", err)
	}
	return f, nil
}
