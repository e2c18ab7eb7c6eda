package restore

import (
	"context"
	"time"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/decide/deletion"
	"github.com/holdfast/holdfast/internal/core/decide/forecast"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/documents/handback"
	"github.com/holdfast/holdfast/internal/google/store"
)

// Restorer recovers resources. Its function fields may be called concurrently, for several resources.
type Restorer struct {
	Services cloud.Services
	// Dependencies reads the keys and billing that a suspension points to.
	Dependencies cloud.Dependencies
	Secrets      cloud.Secrets
	// Methods has the recovery method for each kind of root. A family that has none cannot be recovered.
	Methods map[resource.Kind]func(*Job) Method
	// Connect runs work with the deployment's records and current time. A preview may have no deployment, and it then does nothing.
	Connect func(ctx context.Context, work func(context.Context, *store.Store, time.Time) error) error
	Now     func(context.Context) (time.Time, error)
	// Wait pauses between two reads of something that takes minutes.
	Wait     func(context.Context) error
	Progress func(resource, message string)
}

// Request says what to recover. Every field but Ref is optional.
type Request struct {
	forecast.Question
	// As names the new instance. Backup names a backup to restore in place of the chosen route.
	As, Backup string
	// Keep has the paths of changes to bring back, although they would be left out.
	Keep []string
	// Via is the folder in Cloud Storage through which a database goes back into its instance.
	Via string
	// State, if set, is the Terraform state that the plan's blocks are written for.
	State *TerraformState

	// Incident has the keys of the alerts that are recovered together with this one. It is nil outside an incident.
	Incident []string
}

// Method is one service's part in a Job. Each job gets its own Method, which may therefore keep what its steps learn.
type Method interface {
	// Plan adds the steps that undo a deletion which has ended, or that copy a live resource as it was.
	Plan(ctx context.Context) error
	// ListManualSteps lists what is left to a person. A run may change the target, so this is called again afterwards.
	ListManualSteps()
}

// Job is one recovery. It has what every Method needs: the loss, the last good configuration, and calls that are safe to repeat.
type Job struct {
	Restorer
	Request
	*Plan
	lastGood

	Loss   forecast.Assessment
	Family *state.Family
	// Destination is where a lost child belongs. It is Ref, unless the child's root has been recovered under another name.
	Destination resource.Ref
	// Into is the resource that the recovery creates. Started is set if an earlier run of this recovery has created it already.
	Into    resource.Ref
	Started bool
	// Created is Into's creation time, once Into is known to belong to this recovery.
	Created time.Time
	// Planned is when the plan was made.
	Planned time.Time
	// WhyUnverified says why the backup that the user named is not known to be one of the lost instance.
	WhyUnverified string
	// Checkpoint is this recovery's stored progress.
	Checkpoint state.Recovering
	// Replicas are the replicas that are recovered with the resource.
	Replicas []*Replica
	// Failures are the errors of steps that stop no other step.
	Failures []error

	method Method
	// checkpoints are the stored checkpoints, as this job last read or wrote them.
	checkpoints map[resource.Ref]*state.Recovering
	// unstored has, by root, the evidence of deletions that only this job has read.
	unstored map[resource.Ref]deletion.Unstored
	// whyNoRoot is set if a lost child must wait for its root.
	whyNoRoot string
	// declared is set if documents were stored for what comes back.
	declared bool
	// lostAgain is set if the resource was recovered once, and the replacement has been deleted too.
	lostAgain bool
	// needsPerson is set if no run could recover the loss.
	needsPerson bool
	// reinstated is set once the last good settings are back.
	reinstated bool
	// returns are what the plan's Terraform was written from.
	returns []handback.Return
}

// Replica is a replica that was lost.
type Replica struct {
	forecast.Child
	// Of is the replica that this replica followed, or nil if it followed the primary. As is zero until this replica is recovered.
	Of *Replica
	As resource.Ref
}

// JobFor returns a job with no plan, for another command to restore a backup of source with Make, Follow and Find, as a recovery does.
func (r Restorer) JobFor(source resource.Ref) *Job {
	return newJob(r, Request{Question: forecast.Question{Ref: source}})
}

func newJob(r Restorer, request Request) *Job {
	j := &Job{Restorer: r, Request: request, checkpoints: map[resource.Ref]*state.Recovering{}, unstored: map[resource.Ref]deletion.Unstored{}}
	j.Configs = map[resource.Ref]map[string]any{}
	j.Plan = &Plan{Resource: request.Ref.String(), Warnings: []string{}, Reverted: []Reverted{}, Steps: []Step{}, ByHand: []Step{}, job: j}
	return j
}
