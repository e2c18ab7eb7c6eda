package reconcile

import (
	"context"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/decide"
	"github.com/holdfast/holdfast/internal/core/resource"
)

// worker makes the calls to one family's service.
type worker struct {
	*Engine
	service cloud.Reader
	root    resource.Ref
}

func fetched[T any](ctx context.Context, call func(context.Context) (T, error)) decide.Fetched[T] {
	return decide.Got(timed(ctx, call))
}

// observe makes a look's reads. Operations come first, so that the resource is read after those that are done.
// listed, if not nil, stands in for a read of the root.
func (w *worker) observe(ctx context.Context, reads decide.Reads, listed *cloud.Resource) *decide.Facts {
	facts := &decide.Facts{
		Ended:    reads.Ended,
		Polled:   map[string]decide.Fetched[audit.Operation]{},
		Secrets:  map[string]decide.Fetched[cloud.SecretVersion]{},
		Recovery: map[string]decide.Fetched[cloud.Recovery]{},
	}
	for _, id := range reads.Operations {
		facts.Polled[id] = fetched(ctx, func(ctx context.Context) (audit.Operation, error) { return w.service.Operation(ctx, w.root, id) })
	}
	for _, name := range reads.Secrets {
		facts.Secrets[name] = w.secretVersion(ctx, name)
	}
	facts.ReadAt = w.Now()
	if listed != nil {
		facts.Root = decide.Got(*listed, nil)
	} else {
		facts.Root = fetched(ctx, func(ctx context.Context) (cloud.Resource, error) { return w.service.Get(ctx, w.root) })
	}
	root := facts.Root.Value
	running := facts.Root.OK() && root.Phase == cloud.Ready
	switch {
	case root.Embedded:
		facts.Children = decide.Got(root.Children, nil)
	case reads.Children && running:
		facts.Children = fetched(ctx, func(ctx context.Context) ([]cloud.Resource, error) { return w.service.Children(ctx, root) })
	}
	if reads.Backups && facts.Root.OK() && root.BackupStart != "" {
		w.fetch(ctx, decide.Result{Need: decide.NeedBackups}, facts)
	}
	return facts
}

// fetch gets the facts that a decision asked for. A call that fails is a fact too.
func (w *worker) fetch(ctx context.Context, wanted decide.Result, facts *decide.Facts) {
	if wanted.Need&decide.NeedOperations != 0 {
		facts.Operations = fetched(ctx, func(ctx context.Context) ([]audit.Operation, error) { return w.service.Operations(ctx, w.root) })
	}
	if wanted.Need&decide.NeedBackups != 0 {
		facts.Backups = fetched(ctx, func(ctx context.Context) ([]cloud.Backup, error) { return w.service.Backups(ctx, w.root) })
	}
	if wanted.Need&decide.NeedFlags != 0 {
		facts.Flags = fetched(ctx, func(ctx context.Context) (map[string]bool, error) {
			return w.service.RestartFlags(ctx, facts.Root.Value)
		})
	}
	if wanted.Need&^decide.NeedFleet != decide.NeedRecovery {
		// The other facts may change which deletions there are, and when they began.
		return
	}
	for _, deleted := range wanted.Recover {
		facts.Recovery[deleted.Key] = fetched(ctx, func(ctx context.Context) (cloud.Recovery, error) {
			return w.service.Recovery(ctx, deleted.Ref, deleted.At)
		})
	}
}

func (e *Engine) secretVersion(ctx context.Context, name string) decide.Fetched[cloud.SecretVersion] {
	return fetched(ctx, func(ctx context.Context) (cloud.SecretVersion, error) { return e.Secrets.Version(ctx, name) })
}
