package service_test

import (
	"testing"

	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/schema"
)

// rebuildCase gives a read, and members that the request to rebuild it must have. A null must be absent.
type rebuildCase struct{ name, live, want string }

func checkRebuilds(t *testing.T, kind diff.Target, member string, cases []rebuildCase) {
	t.Helper()
	for _, tc := range cases {
		t.Run(tc.name, func(t *testing.T) {
			in := input(t, kind, "", "name: n, "+tc.live)
			in.Spec = in.Rebuilt(in.Snapshot(in.Live))
			sent := diff.Object(diff.Creation(in).Body[member])
			var check func(path string, want any)
			check = func(path string, want any) {
				for key, member := range diff.Object(want) {
					check(diff.Join(path, key), member)
				}
				if got := schema.Get(sent, path); diff.Object(want) == nil && diff.Encode(got) != diff.Encode(want) {
					t.Errorf("%s is %s, want %s", path, diff.Encode(got), diff.Encode(want))
				}
			}
			check("", obj(t, tc.want))
		})
	}
}

func TestWhatRebuildsACluster(t *testing.T) {
	const (
		subnet    = ipEndpoints + ".privateEndpointSubnetwork: "
		ownSubnet = "projects/p/regions/r/subnetworks/gke-n-0123abcd-pe-subnet"
		private   = masterRange + ": 172.16.0.0/28, "
		pods      = "ipAllocationPolicy: {useIpAliases: true, clusterIpv4CidrBlock: 10.8.0.0/14}, ipAllocationPolicy.clusterSecondaryRangeName: "
		account   = provisioned + ".serviceAccount: nodes@example.com, "
		port      = nodeDefaults + ".nodeKubeletConfig" + readOnlyPort
		google    = endpointNetworks + ".gcpPublicCidrsAccessEnabled: false"
		noMetrics = "monitoringConfig.componentConfig.enableComponents: []"
	)
	checkRebuilds(t, gkeCluster, "cluster", []rebuildCase{
		{"GKE's endpoint subnet", private + subnet + ownSubnet, private + subnet + "null"},
		{"the same in the older field", private + endpointSubnetworks[0] + ": " + ownSubnet, private + endpointSubnetworks[0] + ": null"},
		{"the user's endpoint subnet", private + subnet + "gke-pe-subnet", masterRange + ": null, " + subnet + "gke-pe-subnet"},
		{"GKE's range", pods + "gke-n-pods-0123abcd", pods + "null"},
		{"the user's range", pods + "gke-pods", "ipAllocationPolicy: {clusterSecondaryRangeName: gke-pods, clusterIpv4CidrBlock: null}"},
		{"another cluster's range", pods + "gke-m-pods-0123abcd", "ipAllocationPolicy.clusterSecondaryRangeName: gke-m-pods-0123abcd"},
		{
			"routes", "clusterIpv4Cidr: 10.8.0.0/14, defaultMaxPodsConstraint.maxPodsPerNode: '110'",
			"clusterIpv4Cidr: 10.8.0.0/14, ipAllocationPolicy.useRoutes: true, defaultMaxPodsConstraint: null",
		},
		{
			"Autopilot",
			account + "autopilot.enabled: true, autoscaling: {enableNodeAutoprovisioning: true, resourceLimits: [{resourceType: cpu}]}, " +
				"defaultMaxPodsConstraint.maxPodsPerNode: '110', workloadIdentityConfig.workloadPool: w, addonsConfig.gkeBackupAgentConfig.enabled: true",
			account + "autoscaling: {enableNodeAutoprovisioning: null, resourceLimits: null}, defaultMaxPodsConstraint: null, workloadIdentityConfig: null, " +
				"shieldedNodes: null, addonsConfig.gkeBackupAgentConfig.enabled: true, " + port + ": null, " + autoKubelet + readOnlyPort + ": false",
		},
		{"no channel", "releaseChannel: {}", "releaseChannel.channel: UNSPECIFIED"},
		{"what is on stays on", "releaseChannel.channel: STABLE, shieldedNodes.enabled: true", "releaseChannel.channel: STABLE, shieldedNodes.enabled: true"},
		{"no shielded nodes", "shieldedNodes: {}", "shieldedNodes.enabled: false"},
		{"no read-only port", port + ": false", port + ": false"},
		{"no insecure bindings", "rbacBindingConfig: {}", "rbacBindingConfig.enableInsecureBindingSystemUnauthenticated: false"},
		{"closed to Google Cloud", endpointNetworks + ".enabled: true, " + google, google + ", " + masterNetworks + ": null"},
		{"an add-on that is on when empty", "addonsConfig.networkPolicyConfig: {}", "addonsConfig.networkPolicyConfig.disabled: false"},
		{"no metrics", "monitoringService: none, monitoringConfig.managedPrometheusConfig.enabled: true", "monitoringService: null, " + noMetrics},
		{"unmanaged new pools", "autoscaling.enableNodeAutoprovisioning: true", provisioned + ".management: {autoRepair: false, autoUpgrade: false}"},
	})
}

func TestWhatRebuildsAPool(t *testing.T) {
	const (
		image = "config.nodeImageConfig.image: "
		port  = "config.kubeletConfig" + readOnlyPort + ": false"
	)
	checkRebuilds(t, gkeNodePool, "nodePool", []rebuildCase{
		{"unmanaged", "management: {}", "management: {autoRepair: false, autoUpgrade: false}"},
		{"no integrity monitoring", "config.shieldedInstanceConfig: {}", "config.shieldedInstanceConfig.enableIntegrityMonitoring: false"},
		{"no read-only port", port, port},
		{"Windows", "config.imageType: WINDOWS_LTSC_CONTAINERD", "config.kubeletConfig: null"},
		{"privacy is left to the cluster", "networkConfig: {}", "networkConfig.enablePrivateNodes: null"},
		{"GKE's range", "networkConfig.podRange: gke-c-pods-0123abcd", "networkConfig.podRange: null"},
		{"the user's range", "networkConfig.podRange: gke-more-pods", "networkConfig.podRange: gke-more-pods"},
		{"GKE's image", "config.imageType: COS_CONTAINERD, " + image + "old", image + "null"},
		{"the user's image", "config.imageType: CUSTOM_CONTAINERD, " + image + "mine", image + "mine"},
	})
}
