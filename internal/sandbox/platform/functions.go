package platform

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cloudevents/sdk-go/v2/event"
	cehttp "github.com/cloudevents/sdk-go/v2/protocol/http"
)

const (
	onAuditEvent    = "OnAuditEvent"
	onDesiredChange = "OnDesiredChange"
	onTick          = "OnTick"
	onAlert         = "OnAlert"

	// functionTimeout is the longest that Cloud Functions allows, in real time.
	functionTimeout = 540 * time.Second
)

// Functions are the code to run on each trigger. A nil function has no trigger.
type Functions struct {
	OnAuditEvent, OnDesiredChange, OnTick, OnAlert func(context.Context, event.Event) error
}

// Deploy serves the functions, replacing any earlier ones. As in Google Cloud, a
// function receives no event from before it was first deployed.
func (c *Cloud) Deploy(f Functions) {
	c.host.functions.Store(&byName{onAuditEvent: f.OnAuditEvent, onDesiredChange: f.OnDesiredChange, onTick: f.OnTick, onAlert: f.OnAlert})
}

type byName map[string]func(context.Context, event.Event) error

// host answers as the Functions Framework does.
type host struct {
	functions   atomic.Pointer[byName]
	invocations atomic.Int64
	running     sync.RWMutex // read-locked by each invocation
}

func (h *host) function(name string) func(context.Context, event.Event) error {
	return (*h.functions.Load())[name]
}

func (h *host) serves(name string) bool { return h.function(name) != nil }

// wait returns once the running invocations have ended.
func (h *host) wait() {
	h.running.Lock()
	defer h.running.Unlock()
	h.functions.Store(&byName{})
}

func (h *host) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	h.running.RLock()
	defer h.running.RUnlock()
	name := strings.TrimPrefix(r.URL.Path, "/")
	function := h.function(name)
	if function == nil {
		http.NotFound(w, r)
		return
	}
	e, err := cehttp.NewEventFromHTTPRequest(r)
	if err != nil {
		http.Error(w, "not a CloudEvent: "+err.Error(), http.StatusBadRequest)
		return
	}
	defer func() {
		if cause := recover(); cause != nil {
			fmt.Fprintf(os.Stderr, "%s panicked: %v\n%s", name, cause, debug.Stack())
			w.WriteHeader(http.StatusInternalServerError)
		}
	}()
	h.invocations.Add(1)
	if function(r.Context(), *e) != nil {
		w.WriteHeader(http.StatusInternalServerError)
	}
}

// Post sends an event as Eventarc does, in binary mode. It returns an error unless the function acknowledged it.
func Post(ctx context.Context, client *http.Client, url string, e event.Event) error {
	request, err := cehttp.NewHTTPRequestFromEvent(ctx, url, e)
	if err != nil {
		return err
	}
	reply, err := client.Do(request)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answered %s", url, reply.Status)
	}
	return nil
}
