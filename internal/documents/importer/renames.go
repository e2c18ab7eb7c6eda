package importer

import (
	"cmp"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/core/resource"
)

// renames give the API's path for a field that Terraform names otherwise. Config Connector and upjet inherit its names.
// A row applies within any object that has the path on the left and lacks the name on the right.
// A path that ends in a dot is that of an object in which the field keeps its name.
var renames = foldRenames(map[string][]string{
	// Cloud SQL
	"dataDiskSizeGb":              {"diskSize"},
	"dataDiskType":                {"diskType"},
	"storageAutoResize":           {"diskAutoresize"},
	"storageAutoResizeLimit":      {"diskAutoresizeLimit"},
	"denyMaintenancePeriods":      {"denyMaintenancePeriod"},
	"crashSafeReplicationEnabled": {"crashSafeReplication"},
	"settingsVersion":             {"version"},
	"consumerProject":             {"consumerServiceProjectId"},
	"masterInstanceName":          {"masterInstance"},
	"failoverDrReplicaName":       {"failoverDrReplica"},

	"diskEncryptionConfiguration.kmsKeyName": {"encryptionKeyName", "encryptionKMSCryptoKey"},
	"mysqlReplicaConfiguration.": {
		"caCertificate", "clientCertificate", "connectRetryInterval", "dumpFilePath", "masterHeartbeatPeriod", "sslCipher", "username",
		"verifyServerCertificate",
	},

	// Clusters
	"locations":                        {"nodeLocations", "additionalZones"},
	"initialClusterVersion":            {"minMasterVersion"},
	"currentNodeVersion":               {"nodeVersion"},
	"resourceLabels":                   {"effectiveLabels"},
	"autopilot.enabled":                {"enableAutopilot"},
	"autopilot.workloadPolicyConfig.":  {"allowNetAdmin"},
	"legacyAbac.enabled":               {"enableLegacyAbac"},
	"shieldedNodes.enabled":            {"enableShieldedNodes"},
	"binaryAuthorization.enabled":      {"enableBinaryAuthorization"},
	"autoscaling":                      {"clusterAutoscaling"},
	"enableNodeAutoprovisioning":       {"enabled"},
	"autoprovisioningNodePoolDefaults": {"autoProvisioningDefaults"},
	"ipAllocationPolicy":               {"networkingMode"},
	"defaultMaxPodsConstraint":         {"defaultMaxPodsPerNode"},
	"componentConfig.":                 {"enableComponents"},
	"managedPrometheusConfig":          {"managedPrometheus"},
	"window.":                          {"dailyMaintenanceWindow", "recurringWindow", "startTime", "endTime"},
	"window.maintenanceExclusions":     {"maintenanceExclusion"},
	"maintenanceExclusionOptions":      {"exclusionOptions"},
	"disable":                          {"disabled"},
	"diskSizeGb":                       {"diskSize"},
	"consumptionMeteringConfig":        {"enableResourceConsumptionMetering"},
	"additionalIpRangesConfigs":        {"additionalIpRangesConfig"},
	"workloadPool":                     {"identityNamespace"},
	"nodeKubeletConfig.":               {"insecureKubeletReadonlyPortEnabled"},
	"networkConfig.": {
		"datapathProvider", "defaultSnatStatus", "dnsConfig", "gatewayApiConfig", "enableIntranodeVisibility", "enableL4IlbSubsetting",
		"enableMultiNetworking", "enableFqdnNetworkPolicy", "enableCiliumClusterwideNetworkPolicy", "disableL4LbFirewallReconciliation",
		"inTransitEncryptionConfig", "privateIpv6GoogleAccess", "serviceExternalIpsConfig", "networkPerformanceConfig",
	},

	// Node pools, and a cluster's nodeConfig
	"config":                      {"nodeConfig"},
	"initialNodeCount":            {"nodeCount"},
	"maxPodsConstraint":           {"maxPodsPerNode"},
	"taints":                      {"taint"},
	"accelerators":                {"guestAccelerator"},
	"acceleratorType":             {"type"},
	"acceleratorCount":            {"count"},
	"loggingConfig.variantConfig": {"loggingVariant"},
	"nodeAffinities":              {"nodeAffinity"},
	"hugepages":                   {"hugepagesConfig"},
	"bootDiskKmsKey":              {"bootDiskKMSCryptoKey"},
	"type":                        {"sandboxType"},
	"mode":                        {"nodeMetadata"},
})

// foldRenames turns the table round, to be looked up by a tool's name.
func foldRenames(table map[string][]string) map[string][][]string {
	paths := map[string][][]string{}
	for path, toolNames := range table {
		for _, name := range toolNames {
			steps := strings.Split(path, ".")
			steps[len(steps)-1] = cmp.Or(steps[len(steps)-1], name)
			paths[fold(name)] = append(paths[fold(name)], steps)
		}
	}
	return paths
}

// reshapes convert the values that differ from the API's in more than name.
var reshapes = map[string]func(*resource.Node) *resource.Node{
	fold("networkingMode"):       networkingMode,
	fold("maintenanceExclusion"): keyedExclusions,
	fold("nodeMetadata"):         metadataMode,
}

// metadataMode leaves SECURE as it is, to be refused: concealment has no mode.
func metadataMode(older *resource.Node) *resource.Node {
	modes := map[string]string{"GKE_METADATA_SERVER": "GKE_METADATA", "EXPOSE": "GCE_METADATA", "UNSPECIFIED": "MODE_UNSPECIFIED"}
	if mode := modes[strings.ToUpper(older.Text)]; mode != "" {
		return resource.TextNode(older.Line, mode)
	}
	return older
}

func networkingMode(mode *resource.Node) *resource.Node {
	flag, known := map[string]string{"VPC_NATIVE": "useIpAliases", "ROUTES": "useRoutes"}[strings.ToUpper(mode.Text)]
	if !known {
		return mode
	}
	return &resource.Node{Line: mode.Line, Fields: map[string]*resource.Node{flag: resource.TextNode(mode.Line, "true")}}
}

func keyedExclusions(list *resource.Node) *resource.Node {
	if list.Items == nil {
		return list
	}
	keyed := &resource.Node{Line: list.Line, Fields: map[string]*resource.Node{}}
	for _, exclusion := range list.Items {
		rest, name := &resource.Node{Line: exclusion.Line, Fields: map[string]*resource.Node{}}, ""
		for key, value := range exclusion.Fields {
			if fold(key) == "exclusionname" {
				name = value.Text
			} else {
				rest.Fields[key] = value
			}
		}
		if name == "" || keyed.Fields[name] != nil {
			return list
		}
		keyed.Fields[name] = rest
	}
	return keyed
}

// enabledByPresence are the blocks that switch their feature on by being there, where the API wants enabled: true.
var enabledByPresence = nameSet("masterAuthorizedNetworksConfig", "autoscaling")

// instructions tell a tool what to do. They describe nothing that could be read back.
var instructions = nameSet(
	"clone", "cloneSource", "restoreBackupContext", "pointInTimeRestoreContext", "backupdrBackup", "finalBackupDescription",
	"deletionPolicy", "namePrefix", "ignoreNodeCountChanges",
)

// secrets are dropped wherever they stand. A registry's headers carry its credentials.
var secrets = nameSet(
	"password", "passwordSecretRef", "passwordWo", "passwordWoVersion", "passwordWoSecretRef",
	"rootPassword", "rootPasswordSecretRef", "rootPasswordWo", "rootPasswordWoVersion", "rootPasswordWoSecretRef",
	"clientKey", "clientKeySecretRef", "header",
)

// fold removes what the tools disagree on in a field's name.
func fold(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "")) }

// names is a set of field names or paths, in any tool's spelling.
type names []string

func nameSet(members ...string) names {
	for i, member := range members {
		members[i] = fold(member)
	}
	return members
}

func (s names) has(name string) bool { return slices.Contains(s, fold(name)) }
