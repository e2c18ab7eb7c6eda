package decide_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/core/alert"
	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/decide/deletion"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

func deletionAlert(i int, after time.Duration) state.Content {
	name := fmt.Sprint("db", i)
	return state.Content{
		Key: name, Ref: resource.Ref{Kind: resource.SQLInstance, Project: "p", Name: name}, Actor: audit.Actor{Principal: Robot},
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
	c.tally, changes = deletion.Count(c.tally, a)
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
