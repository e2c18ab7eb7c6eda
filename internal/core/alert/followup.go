package alert

import (
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/state"
)

// isOnlyReworded reports whether content has the same facts as an alert that an earlier release worded, which has no Impact.
func isOnlyReworded(stored *state.Alert, content state.Content) bool {
	if stored.Revision == 0 || stored.Impact != "" || content.Impact == "" {
		return false
	}
	facts := func(c state.Content) string {
		deletion := state.Deletion{}
		if c.Deletion != nil {
			deletion = state.Deletion{Operation: c.Deletion.Operation, Outcome: c.Deletion.Outcome}
		}
		return state.Canonical([]any{c.Severity, c.Resolved, c.Ref, c.Principal, c.Attempts, deletion})
	}
	// Only the command shows that the cap on writes has stopped another policy's rollout.
	otherRollout := content.Type == state.WriteCap && content.Command != stored.Command
	return facts(stored.Content) == facts(content) && !otherRollout
}

// isMinorFollowUp reports whether a follow-up on a teardown's instance only changes one recovery for another, or confirms an expiry
// that was announced a day before. Chat can do without those.
func isMinorFollowUp(was, is state.Content) bool {
	known := func(c state.Content) bool {
		return c.Deletion != nil && c.Deletion.Recovery != nil && c.Deletion.Recovery.Route != ""
	}
	openTeardown := was.Incident != "" && was.IsRoot() && !was.Resolved
	if !openTeardown || !known(was) || !known(is) {
		return false
	}
	before, after := was.Deletion.Recovery, is.Deletion.Recovery
	gained := func(caveat cloud.Caveat) bool { return after.Has(caveat) && !before.Has(caveat) }
	switch {
	case was.Severity != is.Severity, was.Principal != is.Principal:
		return false
	case gained(cloud.ExpiresSoon), gained(cloud.TargetExists), after.Blocked() && !before.Blocked():
		return false
	}
	return before.Restores() == after.Restores() || before.Has(cloud.ExpiresSoon)
}
