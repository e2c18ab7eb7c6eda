// Package platform is a local Google Cloud: the fake services on loopback, one
// clock, and the plumbing that carries events between them and four functions.
// It knows nothing of what the functions do.
package platform

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"

	"github.com/holdfast/holdfast/internal/sandbox/emulator"
	"github.com/holdfast/holdfast/internal/sandbox/fakeapi"
	"github.com/holdfast/holdfast/internal/sandbox/fakegke"
	"github.com/holdfast/holdfast/internal/sandbox/fakekms"
	"github.com/holdfast/holdfast/internal/sandbox/fakeproject"
	"github.com/holdfast/holdfast/internal/sandbox/fakesecrets"
	"github.com/holdfast/holdfast/internal/sandbox/fakesql"
	"github.com/holdfast/holdfast/internal/sandbox/fakestore"
)

// These resources exist from the start.
const (
	Project      = "sandbox" // home of the functions, the topics and the store
	Organization = "organizations/1"
	TopicAudit   = "holdfast-audit"
	TopicTick    = "holdfast-tick"
	TopicAlerts  = "holdfast-alerts"
)

// Options configures a Cloud.
type Options struct {
	// ManualClock starts time at Epoch and moves it only on Advance.
	ManualClock bool
	// Emulators puts Google's Firestore and Pub/Sub emulators in place of the fakes, and runs invocations in parallel.
	Emulators bool
	// Self is the functions' principal.
	Self string
}

// Addresses says where the services listen.
type Addresses struct {
	// These are URLs of the form http://127.0.0.1:PORT/.
	SQLAdmin, Container, SecretManager, ResourceManager, Control string
	// ProjectAdmin serves Cloud Billing and Service Usage.
	KeyManagement, ProjectAdmin string
	// These are the same services for the functions, counted by Stats.
	SQLAdminMetered, ContainerMetered, KeyManagementMetered, ProjectAdminMetered string
	// Functions serves each deployed function under its name, such as OnTick.
	Functions string

	// These are gRPC addresses of the form 127.0.0.1:PORT.
	Firestore        string // for people and tests
	FirestoreMetered string // for the functions: counted by Stats, and subject to Store.SetFault
	PubSub           string
}

// Cloud is a running local cloud.
type Cloud struct {
	Addresses
	SQL       *fakesql.Server
	GKE       *fakegke.Server
	Secrets   *fakesecrets.Server
	KMS       *fakekms.Server
	Lifecycle *fakeproject.Server
	Admin     Admin
	// Either Store or StoreEmulator serves Firestore, and the other is nil.
	Store         *fakestore.Server
	StoreEmulator *emulator.Process

	self   string
	clock  *clock
	host   *host
	queue  *queue
	broker *broker
	log    auditLog
	sink   *sink
	loop   *loop

	apiReads, apiWrites, probes atomic.Int64
	storeUsage                  *fakestore.Meter

	stops   []func()
	closing sync.Once
}

// service is a fake API whose resources change as time passes.
type service interface {
	// Next is when it next has something to do, and Step does what is due.
	Next() (time.Time, bool)
	Step()
}

// Start runs an empty cloud on free loopback ports until Close. ctx bounds only the start.
func Start(ctx context.Context, opts Options) (*Cloud, error) {
	if opts.Self == "" {
		return nil, errors.New("start the sandbox: Options.Self must name the functions' principal")
	}
	if opts.Emulators && opts.ManualClock {
		return nil, errors.New("start the sandbox: Google's emulators cannot follow a manual clock")
	}
	c := &Cloud{self: opts.Self, clock: &clock{manual: opts.ManualClock}, host: &host{}}
	c.Deploy(Functions{})
	c.queue = &queue{deployed: c.host.serves, wake: make(chan struct{}, 1)}
	c.broker = newBroker(c.clock, c.queue)
	c.stops = append(c.stops, c.broker.close, c.host.wait)
	c.sink = &sink{broker: c.broker, self: opts.Self}
	c.sink.setFaults(0, 0)
	shared := fakeapi.Options{Now: c.Now, Emit: c.Log, Dependencies: &fakeapi.Dependencies{}}
	c.SQL, c.GKE, c.KMS, c.Lifecycle = fakesql.New(shared), fakegke.New(shared), fakekms.New(shared), fakeproject.New(shared)
	c.Secrets = fakesecrets.New(shared)
	c.loop = newLoop(c.clock, c.queue, c.broker, []service{c.SQL, c.GKE, c.KMS})
	startStoreAndBus := c.startFakes
	if opts.Emulators {
		startStoreAndBus = c.startEmulators
	}
	if err := errors.Join(startStoreAndBus(ctx), c.listen()); err != nil {
		c.Close()
		return nil, fmt.Errorf("start the sandbox: %w", err)
	}
	c.stops = append(c.stops, c.loop.start(c.Functions))
	return c, nil
}

// Close stops everything, and waits for a running function, whose context it cancels.
func (c *Cloud) Close() {
	c.closing.Do(func() {
		for _, stop := range slices.Backward(c.stops) {
			stop()
		}
	})
}

// Now reads the clock that everything shares.
func (c *Cloud) Now() time.Time { return c.clock.now() }

func (c *Cloud) listen() error {
	return errors.Join(
		c.serveHTTP(&c.SQLAdmin, c.wakingLoop(c.SQL)),
		c.serveHTTP(&c.Container, c.wakingLoop(c.GKE)),
		c.serveHTTP(&c.SQLAdminMetered, c.metered(c.wakingLoop(c.SQL))),
		c.serveHTTP(&c.ContainerMetered, c.metered(c.wakingLoop(c.GKE))),
		c.serveHTTP(&c.KeyManagement, c.wakingLoop(c.KMS)),
		c.serveHTTP(&c.ProjectAdmin, c.wakingLoop(c.Lifecycle)),
		c.serveHTTP(&c.KeyManagementMetered, c.metered(c.KMS)),
		c.serveHTTP(&c.ProjectAdminMetered, c.metered(c.Lifecycle)),
		c.serveHTTP(&c.SecretManager, c.Secrets),
		c.serveHTTP(&c.ResourceManager, c.resourceManager()),
		c.serveHTTP(&c.Control, c.control()),
		c.serveHTTP(&c.Functions, c.host),
	)
}

func (c *Cloud) startFakes(ctx context.Context) error {
	c.Store = fakestore.New(fakestore.Options{Now: c.Now, OnChange: c.triggerOnChange})
	c.storeUsage = &c.Store.Meter
	return errors.Join(
		c.broker.createTopics(ctx),
		c.serveStore(&c.Firestore, false),
		c.serveStore(&c.FirestoreMetered, true),
		c.serveGRPC(&c.PubSub, c.broker.grpcServer()),
	)
}

func (c *Cloud) serveStore(address *string, metered bool) error {
	addr, stop, err := c.Store.Listen(metered)
	*address, c.stops = addr, append(c.stops, stop)
	return err
}

func (c *Cloud) serveGRPC(address *string, server *grpc.Server) (err error) {
	c.stops = append(c.stops, server.Stop)
	*address, err = fakeapi.Listen(server)
	return err
}

func (c *Cloud) serveHTTP(url *string, handler http.Handler) error {
	server := &http.Server{Handler: handler, ReadHeaderTimeout: time.Minute}
	c.stops = append(c.stops, func() { _ = server.Close() })
	addr, err := fakeapi.Listen(server)
	*url = "http://" + addr + "/"
	return err
}

// wakingLoop wakes the loop after each write, which may have started an operation.
func (c *Cloud) wakingLoop(api http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet {
			defer c.queue.signal()
		}
		api.ServeHTTP(w, r)
	})
}
