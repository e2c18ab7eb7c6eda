// Package emulated runs the deployed binary, as separate processes, on Google's Firestore and Pub/Sub emulators.
// Its tests and the benchmark called emulators share it.
package emulated

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/holdfast/holdfast/internal/sandbox"
	"github.com/holdfast/holdfast/internal/sandbox/fakeapi"
	"github.com/holdfast/holdfast/internal/sandbox/platform"
	"github.com/holdfast/holdfast/internal/sandbox/scene"
)

// Deployment is a sandbox on the emulators. The processes read the real clock, so the sandbox's clock must not be advanced.
type Deployment struct {
	*scene.Scene
	// Patience bounds each wait. Only a failure takes that long.
	Patience time.Duration

	pool      *pool
	incidents int
}

// Start runs the emulators, and a process of binary for each invocation that may be in flight.
func Start(ctx context.Context, binary string) (*Deployment, error) {
	box, err := scene.Open(ctx, sandbox.Options{Emulators: true})
	if err != nil {
		return nil, err
	}
	d := &Deployment{Scene: box, Patience: 3 * time.Minute, pool: newPool(binary, box.FunctionEnv())}
	d.Deploy(platform.Functions{})
	d.pool.serving, err = d.pool.start(ctx)
	if err != nil {
		d.Close()
		return nil, err
	}
	d.SQL.SetFault(func(*http.Request) *fakeapi.Fault { return &fakeapi.Fault{InstantOperation: true} })
	d.Deploy(platform.Functions{
		OnAuditEvent: d.pool.function(onAuditEvent), OnDesiredChange: d.pool.function("OnDesiredChange"),
		OnTick: d.pool.function("OnTick"), OnAlert: d.pool.function("OnAlert"),
	})
	return d, nil
}

// Close stops everything.
func (d *Deployment) Close() {
	d.Scene.Close()
	d.pool.swap(nil).kill()
}

// await returns once check passes, or with its last error. It sends ticks meanwhile, more often than the scheduler would.
func (d *Deployment) await(ctx context.Context, every time.Duration, check func() error) error {
	ctx, cancel := context.WithTimeout(ctx, d.Patience)
	defer cancel()
	ticks := time.Tick(2 * time.Second)
	for {
		err := check()
		if err == nil {
			return nil
		}
		select {
		case <-ctx.Done():
			return errors.Join(ctx.Err(), err)
		case <-ticks:
			d.Tick()
		case <-time.After(every):
		}
	}
}
