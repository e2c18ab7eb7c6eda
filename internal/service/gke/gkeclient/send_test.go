package gkeclient

import (
	"net/http"
	"testing"

	container "google.golang.org/api/container/v1"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/schema"
	"github.com/holdfast/holdfast/internal/google/gcp"
	"github.com/holdfast/holdfast/internal/sandbox/fakeapi"
)

func creation(ref resource.Ref, spec string) cloud.Write {
	return cloud.Write{Ref: ref, Call: diff.Creation(diff.Input{Target: ref.DiffTarget(), Spec: object(spec)})}
}

func TestEachCallRepairsItsFieldOnce(t *testing.T) {
	for ref, spec := range map[resource.Ref]string{
		shop: `{"resourceLabels":{"team":"a"},"legacyAbac":{"enabled":true},"networkPolicy":{"enabled":true,"provider":"CALICO"},
			"addonsConfig":{"networkPolicyConfig":{"disabled":false},"gcePersistentDiskCsiDriverConfig":{"enabled":false}},
			"maintenancePolicy":{"window":{"dailyMaintenanceWindow":{"startTime":"4:00"}}},"releaseChannel":{"channel":"STABLE"},
			"masterAuthorizedNetworksConfig":{"enabled":true,"cidrBlocks":[{"cidrBlock":"192.0.2.1"}]},
			"controlPlaneEndpointsConfig":{"dnsEndpointConfig":{"allowExternalTraffic":true}},"networkConfig":{"defaultEnablePrivateNodes":true},
			"loggingService":"none","monitoringService":"none","databaseEncryption":{"state":"ENCRYPTED","keyName":"k"},
			"autoscaling":{"autoscalingProfile":"OPTIMIZE_UTILIZATION"},"locations":["europe-west1-b","europe-west1-c"],
			"workloadIdentityConfig":{"workloadPool":"acme.svc.id.goog"},"notificationConfig":{"pubsub":{"enabled":true,"topic":"projects/acme/topics/t"}},
			"binaryAuthorization":{"evaluationMode":"PROJECT_SINGLETON_POLICY_ENFORCE"},"shieldedNodes":{"enabled":false},"verticalPodAutoscaling":{"enabled":true}}`,
		web: `{"management":{"autoRepair":false},"autoscaling":{"enabled":true,"maxNodeCount":4},"upgradeSettings":{"maxSurge":3},
			"locations":["europe-west1-c"],"config":{"labels":{"a":"b"},"tags":["t"],"taints":[{"key":"k","value":"v","effect":"NO_SCHEDULE"}],
			"resourceLabels":{"c":"d"},"imageType":"ubuntu_containerd","machineType":"n2-standard-4","diskType":"pd-ssd","diskSizeGb":200,
			"kubeletConfig":{"cpuCfsQuota":true},"linuxNodeConfig":{"sysctls":{"net.core.somaxconn":"4096"}},
			"containerdConfig":{"writableCgroups":{"enabled":true}},"accelerators":[{"acceleratorCount":"1","acceleratorType":"nvidia-l4"}]}}`,
	} {
		w := newWorld(t)
		in := w.input(ref, spec)
		for range diff.Calls(in, diff.Compare(in).Changes) {
			write := w.plan(ref, spec)
			if op, err := w.Send(t.Context(), write); err != nil || op.Ref != ref || op.Verb != audit.Update {
				t.Fatalf("%+v: got %+v, %v", write.Call, op, err)
			}
			w.finish()
		}
		if result := diff.Compare(w.input(ref, spec)); result.Action != diff.ActionNone {
			t.Errorf("%s still differs: %+v", ref, result.Changes)
		}
		if lost := diff.Compare(w.input(shop, `{"resourceLabels":{"owner":"theirs"}}`)).Changes; len(lost) > 0 {
			t.Errorf("a label that no document names was lost: %+v", lost)
		}
	}
}

// everything gives each field of a schema a value other than its zero.
func everything(of *schema.Field) any {
	switch of.Type {
	case schema.Object:
		members := map[string]any{}
		for key, member := range of.Fields {
			if member.Access == schema.ReadWrite {
				members[key] = everything(member)
			}
		}
		return members
	case schema.Map:
		return map[string]any{"key": everything(of.Elem)}
	case schema.List:
		return []any{everything(of.Elem)}
	case schema.Enum:
		return of.Values[len(of.Values)-1]
	case schema.Bool:
		return true
	case schema.Int32, schema.Float:
		return 1.0
	}
	return "1"
}

func TestEveryPlannedCallFitsTheAPI(t *testing.T) {
	w := newWorld(t)
	w.fail(fakeapi.Fault{Status: http.StatusTooManyRequests})
	for _, ref := range []resource.Ref{shop, web} {
		in := diff.Input{Target: ref.DiffTarget(), Spec: everything(ref.Kind.Schema()).(map[string]any)}
		for _, call := range append(diff.Calls(in, diff.Compare(in).Changes), diff.Creation(in)) {
			// Only a request that passed the client's types and the guard meets the server's fault.
			_, err := w.Send(t.Context(), cloud.Write{Ref: ref, Call: call})
			w.wantFault(err, cloud.Later)
		}
	}
}

func TestWhatIsCreatedMatchesItsDocument(t *testing.T) {
	w := newWorld(t)
	cluster, pool := shop, web
	cluster.Name, pool.Name = "new", "new"
	for ref, spec := range map[resource.Ref]string{
		cluster: `{"network":"projects/acme/global/networks/main","initialClusterVersion":"latest","ipAllocationPolicy":{"useIpAliases":false,"clusterIpv4CidrBlock":"/20"}}`,
		pool:    `{"initialNodeCount":2,"version":"-","config":{"preemptible":true,"imageType":"cos_containerd"}}`,
	} {
		op := must(w.Send(t.Context(), creation(ref, spec)))
		w.finish()
		if result := diff.Compare(w.input(ref, spec)); op.Verb != audit.Create || w.read(ref).Ref != ref || result.Action != diff.ActionNone {
			t.Errorf("%s: %+v left %+v", ref, op, result.Changes)
		}
		_, err := w.Send(t.Context(), creation(ref, spec))
		w.wantFault(err, cloud.Refused)
	}
}

func TestBusyAndStaleWritesMayBeTriedLater(t *testing.T) {
	for _, tc := range []struct {
		ref  resource.Ref
		spec string
	}{
		{shop, `{"resourceLabels":{"a":"b"}}`},
		{shop, `{"maintenancePolicy":{"window":{"dailyMaintenanceWindow":{"startTime":"04:00"}}}}`},
		{shop, `{"verticalPodAutoscaling":{"enabled":true}}`},
		{web, `{"config":{"tags":["a"]}}`},
	} {
		w := newWorld(t)
		write := w.plan(tc.ref, tc.spec)
		must(w.Send(t.Context(), write))
		_, busy := w.Send(t.Context(), write)
		w.wantFault(busy, cloud.Later)
		w.finish()
		_, stale := w.Send(t.Context(), write)
		w.wantFault(stale, cloud.Later)
	}
}

func TestAPreconditionThatWillNotPassIsARefusal(t *testing.T) {
	w := newWorld(t)
	write := w.plan(shop, `{"resourceLabels":{"a":"b"}}`)
	w.check(w.fake.SetStatus(name(shop), "ERROR", "broken"))
	_, err := w.Send(t.Context(), write)
	w.wantFault(err, cloud.Refused)
}

func TestNoDeletionLeavesTheProcess(t *testing.T) {
	w := newWorld(t)
	_, err := w.api.Clusters.Delete(clusterName(shop)).Do()
	w.wantFault(classify(err), cloud.Refused)
	_, err = w.api.Clusters.NodePools.Delete(clusterName(web) + "/nodePools/web").Do()
	w.wantFault(classify(err), cloud.Refused)
	_, err = w.api.Clusters.NodePools.SetSize(clusterName(web)+"/nodePools/web", &container.SetNodePoolSizeRequest{}).Do()
	w.wantFault(classify(err), cloud.Refused)
	_, err = w.Send(t.Context(), cloud.Write{Ref: web, Call: diff.Call{Method: "nodePools.delete"}})
	w.wantFault(err, cloud.Refused)

	readOnly := must(New(t.Context(), gcp.Endpoint{URL: w.url}, true))
	_, err = readOnly.Send(t.Context(), creation(web, `{}`))
	w.wantFault(err, cloud.Denied)
	if n := w.requests.Load(); n != 0 {
		t.Errorf("%d requests reached the server", n)
	}
}
