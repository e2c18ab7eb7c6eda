package sqlclient

import (
	"context"
	"regexp"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/google/gcp"
	"github.com/holdfast/holdfast/internal/service/cloudsql"
)

// VaultAPI is the one call to Backup and DR, which only holdfast recover makes. A sandbox serves it beside Cloud SQL's calls.
var VaultAPI = gcp.API{URL: "https://backupdr.googleapis.com/", ReadOnly: true, AllowedCalls: []gcp.AllowedCall{
	gcp.Read("backups.get", projectPath+"/locations/{location}/backupVaults/{vault}/dataSources/{source}/backups/{backup}", "backupdr.bvbackups.get"),
}}

var (
	vaultBackupName = regexp.MustCompile(`^projects/([^/]+)/locations/([^/]+)/backupVaults/([^/]+)/dataSources/([^/]+)/backups/([^/]+)$`)
	sourceInstance  = regexp.MustCompile(`projects/([^/]+)/instances/([^/]+)$`)
)

// VaultBackup reads a backup in a vault, whose name shows neither its instance nor its time.
func (s *Service) VaultBackup(ctx context.Context, name string) (of cloud.Resource, backup cloud.Backup, _ error) {
	parts := vaultBackupName.FindStringSubmatch(name)
	if parts == nil {
		return of, backup, gcp.Failure(cloud.NotFound, "%q is not the name of a vault's backup", name)
	}
	var reply struct {
		ConsistencyTime                  string
		CloudSQLInstanceBackupProperties struct{ SourceInstance, InstanceCreateTime string }
	}
	client, err := s.endpoint.Connect(ctx, VaultAPI)
	if err == nil {
		names := map[string]string{"project": parts[1], "location": parts[2], "vault": parts[3], "source": parts[4], "backup": parts[5]}
		err = client.Send(ctx, gcp.Request{Name: "backups.get", Names: names}, &reply)
	}
	if err != nil {
		return of, backup, gcp.Classify(err)
	}
	properties := reply.CloudSQLInstanceBackupProperties
	source, taken := sourceInstance.FindStringSubmatch(properties.SourceInstance), gcp.ParseTime(reply.ConsistencyTime)
	if source == nil || taken.IsZero() {
		return of, backup, gcp.Failure(cloud.Uncertain, "the vault gives no Cloud SQL instance or no time for it")
	}
	of.Ref, of.CreateTime = resource.Ref{Kind: cloudsql.Instance, Project: source[1], Name: source[2]}, gcp.ParseTime(properties.InstanceCreateTime)
	return of, cloud.Backup{Name: name, Began: taken, Time: taken}, nil
}
