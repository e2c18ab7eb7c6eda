// Package sqlrestore has the steps that bring back a Cloud SQL instance, replica, database or user.
package sqlrestore

import (
	"cmp"
	"context"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/service/cloudsql"
	"github.com/holdfast/holdfast/internal/tools/restore"
)

// connectivity is the path prefix of the settings that say who can reach an instance.
const connectivity = "settings.ipConfiguration."

// job is one recovery, with what its steps learn.
type job struct {
	*restore.Job
	// names are the free names that a copy may take, best first. fallback is the backup to restore if Google refuses a clone.
	names    []resource.Ref
	fallback *cloud.Recovery
	// best is the route that loses least, which --backup or an earlier run's copy may have replaced.
	best cloud.Recovery
	// leftEmpty is set if an earlier run created the lost database again, and it can still be taken to be empty.
	// occupied is set if the database exists again, and may hold data that is not this recovery's.
	leftEmpty, occupied bool
}

// New returns the method for one recovery.
func New(j *restore.Job) restore.Method { return &job{Job: j} }

// Plan adds the steps.
func (j *job) Plan(ctx context.Context) error {
	j.best = j.Loss.Recovery
	switch {
	case j.Ref.Kind == cloudsql.User:
		return j.planUser(ctx)
	case j.Loss.Has(cloud.Replica) && j.Incident != nil:
		return j.planReplica(ctx)
	case j.Backup != "":
		if err := j.useNamedBackup(ctx); err != nil {
			return err
		}
	}
	if resumed, err := j.resumeImport(ctx); resumed || err != nil {
		return err
	}
	if err := j.pickTarget(ctx); err != nil {
		return err
	}
	if err := j.ExplainRoute(); err != nil || !j.Loss.Restores() {
		j.leaveWithoutCopy()
		return err
	}
	addSteps := j.addInstanceSteps
	if j.IsDatabase() {
		// The copy is read once and thrown away, so only who can reach it matters.
		addSteps, j.OnlyUnder = j.addDatabaseSteps, connectivity
	}
	if err := cmp.Or(j.FindLastGood(ctx), j.findReplicas(ctx)); err != nil {
		return err
	}
	addSteps()
	return nil
}

// leaveWithoutCopy says what a person can still do if there is nothing to restore.
func (j *job) leaveWithoutCopy() {
	chosen := j.Loss.Recovery
	if chosen.Route == cloud.Vault {
		j.AddManualStep("List the vault's backups. Change --project if the vault is in another.", j.listVaultCommand())
		return
	}
	if chosen.Has(cloud.Replica) && j.Loss.Deleted.Deletion.Alert != "" {
		j.AddManualStep("Create it again from its primary, with the rest of its incident.", restore.IncidentCommand(j.Loss.Deleted.Deletion.Alert, restore.Request{State: j.State}))
	}
	if !chosen.Deadline.IsZero() {
		j.AddManualStep("Ask Google's Customer Care to recover the instance, before "+state.When(chosen.Deadline)+". That is not promised.", "")
	}
}
