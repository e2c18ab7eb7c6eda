package fakegke

import (
	"maps"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/sandbox/fakeapi/tree"
)

// clusterEdit changes doc, a copy of the cluster, as a request asks.
type clusterEdit func(doc, sent object) error

// editsCluster checks an edit at once, and stores it when its operation ends.
func editsCluster(edit clusterEdit) func(*Server, *call) (any, error) {
	return func(s *Server, c *call) (any, error) {
		cl, _, err := s.findIdle(c.target)
		if err != nil {
			return nil, err
		}
		if cl.doc["status"] == errored {
			return nil, failedPrecondition("Cluster %s is in state ERROR and can only be deleted.", cl.name.Cluster)
		}
		doc := tree.Clone(cl.doc)
		if err := edit(doc, tree.Clone(c.Sent)); err != nil {
			return nil, err
		}
		if err := normaliseCluster(cl.name, cl.doc, doc); err != nil {
			return nil, err
		}
		return s.start(c, cl, work{takes: updateTakes, done: func() {
			if tree.Differ(cl.doc, doc, "locations") {
				for _, pool := range cl.pools {
					pool["locations"] = doc["locations"]
				}
			}
			// The status may have changed while the operation ran.
			for _, field := range []string{"status", "statusMessage", "conditions"} {
				tree.Set(doc, field, cl.doc[field])
			}
			cl.doc = doc
		}})
	}
}

func setLabels(doc, sent object) error {
	if sent["labelFingerprint"] != doc["labelFingerprint"] {
		return failedPrecondition("Labels could not be set due to fingerprint mismatch.")
	}
	doc["resourceLabels"] = sent["resourceLabels"]
	return nil
}

func setMaintenancePolicy(doc, sent object) error {
	const version = "maintenancePolicy.resourceVersion"
	if v := tree.Text(sent, version); v != "" && v != tree.Text(doc, version) {
		return failedPrecondition("The maintenance policy's resourceVersion is not the current one.")
	}
	doc["maintenancePolicy"] = sent["maintenancePolicy"]
	return nil
}

func setNetworkPolicy(doc, sent object) error {
	if sent["networkPolicy"] == nil {
		return invalid("network_policy must be specified.")
	}
	if tree.IsTrue(sent, "networkPolicy.enabled") && tree.IsTrue(doc, "addonsConfig.networkPolicyConfig.disabled") {
		return invalid("The network policy addon must be enabled before updating the nodes.")
	}
	doc["networkPolicy"] = sent["networkPolicy"]
	return nil
}

func setLegacyAbac(doc, sent object) error {
	doc["legacyAbac"] = object{"enabled": sent["enabled"]}
	return nil
}

// updateCluster accepts one change a call, to the cluster or to one of its pools.
func (s *Server) updateCluster(c *call) (any, error) {
	cl, doc, err := s.findIdle(c.target)
	if err != nil {
		return nil, err
	}
	update := tree.Child(c.Sent, "update")
	if err := checkEtag(tree.Text(update, "etag"), etag(doc)); err != nil {
		return nil, err
	}
	changes := slices.DeleteFunc(tree.Keys(update), func(key string) bool {
		unset := update[key] == nil || update[key] == ""
		return unset || key == "etag" || key == "desiredNodePoolId"
	})
	if len(changes) != 1 && !slices.Equal(changes, []string{"desiredLoggingService", "desiredMonitoringService"}) {
		return nil, invalid("Exactly one field must be specified in an update, and this has %d.", len(changes))
	}
	if field, forPool := poolUpdates[changes[0]]; forPool {
		pool := tree.Text(update, "desiredNodePoolId")
		if pool == "" && len(cl.pools) != 1 {
			return nil, invalid("desired_node_pool_id must be specified unless the cluster has one node pool.")
		} else if pool == "" {
			pool = tree.Text(cl.pools[0], "name")
		}
		return s.editPool(c, c.target.WithPool(pool), object{field: update[changes[0]]}, updatePool)
	}
	if changes[0] == "desiredMasterVersion" {
		c.route.kind = "UPGRADE_MASTER"
	}
	return editsCluster(func(doc, sent object) error {
		for _, key := range changes {
			if err := applyUpdate(doc, key, tree.Get(sent, "update."+key)); err != nil {
				return err
			}
		}
		return nil
	})(s, c)
}

// poolUpdates maps a field of a cluster's update to the equivalent field of a pool's update.
var poolUpdates = map[string]string{"desiredNodePoolAutoscaling": "autoscaling", "desiredNodeVersion": "nodeVersion", "desiredImageType": "imageType"}

// clusterUpdates gives the field that each part of an update replaces.
var clusterUpdates = func() map[string]string {
	paths := map[string]string{
		"desiredClusterAutoscaling":      "autoscaling",
		"desiredPrivateIpv6GoogleAccess": "networkConfig.privateIpv6GoogleAccess",
	}
	for _, path := range strings.Fields(`
		addonsConfig anonymousAuthenticationConfig authenticatorGroupsConfig binaryAuthorization controlPlaneEndpointsConfig
		costManagementConfig databaseEncryption identityServiceConfig locations loggingConfig loggingService
		masterAuthorizedNetworksConfig meshCertificates monitoringConfig monitoringService notificationConfig podAutoscaling
		rbacBindingConfig releaseChannel resourceUsageExportConfig secretManagerConfig securityPostureConfig shieldedNodes
		verticalPodAutoscaling workloadIdentityConfig ipAllocationPolicy.stackType networkConfig.defaultEnablePrivateNodes
		networkConfig.defaultSnatStatus networkConfig.dnsConfig networkConfig.gatewayApiConfig networkConfig.serviceExternalIpsConfig`) {
		field := path[strings.LastIndex(path, ".")+1:]
		paths["desired"+strings.ToUpper(field[:1])+field[1:]] = path
	}
	return paths
}()

func applyUpdate(doc object, key string, value any) error {
	switch path := clusterUpdates[key]; {
	case key == "desiredMasterVersion":
		return upgradeMaster(doc, value.(string))
	case key == "desiredL4ilbSubsettingConfig":
		tree.Set(doc, "networkConfig.enableL4ilbSubsetting", value.(object)["enabled"])
	case path == "":
		return invalid("The sandbox does not serve updates of %s.", key)
	case path == "addonsConfig", path == "monitoringConfig", path == "controlPlaneEndpointsConfig":
		// These fields are made of parts, and a part that is left out stays as it is.
		maps.Copy(tree.Child(doc, path), value.(object))
	default:
		tree.Set(doc, path, value)
	}
	return nil
}
