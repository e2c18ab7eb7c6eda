package decide_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/core/alert"
	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/decide/incident"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/service/cloudsql"
)

func deletionAlert(i int, after time.Duration) state.Content {
	name := fmt.Sprint("db", i)
	return state.Content{
		Key: name, Type: state.UnexpectedDeletion, Severity: state.Warning, Ref: resource.Ref{Kind: cloudsql.Instance, Project: "p", Name: name}, Actor: audit.Actor{Principal: Robot},
		Deletion: &state.Deletion{Operation: "op-" + name, Time: Noon.Add(after)},
	}
}

// massCounter feeds a tally, and keeps each mass deletion that it reports.
type massCounter struct {
	tally    state.Tally
	reported []alert.MassDeletion
}

func (c *massCounter) count(a state.Content) {
	var changes []alert.Change
	c.tally, changes = incident.Count(c.tally, state.Alert{Content: a, Opened: 1})
	for _, change := range changes {
		c.reported = append(c.reported, change.Alert.Finding.(alert.MassDeletion))
	}
}

func TestAMassDeletionCountsEachMemberOnceHoweverLongItRuns(t *testing.T) {
	const size = 900
	for name, apart := range map[string]time.Duration{"past the tally's size": time.Second, "past the tally's age": 5 * time.Minute} {
		t.Run(name, func(t *testing.T) {
			var c massCounter
			for i := range size {
				c.count(deletionAlert(i, time.Duration(i)*apart))
				c.count(deletionAlert(i/3, time.Duration(i/3)*apart))
			}
			for i, mass := range c.reported {
				if mass.Count != i+3 || !mass.Since.Equal(Noon) || mass.Resources[0] != "sql/p/db0" {
					t.Fatalf("report %d is %+v", i, mass)
				}
			}
			if len(c.reported) != size-2 || len(c.tally.Deletions) > 500 {
				t.Errorf("there were %d reports, and the tally lists %d deletions", len(c.reported), len(c.tally.Deletions))
			}
			c.count(deletionAlert(size, 30*state.Day))
			if len(c.tally.Deletions) != 1 || len(c.tally.Dropped.Incidents) != 0 {
				t.Errorf("a month later the tally is %+v", c.tally)
			}
		})
	}
}

func TestLateFollowUpsLeaveAMassDeletionAlone(t *testing.T) {
	for name, earlierRelease := range map[string]bool{"this release's tally": false, "an earlier release's tally": true} {
		t.Run(name, func(t *testing.T) {
			var c massCounter
			for i := range 12 {
				c.count(deletionAlert(i, time.Duration(i)*time.Second))
			}
			c.count(deletionAlert(12, 3*state.Day))
			if earlierRelease {
				c.tally.Dropped = nil
			}
			c.reported = nil
			for i := range 6 {
				c.count(deletionAlert(i, time.Duration(i)*time.Second))
			}
			if len(c.reported) > 0 {
				t.Errorf("follow-ups reported %+v", c.reported)
			}
		})
	}
}

func TestTwoAlertsOnOneDeletionCountOnce(t *testing.T) {
	var c massCounter
	again := deletionAlert(1, 2*time.Minute)
	again.Key = "another key"
	for _, a := range []state.Content{deletionAlert(0, 0), deletionAlert(1, time.Minute), again} {
		c.count(a)
	}
	if len(c.reported) > 0 {
		t.Errorf("two deletions were reported as %+v", c.reported)
	}
}

func TestAMassDeletionsSeverityFollowsItsMembers(t *testing.T) {
	for name, c := range map[string]struct {
		size   int
		change func(i int, a *state.Content)
		want   state.Severity
	}{
		"nine warnings":                   {9, func(int, *state.Content) {}, state.Warning},
		"ten warnings":                    {10, func(int, *state.Content) {}, state.Critical},
		"ten, of which one is tidying up": {10, func(i int, a *state.Content) { a.Deletion.TidyingUp = i == 4 }, state.Warning},
		"twelve databases of four instances": {12, func(i int, a *state.Content) {
			a.Kind, a.Instance = cloudsql.Database, fmt.Sprint("db", i%4)
		}, state.Warning},
		"twelve databases of two instances": {12, func(i int, a *state.Content) { a.Kind, a.Instance = cloudsql.Database, fmt.Sprint("db", i%2) }, ""},
		"the users of twelve instances":     {12, func(_ int, a *state.Content) { a.Kind, a.Instance = cloudsql.User, a.Name }, ""},
		"a first member that turns critical later": {4, func(i int, a *state.Content) {
			if i == 3 {
				*a = deletionAlert(0, 0)
				a.Severity = state.Critical
			}
		}, state.Critical},
		"a critical backup among warnings": {4, func(i int, a *state.Content) {
			if i == 3 {
				a.Kind, a.Severity = cloudsql.Backup, state.Critical
			}
		}, state.Critical},
	} {
		var tally state.Tally
		var got state.Severity
		for i := range c.size {
			a := deletionAlert(i, time.Duration(i)*time.Second)
			c.change(i, &a)
			var changes []alert.Change
			tally, changes = incident.Count(tally, state.Alert{Content: a, Opened: 1})
			for _, change := range changes {
				got = change.Alert.Severity
			}
		}
		if got != c.want {
			t.Errorf("%s: the mass deletion is %q, want %q", name, got, c.want)
		}
	}
}

func TestAnExpiredWarningIsReopenedOnlyByANewEvent(t *testing.T) {
	week := Noon.Add(state.WarningTTL)
	for name, c := range map[string]struct {
		kind    state.AlertType
		finding alert.Finding
		reopens bool
	}{
		"a deletion's late entry":           {state.UnexpectedDeletion, alert.Deleted{Complete: true}, false},
		"one of two safeguards coming back": {state.RiskyChange, alert.RiskyChange{{At: Noon}}, false},
		"a further cut":                     {state.RiskyChange, alert.RiskyChange{{At: week.Add(time.Hour)}}, true},
	} {
		describe := func(a alert.Alert) state.Content {
			return state.Content{Type: a.Type, Severity: a.Severity, Summary: state.Canonical(a.Finding)}
		}
		var stored state.Alert
		a := alert.Alert{Key: "key", Type: c.kind, Severity: state.Warning}
		alert.Raise(a).Apply(&stored, describe, Noon)
		if stored.Expire(week.Add(-time.Second)) || !stored.Expire(week) {
			t.Fatalf("%s: it did not expire at seven days", name)
		}
		a.Finding = c.finding
		if news := alert.Raise(a).Apply(&stored, describe, week.Add(time.Hour)); news != c.reopens || stored.Expired() == c.reopens {
			t.Errorf("%s leaves %+v", name, stored)
		}
	}
}

func TestWhatComesBackWithItsInstance(t *testing.T) {
	for name, c := range map[string]struct {
		kind             resource.Kind
		name             string
		after, firstLoss time.Duration
		want             bool
	}{
		"a database dropped in the teardown":           {kind: cloudsql.Database, name: "shop", after: -time.Minute, want: true},
		"a database dropped long before":               {kind: cloudsql.Database, name: "shop", after: -3 * time.Hour},
		"one that the recovery goes back to":           {kind: cloudsql.Database, name: "shop", after: -3 * time.Hour, firstLoss: -3 * time.Hour, want: true},
		"one from before the point of the recovery":    {kind: cloudsql.Database, name: "shop", after: -3 * time.Hour, firstLoss: -2 * time.Hour},
		"a database of a later instance of that name":  {kind: cloudsql.Database, name: "shop", after: 20 * time.Minute},
		"a user of a later instance of that name":      {kind: cloudsql.User, name: "app", after: 20 * time.Minute},
		"a user dropped long before":                   {kind: cloudsql.User, name: "app", after: -3 * time.Hour, want: true},
		"a database with no name":                      {kind: cloudsql.Database, after: -3 * time.Hour, want: true},
		"a backup, which no recovery could bring back": {kind: cloudsql.Backup, name: "1700", after: -time.Minute},
	} {
		parent, child := state.Alert{Content: deletionAlert(0, 0)}, state.Alert{Content: deletionAlert(0, c.after)}
		child.Ref = parent.Child(c.kind, c.name)
		if c.firstLoss != 0 {
			parent.Deletion.Recovery = &cloud.Recovery{FirstLoss: Noon.Add(c.firstLoss)}
		}
		if got := incident.IsRecoveredWith(&child, &parent); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
