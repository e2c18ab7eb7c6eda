package reconcile

import (
	"context"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/decide"
	"github.com/holdfast/holdfast/internal/core/decide/facts"
	"github.com/holdfast/holdfast/internal/core/resource"
)

// worker makes the calls to one family's service.
type worker struct {
	*Engine
	service cloud.Reader
	root    resource.Ref
}

func (e *Engine) workerFor(root resource.Ref) *worker {
	return &worker{Engine: e, service: e.Services[root.Kind], root: root}
}

func fetched[T any](ctx context.Context, call func(context.Context) (T, error)) facts.Fetched[T] {
	return facts.Got(timed(ctx, call))
}

// observe makes a reconcile's reads. Operations are polled first, so that the resource shows the effect of each one that is done.
// listed, if not nil, is used in place of a read of the root.
func (w *worker) observe(ctx context.Context, reads facts.Reads, listed *cloud.Resource) *facts.Facts {
	read := facts.New(reads.Ended)
	for _, id := range reads.Operations {
		read.Polled[id] = fetched(ctx, func(ctx context.Context) (audit.Operation, error) { return cloud.Operation(ctx, w.service, w.root, id) })
	}
	for _, name := range reads.Secrets {
		read.Secrets[name] = w.secretVersion(ctx, name)
	}
	read.ReadAt = w.Now()
	if listed != nil {
		read.Root = facts.Got(*listed, nil)
	} else {
		read.Root = fetched(ctx, func(ctx context.Context) (cloud.Resource, error) { return w.service.Get(ctx, w.root) })
	}
	root := read.Root.Value
	running := read.Root.OK() && root.Phase == cloud.Ready
	switch {
	case root.Embedded:
		read.Children = facts.Got(root.Children, nil)
	case reads.Children && running:
		read.Children = fetched(ctx, func(ctx context.Context) ([]cloud.Resource, error) { return cloud.Children(ctx, w.service, root) })
	}
	if reads.Backups && read.Root.OK() && root.BackupStart != "" {
		w.fetch(ctx, decide.Result{Need: facts.NeedBackups}, read)
	}
	if reads.OperationList {
		w.fetch(ctx, decide.Result{Need: facts.NeedOperations}, read)
	}
	return read
}

// fetch makes the reads that a decision asked for. A call that fails is recorded as a fact too.
func (w *worker) fetch(ctx context.Context, wanted decide.Result, read *facts.Facts) {
	if wanted.Need&facts.NeedOperations != 0 {
		read.Operations = fetched(ctx, func(ctx context.Context) ([]audit.Operation, error) { return cloud.Operations(ctx, w.service, w.root) })
	}
	if wanted.Need&facts.NeedBackups != 0 {
		read.Backups = fetched(ctx, func(ctx context.Context) ([]cloud.Backup, error) { return cloud.Backups(ctx, w.service, w.root) })
	}
	if wanted.Need&facts.NeedOptions != 0 {
		read.Options = fetched(ctx, func(ctx context.Context) (map[string]bool, error) {
			return cloud.Ask(w.service, func(s cloud.OptionReader) (map[string]bool, error) { return s.OptionRestarts(ctx, read.Root.Value) })
		})
	}
	if wanted.Need&facts.NeedRetainedBackups != 0 {
		read.RetainedBackups = fetched(ctx, func(ctx context.Context) (cloud.RetainedBackups, error) {
			return cloud.Ask(w.service, func(s cloud.BackupReader) (cloud.RetainedBackups, error) { return s.RetainedBackups(ctx, w.root) })
		})
	}
	if deleted := wanted.WantedLogs; wanted.Need&facts.NeedLogs != 0 {
		read.Logs[deleted] = fetched(ctx, func(ctx context.Context) (cloud.Span, error) {
			return cloud.Ask(w.service, func(s cloud.BackupReader) (cloud.Span, error) { return s.Logs(ctx, w.root, deleted) })
		})
	}
	if target := wanted.WantedTarget; wanted.Need&facts.NeedTarget != 0 {
		read.Targets[target] = fetched(ctx, func(ctx context.Context) (cloud.Resource, error) { return w.service.Get(ctx, target) })
	}
}

func (e *Engine) secretVersion(ctx context.Context, name string) facts.Fetched[cloud.SecretVersion] {
	return fetched(ctx, func(ctx context.Context) (cloud.SecretVersion, error) { return e.Secrets.Version(ctx, name) })
}

func timed[T any](ctx context.Context, call func(context.Context) (T, error)) (T, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	return call(ctx)
}
