package service_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/holdfast/holdfast/internal/core/diff"
)

type fieldCase struct{ path, desired, live, alsoLive, want string }

func checkFields(t *testing.T, kind diff.Target, cases []fieldCase) {
	t.Helper()
	for _, tc := range cases {
		live := tc.alsoLive
		if tc.live != "" {
			live = tc.path + ": " + tc.live + ", " + live
		}
		in := input(t, kind, tc.path+": "+tc.desired, live)
		in.Parent = map[string]any{"currentMasterVersion": "1.31.6-gke.20"}
		if got := summary(t, diff.Compare(in)); got != tc.want {
			t.Errorf("%s: %s against {%s}: got %q, want %q", tc.path, tc.desired, live, got, tc.want)
		}
	}
}

func TestClusterField(t *testing.T) {
	const (
		shared     = "networkConfig.network: projects/host/global/networks/n"
		monitoring = "'https://www.googleapis.com/auth/monitoring'"
		recurrence = maintenance + ".recurringWindow.recurrence"
		exclusions = maintenance + ".maintenanceExclusions"
		blocks, on = masterNetworks + ".cidrBlocks", masterNetworks + ".enabled: true"
	)
	checkFields(t, gkeCluster, []fieldCase{
		{"initialClusterVersion", "'1.30'", "1.34.9-gke.1", "", ""},
		{"nodeConfig", "{machineType: a, labels: {x: null}}", "{labels: {x: z}}", "", ""},
		{"nodePools", "[{name: a}]", "", "", ""},
		{"network", "projects/host/global/networks/n", "n", shared, ""},
		{"network", "n", "n", shared, ""},
		{"network", "global/networks/n", "n", shared, "network immutable"},
		{"subnetwork", "'https://compute.googleapis.com/compute/v1/projects/q/regions/r/subnetworks/s'", "s", "", ""},
		{"subnetwork", "projects/q/regions/r/subnetworks/s", "t", "", "subnetwork immutable"},
		{ipEndpoints + ".privateEndpointSubnetwork", "''", "projects/p/regions/r/subnetworks/s", "", ""},
		{ipEndpoints + ".privateEndpointSubnetwork", "t", "projects/p/regions/r/subnetworks/s", "", "privateEndpointSubnetwork immutable"},
		{"ipAllocationPolicy.clusterIpv4CidrBlock", "/20", "10.0.0.0/20", "", ""},
		{"ipAllocationPolicy.clusterIpv4CidrBlock", "/20", "10.0.0.0/14", "", "clusterIpv4CidrBlock immutable"},
		{masterRange, "172.16.0.0/28", "", "", "masterIpv4CidrBlock immutable"},
		{"ipAllocationPolicy", "{useIpAliases: false, stackType: IPV4}", "{useIpAliases: true}", "", ""},
		{"ipAllocationPolicy", "{useIpAliases: false, useRoutes: true}", "{useIpAliases: true}", "", "useIpAliases immutable, useRoutes immutable"},
		{"databaseEncryption.state", "ENCRYPTED", "ALL_OBJECTS_ENCRYPTION_ENABLED", "", ""},
		{"databaseEncryption.state", "ALL_OBJECTS_ENCRYPTION_ENABLED", "ENCRYPTED", "", "state in-place"},
		{provisioned, "{minCpuPlatform: automatic, imageType: cos_containerd}", "{imageType: COS_CONTAINERD}", "", ""},
		{provisioned + ".oauthScopes", "[a]", "[" + monitoring + ", a]", "", ""},
		{provisioned + ".oauthScopes", "[a, " + monitoring + "]", "[a]", "", "oauthScopes in-place"},
		{maintenance + ".dailyMaintenanceWindow.startTime", "'2:30'", "'02:30'", "", ""},
		{recurrence, "FREQ=DAILY", "'FREQ=WEEKLY;BYDAY=SU,MO,TU,WE,TH,FR,SA'", "", ""},
		{recurrence, "'FREQ=WEEKLY;BYDAY=SA,SU'", "'BYDAY=SU,SA;FREQ=WEEKLY'", "", ""},
		{recurrence, "FREQ=DAILY", "'FREQ=WEEKLY;INTERVAL=2;BYDAY=SU,MO,TU,WE,TH,FR,SA'", "", "recurrence in-place"},
		{exclusions, "{sale: {maintenanceExclusionOptions: {scope: NO_UPGRADES}}}", "{sale: {}}", "", ""},
		{exclusions, "{sale: {endTime: '2027-01-01T00:00:00Z'}}", "", "", "sale in-place"},
		{exclusions, "{sale: null, gone: null}", "{sale: {endTime: '2027-01-01T00:00:00Z'}}", "", "sale in-place"},
		{"locations", "[a, b]", "[a]", "", "locations in-place"},
		{"locations", "[a]", "[a, b]", "", "locations restart"},
		{"shieldedNodes.enabled", "true", "", "", "enabled restart"},
		{"autopilot.enabled", "true", "", "", "enabled immutable"},
		{"networkConfig.datapathProvider", "ADVANCED_DATAPATH", "", "", "datapathProvider immutable"},

		{blocks, "[{cidrBlock: 192.0.2.1}]", "[{cidrBlock: 192.0.2.1/32, displayName: a}]", on, ""},
		{blocks, "[{cidrBlock: 192.0.2.0/25}]", "[{cidrBlock: 192.0.2.0/24}]", on, "cidrBlocks in-place closes-network"},
		{blocks, "[{cidrBlock: 198.51.100.0/25}]", "[{cidrBlock: 192.0.2.0/24}]", on, "cidrBlocks in-place"},
		{
			masterNetworks, "{cidrBlocks: [], gcpPublicCidrsAccessEnabled: true}", "{cidrBlocks: [{cidrBlock: 192.0.2.0/24}]}", on,
			"cidrBlocks in-place, gcpPublicCidrsAccessEnabled in-place",
		},
		{endpointNetworks + ".enabled", "true", "", "", "enabled in-place closes-internet"},
		{endpointNetworks + ".enabled", "false", "true", "", "enabled in-place"},
	})
}

func TestPoolField(t *testing.T) {
	const auto, gpu = "management.autoUpgrade: true", "{key: nvidia.com/gpu, value: present, effect: NO_SCHEDULE}"
	checkFields(t, gkeNodePool, []fieldCase{
		{"initialNodeCount", "1", "5", "", ""},
		{"version", "'1.31'", "1.31.6-gke.20", "", ""},
		{"version", "1.31.6", "1.31.6-gke.20", "", ""},
		{"version", "1.31.1", "1.31.10-gke.20", "", "version upgrade"},
		{"version", "1.31.6-gke.2", "1.31.6-gke.20", "", "version upgrade"},
		{"version", "1.31.9", "1.31.10-gke.20", auto, ""},
		{"version", "1.31.10", "1.31.9-gke.20", auto, "version upgrade"},
		{"version", "latest", "1.30.1-gke.1", "", ""},
		{"version", "'-'", "1.31.6-gke.20", "", ""},
		{"version", "'-'", "1.30.1-gke.1", auto, ""},
		{"version", "'-'", "1.30.1-gke.1", "", "version upgrade"},
		{"config", "{imageType: cos_containerd, minCpuPlatform: automatic}", "{imageType: COS_CONTAINERD}", "", ""},
		{"config", "{machineType: a, labels: {b: c}, tags: [d]}", "", "", "b in-place, machineType restart, tags in-place"},
		{"config.accelerators", "[{acceleratorCount: 2}]", "[{acceleratorCount: '1'}]", "", "accelerators assumed"},
		{"config.preemptible", "true", "", "", "preemptible immutable"},
		{"config.sandboxConfig.type", "GVISOR", "", "", "type immutable"},
		{taints, "[]", "[" + gpu + ", {key: sandbox.gke.io/runtime}]", "", ""},
		{taints, "[{key: nvidia.com/gpu, value: other}]", "[" + gpu + "]", "", "taints in-place"},
		{taints, "[{key: a, effect: NO_EXECUTE}]", "", "", "taints restart"},
		{taints, "[{key: a, effect: NO_EXECUTE}]", "[{key: a, effect: NO_EXECUTE}, {key: b}]", "", "taints in-place"},
		{podRange, "/22", "10.4.0.0/22", "", ""},
		{"networkConfig.subnetwork", "'https://www.googleapis.com/compute/v1/projects/p/regions/r/subnetworks/s'", "projects/p/regions/r/subnetworks/s", "", ""},
		{"networkConfig.subnetwork", "projects/q/regions/r/subnetworks/s", "projects/p/regions/r/subnetworks/s", "", "subnetwork immutable"},
	})
}

func TestGKECalls(t *testing.T) {
	cluster, pool := gkeCluster, gkeNodePool
	for name, tc := range map[string]struct {
		kind       diff.Target
		spec, live string
		want       []string
	}{
		"labels keep other people's": {
			cluster, "resourceLabels: {a: new, b: null}", "resourceLabels: {a: old, b: x, c: theirs}, labelFingerprint: f",
			[]string{"clusters.setResourceLabels resourceLabels: {a: new, c: theirs}, labelFingerprint: f"},
		},
		"a new kind of window replaces the old, and exclusions stay": {
			cluster, maintenance + ": {recurringWindow: {recurrence: FREQ=DAILY}, maintenanceExclusions: {over: null}}",
			"maintenancePolicy: {resourceVersion: v, window: {dailyMaintenanceWindow: {startTime: '03:00'}, maintenanceExclusions: {over: {}, sale: {}}}}",
			[]string{"clusters.setMaintenancePolicy maintenancePolicy: {resourceVersion: v, " +
				"window: {recurringWindow: {recurrence: FREQ=DAILY}, maintenanceExclusions: {sale: {}}}}"},
		},
		"the older flag of Binary Authorization goes without the mode that would overrule it": {
			cluster, binaryAuthorization + ": false", evaluationMode + ": " + enforcesPolicy,
			[]string{"clusters.update update.desiredBinaryAuthorization.enabled: false"},
		},
		"a setting of Cloud Run does not switch it on": {
			cluster, cloudRun + ".loadBalancerType: LOAD_BALANCER_TYPE_INTERNAL", "",
			[]string{"clusters.update update.desiredAddonsConfig.cloudRunConfig: {disabled: true, loadBalancerType: LOAD_BALANCER_TYPE_INTERNAL}"},
		},
		"a boot disk does not bring back the old type": {
			pool, "config: {diskType: new, bootDisk: {provisionedIops: '9'}}", "config: {diskType: old, bootDisk: {diskType: old, sizeGb: '50'}}",
			[]string{"nodePools.update diskType: new, bootDisk: {diskType: new, sizeGb: '50', provisionedIops: '9'}"},
		},
		"the two services go together": {
			cluster, "loggingService: none", "loggingService: l, monitoringService: m, etag: e",
			[]string{"clusters.update update: {desiredLoggingService: none, desiredMonitoringService: m, etag: e}"},
		},
		"access goes first, without what is immutable or output-only": {
			cluster, "releaseChannel.channel: STABLE, " + ipEndpoints + ": {enablePublicEndpoint: false, privateEndpointSubnetwork: t}",
			ipEndpoints + ": {enabled: true, enablePublicEndpoint: true, publicEndpoint: 192.0.2.1, privateEndpointSubnetwork: s}",
			[]string{
				"clusters.update update.desiredControlPlaneEndpointsConfig.ipEndpointsConfig: {enabled: true, enablePublicEndpoint: false, privateEndpointSubnetwork: s}",
				"clusters.update update.desiredReleaseChannel.channel: STABLE",
			},
		},
		"network policy goes on after its add-on": {
			cluster, "networkPolicy.enabled: true, addonsConfig.networkPolicyConfig.disabled: false", "addonsConfig.networkPolicyConfig.disabled: true",
			[]string{"clusters.update update.desiredAddonsConfig.networkPolicyConfig.disabled: false", "clusters.setNetworkPolicy networkPolicy.enabled: true"},
		},
		"and off before it": {
			cluster, "networkPolicy.enabled: false, addonsConfig.networkPolicyConfig.disabled: true", "networkPolicy.enabled: true, addonsConfig.networkPolicyConfig: {}",
			[]string{"clusters.setNetworkPolicy networkPolicy.enabled: false", "clusters.update update.desiredAddonsConfig.networkPolicyConfig.disabled: true"},
		},
		"GKE's taints stay": {
			pool, taints + ": [{key: a}]", taints + ": [{key: b}, {key: nvidia.com/gpu}], etag: e",
			[]string{"nodePools.update taints.taints: [{key: a}, {key: nvidia.com/gpu}], etag: e"},
		},
		"total limits replace zonal ones": {
			pool, "autoscaling.totalMaxNodeCount: 9", "autoscaling: {enabled: true, minNodeCount: 1, maxNodeCount: 3}",
			[]string{"nodePools.setAutoscaling autoscaling: {enabled: true, totalMaxNodeCount: 9}"},
		},
		"autoscaling goes off with its limits": {
			pool, "autoscaling.enabled: false", "autoscaling: {enabled: true, maxNodeCount: 3}", []string{"nodePools.setAutoscaling autoscaling.enabled: false"},
		},
		"surge settings go before what recreates nodes": {
			pool, "config.machineType: m, upgradeSettings.maxSurge: 2, management.autoRepair: true", "upgradeSettings.maxUnavailable: 1, management.autoUpgrade: true",
			[]string{
				"nodePools.setManagement management: {autoRepair: true, autoUpgrade: true}",
				"nodePools.update upgradeSettings: {maxSurge: 2, maxUnavailable: 1}", "nodePools.update machineType: m",
			},
		},
	} {
		t.Run(name, func(t *testing.T) {
			in := input(t, tc.kind, tc.spec, tc.live)
			var got, want []string
			for _, call := range diff.Calls(in, diff.Compare(in).Changes) {
				got = append(got, call.Method+" "+diff.Encode(call.Body))
			}
			for _, call := range tc.want {
				method, body, _ := strings.Cut(call, " ")
				want = append(want, method+" "+diff.Encode(obj(t, body)))
			}
			if delta := cmp.Diff(want, got); delta != "" {
				t.Error(delta)
			}
		})
	}
}

func TestAHeldBackChangeDoesNotRideAlong(t *testing.T) {
	in := input(t, gkeCluster, "addonsConfig: {dnsCacheConfig: {enabled: true}, httpLoadBalancing: {disabled: true}}", "")
	calls := diff.Calls(in, []diff.Change{{Path: "addonsConfig.httpLoadBalancing.disabled", Effect: diff.InPlace}})
	if delta := cmp.Diff(obj(t, "update.desiredAddonsConfig.httpLoadBalancing.disabled: true"), calls[0].Body); delta != "" {
		t.Error(delta)
	}
}

func TestAClusterIsCreatedWithPoolsOrACount(t *testing.T) {
	for spec, want := range map[string]string{
		"":                        "initialNodeCount: 1",
		"initialNodeCount: 3":     "initialNodeCount: 3",
		"autopilot.enabled: true": "autopilot: {enabled: true}",
		"nodePools: [{name: a}], initialNodeCount: 3, nodeConfig: {spot: true}": "nodePools: [{name: a}]",
	} {
		got := diff.Creation(input(t, gkeCluster, spec, "")).Body
		if want := obj(t, "cluster: {name: n, "+want+"}"); diff.Encode(got) != diff.Encode(want) {
			t.Errorf("{%s}: got %v, want %v", spec, got, want)
		}
	}
}

func TestGKESnapshot(t *testing.T) {
	for _, tc := range []struct {
		kind       diff.Target
		live, want string
	}{
		{
			gkeCluster,
			"nodePools: [{name: a}], nodeConfig.spot: true, masterAuth.username: u, etag: e, currentNodeCount: 3, currentMasterVersion: v, network: n",
			"currentMasterVersion: v, network: n",
		},
		{gkeNodePool, "initialNodeCount: 3, autoscaling.enabled: true, status: RUNNING", "autoscaling.enabled: true"},
		{gkeNodePool, "initialNodeCount: 3", "initialNodeCount: 3"},
	} {
		if delta := cmp.Diff(obj(t, tc.want), tc.kind.Snapshot(obj(t, tc.live))); delta != "" {
			t.Error(delta)
		}
	}
}
