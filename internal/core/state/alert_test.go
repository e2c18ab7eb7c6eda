package state

import (
	"testing"
	"time"
)

func TestAnAlertChangesItsIncidentOnlyOnceEveryReceiverHasHeardItEnd(t *testing.T) {
	now := time.Date(2027, 1, 4, 12, 0, 0, 0, time.UTC)
	for heard, want := range map[int]string{1: "key", 2: "other"} {
		var a Alert
		a.Raise(Content{Key: "key"}, now)
		a.Resolve("it complies", now)
		a.Deliveries = map[string]Delivery{"log": {Revision: 2}, "pager": {Revision: heard}}
		if a.Raise(Content{Key: "key", Incident: "other"}, now); a.IncidentKey() != want {
			t.Errorf("with the pager at revision %d, the incident is %q, want %q", heard, a.IncidentKey(), want)
		}
	}
}
