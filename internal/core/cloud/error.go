package cloud

import "errors"

// Fault is the class of a failed call, which decides what the loop does next.
type Fault string

// The faults.
const (
	// NotFound is a true not-found.
	NotFound Fault = "not-found"
	// Denied is a lack of permission. It says nothing about whether the resource exists.
	Denied Fault = "denied"
	// Disabled means that the API is switched off in the project.
	Disabled Fault = "disabled"
	// Refused means that the request was wrong, and would be again.
	Refused Fault = "refused"
	// Later means that nothing was done, and the call may succeed later: busy, stale or over quota.
	Later Fault = "later"
	// Uncertain means that a write may or may not have been made: a 5xx, a timeout or a lost reply.
	Uncertain Fault = "uncertain"
)

// Error is a failed call. Message has the API's own words, and never a secret.
type Error struct {
	Fault   Fault
	Message string
}

func (e *Error) Error() string { return e.Message }

// FaultOf returns the class of err: empty for nil, and Uncertain for an error that has none.
func FaultOf(err error) Fault {
	if err == nil {
		return ""
	}
	if classified, ok := errors.AsType[*Error](err); ok {
		return classified.Fault
	}
	return Uncertain
}

// Retryable reports whether the same call may well succeed later.
func (f Fault) Retryable() bool { return f == Later || f == Uncertain }
