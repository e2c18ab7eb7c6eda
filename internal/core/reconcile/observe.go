package reconcile

import (
	"context"
	"time"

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

// timed makes one call to a service, within callTimeout.
func timed[Arg, T any](ctx context.Context, call func(context.Context, Arg) (T, error), arg Arg) (T, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	return call(ctx, arg)
}

func fetched[Arg, T any](ctx context.Context, call func(context.Context, Arg) (T, error), arg Arg) facts.Fetched[T] {
	return facts.Got(timed(ctx, call, arg))
}

// asked is fetched for a method of the optional interface S. A service that lacks the interface answers with the zero value.
func asked[S, Arg, T any](ctx context.Context, service cloud.Reader, method func(S, context.Context, Arg) (T, error), arg Arg) facts.Fetched[T] {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	return facts.Got(cloud.Ask(service, func(able S) (T, error) { return method(able, ctx, arg) }))
}

// observe makes a reconcile's reads. Operations are polled first, so that the resource shows the effect of each one that is done.
// listed, if not nil, is used in place of a read of the root.
func (w *worker) observe(ctx context.Context, reads facts.Reads, listed *cloud.Resource) *facts.Facts {
	read := facts.New(reads.Ended)
	for _, id := range reads.Operations {
		read.Polled[id] = fetched(ctx, w.operation, id)
	}
	for _, name := range reads.Secrets {
		read.Secrets[name] = fetched(ctx, w.Secrets.Version, name)
	}
	read.ReadAt = w.Now()
	if listed != nil {
		read.Root = facts.Got(*listed, nil)
	} else {
		read.Root = fetched(ctx, w.service.Get, w.root)
	}
	root := read.Root.Value
	running := read.Root.OK() && root.Phase == cloud.Ready
	switch {
	case root.Embedded:
		read.Children = facts.Got(root.Children, nil)
	case reads.Children && running:
		read.Children = asked(ctx, w.service, cloud.ChildReader.Children, root)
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
		read.Operations = asked(ctx, w.service, cloud.OperationReader.Operations, w.root)
	}
	if wanted.Need&facts.NeedBackups != 0 {
		read.Backups = asked(ctx, w.service, cloud.BackupReader.Backups, w.root)
	}
	if wanted.Need&facts.NeedOptions != 0 {
		read.Options = asked(ctx, w.service, cloud.OptionReader.OptionRestarts, read.Root.Value)
	}
	if wanted.Need&facts.NeedRetainedBackups != 0 {
		read.RetainedBackups = asked(ctx, w.service, cloud.BackupReader.RetainedBackups, w.root)
	}
	if wanted.Need&facts.NeedLogs != 0 {
		read.Logs[wanted.WantedLogs] = fetched(ctx, w.logs, wanted.WantedLogs)
	}
	if wanted.Need&facts.NeedTarget != 0 {
		read.Targets[wanted.WantedTarget] = fetched(ctx, w.service.Get, wanted.WantedTarget)
	}
}

func (w *worker) operation(ctx context.Context, id string) (audit.Operation, error) {
	if s, lists := w.service.(cloud.OperationReader); lists {
		return s.Operation(ctx, w.root, id)
	}
	return audit.Operation{}, &cloud.Error{Fault: cloud.NotFound, Message: "the service keeps no operations"}
}

func (w *worker) logs(ctx context.Context, deleted time.Time) (cloud.Span, error) {
	return cloud.Ask(w.service, func(s cloud.BackupReader) (cloud.Span, error) { return s.Logs(ctx, w.root, deleted) })
}
