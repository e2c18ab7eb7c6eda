package enforce

import (
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/state"
)

const (
	// callWindow is how long after its intent a call may begin. It also allows for calls by earlier releases.
	callWindow = 3 * time.Minute
	maxOthers  = 5
)

// IsEcho reports whether op, which has Holdfast's principal, matches one of the intents. An intent that has no operation id gets op's.
func IsEcho(control *state.Control, op audit.Operation) bool {
	for i, intent := range slices.Backward(control.Intents) {
		switch {
		case !explains(intent, op):
		case op.Refused():
			// A rejected call returns no operation id to record. If it had an operation, the list of operations gives the id.
			return true
		case intent.OperationID == "" && !intent.Rejected:
			control.Intents[i].OperationID = op.ID
			if !intent.Settled {
				// The call has been made, so the lease can end even if its worker never stores the answer.
				control.Lease = nil
			}
			return true
		}
	}
	return false
}

// RuleOut marks another party's operation as not being the pending intent's, since the list of operations may name no caller. intent may be nil.
func RuleOut(intent *state.Intent, op audit.Operation) {
	op.Principal = ""
	if intent != nil && intent.OperationID == "" && explains(*intent, op) && !slices.Contains(intent.Others, op.ID) {
		intent.Others = state.Latest(append(intent.Others, op.ID), maxOthers)
	}
}

// explains reports whether op could be the call that the intent was stored for.
func explains(intent state.Intent, op audit.Operation) bool {
	if op.Principal == "" {
		// With no caller, only the time distinguishes someone else's operation from Holdfast's.
		return explainsWithin(intent, op, 30*time.Second)
	}
	return explainsWithin(intent, op, callWindow)
}

func explainsWithin(intent state.Intent, op audit.Operation, within time.Duration) bool {
	inTime := !op.Time.Before(intent.At.Add(-state.ClockSkew)) && op.Time.Before(intent.At.Add(within))
	// A child's operation may name its parent, or nothing. An operation with Holdfast's principal may use a user's shortened name.
	onTarget := op.Ref == intent.Ref || op.Ref == intent.Ref.Root() || op.Kind == intent.Ref.Kind && (op.Name == "" || op.Principal != "")
	return inTime && onTarget && op.Verb == intent.Verb
}
