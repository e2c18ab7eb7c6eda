package gke

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/resource"
)

// Audit reads GKE's entries.
var Audit = audit.Source{
	Root: Cluster, Service: "container.googleapis.com", MethodPrefix: "google.container.", AgentDomain: "container-engine-robot.iam.gserviceaccount.com",
	Except: regexp.MustCompile(`[.](Get|List|Check|Fetch)[A-Za-z]*$`),
	Read:   readEntry, CannotChange: cannotChange,
	FieldNames: "cluster_name clusterId desiredNodePoolId labelFingerprint nodePool nodepool_name nodePoolId resourceLabels",
}

func cannotChange(op audit.Operation, path string) bool {
	if strings.HasSuffix(op.Method, "SetLabels") {
		return !strings.HasPrefix(path, "resourceLabels")
	}
	return op.Hint == audit.HintEmpty
}

func readEntry(e *audit.LogEntry, op *audit.Operation) error {
	service, method := audit.CutLast(e.Method, '.')
	if audit.HasAnyPrefix(method, "Get", "List", "Check", "Fetch") {
		return audit.ErrIgnored
	}
	*op = audit.Operation{Method: method, Verb: verbOf(method), System: strings.Contains(service, ".internal.")}
	paths := append([]string{
		e.Payload.Text("resourceName"), e.Request.Text("name"), e.Request.Text("parent"), e.Response.Text("targetLink"),
	}, e.Authorized()...)
	op.Ref = resource.Ref{
		Kind:     Cluster,
		Project:  e.Project(),
		Location: cmp.Or(e.Labels.Text("location"), audit.Member("locations", paths...), audit.Member("zones", paths...), e.Request.Text("zone")),
		Name:     cmp.Or(e.Labels.Text("cluster_name"), audit.Member("clusters", paths...), e.Request.Text("clusterId"), e.Request.Text("cluster", "name")),
	}
	// A call such as CancelOperation names no cluster. The cancelled operation's own last entry gives its outcome.
	if op.Name == "" && op.Verb == audit.Other {
		return audit.ErrIgnored
	}
	err := cmp.Or(audit.CheckProject(op.Project), audit.CheckName("cluster", op.Name), audit.CheckName("location", op.Location))

	pool := cmp.Or(e.Labels.Text("nodepool_name"), audit.Member("nodePools", paths...), e.Request.Text("nodePoolId"),
		e.Request.Text("nodePool", "name"), e.Request.Text("update", "desiredNodePoolId"))
	aboutPool := pool != ""
	if op.Verb == audit.Create || op.Verb == audit.Delete {
		// Only the method decides here: a pool's deletion must never pass for its cluster's, nor the reverse.
		aboutPool = strings.Contains(method, "NodePool")
	}
	if aboutPool {
		op.Ref = op.Child(NodePool, pool)
		err = cmp.Or(err, audit.CheckName("node pool", pool))
	}
	op.Hint = hintOf(e, op.Ref)
	if op.Verb == audit.Update {
		op.Fields = fieldsOf(e)
	}
	return err
}

func verbOf(method string) audit.Verb {
	switch strings.TrimSuffix(method, "Internal") {
	case "CreateCluster", "CreateNodePool":
		return audit.Create
	case "DeleteCluster", "DeleteNodePool":
		return audit.Delete
	}
	if audit.HasAnyPrefix(method, "Update", "Set", "Patch") {
		return audit.Update
	}
	return audit.Other
}

// addressFields say which cluster or pool a request is for.
var addressFields = []string{"projectId", "zone", "clusterId", "nodePoolId", "labelFingerprint", "update"}

// fieldsOf lists the fields that an update names, reading desiredMonitoringConfig as monitoringConfig. A few names still differ from the resource's.
func fieldsOf(e *audit.LogEntry) string {
	names := e.Request.Keys()
	for _, key := range e.Request.At("update").Keys() {
		if rest, is := strings.CutPrefix(key, "desired"); is && rest != "" {
			key = strings.ToLower(rest[:1]) + rest[1:]
		}
		names = append(names, key)
	}
	return e.JoinFields(slices.DeleteFunc(names, func(name string) bool { return slices.Contains(addressFields, name) }))
}

// PoolHint is HintManagedChild for a node pool whose name shows that GKE created it.
func PoolHint(ref resource.Ref) audit.Hint {
	if ref.Kind == NodePool && audit.HasAnyPrefix(ref.Name, "nap-", "gk3-") {
		return audit.HintManagedChild
	}
	return ""
}

func hintOf(e *audit.LogEntry, ref resource.Ref) audit.Hint {
	switch {
	case PoolHint(ref) != "":
		return audit.HintManagedChild
	case audit.HasLeaseLabel(e.Request.At("resourceLabels")):
		return audit.HintLeaseLabels
	case e.AsksForNothing(e.Request.At("update")):
		return audit.HintEmpty
	}
	return ""
}
