package demo

import (
	"net/http"
	"time"

	"github.com/holdfast/holdfast/internal/core/humantext"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/sandbox"
	"github.com/holdfast/holdfast/internal/sandbox/fakeapi"
)

const (
	apps = "gke/acme-prod/europe-west1-b/apps"
	web  = apps + "/pools/web"

	// Without enablePrivateNodes the range does not apply, and it cannot be set later.
	appsSpec   = "initialNodeCount: 1, privateClusterConfig: {masterIpv4CidrBlock: 172.16.0.0/28}"
	webSpec    = "initialNodeCount: 3, config: {preemptible: true}"
	everything = "project: acme-prod, location: europe-west1-b, mode: enforce, allow: [create, restart, upgrade]"
)

func plannedForDestruction(s *stage) {
	clusters := s.Container + "v1/projects/" + project + "/locations/europe-west1-b/clusters"
	s.say("A cluster is created with a control plane range that GKE does not keep, and a node pool that fails to start.")
	s.call(developer, http.MethodPost, clusters, "{cluster: {name: apps, "+appsSpec+"}}")
	s.wait(5 * time.Minute)
	s.GKE.SetFault(func(r *http.Request) *fakeapi.Fault {
		return &fakeapi.Fault{FailOperation: r.Method == http.MethodPost}
	})
	s.call(developer, http.MethodPost, clusters+"/apps/nodePools", "{nodePool: {name: web, "+webSpec+"}}")
	s.GKE.SetFault(nil)
	s.wait(5 * time.Minute)

	s.say("Both are declared as they were asked for, with everything allowed. Holdfast names the field, and tells a failure from drift:")
	s.apply("[{kind: GKECluster, name: apps, " + everything + ", spec: {" + appsSpec + "}}, " +
		"{kind: GKENodePool, cluster: apps, name: web, " + everything + ", spec: {" + webSpec + "}}]")
	s.show(s.alert(state.BlockedField))
	s.show(s.alert(state.UnhealthyResource))

	s.wait(24 * time.Hour)
	_, writes := s.GKE.Calls(sandbox.Self)
	s.say("A day later the cluster is %s and the pool is %s, after %s and %s.",
		s.status(apps).State, s.status(web).State, humantext.Count(writes, "write", "writes"), humantext.Count(len(s.alerts()), "alert", "alerts"))
}
