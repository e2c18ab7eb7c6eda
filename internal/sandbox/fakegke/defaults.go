package fakegke

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/sandbox/fakeapi/tree"
)

// Defaults are by path, and apply where the whole path is absent. So an
// object that was sent with a false in it, and is stored as {}, stays so.
const (
	clusterDefaults = `{
		"addonsConfig.kubernetesDashboard": {"disabled": true},
		"addonsConfig.networkPolicyConfig": {"disabled": true},
		"anonymousAuthenticationConfig.mode": "ENABLED",
		"autopilot": {},
		"autoscaling.autoscalingProfile": "BALANCED",
		"binaryAuthorization": {},
		"controlPlaneEndpointsConfig.dnsEndpointConfig.allowExternalTraffic": false,
		"controlPlaneEndpointsConfig.ipEndpointsConfig.enabled": true,
		"controlPlaneEndpointsConfig.ipEndpointsConfig.enablePublicEndpoint": true,
		"controlPlaneEndpointsConfig.ipEndpointsConfig.privateEndpoint": "10.128.0.2",
		"controlPlaneEndpointsConfig.ipEndpointsConfig.publicEndpoint": "203.0.113.10",
		"controlPlaneEndpointsConfig.ipEndpointsConfig.authorizedNetworksConfig.gcpPublicCidrsAccessEnabled": true,
		"databaseEncryption.state": "DECRYPTED",
		"defaultMaxPodsConstraint.maxPodsPerNode": "110",
		"endpoint": "203.0.113.10",
		"enterpriseConfig.clusterTier": "STANDARD",
		"ipAllocationPolicy.stackType": "IPV4",
		"legacyAbac": {},
		"loggingConfig.componentConfig": {"enableComponents": ["SYSTEM_COMPONENTS", "WORKLOADS"]},
		"loggingService": "logging.googleapis.com/kubernetes",
		"masterAuth.clusterCaCertificate": "c2FuZGJveA==",
		"masterAuthorizedNetworksConfig.gcpPublicCidrsAccessEnabled": true,
		"monitoringConfig.componentConfig": {"enableComponents": ["SYSTEM_COMPONENTS", "STORAGE", "POD", "DEPLOYMENT", "KUBELET"]},
		"monitoringConfig.managedPrometheusConfig": {"enabled": true},
		"monitoringService": "monitoring.googleapis.com/kubernetes",
		"networkConfig.defaultSnatStatus": {},
		"networkConfig.serviceExternalIpsConfig": {},
		"nodePoolDefaults.nodeConfigDefaults.loggingConfig.variantConfig.variant": "DEFAULT",
		"notificationConfig.pubsub": {},
		"privateClusterConfig.privateEndpoint": "10.128.0.2",
		"privateClusterConfig.publicEndpoint": "203.0.113.10",
		"rbacBindingConfig": {"enableInsecureBindingSystemAuthenticated": true, "enableInsecureBindingSystemUnauthenticated": true},
		"releaseChannel": {"channel": "REGULAR"},
		"securityPostureConfig.mode": "BASIC",
		"shieldedNodes": {"enabled": true}
	}`
	autoprovisioningDefaults = `{
		"imageType": "COS_CONTAINERD",
		"management": {"autoRepair": true, "autoUpgrade": true},
		"oauthScopes": ["https://www.googleapis.com/auth/userinfo.email", "https://www.googleapis.com/auth/cloud-platform"],
		"serviceAccount": "default",
		"upgradeSettings.strategy": "SURGE"
	}`
	poolDefaults = `{
		"config.diskSizeGb": 100,
		"config.diskType": "pd-balanced",
		"config.effectiveCgroupMode": "EFFECTIVE_CGROUP_MODE_V2",
		"config.imageType": "COS_CONTAINERD",
		"config.kubeletConfig.insecureKubeletReadonlyPortEnabled": false,
		"config.kubeletConfig.maxParallelImagePulls": 2,
		"config.machineType": "e2-medium",
		"config.metadata.disable-legacy-endpoints": "true",
		"config.oauthScopes": [
			"https://www.googleapis.com/auth/devstorage.read_only", "https://www.googleapis.com/auth/logging.write",
			"https://www.googleapis.com/auth/monitoring", "https://www.googleapis.com/auth/service.management.readonly",
			"https://www.googleapis.com/auth/servicecontrol", "https://www.googleapis.com/auth/trace.append"],
		"config.resourceLabels.goog-gke-node-pool-provisioning-model": "on-demand",
		"config.serviceAccount": "default",
		"config.shieldedInstanceConfig": {"enableIntegrityMonitoring": true},
		"config.windowsNodeConfig": {},
		"management": {"autoRepair": true, "autoUpgrade": true},
		"podIpv4CidrSize": 24,
		"upgradeSettings": {"maxSurge": 1},
		"upgradeSettings.strategy": "SURGE"
	}`
)

func applyDefaults(doc object, defaults string) {
	values := tree.Parse([]byte(defaults))
	for _, path := range tree.Keys(values) {
		tree.SetDefault(doc, path, values[path])
	}
}

var (
	// usersMaps hold the user's own keys, whose values may be empty.
	usersMaps = []string{"labels", "resourceLabels", "metadata", "sysctls"}
	// keptFalse fields are optional in the protocol, so false differs from unset.
	keptFalse = []string{
		"allowExternalTraffic", "enableK8sCertsViaDns", "enableK8sTokensViaDns", "enablePublicEndpoint", "gcpPublicCidrsAccessEnabled",
		"insecureKubeletReadonlyPortEnabled", "defaultEnablePrivateNodes", "cpuCfsQuota", "enableNestedVirtualization",
	}
)

// dropZeros removes what protobuf's JSON leaves out. An emptied object stays, but not an empty map.
func dropZeros(parent string, o object) {
	for key, value := range o {
		nested, isObject := value.(object)
		keepsFalse := slices.Contains(keptFalse, key) || parent == "ipEndpointsConfig" && key == "enabled"
		switch {
		case value == false && keepsFalse:
		case isZero(value), isObject && len(nested) == 0 && slices.Contains(usersMaps, key):
			delete(o, key)
		case isObject && !slices.Contains(usersMaps, key):
			dropZeros(key, nested)
		}
		for _, item := range tree.List(o, key) {
			if nested, ok := item.(object); ok {
				dropZeros(key, nested)
			}
		}
	}
}

func isZero(value any) bool {
	switch v := value.(type) {
	case string:
		return v == "" || v == "NO_UPGRADES" || strings.HasSuffix(v, "UNSPECIFIED")
	case []any:
		return len(v) == 0
	}
	return value == nil || value == false || value == json.Number("0")
}

const autopilotDefaults = `{
	"addonsConfig.dnsCacheConfig": {"enabled": true},
	"addonsConfig.gcpFilestoreCsiDriverConfig": {"enabled": true},
	"autoscaling.autoscalingProfile": "OPTIMIZE_UTILIZATION",
	"autoscaling.enableNodeAutoprovisioning": true,
	"autoscaling.resourceLimits": [{"resourceType": "cpu", "maximum": "1000000000"}, {"resourceType": "memory", "maximum": "1000000000"}],
	"networkConfig.datapathProvider": "ADVANCED_DATAPATH",
	"networkConfig.enableIntraNodeVisibility": true,
	"verticalPodAutoscaling": {"enabled": true}
}`

// notOnAutopilot lists the fields that a new Autopilot cluster may not set, although a read shows most of them.
// The list follows Terraform's provider, which may be stricter than the service.
var notOnAutopilot = []string{
	"addonsConfig.dnsCacheConfig", "addonsConfig.networkPolicyConfig", "addonsConfig.statefulHaConfig",
	"autoscaling.enableNodeAutoprovisioning", "autoscaling.resourceLimits", "defaultMaxPodsConstraint",
	"networkConfig.enableIntraNodeVisibility", "networkPolicy", "nodePoolDefaults.nodeConfigDefaults.nodeKubeletConfig", "workloadIdentityConfig",
}

// fillAutopilot refuses the fields that Autopilot manages, and then sets Autopilot's values.
func fillAutopilot(n Name, doc object) error {
	if !tree.IsTrue(doc, "autopilot.enabled") {
		return nil
	}
	for _, path := range notOnAutopilot {
		if !isEmpty(tree.Get(doc, path)) {
			return invalid("Setting %s is not allowed on GKE Autopilot clusters.", path)
		}
	}
	for _, path := range []string{"releaseChannel", "shieldedNodes"} {
		if doc[path] != nil && isEmpty(doc[path]) {
			return invalid("Autopilot clusters cannot switch off %s.", path)
		}
	}
	applyDefaults(doc, autopilotDefaults)
	tree.Set(doc, "workloadIdentityConfig.workloadPool", n.Project+".svc.id.goog")
	return nil
}

func isEmpty(value any) bool {
	members, isObject := value.(object)
	return value == nil || isObject && len(members) == 0
}
