package restore

import (
	"context"
	"errors"
	"fmt"

	"al.essio.dev/pkg/shellescape"

	"github.com/holdfast/holdfast/internal/core/cloud"
)

// Add adds a step that only this command can take.
func (j *Job) Add(what string, run func(context.Context) error) {
	j.Steps = append(j.Steps, Step{What: what, Command: j.CommandVia(j.Via), run: run})
}

// AddFinish adds the last step, which resolves the alerts on everything that has been recovered.
// A copy that is in doubt resolves none. Its checkpoint is dropped, so that the alert offers the best route again.
func (j *Job) AddFinish() {
	if !j.InDoubt() {
		j.Add("Resolve the alert.", j.Finish)
		return
	}
	j.Add("Leave the alert open.", func(ctx context.Context) error { return j.SaveCheckpointOf(ctx, j.Ref, nil) })
}

// CommandVia returns the command that carries out this plan, with the given --via.
func (j *Job) CommandVia(via string) string {
	if j.Incident != nil && j.Loss.Has(cloud.Replica) {
		return IncidentCommand(j.Alert, Request{State: j.State})
	}
	return j.CommandFor(j.As, j.Backup, via)
}

// CommandFor returns the command that recovers this loss with these values of --as, --backup and --via, and otherwise as was asked.
func (j *Job) CommandFor(as, backup, via string) string {
	return j.Lost().Recover(j.requestFor(as, backup, via).runFlags()...)
}

func (j *Job) requestFor(as, backup, via string) Request {
	if !j.IsDatabase() {
		via = ""
	}
	return Request{As: as, Backup: backup, Via: via, Keep: j.Kept, State: j.State}
}

// flags returns the flags that say how the loss is recovered. They are stored, so they have no path of a local file.
func (r Request) flags() (flags []string) {
	for _, flag := range [][2]string{{"--as", r.As}, {"--backup", r.Backup}, {"--via", r.Via}} {
		if flag[1] != "" {
			flags = append(flags, flag[:]...)
		}
	}
	for _, path := range r.Keep {
		flags = append(flags, "--keep", path)
	}
	return flags
}

// runFlags carries --terraform over too, since a run may end under another name than its preview's.
func (r Request) runFlags() []string {
	flags := append([]string{"--run"}, r.flags()...)
	if r.State != nil {
		flags = append(flags, "--terraform", r.State.Path)
	}
	return flags
}

// ResolveCommand returns the command that closes the alert with this key, and leaves the rest of its incident open.
func ResolveCommand(key string) string {
	return shellescape.QuoteCommand([]string{"holdfast", "alerts", "resolve", key, "--only"})
}

// IncidentCommand returns the command that recovers the incident of the alert with this key.
func IncidentCommand(key string, shared Request) string {
	return shellescape.QuoteCommand(append([]string{"holdfast", "recover", "--incident", key}, shared.runFlags()...))
}

// Command returns the command that takes all the steps.
func (p *Plan) Command() string { return p.job.CommandVia(p.job.Via) }

// AddCreation adds the step that creates the target, or that waits for the target if its creation has begun.
func (j *Job) AddCreation(what string, write cloud.Write, run func(context.Context) error) {
	if !j.Started {
		j.Add(what, run)
		j.Steps[len(j.Steps)-1].Request = &write.Call
		return
	}
	j.Add("Wait for "+j.Into.String()+", which has been started.", func(ctx context.Context) error {
		if err := j.SaveCheckpoint(ctx); err != nil {
			return err
		}
		return j.Await(ctx, j.Into)
	})
}

// PlanRebuild begins the plan for a resource that is rebuilt from its configuration, under its old name.
// It reports false if that configuration is not known.
func (j *Job) PlanRebuild(ctx context.Context) (possible bool, _ error) {
	if err := j.checkOldName(ctx); err != nil {
		return false, err
	}
	if err := j.ExplainRoute(); err != nil || j.Loss.Route != cloud.Rebuild {
		return false, err
	}
	return true, j.FindLastGood(ctx)
}

// checkOldName fails if the name is in use, unless an earlier run of this recovery created the resource that has the name.
func (j *Job) checkOldName(ctx context.Context) (err error) {
	j.Into = j.Destination
	if !j.Ref.IsRoot() && j.Loss.Root == nil {
		return errors.New(j.WhyNoRoot())
	}
	if j.Loss.Live == nil {
		return nil
	}
	j.Started, err = j.WasCreated(ctx, j.Into, j.Checkpoint.At)
	if err == nil && !j.Started {
		err = fmt.Errorf("%s exists again, and recover never writes over anything: holdfast explain shows the old one's configuration%s",
			j.Into, j.leaveToPerson(j.Loss.Deleted.Deletion.Alert))
	}
	return err
}
