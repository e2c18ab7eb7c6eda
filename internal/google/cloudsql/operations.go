package cloudsql

import (
	"context"
	"slices"
	"time"

	sqladmin "google.golang.org/api/sqladmin/v1"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/google/gcp"
)

const (
	// recentOperations covers a day and more of a controller that writes every ten minutes.
	recentOperations = 200
	// projectPages bounds the search of a whole project for a deleted instance's operations.
	projectPages = 5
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
	within := func(op audit.Operation) bool { return op.Within(root) }
	ops, err := list(ctx, root.Project, s.api.Operations.List(root.Project).Instance(root.Name), 1, time.Time{}, within)
	if fault := cloud.FaultOf(err); fault == cloud.NotFound || fault == cloud.Denied {
		// A deleted instance can no longer be asked about, but its project can.
		return list(ctx, root.Project, s.api.Operations.List(root.Project), projectPages, time.Time{}, within)
	}
	return ops, err
}

// BackupDeletions returns a project's deletions of backups that ended after the given time.
func (s *Service) BackupDeletions(ctx context.Context, project string, after time.Time) ([]audit.Operation, error) {
	// Hourly calls overlap even if each reads back only a little way, so a busy project costs no more than a page or two.
	return list(ctx, project, s.api.Operations.List(project), 2, after, func(op audit.Operation) bool {
		return op.Kind == resource.SQLBackup && op.Verb == audit.Delete && op.End.After(after)
	})
}

// list reads so many pages at most, and no further than one that goes back to the given time.
func list(ctx context.Context, project string, call *sqladmin.OperationsListCall, pages int, since time.Time, wanted func(audit.Operation) bool) ([]audit.Operation, error) {
	var ops []audit.Operation
	for range pages {
		page, err := call.MaxResults(recentOperations).Context(ctx).Do()
		if err != nil {
			return nil, gcp.Classify(err)
		}
		reached := page.NextPageToken == ""
		for _, item := range page.Items {
			if op, ok := operation(project, item); ok && wanted(op) {
				ops = append(ops, op)
			}
			reached = reached || gcp.ParseTime(item.InsertTime).Before(since)
		}
		if reached {
			break
		}
		call.PageToken(page.NextPageToken)
	}
	slices.SortStableFunc(ops, func(a, b audit.Operation) int { return b.Time.Compare(a.Time) })
	return ops, nil
}

func operation(project string, reply *sqladmin.Operation) (audit.Operation, bool) {
	raw := audit.SQLOperation{
		Name: reply.Name, OperationType: reply.OperationType, Status: reply.Status, User: reply.User,
		InsertTime: reply.InsertTime, StartTime: reply.StartTime, EndTime: reply.EndTime,
		TargetID: reply.TargetId, TargetProject: project, TargetLink: reply.TargetLink,
	}
	if backup := reply.BackupContext; backup != nil {
		raw.BackupContext.BackupID, raw.BackupContext.Name = backupID(backup.BackupId), backup.Name
	}
	if reply.Error != nil {
		for _, cause := range reply.Error.Errors {
			raw.Error.Errors = append(raw.Error.Errors, audit.SQLOperationError{Code: cause.Code, Message: cause.Message})
		}
	}
	return audit.FromSQLOperation(raw)
}
