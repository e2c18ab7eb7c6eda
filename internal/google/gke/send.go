package gke

import (
	"context"

	container "google.golang.org/api/container/v1"
	"google.golang.org/api/googleapi"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/google/gcp"
)

// Send makes one write, whose request is the call's body.
func (s *Service) Send(ctx context.Context, write cloud.Write) (audit.Operation, error) {
	reply, err := s.send(ctx, write.Ref, write.Call.Method, write.Call.Body)
	if err != nil {
		return audit.Operation{}, classify(err)
	}
	op, ok := operation(write.Ref.Project, reply)
	if !ok {
		return audit.Operation{}, gcp.Failure(cloud.Uncertain, "the reply to %s names no operation", write.Call.Method)
	}
	// Some writes to a pool are answered with a link to its cluster.
	op.Ref = write.Ref
	return op, nil
}

func (s *Service) send(ctx context.Context, ref resource.Ref, method string, body map[string]any) (*container.Operation, error) {
	clusters, pools, cluster := s.api.Clusters, s.api.Clusters.NodePools, clusterName(ref)
	switch ref.Kind {
	case resource.GKECluster:
		switch method {
		case "clusters.create":
			return do(ctx, clusters.Create, locationName(ref), body)
		case "clusters.update":
			return do(ctx, clusters.Update, cluster, body)
		case "clusters.setResourceLabels":
			return do(ctx, clusters.SetResourceLabels, cluster, body)
		case "clusters.setMaintenancePolicy":
			return do(ctx, clusters.SetMaintenancePolicy, cluster, body)
		case "clusters.setNetworkPolicy":
			return do(ctx, clusters.SetNetworkPolicy, cluster, body)
		case "clusters.setLegacyAbac":
			return do(ctx, clusters.SetLegacyAbac, cluster, body)
		}
	case resource.GKENodePool:
		switch pool := cluster + "/nodePools/" + ref.Name; method {
		case "nodePools.create":
			return do(ctx, pools.Create, cluster, body)
		case "nodePools.update":
			return do(ctx, pools.Update, pool, body)
		case "nodePools.setAutoscaling":
			return do(ctx, pools.SetAutoscaling, pool, body)
		case "nodePools.setManagement":
			return do(ctx, pools.SetManagement, pool, body)
		}
	}
	return nil, gcp.Failure(cloud.Refused, "%q is not a call that Holdfast makes on a %s", method, ref.Kind)
}

// call is what the client's writes have in common.
type call[Self any] interface {
	Context(ctx context.Context) Self
	Do(options ...googleapi.CallOption) (*container.Operation, error)
}

func do[Request any, Call call[Call]](
	ctx context.Context, prepare func(string, *Request) Call, name string, body map[string]any,
) (*container.Operation, error) {
	request, err := gcp.Fill[Request](body)
	if err != nil {
		return nil, err
	}
	return prepare(name, request).Context(ctx).Do()
}
