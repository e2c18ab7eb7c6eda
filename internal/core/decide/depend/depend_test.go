package depend_test

import (
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/core/alert"
	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/decide/depend"
	"github.com/holdfast/holdfast/internal/core/decide/facts"
	"github.com/holdfast/holdfast/internal/core/importance"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	_ "github.com/holdfast/holdfast/internal/service"
	"github.com/holdfast/holdfast/internal/service/cloudsql"
	"github.com/holdfast/holdfast/internal/service/kms"
)

var (
	start   = time.Date(2027, time.January, 4, 12, 0, 0, 0, time.UTC)
	key     = kms.Need("projects/keys/locations/l/keyRings/r/cryptoKeys/k")
	version = kms.Need(key.Name + "/cryptoKeyVersions/1")
	orders  = resource.Ref{Kind: cloudsql.Instance, Project: "acme", Name: "orders"}
	refused = facts.Got[[]cloud.Condition](nil, &cloud.Error{Fault: cloud.Denied, Message: "403"})
	enabled = reading(cloud.Condition{State: kms.Enabled})
	doomed  = reading(cloud.Condition{State: kms.DestroyScheduled, Lost: true, Deadline: start.Add(30 * state.Day)})
)

func reading(c cloud.Condition) depend.Reading {
	c.Need = version
	return facts.Got([]cloud.Condition{c}, nil)
}

func using(need cloud.Need, suspended bool) depend.Inventory {
	live := cloud.Resource{Ref: orders, Needs: []cloud.Need{need}, CreateTime: start}
	if suspended {
		live.Suspension = &cloud.Suspension{Reason: "suspended", Causes: live.Needs}
	}
	return depend.NewInventory(nil, []cloud.Resource{live}, nil)
}

func judge(watches *[]state.Watch, read depend.Reading, inventory depend.Inventory, after time.Duration) []alert.Change {
	depend.Use(watches, key, orders.Project)
	result := depend.Evaluate(*watches, depend.Facts{
		Reads: map[cloud.Need]depend.Reading{key: read}, Suspect: map[cloud.Need]bool{key: true}, Inventories: map[string]depend.Inventory{orders.Project: inventory},
		Weigh: func(depend.User) importance.Importance { return importance.Importance{Level: importance.Normal} },
	}, start.Add(after))
	*watches = result.Watches
	return result.Alerts
}

func TestWhatEachRunOfReadsSends(t *testing.T) {
	type step struct {
		read      depend.Reading
		inventory depend.Inventory
		day       time.Duration
		want      string
	}
	running, suspended := using(version, false), using(version, true)
	backups := depend.Inventory{}.WithBackups(cloud.ProjectBackups{ByRoot: map[resource.Ref]cloud.RetainedBackups{orders: {Backups: []cloud.Backup{{Key: version}}}}}, nil)
	for name, steps := range map[string][]step{
		"reminders": {
			{doomed, suspended, 0, "raise"}, {doomed, suspended, 14, ""}, {doomed, suspended, 15, "renew"}, {doomed, suspended, 28, ""},
			{doomed, suspended, 29, "renew"}, {refused, suspended, 30, "renew"}, {refused, depend.Inventory{}, 31, ""},
		},
		"a refusal ends nothing":       {{doomed, running, 0, "raise"}, {refused, running, 1, ""}, {enabled, running, 2, "resolve"}},
		"the resource must resume":     {{doomed, suspended, 0, "raise"}, {enabled, suspended, 1, "update"}, {enabled, running, 2, "resolve"}},
		"a suspension comes first":     {{refused, using(key, true), 0, "raise"}, {doomed, using(key, true), 1, "renew"}},
		"a suspension alone":           {{enabled, suspended, 0, "raise"}, {enabled, depend.Inventory{Partial: true}, 1, ""}, {enabled, running, 2, "resolve"}},
		"a backup":                     {{doomed, backups, 0, "raise"}, {doomed, depend.Inventory{Partial: true}, 1, ""}, {doomed, depend.Inventory{}, 2, "resolve"}},
		"another version":              {{doomed, using(kms.Need(key.Name+"/cryptoKeyVersions/2"), false), 0, ""}},
		"a version destroyed long ago": {{reading(cloud.Condition{State: kms.Destroyed, Lost: true, Final: true}), using(key, false), 0, ""}},
		"a version replaced earlier":   {{reading(cloud.Condition{State: kms.Disabled, Lost: true, Superseded: start.Add(-time.Hour)}), using(key, false), 0, ""}},
	} {
		var watches []state.Watch
		keys := map[string]bool{}
		for i, s := range steps {
			got := ""
			for _, change := range judge(&watches, s.read, s.inventory, s.day*state.Day) {
				keys[change.Key] = true
				switch {
				case change.Alert == nil:
					got += "resolve"
				case change.Renew:
					got += "renew"
				case change.FollowUp:
					got += "update"
				default:
					got += "raise"
				}
			}
			if got != s.want || len(keys) > 1 {
				t.Errorf("%s, step %d: got %q, want %q, under the keys %v", name, i, got, s.want, keys)
			}
		}
	}
}

func TestAKeyIsKeptUntilItsLastBackupExpires(t *testing.T) {
	for want, expiries := range map[time.Time][]time.Time{
		{}:                        nil,
		start.Add(30 * state.Day): {{}},
		start.Add(5 * state.Day):  {start.Add(5 * state.Day), start.Add(state.Day)},
	} {
		var retained cloud.RetainedBackups
		for _, expires := range expiries {
			retained.Backups = append(retained.Backups, cloud.Backup{Key: version, Expires: expires})
		}
		inventory := depend.Inventory{}.WithBackups(cloud.ProjectBackups{ByRoot: map[resource.Ref]cloud.RetainedBackups{orders: retained}}, nil)
		w := state.Watch{Need: key, Projects: []string{orders.Project}}
		depend.Forget(&w, orders.Project, inventory)
		depend.KeepForBackups(&w, inventory, start)
		if !w.NeededUntil.Equal(want) || (len(w.Projects) == 0) != want.IsZero() {
			t.Errorf("with backups that expire at %v, the key is needed by %v until %s", expiries, w.Projects, w.NeededUntil)
		}
	}
}

func TestTheLatestCallIsBlamedInAnyOrder(t *testing.T) {
	call := func(who string, ago time.Duration) audit.Operation {
		return audit.Operation{
			Ref: resource.Ref{Kind: version.Kind, Name: version.Name}, Hint: audit.HintLoses, Fields: kms.DestroyScheduled,
			Time: start.Add(-ago), Actor: audit.Actor{Principal: who},
		}
	}
	earlier, later := call("ann", time.Hour), call("bob", time.Minute)
	for _, calls := range [][]audit.Operation{{earlier, later}, {later, earlier, later}} {
		var watches []state.Watch
		for _, op := range calls {
			depend.RecordCall(depend.Ensure(&watches, version), op)
		}
		if a := judge(&watches, doomed, using(version, true), 0)[0].Alert; a.Principal != "bob" || a.Severity != state.Warning {
			t.Errorf("the alert is a %s that blames %q", a.Severity, a.Principal)
		}
		if due, tracked := depend.Next("keys", watches, start.Add(time.Hour)); !tracked || due.Sub(start.Add(15*state.Day)).Abs() > time.Minute {
			t.Errorf("the next check is at %s", due)
		}
	}
}

func TestWhoeverDisabledAKeyIsNotBlamedForItsDestruction(t *testing.T) {
	var watches []state.Watch
	depend.RecordCall(depend.Ensure(&watches, version), audit.Operation{
		Ref: resource.Ref{Kind: version.Kind, Name: version.Name}, Hint: audit.HintLoses, Fields: kms.Disabled, Time: start, Actor: audit.Actor{Principal: "bob"},
	})
	for i, step := range []struct {
		read   depend.Reading
		blamed string
	}{
		{reading(cloud.Condition{State: kms.Disabled, Lost: true}), "bob"},
		{doomed, ""},
		{reading(cloud.Condition{State: kms.Destroyed, Lost: true, Final: true}), ""},
	} {
		if a := judge(&watches, step.read, using(version, true), time.Duration(i)*time.Hour)[0].Alert; a.Principal != step.blamed {
			t.Errorf("step %d blames %q, want %q", i, a.Principal, step.blamed)
		}
	}
}
