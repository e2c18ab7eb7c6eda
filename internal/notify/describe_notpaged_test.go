package notify

import (
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/core/alert"
	"github.com/holdfast/holdfast/internal/core/state"
)

func TestOnlyWhatDoesNotPageSaysWhy(t *testing.T) {
	for _, kind := range state.AlertTypes {
		neverWarns := kind == state.IdentityMisuse || kind == state.FirstSweep
		if defaultReasons[kind] == "" && !neverWarns {
			t.Errorf("%s has no reason for not paging", kind)
		}
		if line := Describe(alert.Alert{Type: kind, Severity: state.Critical, NotPaged: "of no account", Finding: alert.Test{}}).NotPaged; line != "" {
			t.Errorf("a critical %s says %q", kind, line)
		}
	}
	lines := Lines(Describe(alert.Alert{Type: state.Drift, Severity: state.Warning, NotPaged: "its label env is dev", Finding: alert.Blocked{}}))
	if len(lines) != 1 || lines[0] != "Not paged: its label env is dev." {
		t.Errorf("the lines are %q", lines)
	}
}

func TestANewReasonIsNoNews(t *testing.T) {
	a := alert.Alert{Key: "k", Type: state.Drift, Severity: state.Warning, Finding: alert.Test{}}
	stored := &state.Alert{Content: Describe(a), Revision: 1}
	stored.NotPaged = ""
	if alert.Raise(a).Apply(stored, Describe, time.Time{}) || stored.Revision != 1 || stored.NotPaged == "" {
		t.Errorf("got %+v, want the reason and no new revision", stored)
	}
}

func TestADeletionThatHasPagedStaysCritical(t *testing.T) {
	a := alert.Alert{Key: "k", Type: state.UnexpectedDeletion, Severity: state.Critical, Finding: alert.Test{}}
	stored := &state.Alert{Content: Describe(a), Revision: 1}
	a.Severity = state.Warning
	if alert.Raise(a).Apply(stored, Describe, time.Time{}); stored.Severity != state.Critical || stored.NotPaged != "" {
		t.Errorf("got %+v", stored)
	}
}
