package sqlclient

import (
	"cmp"
	"context"
	"slices"

	sqladmin "google.golang.org/api/sqladmin/v1"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/service/kms"
	"github.com/holdfast/holdfast/internal/service/project"
)

// UseDependencies lets the lists of retained backups say which of them cannot be restored because of their key.
func (s *Service) UseDependencies(dependencies cloud.Dependencies) { s.dependencies = dependencies }

// addNeeds gives an instance its key and, if Google has suspended it, what the reasons point to.
func addNeeds(live *cloud.Resource, instance *sqladmin.DatabaseInstance) {
	// Some replies lack the version, and any version of the key may then be needed.
	key := kms.Need(cmp.Or(instance.DiskEncryptionStatus, &sqladmin.DiskEncryptionStatus{}).KmsKeyVersionName,
		cmp.Or(instance.DiskEncryptionConfiguration, &sqladmin.DiskEncryptionConfiguration{}).KmsKeyName)
	if key.Name != "" {
		live.Needs = []cloud.Need{key}
	}
	if instance.State != "SUSPENDED" {
		return
	}
	var causes []cloud.Need
	if slices.Contains(instance.SuspensionReason, "BILLING_ISSUE") {
		causes = append(causes, project.BillingNeed(live.Ref.Project))
	}
	if slices.Contains(instance.SuspensionReason, "KMS_KEY_ISSUE") {
		causes = append(causes, live.Needs...)
	}
	if len(causes) == 0 {
		causes = append(causes, project.UnknownNeed(live.Ref.Project))
	}
	live.Suspension = &cloud.Suspension{Reason: live.Message, Causes: causes}
}

type keyRead struct {
	versions []cloud.Condition
	err      error
}

// markBlocked reads each key once, and marks the backups whose version is lost. A key that cannot be read blocks nothing.
func (s *Service) markBlocked(ctx context.Context, backups []cloud.Backup, keys map[cloud.Need]keyRead) {
	for i, backup := range backups {
		if backup.Key.Name == "" {
			continue
		}
		key := backup.Key.Whole()
		if _, read := keys[key]; !read {
			versions, err := s.dependencies.Read(ctx, key)
			keys[key] = keyRead{versions, err}
		}
		backups[i].KeyError = keys[key].err
		for _, version := range keys[key].versions {
			isItsOwn := version.Need == backup.Key || backup.Key == key && len(keys[key].versions) == 1
			if isItsOwn && version.Lost {
				backups[i].Blocker = &version
			}
		}
	}
}
