package sqlclient

import (
	"cmp"
	"context"
	"slices"
	"strings"

	sqladmin "google.golang.org/api/sqladmin/v1"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/google/gcp"
	"github.com/holdfast/holdfast/internal/service/cloudsql"
)

// rawList is a page of a list as the API sent it. Its items are in the same order as the generated client's.
type rawList struct {
	Items []map[string]any `json:"items"`
}

// List returns a project's instances.
func (s *Service) List(ctx context.Context, project string) (cloud.Listing, error) {
	var listing cloud.Listing
	call := s.api.Instances.List(project)
	for {
		var raw rawList
		page, err := gcp.Raw(ctx, &raw, call)
		if err != nil {
			return cloud.Listing{}, gcp.Classify(err)
		}
		for i, instance := range page.Items {
			listing.Resources = append(listing.Resources, instanceResource(project, instance, raw.Items[i]))
		}
		for _, warning := range page.Warnings {
			// Any warning may mean that instances are missing, whether or not it names a region.
			part := gcp.Cut(cmp.Or(warning.Region, "part of the project ("+cmp.Or(warning.Code, warning.Message)+")"))
			if !slices.Contains(listing.Unreachable, part) {
				listing.Unreachable = append(listing.Unreachable, part)
			}
		}
		if page.NextPageToken == "" {
			return listing, nil
		}
		call.PageToken(page.NextPageToken)
	}
}

// Get reads an instance.
func (s *Service) Get(ctx context.Context, root resource.Ref) (cloud.Resource, error) {
	var raw map[string]any
	instance, err := gcp.Raw(ctx, &raw, s.api.Instances.Get(root.Project, root.Name))
	failed := gcp.Classify(err)
	switch fault := cloud.FaultOf(failed); {
	case fault == cloud.Denied, fault == cloud.NotFound && !gcp.HasReason(err, "instanceDoesNotExist"):
		return s.find(ctx, root, failed)
	case failed != nil:
		return cloud.Resource{}, failed
	case instance == nil || instance.Name == "":
		return cloud.Resource{}, gcp.Failure(cloud.Uncertain, "the reply for %s holds no instance", root)
	}
	return instanceResource(root.Project, instance, raw), nil
}

// find lists the project to learn whether an instance exists, because Cloud SQL has been known to answer 403 for a missing instance.
func (s *Service) find(ctx context.Context, root resource.Ref, refusal error) (cloud.Resource, error) {
	listing, err := s.List(ctx, root.Project)
	i := slices.IndexFunc(listing.Resources, func(listed cloud.Resource) bool { return listed.Ref == root })
	switch {
	case i >= 0:
		return listing.Resources[i], nil
	case err == nil && len(listing.Unreachable) == 0:
		return cloud.Resource{}, gcp.Failure(cloud.NotFound, "%s is not among its project's instances", root)
	case cloud.FaultOf(refusal) == cloud.Denied && cloud.FaultOf(err) == cloud.Denied:
		return cloud.Resource{}, refusal
	}
	return cloud.Resource{}, gcp.Failure(cloud.Uncertain, "%s; no complete list could confirm whether the instance exists", refusal)
}

// Saved converts an instance's saved description to a resource.
func Saved(ref resource.Ref, raw map[string]any) cloud.Resource {
	return instanceResource(ref.Project, gcp.Typed[sqladmin.DatabaseInstance](raw), raw)
}

func instanceResource(project string, instance *sqladmin.DatabaseInstance, raw map[string]any) cloud.Resource {
	settings := cmp.Or(instance.Settings, &sqladmin.Settings{})
	delete(raw, "rootPassword")
	live := cloud.Resource{
		Ref:             resource.Ref{Kind: cloudsql.Instance, Project: project, Name: instance.Name},
		Raw:             raw,
		CreateTime:      gcp.ParseTime(instance.CreateTime),
		Phase:           phase(instance.State, settings.ActivationPolicy),
		Protectable:     true,
		Protected:       settings.DeletionProtectionEnabled,
		Role:            instance.MasterInstanceName,
		ManagesChildren: instance.MasterInstanceName != "",
		Retention:       retention(instance, settings),
	}
	live.Primary = cloudsql.PrimaryOf(live.Ref, raw)
	if cloud.IsExternal(cloudsql.Instance, raw) {
		live.Protectable, live.Retention = false, nil
	}
	if live.Phase == cloud.Unhealthy {
		live.Message = gcp.Cut(strings.Join(append([]string{instance.State}, instance.SuspensionReason...), ": "))
	}
	addNeeds(&live, instance)
	running := live.Phase == cloud.Ready || live.Phase == cloud.Busy
	hasDailyBackups := live.Retention != nil && live.Retention.Daily > 0 && !live.Retention.Vault
	if running && hasDailyBackups {
		live.BackupStart = settings.BackupConfiguration.StartTime
	}
	return live
}

func phase(state, activationPolicy string) cloud.Phase {
	switch state {
	case "RUNNABLE":
		if activationPolicy == "NEVER" {
			return cloud.Stopped
		}
		return cloud.Ready
	case "STOPPED": // gcloud prints this in place of RUNNABLE.
		return cloud.Stopped
	case "PENDING_CREATE":
		return cloud.Creating
	case "PENDING_DELETE":
		return cloud.Deleting
	case "FAILED", "SUSPENDED":
		return cloud.Unhealthy
	}
	// Writes wait during maintenance, repair, and any state that is newer than this code.
	return cloud.Busy
}

// OptionRestarts says, per database flag of root's version, whether changing it restarts the instance.
func (s *Service) OptionRestarts(ctx context.Context, root cloud.Resource) (map[string]bool, error) {
	list, err := s.api.Flags.List().DatabaseVersion(diff.Text(root.Raw["databaseVersion"])).Context(ctx).Do()
	if err != nil {
		return nil, gcp.Classify(err)
	}
	restarts := make(map[string]bool, len(list.Items))
	for _, flag := range list.Items {
		restarts[flag.Name] = restarts[flag.Name] || flag.RequiresRestart
	}
	return restarts, nil
}
