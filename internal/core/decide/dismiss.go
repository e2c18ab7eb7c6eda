package decide

import (
	"errors"
	"strings"

	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// Dismissable returns nil for an alert that tells of an event, which no condition will ever clear, so that a person may
// resolve it. For any other it says why not.
func Dismissable(alert state.Content) error {
	switch {
	case alert.Type == state.AttemptedDeletion, alert.Type == state.IdentityMisuse, alert.Type == state.MassDeletion,
		alert.Type == state.Pipeline && (alert.Kind == resource.LogSink || strings.HasPrefix(alert.Key, damageKeyPrefix)):
		return nil
	case alert.Type == state.UnexpectedDeletion:
		return errors.New("it is the record of a deletion, and is resolved only if that fails or proves expected; close its incident in your pager")
	case alert.Type == state.Restored, alert.Type == state.DesiredRemoved, alert.Type == state.ProtectionRemoved:
		return errors.New("it is resolved by " + command("release", alert.String()))
	case alert.Type == state.Test:
		return errors.New("it is resolved by " + command("alerts", "test", "--resolve"))
	}
	return errors.New("it resolves itself once its cause is gone")
}
