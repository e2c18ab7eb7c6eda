package gkeclient

import (
	"cmp"
	"context"
	"slices"
	"strings"

	container "google.golang.org/api/container/v1"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/google/gcp"
	"github.com/holdfast/holdfast/internal/service/gke"
	"github.com/holdfast/holdfast/internal/service/kms"
	"github.com/holdfast/holdfast/internal/service/project"
)

// List returns a project's clusters in every location, with their pools. The API has no pages.
func (s *Service) List(ctx context.Context, project string) (cloud.Listing, error) {
	var raw struct {
		Clusters []map[string]any `json:"clusters"`
	}
	list, err := gcp.Raw(ctx, &raw, s.api.Clusters.List(locationName(resource.Ref{Project: project, Location: "-"})))
	if err != nil {
		return cloud.Listing{}, classify(err)
	}
	listing := cloud.Listing{Unreachable: list.MissingZones}
	for i, cluster := range list.Clusters {
		ref := resource.Ref{Kind: gke.Cluster, Project: project, Location: cmp.Or(cluster.Location, cluster.Zone), Name: cluster.Name}
		listing.Resources = append(listing.Resources, clusterResource(ref, cluster, raw.Clusters[i]))
	}
	return listing, nil
}

// Get reads a cluster, with its pools.
func (s *Service) Get(ctx context.Context, root resource.Ref) (cloud.Resource, error) {
	var raw map[string]any
	cluster, err := gcp.Raw(ctx, &raw, s.api.Clusters.Get(clusterName(root)))
	if err != nil {
		return cloud.Resource{}, classify(err)
	}
	if cluster == nil || cluster.Name == "" {
		return cloud.Resource{}, gcp.Failure(cloud.Uncertain, "the reply for %s holds no cluster", root)
	}
	return clusterResource(root, cluster, raw), nil
}

// Children returns the pools that came with the cluster.
func (*Service) Children(_ context.Context, parent cloud.Resource) ([]cloud.Resource, error) {
	return parent.Children, nil
}

// Saved converts a cluster's saved description to a resource.
func Saved(ref resource.Ref, raw map[string]any) cloud.Resource {
	if pools, listed := raw["nodePools"].([]any); listed {
		raw["nodePools"] = slices.DeleteFunc(pools, func(pool any) bool { return diff.Object(pool) == nil })
	}
	return clusterResource(ref, gcp.Typed[container.Cluster](raw), raw)
}

func clusterResource(ref resource.Ref, cluster *container.Cluster, raw map[string]any) cloud.Resource {
	delete(raw, "masterAuth")
	live := cloud.Resource{Ref: ref, Raw: raw, CreateTime: gcp.ParseTime(cluster.CreateTime), Embedded: true}
	live.Phase, live.Message = condition(cluster.Status, cluster.StatusMessage, cluster.Conditions)
	addNeeds(&live, cluster)
	autopilot := cluster.Autopilot != nil && cluster.Autopilot.Enabled
	live.ManagesChildren = autopilot
	for i, pool := range cluster.NodePools {
		child := cloud.Resource{
			Ref:       ref.Child(gke.NodePool, pool.Name),
			Raw:       diff.Object(diff.List(raw["nodePools"])[i]),
			Transient: autopilot || managedByGKE(pool),
		}
		child.Phase, child.Message = condition(pool.Status, pool.StatusMessage, pool.Conditions)
		live.Children = append(live.Children, child)
	}
	// The API promises no order, and the sweep compares digests.
	slices.SortFunc(live.Children, func(a, b cloud.Resource) int { return strings.Compare(a.Ref.Name, b.Ref.Name) })
	return live
}

// addNeeds gives a cluster its keys and, if it has a key condition, a suspension. GKE names keys, and seldom their versions.
func addNeeds(live *cloud.Resource, cluster *container.Cluster) {
	secrets := cmp.Or(cluster.DatabaseEncryption, &container.DatabaseEncryption{})
	var names []string
	// GKE may go on showing the key's name once it has decrypted everything.
	if secrets.State != "DECRYPTED" {
		names = append(names, secrets.KeyName)
	}
	names = append(names, secrets.DecryptionKeys...)
	if own := cluster.UserManagedKeysConfig; own != nil {
		names = slices.Concat(names, []string{own.ControlPlaneDiskEncryptionKey, own.GkeopsEtcdBackupEncryptionKey}, own.ServiceAccountSigningKeys)
	}
	for _, pool := range cluster.NodePools {
		names = append(names, cmp.Or(pool.Config, &container.NodeConfig{}).BootDiskKmsKey)
	}
	var needs []cloud.Need
	for _, name := range names {
		if need := kms.Need(name); need.Name != "" && !slices.Contains(needs, need) {
			needs = append(needs, need)
		}
	}
	live.Needs = slices.SortedFunc(slices.Values(needs), func(a, b cloud.Need) int { return strings.Compare(a.Name, b.Name) })
	for _, condition := range cluster.Conditions {
		if !strings.HasPrefix(condition.Code, "CLOUD_KMS_KEY_") {
			continue
		}
		// The condition is about the key for Secrets, which comes first.
		cause := append(needs, project.UnknownNeed(live.Ref.Project))[0]
		live.Suspension = &cloud.Suspension{Reason: gcp.Cut(condition.Code), Causes: []cloud.Need{cause}}
	}
}

func managedByGKE(pool *container.NodePool) bool {
	autoprovisioned := pool.Autoscaling != nil && pool.Autoscaling.Autoprovisioned
	return autoprovisioned || pool.AutopilotConfig != nil && pool.AutopilotConfig.Enabled
}

// condition gives a cluster's or a pool's phase and, if it is unhealthy, GKE's explanation.
func condition(status, message string, conditions []*container.StatusCondition) (cloud.Phase, string) {
	switch status {
	case "RUNNING":
		return cloud.Ready, ""
	case "PROVISIONING":
		return cloud.Creating, ""
	case "STOPPING":
		return cloud.Deleting, ""
	case "ERROR", "DEGRADED", "RUNNING_WITH_ERROR":
		reasons := []string{status, message}
		for _, cause := range conditions {
			if reason := cmp.Or(cause.Message, cause.CanonicalCode, cause.Code); !slices.Contains(reasons, reason) {
				reasons = append(reasons, reason)
			}
		}
		return cloud.Unhealthy, gcp.Cut(strings.Join(slices.DeleteFunc(reasons, func(reason string) bool { return reason == "" }), ": "))
	}
	// Writes wait while GKE is reconciling, and in any state that is newer than this code.
	return cloud.Busy, ""
}
