package cloudsql

import (
	"context"
	"slices"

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
	ops, err := operationsOn(ctx, root, s.api.Operations.List(root.Project).Instance(root.Name), 1)
	if fault := cloud.FaultOf(err); fault == cloud.NotFound || fault == cloud.Denied {
		// A deleted instance can no longer be asked about, but its project can.
		return operationsOn(ctx, root, s.api.Operations.List(root.Project), projectPages)
	}
	return ops, err
}

func operationsOn(ctx context.Context, root resource.Ref, call *sqladmin.OperationsListCall, pages int) ([]audit.Operation, error) {
	var ops []audit.Operation
	for range pages {
		page, err := call.MaxResults(recentOperations).Context(ctx).Do()
		if err != nil {
			return nil, gcp.Classify(err)
		}
		for _, item := range page.Items {
			if op, ok := operation(root.Project, item); ok && op.Within(root) {
				ops = append(ops, op)
			}
		}
		if page.NextPageToken == "" {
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
