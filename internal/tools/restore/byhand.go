package restore

import (
	"fmt"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/holdfast/holdfast/internal/core/state"
)

func (j *Job) listManualSteps() {
	j.ByHand = []Step{}
	j.method.ListManualSteps()
	if j.declared {
		j.AddManualStep("Add its documents to your files, or apply --prune will remove them. holdfast export prints them.", "")
	}
	if j.To.IsZero() && j.State == nil {
		j.AddManualStep("If Terraform manages it, run this with --terraform STATE before the next apply, for the blocks that hand it back. Any other controller must adopt it too.", "")
	}
}

const (
	// maxStoredSteps keeps a status small, since there may be a step for every user.
	maxStoredSteps = 50
	// stepsShownFor is how long after a recovery its manual steps are repeated. By then they are done, and repeating one may do harm.
	stepsShownFor = 7 * state.Day
)

func (j *Job) manualStepsToStore() []state.ManualStep {
	j.listManualSteps()
	kept := j.ByHand[:min(len(j.ByHand), maxStoredSteps)]
	stored := state.Map(kept, func(step Step) state.ManualStep { return state.ManualStep{What: step.What, Command: step.Command} })
	if more := len(j.ByHand) - len(stored); more > 0 {
		stored = append(stored, state.ManualStep{What: fmt.Sprintf("%d more steps were not stored. Check the passwords of its other users, and point its clients at it.", more)})
	}
	return stored
}

// recallManualSteps lists what an earlier run left to a person.
func (j *Job) recallManualSteps(r *state.DeletionRecord) {
	if j.Planned.Sub(r.RecoveredAt) > stepsShownFor {
		return
	}
	for _, step := range r.ByHand {
		j.AddManualStep(step.What, step.Command)
	}
}

// AddManualStep adds a step that is left to a person. The command may be empty.
func (j *Job) AddManualStep(what, command string) {
	j.ByHand = append(j.ByHand, Step{What: what, Command: command})
}

// AddGcloudStep is AddManualStep for a gcloud command with these arguments.
func (j *Job) AddGcloudStep(what string, args ...string) {
	j.AddManualStep(what, "gcloud "+shellescape.QuoteCommand(append(args, "--project="+j.Ref.Project)))
}

// AddGcloudStepFor is AddGcloudStep for a command with a user-chosen name. It omits the command if gcloud would read the name as a flag or list.
func (j *Job) AddGcloudStepFor(name, what string, gcloud ...string) {
	if strings.HasPrefix(name, "-") || strings.HasPrefix(name, "^") || strings.Contains(name, ",") {
		j.AddManualStep(what+" gcloud would misread its name, so use Google's console.", "")
		return
	}
	j.AddGcloudStep(what, gcloud...)
}
