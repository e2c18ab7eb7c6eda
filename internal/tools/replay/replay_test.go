package replay_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/tools/replay"
)

const (
	robot, person     = "ci@acme.iam.gserviceaccount.com", "dev@example.com"
	first, last, both = `"first":true`, `"last":true`, `"first":true,"last":true`
)

func entry(minute int, principal, method, instance, id, part, more string) string {
	at := time.Date(2027, 1, 4, 12, minute, 0, 0, time.UTC).Format(time.RFC3339)
	return fmt.Sprintf(`{"insertId":%q,"timestamp":%q,"logName":"projects/acme/logs/cloudaudit.googleapis.com%%2Factivity",`+
		`"operation":{"id":%q,%s},"resource":{"labels":{"project_id":"acme","database_id":"acme:%s"}},`+
		`"protoPayload":{"serviceName":"cloudsql.googleapis.com","methodName":"cloudsql.%s","authenticationInfo":{"principalEmail":%q}%s}}`,
		id+part, at, id, part, instance, method, principal, more)
}

func deletion(minute int, instance string) string {
	return entry(minute, robot, "instances.delete", instance, "delete-"+instance, both, "")
}

func updates(principal string, minutes ...int) (entries []string) {
	for _, minute := range minutes {
		entries = append(entries, entry(minute, principal, "instances.update", "orders", fmt.Sprint("update-", minute), both, ""))
	}
	return entries
}

func judge(t *testing.T, options replay.Options, entries ...string) replay.Findings {
	t.Helper()
	log := replay.New(options)
	if err := log.Read("log", strings.NewReader(strings.Join(entries, "\n"))); err != nil {
		t.Fatal(err)
	}
	return log.Classify()
}

func alerts(findings replay.Findings) string {
	var words []string
	for _, alert := range findings.Alerts {
		words = append(words, fmt.Sprint(alert.Severity, " ", alert.Type))
	}
	return strings.Join(words, ", ")
}

func TestEntriesMergeInAnyOrder(t *testing.T) {
	entries := []string{
		entry(0, robot, "databases.delete", "orders", "op", first, `,"request":{"database":"shop"}`),
		entry(1, robot, "databases.delete", "orders", "op", last, ""),
	}
	entries = append(entries, entries[1])
	forwards := judge(t, replay.Options{}, entries...)
	if len(forwards.Operations) != 1 || forwards.Duplicates != 1 || alerts(forwards) != "critical unexpected-deletion" {
		t.Fatalf("got %+v", forwards)
	}
	if op := forwards.Operations[0]; op.Name != "shop" || op.Outcome != "succeeded" {
		t.Errorf("got %+v, want the first entry's name and the last one's outcome", op)
	}
	slices.Reverse(entries)
	if diff := cmp.Diff(forwards, judge(t, replay.Options{}, entries...)); diff != "" {
		t.Errorf("the order of entries matters:\n%s", diff)
	}
}

func TestDamageIsLocatedAndTheRestClassified(t *testing.T) {
	got := judge(t, replay.Options{}, entry(0, person, "instances.get", "orders", "read", both, ""), `{"insertId": oops}`, deletion(1, "orders"))
	if got.Counts != (replay.Counts{Entries: 3, Ignored: 1, Malformed: 1}) || got.MalformedEntries[0].Line != 2 || len(got.Alerts) != 1 {
		t.Errorf("got %+v", got)
	}
}

func TestDocumentsBearOnDeletions(t *testing.T) {
	const hold = "{kind: Hold, resource: sql/acme/orders, deletion: true, until: "
	const normal = "{kind: Config, normal: [sql/acme/*]}\n---\n"
	const vital = "{kind: Policy, name: p, severity: critical, select: {kind: SQLInstance}, rules: [{name: r, path: region, equals: europe-west1}]}"
	for text, want := range map[string]string{
		normal + "{kind: SQLInstance, project: acme, name: orders}": "critical unexpected-deletion",
		normal + "{kind: SQLInstance, project: acme, name: other}":  "warning unexpected-deletion",
		normal + vital: "critical unexpected-deletion",
		"{kind: Config, critical: [sql/acme/*], normal: [sql/*/*]}": "critical unexpected-deletion",
		"{kind: Config, ephemeral: [sql/acme/*]}":                   "",
		hold + "2027-01-04T13:00:00Z}":                              "",
		hold + "2027-01-04T11:00:00Z}":                              "critical unexpected-deletion",
	} {
		documents, err := resource.Read("desired", []byte("---\n"+text), resource.ReadOptions{})
		if err != nil {
			t.Fatal(err)
		}
		if got := alerts(judge(t, replay.Options{Documents: documents}, deletion(0, "orders"))); got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestThreeDeletionsInTenMinutesAreOneMassDeletion(t *testing.T) {
	for gap, want := range map[int]int{3: 1, 6: 0} {
		got := alerts(judge(t, replay.Options{}, deletion(0, "a"), deletion(gap, "b"), deletion(2*gap, "c"), deletion(3*gap, "d")))
		if strings.Count(got, "mass-deletion") != want || strings.Count(got, "unexpected-deletion") != 4 {
			t.Errorf("%d minutes apart: got %s", gap, got)
		}
	}
}

func TestEveryMemberOfAMassDeletionHasItsIncident(t *testing.T) {
	found := judge(t, replay.Options{}, deletion(0, "a"), deletion(1, "b"), deletion(2, "c"), deletion(3, "d")).Alerts
	for _, a := range found {
		if a.IncidentKey() != found[0].IncidentKey() || !strings.HasPrefix(a.IncidentKey(), "mass-deletion/") {
			t.Errorf("%s is in the incident %s", a.Key, a.IncidentKey())
		}
	}
	if len(found) != 5 {
		t.Errorf("there are %d alerts", len(found))
	}
}

func TestChurnIsASteadyPace(t *testing.T) {
	var week []int
	for minute := 0; minute < 7*24*60; minute += 10 {
		week = append(week, minute)
	}
	for name, test := range map[string]struct {
		entries []string
		self    string
		writes  int
	}{
		"a week is one alert":     {entries: updates(robot, week...), writes: len(week)},
		"jitter":                  {entries: updates(robot, 0, 5, 20, 30, 45, 50), writes: 6},
		"a pause":                 {entries: updates(robot, 0, 10, 20, 30, 40, 50, 3000, 3010, 3020, 3030, 3040, 3050), writes: 12},
		"a person's cron job":     {entries: updates(person, 0, 10, 20, 30, 40, 50), writes: 6},
		"five writes":             {entries: updates(robot, 0, 10, 20, 30, 40)},
		"nightly":                 {entries: updates(robot, 0, 1440, 2880, 4320, 5760, 7200)},
		"edits by hand":           {entries: updates(person, 0, 2, 5, 7, 11, 14, 16)},
		"a pipeline now and then": {entries: updates(robot, 0, 3, 60, 70, 200, 204)},
		"our own writes":          {entries: updates(robot, 0, 10, 20, 30, 40, 50), self: robot},
	} {
		got := judge(t, replay.Options{Self: test.self}, test.entries...)
		if test.writes == 0 && len(got.Alerts) == 0 {
			continue
		}
		if alerts(got) != "warning churn" || !strings.Contains(got.Alerts[0].Summary, fmt.Sprintf("made %d needless", test.writes)) {
			t.Errorf("%s: got %q, want churn of %d writes", name, alerts(got), test.writes)
		}
	}
}

func TestACloneIsTidiedUpWhicheverInstanceItsEntryNames(t *testing.T) {
	const request = `,"request":{"instance":"orders","body":{"cloneContext":{"destinationInstanceName":"copy"}}}`
	for _, named := range []string{"orders", "copy"} {
		got := judge(t, replay.Options{}, entry(0, robot, "instances.clone", named, "clone", both, request), entry(30, robot, "instances.delete", "copy", "op", both, ""))
		if alerts(got) != "warning unexpected-deletion" || !got.Alerts[0].Deletion.TidyingUp {
			t.Errorf("with an entry on %s, got %s", named, alerts(got))
		}
	}
}

func TestOneIDOnTwoInstancesIsTwoOperations(t *testing.T) {
	got := judge(t, replay.Options{}, entry(0, robot, "instances.delete", "a", "op", both, ""), entry(0, robot, "instances.delete", "b", "op", both, ""))
	if len(got.Operations) != 2 || got.Duplicates != 0 {
		t.Errorf("got %+v", got)
	}
}

func TestASmallerPatternIsToldInTheSameAlert(t *testing.T) {
	entries := append(updates(robot, 0, 10, 20, 30, 40, 50, 60), deletion(5, "other"))
	for minute := range 6 {
		entries = append(entries, entry(minute, robot, "users.update", "orders", fmt.Sprint("reset-", minute), both, ""))
	}
	got := judge(t, replay.Options{}, entries...)
	if alerts(got) != "warning churn, critical unexpected-deletion" || got.Churned != 13 || len(got.Latest) != 1 {
		t.Fatalf("got %+v", got)
	}
	if churn := got.Alerts[0]; !strings.Contains(churn.Summary, "made 7") || !strings.Contains(fmt.Sprint(churn.Details), "password resets") {
		t.Errorf("got %+v", churn)
	}
}
