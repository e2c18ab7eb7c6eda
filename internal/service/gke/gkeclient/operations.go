package gkeclient

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"
	"time"

	container "google.golang.org/api/container/v1"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/google/gcp"
	"github.com/holdfast/holdfast/internal/service/gke"
)

// operationTypes gives each type of operation the verb and method of its audit entries.
// System is set only where nobody but GKE can be the caller. An upgrade has the same type whoever asked for it,
// and most of Holdfast's writes to a pool are UPGRADE_NODES, so only an audit entry shows that an upgrade is automatic.
var operationTypes = map[string]audit.Operation{
	"CREATE_CLUSTER":           {Verb: audit.Create, Method: "CreateCluster"},
	"DELETE_CLUSTER":           {Verb: audit.Delete, Method: "DeleteCluster"},
	"CREATE_NODE_POOL":         {Verb: audit.Create, Method: "CreateNodePool"},
	"DELETE_NODE_POOL":         {Verb: audit.Delete, Method: "DeleteNodePool"},
	"UPDATE_CLUSTER":           {Verb: audit.Update, Method: "UpdateCluster"},
	"UPGRADE_MASTER":           {Verb: audit.Update, Method: "UpdateMaster"},
	"UPGRADE_NODES":            {Verb: audit.Update, Method: "UpdateNodePool"},
	"SET_LABELS":               {Verb: audit.Update, Method: "SetLabels"},
	"SET_MAINTENANCE_POLICY":   {Verb: audit.Update, Method: "SetMaintenancePolicy"},
	"SET_MASTER_AUTH":          {Verb: audit.Update, Method: "SetMasterAuth"},
	"SET_NETWORK_POLICY":       {Verb: audit.Update, Method: "SetNetworkPolicy"},
	"SET_NODE_POOL_MANAGEMENT": {Verb: audit.Update, Method: "SetNodePoolManagement"},
	"SET_NODE_POOL_SIZE":       {Verb: audit.Update, Method: "SetNodePoolSize"},
	"AUTO_UPGRADE_NODES":       {Verb: audit.Update, Method: "UpdateClusterInternal", System: true},
	"RESIZE_CLUSTER":           {Verb: audit.Update, Method: "UpdateClusterInternal", System: true},
	"FLEET_FEATURE_UPGRADE":    {Verb: audit.Update, Method: "UpdateClusterInternal", System: true},
	"AUTO_REPAIR_NODES":        {Verb: audit.Other, Method: "RepairNodePool", System: true},
	"REPAIR_CLUSTER":           {Verb: audit.Other, Method: "RepairCluster", System: true},
}

// targetLink skips the project, which a link gives by its number.
var targetLink = regexp.MustCompile(`projects/[^/]+/(?:zones|locations)/([^/]+)/clusters/([^/]+)(?:/nodePools/([^/]+))?`)

// Send makes one write, whose request is the call's body.
func (s *Service) Send(ctx context.Context, write cloud.Write) (audit.Operation, error) {
	ref, reply := write.Ref, &container.Operation{}
	names := map[string]string{"project": ref.Project, "location": ref.Location, "cluster": ref.Root().Name, "pool": ref.Name}
	if err := s.client.Send(ctx, gcp.Request{Name: write.Call.Method, Names: names, Body: write.Call.Body}, reply); err != nil {
		return audit.Operation{}, classify(err)
	}
	op, ok := operation(write.Ref.Project, reply)
	// Some writes to a pool are answered with a link to its cluster.
	return gcp.Started(write.Call.Method, write.Ref, op, ok)
}

// Operation reads one operation.
func (s *Service) Operation(ctx context.Context, root resource.Ref, id string) (audit.Operation, error) {
	reply, err := s.api.Operations.Get(locationName(root) + "/operations/" + id).Context(ctx).Do()
	if err != nil {
		return audit.Operation{}, classify(err)
	}
	op, ok := operation(root.Project, reply)
	if !ok {
		return audit.Operation{}, gcp.Failure(cloud.Uncertain, "operation %q does not tell of a change to a cluster", id)
	}
	return op, nil
}

// Operations returns the recent operations on a cluster and its pools, newest first. The list outlives the cluster.
func (s *Service) Operations(ctx context.Context, root resource.Ref) ([]audit.Operation, error) {
	list, err := s.api.Operations.List(locationName(root)).Context(ctx).Do()
	if err != nil {
		return nil, classify(err)
	}
	if slices.ContainsFunc(list.MissingZones, func(missing string) bool { return overlap(missing, root.Location) }) {
		return nil, gcp.Failure(cloud.Uncertain, "the operations in %s could not be listed", root.Location)
	}
	var ops []audit.Operation
	for _, item := range list.Operations {
		if op, ok := operation(root.Project, item); ok && op.Within(root) {
			ops = append(ops, op)
		}
	}
	slices.SortStableFunc(ops, func(a, b audit.Operation) int { return b.Time.Compare(a.Time) })
	return ops, nil
}

// overlap reports whether two locations are the same, or one is a zone of the other.
func overlap(a, b string) bool {
	return strings.HasPrefix(a+"-", b+"-") || strings.HasPrefix(b+"-", a+"-")
}

// Deletions lists the operations in every location.
func (s *Service) Deletions(ctx context.Context, project string, after time.Time) (cloud.Deletions, error) {
	list, err := s.api.Operations.List(locationName(resource.Ref{Project: project, Location: "-"})).Context(ctx).Do()
	if err != nil {
		return cloud.Deletions{}, classify(err)
	}
	found := cloud.Deletions{Complete: len(list.MissingZones) == 0}
	for _, item := range list.Operations {
		if op, ok := operation(project, item); ok && op.Verb == audit.Delete && op.End.After(after) {
			found.Operations = append(found.Operations, op)
		}
	}
	if !found.Complete {
		return found, gcp.Failure(cloud.Uncertain, "no answer from %s", strings.Join(list.MissingZones, ", "))
	}
	return found, nil
}

// operation reports false for a reply with no id or no target. GKE's operations name no caller.
func operation(project string, reply *container.Operation) (audit.Operation, bool) {
	link := targetLink.FindStringSubmatch(reply.TargetLink)
	if reply.Name == "" || link == nil {
		return audit.Operation{}, false
	}
	op, known := operationTypes[reply.OperationType]
	if !known {
		op = audit.Operation{Verb: audit.Other, Method: reply.OperationType}
	}
	location, cluster, pool := link[1], link[2], link[3]
	op.Ref = resource.Ref{Kind: gke.Cluster, Project: project, Location: location, Name: cluster}
	// A pool's deletion must never be mistaken for its cluster's, even if the link omits the pool.
	if pool != "" || op.Method == "CreateNodePool" || op.Method == "DeleteNodePool" {
		op.Kind, op.Cluster, op.Name = gke.NodePool, cluster, pool
		op.Hint = gke.PoolHint(op.Ref)
	}
	op.ID, op.Time, op.Outcome = reply.Name, gcp.ParseTime(reply.StartTime), audit.Started
	if reply.Status == "DONE" {
		op.Outcome, op.End = audit.Succeeded, cmp.Or(gcp.ParseTime(reply.EndTime), op.Time)
		if failure := reply.Error; failure != nil && (failure.Code != 0 || failure.Message != "") {
			op.Outcome, op.Error = audit.Failed, cmp.Or(failure.Message, reply.StatusMessage)
		}
	}
	op.Bound()
	return op, true
}
