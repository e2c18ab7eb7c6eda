package decide_test

import (
	"strings"
	"testing"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/decide/configaudit"
	"github.com/holdfast/holdfast/internal/core/resource"
)

func TestWhatReducesMonitoring(t *testing.T) {
	const (
		config    = "kind: Config, "
		policy    = "kind: Policy, name: p, select: {kind: SQLInstance}, rules: {name: r, path: settings.dataDiskSizeGb, "
		enforced  = policy + "atLeast: 20}, mode: enforce, severity: critical"
		hold      = "kind: Hold, resource: sql/p/i, until: 2027-01-"
		exemption = "kind: Exemption, policy: p, resource: sql/p/i, reason: r, until: 2027-01-"
	)
	decode := func(inside string) resource.Document {
		fields, err := resource.ReadObject("test", []byte("{"+inside+"}"))
		if err != nil || inside == "" {
			return resource.Document{}
		}
		return resource.Decode("id", Noon, fields)
	}
	for _, c := range []struct{ before, after, want string }{
		{"", config + "critical: sql/*/*, grace: 1m, maxResourcesPerHour: 99", ""},
		{config + "critical: sql/*/*", "", "critical no longer has sql/*/*"},
		{config + "critical: sql/*/*", config + "grace: 15", ""},
		{config + "grace: 15", config + "paused: true", "every write is paused"},
		{"", config + "routine: {resources: sql/*/*, by: a@b.c}", "routine now has sql/*/* by a@b.c"},
		{"", config + "managedBy: a@b.c", "managedBy now has"},
		{"", enforced, ""},
		{enforced, strings.Replace(enforced, "20", "30", 1), ""},
		{enforced, strings.Replace(enforced, "20", "10", 1), "the rule r is gone or changed"},
		{enforced, policy + "atLeast: 20}", "its alerts are no longer critical; it no longer enforces"},
		{enforced, strings.Replace(enforced, "SQLInstance", "SQLInstance, labels: {a: b}", 1), "it may select less"},
		{enforced, enforced + ", mdoe: x", "the policy p no longer applies"},
		{enforced, strings.Replace(enforced, "name: p", "name: q", 1), "the policy p no longer applies"},
		{"", hold + "05T00:00:00Z", "sql/p/i is held until"},
		{"", hold + "01T00:00:00Z", ""},
		{hold + "06T00:00:00Z", hold + "05T00:00:00Z", ""},
		{hold + "06T00:00:00Z", hold + "05T00:00:00Z, deletion: true", "sql/p/i is expected to be deleted by anyone"},
		{hold + "06T00:00:00Z, deletion: true", hold + "05T00:00:00Z, deletion: true", "sql/p/i is expected to be deleted by anyone"},
		{hold + "06T00:00:00Z, deletion: true", hold + "05T00:00:00Z, deletion: true, by: a@b.c", "sql/p/i is expected to be deleted by a@b.c"},
		{hold + "06T00:00:00Z, deletion: true", hold + "01T00:00:00Z, deletion: true", ""},
		{hold + "06T00:00:00Z", "", ""},
		{hold + "06T00:00:00Z", hold + "05T00:00:00Z, by: a@b.c", "sql/p/i is held, with no alert on risky changes by a@b.c"},
		{hold + "06T00:00:00Z, by: [a@b.c, d@b.c]", hold + "06T00:00:00Z, by: a@b.c", ""},
		{exemption + "05T00:00:00Z", exemption + "06T00:00:00Z", "sql/p/i is exempt from every rule"},
		{exemption + "06T00:00:00Z", exemption + "05T00:00:00Z", ""},
	} {
		if got := strings.Join(configaudit.Reductions(decode(c.before), decode(c.after), Noon), "; "); !strings.HasPrefix(got, c.want) || c.want == "" && got != "" {
			t.Errorf("from %q to %q: got %q, want %q", c.before, c.after, got, c.want)
		}
	}
}

func TestANewNormalPatternReducesMonitoring(t *testing.T) {
	config := resource.DefaultConfig()
	config.Normal = []string{"sql/*/*"}
	if got := configaudit.Reductions(resource.Document{}, resource.Document{Kind: resource.KindConfig, Config: &config}, Noon); len(got) != 1 || got[0] != "normal now has sql/*/*" {
		t.Errorf("got %q", got)
	}
}

func TestRoutineAndReplacement(t *testing.T) {
	routine := func(w *World) *World {
		return w.Store("config", "kind: Config, routine: {resources: [sql/*/*, sql/*/*/users/*], by: "+Robot+"}").Has(App).Declare(App, "").Reconcile()
	}
	Run(t, map[string]Case{
		"Routine": {
			Reason: "It is expected even though it is declared.",
			Steps:  func(w *World) { deletes(routine(w), App) },
			Want:   Outcome{Verdicts: "expected-deletion", States: "unmanaged, deleted"},
		},
		"AnotherCaller": {
			Reason: "Only from those who are named.",
			Steps:  func(w *World) { routine(w).Entry(w.Op(audit.Delete, App, Person)) },
			Want:   Outcome{Alerts: critical, Verdicts: "unexpected-deletion", States: "unmanaged, deleted"},
		},
		"Primary": {
			Reason: "No pattern makes that routine.",
			Steps:  func(w *World) { deletes(routine(w), Orders) },
			Want:   Outcome{Alerts: critical, Verdicts: "unexpected-deletion", States: "deleted, deleted"},
		},
		"Replaced": {
			Reason: "Neither the new instance nor the spent announcement stops enforcement.",
			Steps: func(w *World) {
				deletes(w.Declare(Orders, "mode: enforce, spec: {settings: {userLabels: {a: b}}}").Hold(Orders, "deletion: true").Reconcile(), Orders)
				w.Live.CreateTime = w.Op(audit.Create, Orders, Robot).End
				w.Reconcile()
			},
			Want: Outcome{Write: "instances.patch settings.userLabels.a", States: "updating"},
		},
	})
}
