package audit

import (
	"cmp"
	"strings"

	"github.com/holdfast/holdfast/internal/core/resource"
)

func (e logEntry) gkeCall() (Operation, error) {
	service, method := cutLast(e.method, '.')
	if hasAnyPrefix(method, "Get", "List", "Check", "Fetch") {
		return Operation{}, ErrIgnored
	}
	op := Operation{Method: method, Verb: gkeVerb(method), System: strings.Contains(service, ".internal.")}
	paths := append([]string{
		e.payload.text("resourceName"), e.request.text("name"), e.request.text("parent"), e.response.text("targetLink"),
	}, e.authorized()...)
	op.Ref = resource.Ref{
		Kind:     resource.GKECluster,
		Project:  e.project(),
		Location: cmp.Or(e.labels.text("location"), member("locations", paths...), member("zones", paths...), e.request.text("zone")),
		Name:     cmp.Or(e.labels.text("cluster_name"), member("clusters", paths...), e.request.text("clusterId"), e.request.text("cluster", "name")),
	}
	// Such as CancelOperation: the cancelled operation's own last entry tells what became of it.
	if op.Name == "" && op.Verb == Other {
		return Operation{}, ErrIgnored
	}
	err := cmp.Or(checkProject(op.Project), checkName("cluster", op.Name), checkName("location", op.Location))

	pool := cmp.Or(e.labels.text("nodepool_name"), member("nodePools", paths...), e.request.text("nodePoolId"),
		e.request.text("nodePool", "name"), e.request.text("update", "desiredNodePoolId"))
	aboutPool := pool != ""
	if op.Verb == Create || op.Verb == Delete {
		// Only the method decides here: a pool's deletion must never pass for its cluster's, nor the reverse.
		aboutPool = strings.Contains(method, "NodePool")
	}
	if aboutPool {
		op.Kind, op.Cluster, op.Name = resource.GKENodePool, op.Name, pool
		err = cmp.Or(err, checkName("node pool", pool))
	}
	if op.Hint = e.gkeHint(op.Ref); op.Verb == Update {
		op.Fields = e.gkeFields()
	}
	return op, err
}

func gkeVerb(method string) Verb {
	for prefix, verb := range map[string]Verb{"Create": Create, "Delete": Delete} {
		if noun, ok := strings.CutPrefix(strings.TrimSuffix(method, "Internal"), prefix); ok && auditedAs(noun) != "" {
			return verb
		}
	}
	if hasAnyPrefix(method, "Update", "Set", "Patch") {
		return Update
	}
	return Other
}
