package decide_test

import (
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/core/alert"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/decide/incident"
	"github.com/holdfast/holdfast/internal/core/decide/outbox"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/service/cloudsql"
)

func describeFinding(a alert.Alert) state.Content {
	content := state.Content{Key: a.Key, Type: a.Type, Severity: a.Severity, Ref: a.Ref, Summary: state.Canonical(a.Finding)}
	if deleted, is := a.Finding.(alert.Deleted); is {
		content.Deletion = &state.Deletion{Recovery: deleted.Recovery}
	}
	return content
}

func member(i int, recovery *cloud.Recovery) *state.Alert {
	a := &state.Alert{Content: deletionAlert(i, 0), Revision: 1}
	a.Deletion.Recovery = recovery
	return a
}

func massOfThree() *state.Alert {
	mass, finding := &state.Alert{}, alert.MassDeletion{MassMembers: state.MassMembers{Count: 3, Since: Noon, Last: Noon}}
	alert.Raise(alert.Alert{Key: "mass-deletion/x", Type: state.MassDeletion, Severity: state.Critical, Finding: finding}).Apply(mass, describeFinding, Noon)
	return mass
}

func TestAMassDeletionCountsItsLossesAsRecoverListsThem(t *testing.T) {
	soon, late := Noon.Add(state.Day), Noon.Add(7*state.Day)
	child := func(kind resource.Kind, parent int, before time.Duration) *state.Alert {
		a := member(parent, &cloud.Recovery{Route: cloud.PointInTime, Until: late})
		a.Key, a.Ref, a.Deletion.Time = a.Key+string(kind), a.Child(kind, "x"), Noon.Add(-before)
		return a
	}
	recovered, tidied := member(6, nil), member(7, nil)
	recovered.Resolved, tidied.Deletion.TidyingUp = true, true
	mass := massOfThree()
	incident.Recount(mass, []*state.Alert{
		member(0, &cloud.Recovery{Route: cloud.FromBackup, Until: late}), child(cloudsql.Database, 0, time.Minute), child(cloudsql.User, 0, 2*time.Hour),
		member(1, &cloud.Recovery{Route: cloud.FinalBackup, Until: late, Blocker: &cloud.Condition{Deadline: soon}}), child(cloudsql.Database, 1, 2*time.Hour),
		member(2, &cloud.Recovery{Route: cloud.NoRoute, Deadline: late}), member(3, nil), member(4, &cloud.Recovery{Route: cloud.Vault}),
		member(5, &cloud.Recovery{Route: cloud.NoRoute, Caveats: []cloud.Caveat{cloud.Replica}}), recovered, tidied,
	}, nil, describeFinding, Noon)
	want := state.Losses{
		Restorable: 3, Lost: 1, Unknown: 1, InVault: 1, Replicas: 1, Closed: 1,
		Deadline: soon, Nearest: "sql/p/db1", SupportDeadline: late, LostNames: []string{"sql/p/db2"},
	}
	if got := state.Canonical(mass.Losses); got != state.Canonical(want) {
		t.Errorf("the losses are %s", got)
	}
}

func TestAMassDeletionIsSentAgainOnlyForNews(t *testing.T) {
	deadline := Noon.Add(7 * state.Day)
	backup, none := &cloud.Recovery{Route: cloud.FromBackup, Until: deadline}, &cloud.Recovery{Route: cloud.NoRoute}
	ending := &cloud.Recovery{Route: cloud.FromBackup, Until: deadline, Caveats: []cloud.Caveat{cloud.ExpiresSoon}}
	mass := massOfThree()
	for _, step := range []struct {
		what              string
		after             time.Duration
		a, b, c           *cloud.Recovery
		revised, reminded bool
	}{
		{"the first count", time.Minute, nil, nil, nil, true, false},
		{"the caller stops", 11 * time.Minute, nil, nil, nil, true, false},
		{"one recovery is learnt", 12 * time.Minute, backup, nil, nil, false, false},
		{"the last is learnt", 13 * time.Minute, backup, backup, backup, true, false},
		{"a backup is lost early", state.Day, backup, backup, none, true, false},
		{"a day is left", 6 * state.Day, ending, backup, none, false, true},
		{"a day is left for another", 6*state.Day + time.Hour, ending, ending, none, false, false},
		{"they expire", 7 * state.Day, none, none, none, false, false},
	} {
		mass.Deliveries = map[string]state.Delivery{"chat": {Revision: mass.Revision}}
		before := mass.Summary
		revised := incident.Recount(mass, []*state.Alert{member(0, step.a), member(1, step.b), member(2, step.c)}, []string{"chat"}, describeFinding, Noon.Add(step.after))
		reminded := !revised && mass.Deliveries["chat"].Revision < mass.Revision
		if revised != step.revised || reminded != step.reminded || mass.Summary == before {
			t.Errorf("when %s, revised is %t and reminded %t, and it says %s", step.what, revised, reminded, mass.Summary)
		}
	}
}

func TestDeletingWhatWasUnprotectedEndsNoIncident(t *testing.T) {
	for superseded, wantEnded := range map[bool]bool{true: false, false: true} {
		var tally state.Tally
		var changes []alert.Change
		for i := range 6 {
			a := state.Alert{Content: deletionAlert(i%3, 0), Time: Noon, Opened: 1}
			a.Type, a.Deletion, a.Importance = state.ProtectionRemoved, nil, "critical"
			a.Resolved, a.Superseded = i >= 3, i >= 3 && superseded
			tally, changes = incident.Count(tally, a)
		}
		if ended := len(changes) > 0; ended != wantEnded {
			t.Errorf("with superseded %t, ended is %t", superseded, ended)
		}
	}
}

func TestChatIsNotToldThatAnAlertWasSuperseded(t *testing.T) {
	stored := state.Alert{Revision: 1, Deliveries: map[string]state.Delivery{"chat": {Revision: 1}, "hook": {Revision: 1}}}
	alert.Supersede("", "the resource was deleted").Apply(&stored, nil, Noon)
	if _, claimed := outbox.Claim(stored, []outbox.Receiver{{Name: "chat", Chat: true}, {Name: "hook"}}, Noon); len(claimed) != 1 || claimed[0] != "hook" {
		t.Errorf("it is sent to %v", claimed)
	}
}

func TestChatGetsOnlyTheFollowUpsOfATeardownThatCallForAction(t *testing.T) {
	var stored state.Alert
	for _, step := range []struct {
		recovery cloud.Recovery
		told     bool
	}{
		{cloud.Recovery{Route: cloud.PointInTime}, true},
		{cloud.Recovery{Route: cloud.FromBackup}, false},
		{cloud.Recovery{Route: cloud.NoRoute}, true},
		{cloud.Recovery{Route: cloud.FromBackup, Caveats: []cloud.Caveat{cloud.ExpiresSoon}}, true},
		{cloud.Recovery{Route: cloud.NoRoute}, false},
	} {
		a := alert.Alert{Key: "k", Incident: "teardown", Type: state.UnexpectedDeletion, Ref: Orders, Finding: alert.Deleted{Recovery: &step.recovery}}
		if !alert.Raise(a).Apply(&stored, describeFinding, Noon) || stored.Silent == 0 != step.told {
			t.Errorf("%+v leaves %d silent revisions", step.recovery, stored.Silent)
		}
	}
}

func TestWhatChatIsSentOfATeardown(t *testing.T) {
	deletion := func(ref resource.Ref, after time.Duration, delivery state.Delivery) state.Alert {
		at := Noon.Add(after)
		return state.Alert{
			Content:  state.Content{Key: ref.String(), Incident: "teardown", Severity: state.Critical, Ref: ref, Deletion: &state.Deletion{Time: at, Outcome: "succeeded"}},
			Revision: 1, Opened: 1, Time: at, Updated: at, Deliveries: map[string]state.Delivery{"chat": delivery},
		}
	}
	database := func(name string, after time.Duration, delivery state.Delivery) state.Alert {
		return deletion(Orders.Child(cloudsql.Database, name), after, delivery)
	}
	sent, unsent := state.Delivery{Revision: 1}, state.Delivery{}
	a, b, c := database("a", 0, sent), database("b", time.Second, sent), database("c", 2*time.Second, unsent)
	summary := database("z", 0, state.Delivery{Revision: 1, SentAt: Noon.Add(4 * time.Minute)})
	instance, running, user := deletion(Orders, time.Minute, sent), deletion(Orders, time.Minute, sent), deletion(App, 0, unsent)
	running.Deletion.Outcome, user.Severity = "started", state.Warning
	for name, test := range map[string]struct {
		message state.Alert
		family  []state.Alert
		after   time.Duration
		want    string
	}{
		"the second database goes at once":     {c, []state.Alert{a}, 0, "send"},
		"the third waits for the rest":         {c, []state.Alert{a, b}, 0, "hold"},
		"and then sums them up":                {c, []state.Alert{a, b}, 5 * time.Minute, "summary"},
		"unless an earlier one is about to":    {c, []state.Alert{a, b, database("y", 0, unsent)}, 5 * time.Minute, "hold"},
		"or has done":                          {c, []state.Alert{a, b, summary}, 5 * time.Minute, "skip"},
		"the instance's message covers it":     {c, []state.Alert{a, b, instance}, 5 * time.Minute, "skip"},
		"but not while its deletion may fail":  {c, []state.Alert{a, b, running}, 5 * time.Minute, "hold"},
		"it covers a warning too":              {user, []state.Alert{instance}, 5 * time.Minute, "skip"},
		"a warning by itself is sent":          {user, []state.Alert{a}, 5 * time.Minute, "send"},
		"a deleted backup is news of its own":  {deletion(Orders.Child(cloudsql.Backup, "1"), 0, unsent), []state.Alert{instance}, 0, "send"},
		"the instance itself never waits":      {deletion(Orders, 0, unsent), []state.Alert{a, b, c}, 0, "send"},
		"yesterday's drops are another matter": {database("d", state.Day, unsent), []state.Alert{a, b, instance}, state.Day, "send"},
	} {
		plan, got := incident.PlanChat(test.message, "chat", test.family, Noon.Add(test.after)), "send"
		switch {
		case plan.Skip:
			got = "skip"
		case !plan.HoldUntil.IsZero():
			got = "hold"
		case plan.Summary && len(plan.With) == len(test.family):
			got = "summary"
		}
		if got != test.want {
			t.Errorf("%s: got %s, want %s", name, got, test.want)
		}
	}
}

func TestAMassDeletionCountsNoBackupAndOffersNoPastDeadline(t *testing.T) {
	deadline := Noon.Add(4 * state.Day)
	lost, backup := member(0, &cloud.Recovery{Route: cloud.NoRoute, Deadline: deadline}), member(1, nil)
	backup.Ref = cloud.BackupRef(lost.Ref, "1")
	mass, members := massOfThree(), []*state.Alert{lost, backup}
	incident.Recount(mass, members, nil, describeFinding, Noon.Add(time.Hour))
	incident.Recount(mass, members, nil, describeFinding, Noon.Add(2*time.Hour))
	if mass.Losses.Lost != 1 || !mass.RecountAt().Equal(deadline) {
		t.Errorf("%d are lost, and the next count is at %s", mass.Losses.Lost, mass.RecountAt())
	}
	if revised := incident.Recount(mass, members, nil, describeFinding, deadline); revised || !mass.Losses.SupportDeadline.IsZero() {
		t.Errorf("at the deadline, revised is %t, and the losses are %+v", revised, mass.Losses)
	}
}
