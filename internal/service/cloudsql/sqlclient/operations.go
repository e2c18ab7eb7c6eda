package sqlclient

import (
	"cmp"
	"context"
	"slices"
	"time"

	sqladmin "google.golang.org/api/sqladmin/v1"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/google/gcp"
	"github.com/holdfast/holdfast/internal/service/cloudsql"
)

const (
	// recentOperations covers a day and more of a controller that writes every ten minutes.
	recentOperations = 200
	// busyPages limits the pages read for an instance whose operations of the last busyPeriod do not fit on one page.
	busyPages, busyPeriod = 4, 2 * time.Hour
	// projectPages bounds the search of a whole project for a deleted instance's operations.
	projectPages = 5
	exportMethod = "instances.export"
)

// Operation reads one operation.
func (s *Service) Operation(ctx context.Context, root resource.Ref, id string) (audit.Operation, error) {
	reply, err := s.api.Operations.Get(root.Project, id).Context(ctx).Do()
	if err != nil {
		return audit.Operation{}, gcp.Classify(err)
	}
	op, ok := operation(root.Project, reply)
	if !ok {
		return audit.Operation{}, gcp.Failure(cloud.Uncertain, "operation %q does not tell of a change to an instance", id)
	}
	return op, nil
}

// Operations returns the recent operations on an instance and its children, newest first.
func (s *Service) Operations(ctx context.Context, root resource.Ref) ([]audit.Operation, error) {
	within := func(op audit.Operation) bool { return op.Within(root) && op.Method != exportMethod }
	recent, err := list(ctx, root.Project, s.api.Operations.List(root.Project).Instance(root.Name), busyPages, within,
		func(newest time.Time) time.Time { return newest.Add(-busyPeriod) })
	if fault := cloud.FaultOf(err); fault == cloud.NotFound || fault == cloud.Denied {
		// The API refuses to list a deleted instance's operations, but may list its project's.
		recent, err = list(ctx, root.Project, s.api.Operations.List(root.Project), projectPages, within, func(time.Time) time.Time { return time.Time{} })
		if err == nil && recent.empty {
			err = gcp.Failure(cloud.Refused, "the list of the project's operations is empty")
		}
	}
	if err != nil {
		return nil, err
	}
	return recent.operations, nil
}

// Exports returns an instance's recent exports, newest first.
func (s *Service) Exports(ctx context.Context, root resource.Ref) ([]audit.Operation, error) {
	isExport := func(op audit.Operation) bool { return op.Method == exportMethod }
	found, err := list(ctx, root.Project, s.api.Operations.List(root.Project).Instance(root.Name), 1, isExport, func(time.Time) time.Time { return time.Time{} })
	return found.operations, err
}

// Deletions lists operations without naming an instance, which the API allows but does not document. An empty answer therefore proves nothing.
func (s *Service) Deletions(ctx context.Context, project string, after time.Time) (cloud.Deletions, error) {
	isLoss := func(op audit.Operation) bool {
		return (op.Verb == audit.Delete || op.Hint == audit.HintRestore) && op.End.After(after)
	}
	// Hourly calls overlap even if each reads back only a little way, so a busy project costs no more than two pages.
	found, err := list(ctx, project, s.api.Operations.List(project), 2, isLoss, func(time.Time) time.Time { return after })
	return cloud.Deletions{Operations: found.operations, Complete: found.reached && !found.empty}, err
}

// listing is the result of reading one or more pages of operations.
type listing struct {
	// operations are those that were wanted, newest first.
	operations []audit.Operation
	// reached is set if the pages go back as far as was asked, and empty if they held no operation at all.
	reached, empty bool
}

// list reads at most this many pages. It stops after a page that goes back to the cutoff, which since computes from the newest operation's time.
// With an error, it returns what the earlier pages held.
func list(ctx context.Context, project string, call *sqladmin.OperationsListCall, pages int,
	wanted func(audit.Operation) bool, since func(newest time.Time) time.Time) (listing, error) {
	found, newest := listing{empty: true}, time.Time{}
	for ; pages > 0 && !found.reached; pages-- {
		page, err := call.MaxResults(recentOperations).Context(ctx).Do()
		if err != nil {
			return found, gcp.Classify(err)
		}
		found.reached = page.NextPageToken == ""
		for _, item := range page.Items {
			if op, ok := operation(project, item); ok && wanted(op) {
				found.operations = append(found.operations, op)
			}
			at := gcp.ParseTime(item.InsertTime)
			newest = cmp.Or(newest, at)
			found.reached, found.empty = found.reached || at.Before(since(newest)), false
		}
		call.PageToken(page.NextPageToken)
	}
	slices.SortStableFunc(found.operations, func(a, b audit.Operation) int { return b.Time.Compare(a.Time) })
	return found, nil
}

func operation(project string, reply *sqladmin.Operation) (audit.Operation, bool) {
	raw := *gcp.Typed[cloudsql.Operation](reply)
	raw.TargetProject = project
	if reply.OperationType == "EXPORT" {
		// FromOperation leaves exports out, since they change nothing, but a recovery waits for its own export.
		raw.OperationType = exportMethod
	}
	op, usable := cloudsql.FromOperation(raw)
	if reply.ImportContext != nil {
		op.File, op.ImportedInto = reply.ImportContext.Uri, reply.ImportContext.Database
	}
	if reply.ExportContext != nil {
		op.File = reply.ExportContext.Uri
	}
	return op, usable
}
