package decide_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/core/alert"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/decide/fleet"
	"github.com/holdfast/holdfast/internal/core/policy"
	"github.com/holdfast/holdfast/internal/core/state"
)

func TestHealth(t *testing.T) {
	denied, earlier := errors.New("denied"), Noon.Add(-time.Hour)
	failing := []*state.Status{{Control: &state.Control{Schedule: state.Schedule{FailingSince: earlier}}}}
	for name, c := range map[string]struct {
		reason    string
		project   state.Project
		unwatched bool
		listErr   error
		roots     []*state.Status
		alerted   bool
		changes   int
	}{
		"FirstFailure": {reason: "One failed list is no news.", listErr: denied},
		"List":         {reason: "An hour of them is.", project: state.Project{FailingSince: earlier}, listErr: denied, alerted: true, changes: 1},
		"Resource":     {reason: "So is one resource that cannot be read.", roots: failing, alerted: true, changes: 1},
		"Still":        {reason: "It is said once.", project: state.Project{Alerted: true}, roots: failing, alerted: true},
		"Over":         {reason: "The first good sweep resolves it.", project: state.Project{Alerted: true, FailingSince: earlier}, changes: 1},
		"Unwatched":    {reason: "Nobody asked for this project, and nothing in it is declared.", unwatched: true, listErr: denied, roots: failing},
	} {
		if got, changes := fleet.Health("p", c.unwatched, c.project, c.listErr, c.roots, Noon); got.Alerted != c.alerted || len(changes) != c.changes {
			t.Errorf("%s: %s Got %+v and %v", name, c.reason, got, changes)
		}
	}
}

func TestTheDigestWaitsForEveryProjectsFirstSweep(t *testing.T) {
	few, found := fleet.Watch(state.Fleet{}, []string{"b", "a", "b"}, Noon)
	many, _ := fleet.Watch(state.Fleet{}, strings.Fields("a b c d e f"), Noon)
	if later := Noon.Add(10 * time.Minute); len(found) != 2 || !fleet.SummaryDue(few, later) || fleet.SummaryDue(many, later) {
		t.Errorf("found %v; the digests are at %s and %s", found, few.SummaryAt, many.SummaryAt)
	}
	census := fleet.Count(fleet.Count(state.Census{}, cloud.Resource{Ref: Orders, Protectable: true}, policy.Set{}, Noon), cloud.Resource{Ref: Orders, Phase: cloud.Unhealthy}, policy.Set{}, Noon)
	want := alert.FirstSweep{Census: state.Census{Resources: 2, Unprotected: 1, Unhealthy: 1}, Projects: 1}
	if got := fleet.Summary([]*state.Project{{Found: &census}, {}}); got[0].Alert.Finding != want || fleet.Summary([]*state.Project{{}}) != nil {
		t.Errorf("got %+v, want %+v, and nothing for an empty fleet", got[0].Alert.Finding, want)
	}
}

func TestTheDigestCountsWhatIsOpenToTheInternet(t *testing.T) {
	var census state.Census
	for _, network := range []string{"0.0.0.0/0", "203.0.113.0/24"} {
		w := newWorld(t).Set("ipConfiguration: {ipv4Enabled: true, authorizedNetworks: [{value: " + network + "}]}")
		census = fleet.Count(census, *w.Live, policy.Set{}, Noon)
	}
	if digest := fleet.Summary([]*state.Project{{Found: &census}})[0].Alert; !strings.Contains(state.Canonical(digest.Finding), `"exposed":1`) {
		t.Errorf("the digest has %s", state.Canonical(digest.Finding))
	}
}

func TestBackupsAreCheckedOnceADayAfterTheyCountAsMissed(t *testing.T) {
	var hours []int
	for hour := range 24 {
		if fleet.BackupsDue(cloud.Resource{BackupStart: "12:00"}, Noon.Add(time.Duration(hour)*time.Hour)) {
			hours = append(hours, hour)
		}
	}
	if len(hours) != 1 || hours[0] < 6 || hours[0] > 9 {
		t.Errorf("they are checked %v hours after the start time", hours)
	}
}

func TestTheCapsAlertLingers(t *testing.T) {
	_, early := fleet.LiftCap(state.Fleet{CappedUntil: Noon}, Noon)
	lifted, late := fleet.LiftCap(state.Fleet{CappedUntil: Noon}, Noon.Add(5*time.Minute))
	if len(early) != 0 || len(late) != 1 || !lifted.CappedUntil.IsZero() {
		t.Errorf("at once %v, and later %v", early, late)
	}
}
