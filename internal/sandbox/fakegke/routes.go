package fakegke

import (
	"net/http"
	"reflect"

	ga "google.golang.org/api/container/v1"
	beta "google.golang.org/api/container/v1beta1"

	"github.com/holdfast/holdfast/internal/sandbox/fakeapi"
)

const (
	v1      = "v1"
	v1beta1 = "v1beta1"

	onClusters   = "/clusters"
	onCluster    = onClusters + "/{cluster}"
	onPools      = onCluster + "/nodePools"
	onPool       = onPools + "/{pool}"
	onOperations = "/operations"
	onOperation  = onOperations + "/{operation}"
)

type route struct {
	serve func(*Server, *call) (any, error)
	// The other fields are for writes.
	method  string                  // as audit logs name it, after "ClusterManager."
	kind    string                  // of its operation
	schemas map[string]reflect.Type // of the body, by API version
}

func body[GA, Beta any]() map[string]reflect.Type {
	return map[string]reflect.Type{v1: reflect.TypeFor[GA](), v1beta1: reflect.TypeFor[Beta]()}
}

var routes = map[string]route{
	"GET " + onClusters:   {serve: (*Server).listClusters},
	"GET " + onCluster:    {serve: (*Server).get},
	"GET " + onPools:      {serve: (*Server).listPools},
	"GET " + onPool:       {serve: (*Server).get},
	"GET " + onOperations: {serve: (*Server).listOperations},
	"GET " + onOperation:  {serve: (*Server).getOperation},

	"POST " + onClusters:  {(*Server).createCluster, "CreateCluster", "CREATE_CLUSTER", body[ga.CreateClusterRequest, beta.CreateClusterRequest]()},
	"DELETE " + onCluster: {(*Server).deleteCluster, "DeleteCluster", "DELETE_CLUSTER", nil},
	"PUT " + onCluster:    {(*Server).updateCluster, "UpdateCluster", "UPDATE_CLUSTER", body[ga.UpdateClusterRequest, beta.UpdateClusterRequest]()},

	"POST " + onCluster + ":setResourceLabels":    {editsCluster(setLabels), "SetLabels", "UPDATE_CLUSTER", body[ga.SetLabelsRequest, beta.SetLabelsRequest]()},
	"POST " + onCluster + ":setMaintenancePolicy": {editsCluster(setMaintenancePolicy), "SetMaintenancePolicy", "UPDATE_CLUSTER", body[ga.SetMaintenancePolicyRequest, beta.SetMaintenancePolicyRequest]()},
	"POST " + onCluster + ":setNetworkPolicy":     {editsCluster(setNetworkPolicy), "SetNetworkPolicy", "SET_NETWORK_POLICY", body[ga.SetNetworkPolicyRequest, beta.SetNetworkPolicyRequest]()},
	"POST " + onCluster + ":setLegacyAbac":        {editsCluster(setLegacyAbac), "SetLegacyAbac", "UPDATE_CLUSTER", body[ga.SetLegacyAbacRequest, beta.SetLegacyAbacRequest]()},

	"POST " + onPools:  {(*Server).createPool, "CreateNodePool", "CREATE_NODE_POOL", body[ga.CreateNodePoolRequest, beta.CreateNodePoolRequest]()},
	"DELETE " + onPool: {(*Server).deletePool, "DeleteNodePool", "DELETE_NODE_POOL", nil},
	"PUT " + onPool:    {editsPool(updatePool), "UpdateNodePool", "UPGRADE_NODES", body[ga.UpdateNodePoolRequest, beta.UpdateNodePoolRequest]()},

	"POST " + onPool + ":setSize":        {editsPool(setSize), "SetNodePoolSize", "SET_NODE_POOL_SIZE", body[ga.SetNodePoolSizeRequest, beta.SetNodePoolSizeRequest]()},
	"POST " + onPool + ":setAutoscaling": {editsPool(replaces("autoscaling")), "SetNodePoolAutoscaling", "UPDATE_CLUSTER", body[ga.SetNodePoolAutoscalingRequest, beta.SetNodePoolAutoscalingRequest]()},
	"POST " + onPool + ":setManagement":  {editsPool(replaces("management")), "SetNodePoolManagement", "SET_NODE_POOL_MANAGEMENT", body[ga.SetNodePoolManagementRequest, beta.SetNodePoolManagementRequest]()},
}

func invalid(format string, args ...any) error {
	return fakeapi.Errorf(http.StatusBadRequest, "badRequest", "INVALID_ARGUMENT", format, args...)
}

func notFound(format string, args ...any) error {
	return fakeapi.Errorf(http.StatusNotFound, "notFound", "NOT_FOUND", "Not found: "+format, args...)
}

func alreadyExists(n Name) error {
	return fakeapi.Errorf(http.StatusConflict, "alreadyExists", "ALREADY_EXISTS", "Already exists: %s.", n.canonical())
}

func failedPrecondition(format string, args ...any) error {
	return fakeapi.Errorf(http.StatusBadRequest, "failedPrecondition", "FAILED_PRECONDITION", format, args...)
}

// checkEtag accepts a request that has no etag.
func checkEtag(sent, current string) error {
	if sent == "" || sent == current {
		return nil
	}
	return fakeapi.Errorf(http.StatusConflict, "aborted", "ABORTED", "The etag does not match the resource's current one.")
}
