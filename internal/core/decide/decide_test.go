package decide

import (
	"fmt"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// Whole stories are tested over the wire, in the scenario and simulation packages.

var noon = time.Date(2027, 1, 4, 12, 0, 0, 0, time.UTC)

func TestBackoffDoublesWithinItsLimitAndSpreadsOut(t *testing.T) {
	for failures, most := range map[int]time.Duration{1: time.Minute, 3: 4 * time.Minute, 7: time.Hour, 500: time.Hour} {
		waits := map[time.Duration]bool{}
		for i := range 50 {
			wait := Backoff(failures, time.Hour, fmt.Sprint("sql/p/db", i))
			if waits[wait] = true; wait < most/2 || wait > most {
				t.Fatalf("after %d failures it waits %s", failures, wait)
			}
		}
		if len(waits) < 40 {
			t.Errorf("50 resources retry at only %d times", len(waits))
		}
	}
}

func TestABackupWindowCanSpanMidnight(t *testing.T) {
	if opened, ok := LastWindow("23:00", noon.Add(13*time.Hour)); !ok || !opened.Equal(noon.Add(11*time.Hour)) {
		t.Errorf("at 01:00 the window opened at %s", opened)
	}
}

func TestNobodyReadsAFamilyWhileItsLeaseRuns(t *testing.T) {
	control := state.Control{Lease: &state.Lease{Expires: noon.Add(LeaseLength)}}
	if Admit(&control, noon) || !Admit(&control, noon.Add(LeaseLength)) || control.Lease != nil {
		t.Error("want a look turned away, and then one that takes over")
	}
}

func TestAMassDeletionIsFoundInWhateverOrderItsAlertsCome(t *testing.T) {
	for want, minutes := range map[bool][]int{true: {0, 30, 35, 40, 70}, false: {0, 6, 12, 18, 24}} {
		for seed := range 30 {
			var spree state.Tally
			raised := false
			for _, minute := range rapid.Permutation(append(minutes[:5:5], minutes...)).Example(seed) {
				name := fmt.Sprint("db", minute)
				result := Tally(&spree, state.Content{
					Key: name, Ref: resource.Ref{Kind: resource.SQLInstance, Project: "p", Name: name}, Actor: audit.Actor{Principal: "ci"},
					Deletion: &state.Deletion{Time: noon.Add(time.Duration(minute) * time.Minute)},
				})
				raised = raised || len(result.Alerts) > 0
			}
			if raised != want {
				t.Fatalf("deletions at minutes %v, in order %d: raised is %t", minutes, seed, raised)
			}
		}
	}
}

func TestARevisionStaysDueUntilTheTopicHasCarriedIt(t *testing.T) {
	var alert state.Alert
	alert.Raise(state.Content{Key: "key"}, noon)
	alert.Resolve("over", noon)
	for received, wantDue := range []bool{true, true, false} {
		alert.Received = received
		Claim(&alert, []string{"log"}, noon)
		Delivered(&alert, alert.Revision, []Receipt{{Receiver: "log"}}, []string{"log"}, noon)
		if alert.Due.IsZero() == wantDue {
			t.Errorf("with revision %d of 2 received, it is due at %s", received, alert.Due)
		}
	}
}
