package scenario

import (
	"net/http"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/core/state"
)

const mayRestart = "allow: [restart]"

func TestAMachineAndItsDiskChangeInOneUpdate(t *testing.T) {
	w := withCluster(t)
	w.declare(poolDoc("web", "config: {machineType: n4-standard-2, diskType: hyperdisk-balanced, diskSizeGb: 50}", mayRestart))
	w.wantCalls("UpdateNodePool")
	w.wantLive(webName, "config.bootDisk", `{"diskType":"hyperdisk-balanced","sizeGb":"50"}`)
	w.wantState(web, state.InSync)
}

func TestZonesAreSwappedInTwoUpdates(t *testing.T) {
	w := newWorld(t)
	w.createCluster("locations: [europe-west1-b, europe-west1-c], nodePools: [" + webPool + "]")
	w.declare(clusterDoc("locations: [europe-west1-b, europe-west1-d]", mayRestart))
	w.advance(time.Hour)
	w.wantCalls("UpdateCluster", "UpdateCluster")
	w.wantLive(appsName, "locations", `["europe-west1-b","europe-west1-d"]`)
	w.wantState(apps, state.InSync)
	w.wantOpen()
}

func TestASandboxedPoolIsWrittenWithoutGVisorsKeys(t *testing.T) {
	const own = "{key: sandbox.gke.io/runtime, value: gvisor, effect: NO_SCHEDULE}"
	w := newWorld(t)
	w.createCluster("nodePools: [{name: web, config: {sandboxConfig: {type: GVISOR}}}]")
	w.declare(poolDoc("web", "config: {labels: {a: b}, taints: [{key: k, effect: NO_SCHEDULE}, "+own+"]}"),
		poolDoc("new", "config: {sandboxConfig: {type: GVISOR}, labels: {sandbox.gke.io/runtime: gvisor}, taints: ["+own+"]}", "allow: [create]"))
	w.advance(time.Hour)
	w.wantState(web, state.InSync)
	w.wantState(apps+"/pools/new", state.InSync)
	w.wantOpen()
}

func TestAnAssumedRestartWaitsAndSaysSo(t *testing.T) {
	w := withCluster(t)
	w.declare(clusterDoc("identityServiceConfig: {enabled: true}"))
	w.wantCalls()
	w.wantSays(w.wantOpen(state.Drift), "allow: [restart], since it is assumed to restart")
	w.gke(robot, http.MethodPut, appsURL, "{update: {desiredIdentityServiceConfig: {enabled: true}}}")
	w.advance(10 * time.Minute)
	w.wantOpen()
}
