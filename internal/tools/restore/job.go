package restore

import (
	"context"
	"time"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/decide/forecast"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/documents/handback"
	"github.com/holdfast/holdfast/internal/google/store"
)

// Restorer recovers resources. Its functions may be called for several at once.
type Restorer struct {
	Services cloud.Services
	Secrets  cloud.Secrets
	// Connect runs work against the deployment's records, at its time. It is nil if no deployment is named.
	Connect func(ctx context.Context, work func(context.Context, *store.Store, time.Time) error) error
	Now     func(context.Context) (time.Time, error)
	// Wait pauses between two reads of something that takes minutes.
	Wait     func(context.Context) error
	Progress func(resource, news string)
}

// Request says what to recover. All but its Ref is optional.
type Request struct {
	forecast.Question
	// As names the new instance, and Backup replaces the choice of route.
	As, Backup string
	// Keep has the paths of changes to bring back, although they would be left out.
	Keep []string
	// Via is the folder in Cloud Storage through which a database goes back into its instance.
	Via string
	// State, if set, is what the plan's Terraform is written for.
	State *TerraformState

	// incident has the keys of the alerts that are recovered together with this one. It is nil outside an incident.
	incident []string
}

// job is one recovery.
type job struct {
	Restorer
	Request
	*Plan
	way    forecast.Way
	family *state.Family
	target resource.Ref
	// started is set if the target exists, and is this recovery's.
	started bool
	// created is when the copy was made, once it is known to be this recovery's.
	created time.Time
	// foreign is set if Backup is another instance's.
	foreign bool
	// lostAgain is set if it was recovered once, and that has gone too.
	lostAgain bool
	// planned is when the plan was made.
	planned time.Time
	// names are the free names that a copy may take, best first. fallback is the backup to restore if Google refuses a clone.
	names    []resource.Ref
	fallback *cloud.Recovery
	// noted is how far this recovery is on record as having got.
	noted state.Recovering

	lastGood
	replicas []*replica
	// failures are those of steps that stop no other.
	failures []error
	// needPasswords are the users that were created with one that nobody knows.
	needPasswords []resource.Ref
	// occupied is set if a database has been made again by somebody else.
	occupied bool
	// declared is set if documents were stored for the target.
	declared bool
	// returns are what the plan's Terraform was written from.
	returns []handback.Return
}

func newJob(r Restorer, request Request) *job {
	j := &job{Restorer: r, Request: request}
	j.Plan = &Plan{Resource: request.Ref.String(), Warnings: []string{}, Reverted: []Reverted{}, Steps: []Step{}, ByHand: []Step{}, job: j}
	return j
}
