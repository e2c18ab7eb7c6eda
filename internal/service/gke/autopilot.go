package gke

import (
	"slices"

	"github.com/holdfast/holdfast/internal/core/diff"
)

const (
	setByAutopilot = "Autopilot fixes this setting. Declare the live value, or leave the field out."
	notOnAutopilot = "Autopilot does not have this feature. Declare the live value, or leave the field out."
)

// autopilotEffects block what Google's comparison of the two modes calls pre-configured, or offers only on Standard.
// The Filestore driver is left out, since the API lets an Autopilot cluster switch it off.
var autopilotEffects = []diff.EffectRule{
	diff.Blocked(setByAutopilot, diff.Both(isAutopilot, switchesOff), slices.Concat(
		diff.Members("", "shieldedNodes workloadIdentityConfig verticalPodAutoscaling autoscaling.enableNodeAutoprovisioning releaseChannel"),
		diff.Members("networkConfig", "gatewayApiConfig enableIntraNodeVisibility"),
		diff.Members("addonsConfig", "dnsCacheConfig gcePersistentDiskCsiDriverConfig gcsFuseCsiDriverConfig statefulHaConfig"),
		diff.Paths{prometheus + ".enabled", nodeDefaults + ".gcfsConfig"},
	)...),
	diff.Blocked(setByAutopilot, diff.Both(isAutopilot, diff.DesiredIs(true)),
		"addonsConfig.httpLoadBalancing.disabled", "addonsConfig.horizontalPodAutoscaling.disabled"),
	diff.Blocked(setByAutopilot, isAutopilot, slices.Concat(
		diff.Paths{"autoscaling.resourceLimits", "autoscaling.autoscalingProfile", nodeDefaults + ".nodeKubeletConfig", dns},
		diff.Members(provisioned, "diskSizeGb diskType imageType management minCpuPlatform shieldedInstanceConfig upgradeSettings"),
	)...),
	diff.Blocked(setByAutopilot, diff.Both(isAutopilot, diff.DesiredIs("none")), "loggingService", "monitoringService"),
	diff.Blocked("Autopilot always has system logs and metrics. Add SYSTEM_COMPONENTS to the list.", diff.Both(isAutopilot, lacksSystemComponents),
		"loggingConfig.componentConfig.enableComponents", "monitoringConfig.componentConfig.enableComponents"),
	diff.Blocked(notOnAutopilot, diff.Both(isAutopilot, diff.DesiredIsSet),
		"addonsConfig.configConnectorConfig", "networkPolicy.enabled", "legacyAbac", "resourceUsageExportConfig"),
	diff.Blocked(notOnAutopilot, diff.Both(isAutopilot, diff.DesiredIs(false)), cloudRun+".disabled", "addonsConfig.networkPolicyConfig.disabled"),
}

// autopilotPool blocks every field of a pool that Autopilot runs.
var autopilotPool = diff.Blocked("Autopilot manages this node pool, and GKE refuses any change to it. Remove the pool's document.", isAutopilotsPool,
	diff.Members("", "autoscaling config locations maintenancePolicy management networkConfig nodeDrainConfig upgradeSettings version")...)

var isAutopilot = diff.LiveHas("autopilot.enabled", true)

func isAutopilotsPool(f diff.Field) bool {
	return onAutopilot(f.In.Parent) || f.In.Now("autopilotConfig.enabled") == true
}

func lacksSystemComponents(f diff.Field) bool {
	return !slices.Contains(diff.List(f.Desired), any("SYSTEM_COMPONENTS"))
}
