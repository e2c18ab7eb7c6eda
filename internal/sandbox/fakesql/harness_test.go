package fakesql_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/api/googleapi"
	"google.golang.org/api/option"
	sqladmin "google.golang.org/api/sqladmin/v1"

	"github.com/holdfast/holdfast/internal/sandbox/fakeapi"
	"github.com/holdfast/holdfast/internal/sandbox/fakesql"
)

const (
	project = "acme"
	caller  = "dev@example.com"
	orders  = "instances/orders"

	postgres = `{"name":"orders","region":"europe-west1","databaseVersion":"POSTGRES_15","settings":{"tier":"db-g1-small"}}`
	mysql    = `{"name":"orders","databaseVersion":"MYSQL_5_7","settings":{"tier":"db-g1-small"}}`
)

// cloud is a server, its clock and log, and Google's client connected to it.
type cloud struct {
	*fakesql.Server
	t   testing.TB
	api *sqladmin.Service

	mu      sync.Mutex
	now     time.Time
	entries []string
}

func newCloud(t testing.TB, seeds ...string) *cloud {
	c := &cloud{t: t, now: time.Date(2027, 1, 4, 12, 0, 0, 0, time.UTC)}
	c.Server = fakesql.New(fakeapi.Options{
		Now: func() time.Time { return c.tick(time.Microsecond) },
		Emit: func(entry []byte) {
			c.Projects() // would deadlock under the server's lock
			c.mu.Lock()
			defer c.mu.Unlock()
			c.entries = append(c.entries, string(entry))
		},
	})
	wire := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.Header.Set("Authorization", "Bearer "+caller)
		c.ServeHTTP(w, r)
	}))
	t.Cleanup(wire.Close)
	c.api = must(sqladmin.NewService(t.Context(), option.WithEndpoint(wire.URL), option.WithHTTPClient(wire.Client())))
	for _, seed := range seeds {
		c.check(c.SeedInstance(project, json.RawMessage(seed)))
	}
	return c
}

func (c *cloud) tick(d time.Duration) time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.now = c.now.Add(d)
	return c.now
}

func (c *cloud) advance(d time.Duration) {
	c.tick(d)
	c.Step()
}

// takeEntries returns the audit entries since it was last called.
func (c *cloud) takeEntries() (entries []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	entries, c.entries = c.entries, nil
	return entries
}

// send makes a v1beta4 request in process, for bodies that the client would not send.
func (c *cloud) send(method, path, body string) (int, string) {
	w := httptest.NewRecorder()
	c.ServeHTTP(w, httptest.NewRequest(method, "/sql/v1beta4/projects/"+project+"/"+path, strings.NewReader(body)))
	return w.Code, w.Body.String()
}

// do sends a request that must succeed, and lets any operation end.
func (c *cloud) do(method, path, body string) string {
	c.t.Helper()
	code, reply := c.send(method, path, body)
	if code != http.StatusOK {
		c.t.Fatalf("%s %s: %d %s", method, path, code, reply)
	}
	if method != http.MethodGet {
		c.advance(3 * time.Minute)
	}
	return reply
}

func (c *cloud) get(path string) string { return c.do("GET", path, "") }

func (c *cloud) refuses(method, path, body string, code int, words string) {
	c.t.Helper()
	if got, reply := c.send(method, path, body); got != code || !strings.Contains(reply, words) {
		c.t.Errorf("%s %s %s: got %d %s, want %d with %q", method, path, body, got, reply, code, words)
	}
}

func (c *cloud) inject(fault *fakeapi.Fault) {
	c.SetFault(func(*http.Request) *fakeapi.Fault { return fault })
}

func (c *cloud) check(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

func (c *cloud) equal(got, want any) {
	c.t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		c.t.Errorf("(-want +got):\n%s", diff)
	}
}

// fields maps dotted paths, in which a number indexes a list, to values. Nil means absent.
type fields map[string]any

func (c *cloud) has(document string, want fields) {
	c.t.Helper()
	var root any
	c.check(json.Unmarshal([]byte(document), &root))
	for path, value := range want {
		got := root
		for key := range strings.SplitSeq(path, ".") {
			if list, ok := got.([]any); ok && must(strconv.Atoi(key)) < len(list) {
				got = list[must(strconv.Atoi(key))]
			} else {
				object, _ := got.(map[string]any)
				got = object[key]
			}
		}
		if !cmp.Equal(got, value) {
			c.t.Errorf("%s = %#v, want %#v", path, got, value)
		}
	}
}

// refusal returns the status and reason that the client saw.
func refusal(_ any, err error) string {
	if e, ok := errors.AsType[*googleapi.Error](err); ok && len(e.Errors) == 1 {
		return fmt.Sprint(e.Code, " ", e.Errors[0].Reason)
	}
	return fmt.Sprint(err)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func settings(inner string) string { return `{"settings":{` + inner + `}}` }
