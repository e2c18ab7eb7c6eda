package sqlrestore

import (
	"context"
	"fmt"
	"slices"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/resource"
)

func (j *job) addInstanceSteps() {
	j.addCopy()
	j.Add("Put back its last good settings, with daily backups on.", j.reinstateWithBackups)
	if j.To.IsZero() {
		j.Add("Create the users that it had, if the copy lacks any.", j.addUsers)
	}
	j.Add("Take a first backup.", j.backUp)
	j.addReplicas()
	j.Add("Declare it and its children as the old ones were.", j.declare)
	if j.Configs[j.Ref] == nil {
		j.Warnf("Its last configuration is not known, so check the new instance's flags, networks and deletion protection yourself.")
	}
	// An alert on a restore stays open, since the live instance still has the overwritten data.
	if j.To.IsZero() {
		j.AddFinish()
	}
}

func (j *job) reinstateWithBackups(ctx context.Context) error {
	live, err := j.Service().Get(ctx, j.Into)
	switch {
	case err != nil:
		return fmt.Errorf("cannot read %s: %w", j.Into, err)
	case j.takesBackups(&live):
		return j.ReinstateWith(ctx, diff.Move{Path: backupsOn, Before: true})
	}
	return j.Reinstate(ctx)
}

// backupsOn is the switch of an instance's daily backups.
const backupsOn = "settings.backupConfiguration.enabled"

// takesBackups reports whether the recovered instance should take daily backups of its own.
func (j *job) takesBackups(live *cloud.Resource) bool {
	return live.Retention != nil && !live.Retention.Vault && !slices.Contains(j.Kept, backupsOn)
}

// backUp takes a first backup, since the new instance has none of the old one's.
func (j *job) backUp(ctx context.Context) error {
	for {
		live, err := j.Service().Get(ctx, j.Into)
		if err != nil || !j.takesBackups(&live) {
			return err
		}
		backups, err := cloud.Backups(ctx, j.Service(), j.Into)
		if err != nil {
			return fmt.Errorf("cannot list the backups of %s: %w", j.Into, err)
		}
		if slices.ContainsFunc(backups, func(b cloud.Backup) bool { return b.Outcome != audit.Failed && b.Time.After(live.CreateTime) }) {
			return j.Await(ctx, j.Into)
		}
		call := diff.Call{Method: "backupRuns.insert", Body: map[string]any{"description": "The first after its recovery"}}
		sent, err := j.Send(ctx, cloud.Write{Ref: j.Into, Call: call})
		if cloud.FaultOf(err) == cloud.Refused || cloud.FaultOf(err) == cloud.Denied {
			j.Warnf("It has no backup yet, since %v. To take one, run: %s", err, cloud.BackupsOf(j.Into.Kind).BackUpCommand(j.Into))
			return nil
		}
		if sent || err != nil {
			return err
		}
	}
}

// declare copies the old instance's documents. A child that the copy lacks gets no document, since that might create an empty child.
func (j *job) declare(ctx context.Context) error {
	if j.Into == j.Ref {
		return nil
	}
	has, err := j.ChildrenOf(ctx, j.Into)
	if err != nil {
		return err
	}
	var documents []resource.Document
	for _, doc := range j.Family.Documents {
		if doc.Desired != nil && doc.Target.IsRoot() {
			documents = append(documents, doc.Desired.For(j.Into))
		} else if doc.Desired != nil && has(doc.Target) {
			documents = append(documents, doc.Desired.For(doc.Target.Under(j.Into)))
		}
	}
	return j.Declare(ctx, documents)
}
