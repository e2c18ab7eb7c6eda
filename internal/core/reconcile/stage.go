package reconcile

import (
	"cmp"
	"time"

	"github.com/holdfast/holdfast/internal/core/alert"
	"github.com/holdfast/holdfast/internal/core/decide"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

const (
	// followUpTime is how long an alert may be rewritten if its resource's status is of a newer format.
	// Such a status cannot be stored, so every sweep finds the same thing anew, which would otherwise send a message each hour.
	followUpTime = 30 * time.Minute
	// olderReleaseSuffix is added to the key of an alert whose own record is of a newer format, so that the alert can be stored beside it.
	olderReleaseSuffix = "/older-release"
)

// stage merges a result into the history and the outbox.
func (s *session) stage(result decide.Result) error {
	rows := state.Map(result.History, state.Operation.Key)
	var alerts []string
	for _, change := range result.Alerts {
		alerts = append(alerts, change.Key)
		if change.Operation != "" {
			rows = append(rows, change.Operation)
		}
	}
	if err := s.Prefetch(rows, alerts); err != nil {
		return err
	}
	for _, row := range result.History {
		stored, err := s.Operation(row.Key())
		if err != nil {
			return err
		}
		*stored = stored.Merge(row)
	}
	for _, change := range result.Alerts {
		if err := s.stageAlert(inFamily(change, result.Family, s.Now())); err != nil {
			return err
		}
	}
	return nil
}

// inFamily gives an alert the labels of its instance or cluster. It also reports whether the resource's status is of a newer format.
func inFamily(change alert.Change, family *state.Family, now time.Time) (_ alert.Change, newer bool) {
	if family == nil || change.Alert == nil {
		return change, false
	}
	if root := family.Member(change.Alert.Root()); root != nil {
		change.Labels, change.FormerLabels = root.Labels(), root.FormerLabels(now)
	}
	member := family.Member(change.Alert.Ref)
	return change, member != nil && member.Newer
}

// stageAlert stages one change to an alert. mayRepeat means that the status cannot be stored, and so does not remember earlier alerts.
func (s *session) stageAlert(change alert.Change, mayRepeat bool) error {
	replacesOpen := false
	if change.Operation != "" {
		row, err := s.Operation(change.Operation)
		switch {
		case err != nil:
			return err
		case row.Alert != "" && row.Alert != change.Key:
			replacesOpen, err = s.resolveDuplicate(change.Key, row)
			if err != nil {
				return err
			}
			change.Key = row.Alert
		case row.Alert == "" && row.ID != "" && change.Alert != nil:
			// No alert has reported this operation yet.
			row.Alert, mayRepeat = change.Key, false
		}
	}
	stored, key, err := s.writableAlert(change.Key)
	if err != nil {
		return err
	}
	if key != change.Key && change.Alert != nil {
		// Receivers may know the alert by its original key.
		change.Alert = new(*change.Alert)
		change.Alert.Incident = cmp.Or(change.Alert.Incident, change.Key)
	}
	change.Key = key
	if replacesOpen && stored.Resolved && stored.ResolvedBy == "" {
		// The deletion would otherwise be left with no open alert, though nobody has dealt with it.
		change.FollowUp, change.Quiet = false, false
	}
	// If the stored alert lacks the resource's name, the change adds something new and is not a repeat.
	if mayRepeat && stored.Name != "" && s.Now().Sub(stored.Time) > followUpTime {
		change.UnlessOpen = true
		change.Once = change.Once || change.Alert.Type == state.UnexpectedDeletion
	}
	s.apply(change, stored)
	return nil
}

// resolveDuplicate resolves the alert with this key, because the row names another alert. An alert on a different operation is left alone.
func (s *session) resolveDuplicate(key string, row *state.Operation) (closed bool, _ error) {
	stored, key, err := s.writableAlert(key)
	if err != nil {
		return false, err
	}
	if stored.Deletion == nil || stored.Deletion.Operation == "" || stored.Deletion.Operation == row.ID {
		closed = stored.IsOpen()
		s.apply(alert.Supersede(key, "it is a duplicate of "+row.Alert), stored)
	}
	return closed, nil
}

// writableAlert returns the record that can hold the alert with this key, and that record's key.
func (s *session) writableAlert(key string) (*state.Alert, string, error) {
	for {
		stored, err := s.Alert(key)
		if err != nil || !stored.Newer {
			return stored, key, err
		}
		key += olderReleaseSuffix
	}
}

func (s *session) apply(change alert.Change, stored *state.Alert) {
	s.publishIf(change.Apply(stored, s.Describe, s.Now()), stored)
}

// stageUnreadable reports the records that were found unreadable, which may itself find more. A family with a replaced status is made due.
func (s *session) stageUnreadable() error {
	for news := s.TakeUnreadable(); len(news) > 0; news = s.TakeUnreadable() {
		var changes []alert.Change
		for _, unreadable := range news {
			changes = append(changes, alert.ForUnreadable(unreadable))
			if unreadable.Newer || unreadable.Ref == (resource.Ref{}) {
				continue
			}
			family, err := s.Head(unreadable.Ref.Root())
			if err != nil {
				return err
			}
			// A release in this same commit came before the alert, so it does not lift this quarantine.
			family.Control().Quarantine(unreadable.Record)
			family.Control().MarkDirty(s.Now())
		}
		if err := s.stage(decide.Result{Alerts: changes}); err != nil {
			return err
		}
	}
	return nil
}
