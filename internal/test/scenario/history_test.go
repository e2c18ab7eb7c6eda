package scenario

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/sandbox/platform"
)

const colleague = "ops@example.com"

func (w *world) history(flags string) (rows []state.Operation) {
	w.t.Helper()
	w.must(json.Unmarshal([]byte(w.holdfast(0, strings.Fields("history -o json "+flags)...)), &rows))
	return rows
}

// wantChanges takes each as "principal path before after", with " shared" if it is.
func (w *world) wantChanges(flags string, want ...string) {
	w.t.Helper()
	var got []string
	for _, row := range w.history(flags) {
		for _, c := range row.Changes {
			got = append(got, fmt.Sprint(row.Principal, " ", c.Path, " ", state.Canonical(c.Before), " ", state.Canonical(c.After), map[bool]string{true: " shared"}[c.Shared]))
		}
	}
	if !slices.Equal(got, want) {
		w.t.Errorf("the changes are\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

// unheard patches orders and waits for that, with the audit entries lost.
func (w *world) unheard(principal, settings string) {
	w.t.Helper()
	w.faults(platform.Faults{DropEvents: 1})
	w.patch(principal, settings)
	w.faults(platform.Faults{})
}

func TestANetworkThatWasOpenedAndClosedStaysInHistory(t *testing.T) {
	w := newWorld(t)
	w.create("orders", "")
	reads := func(settings string) int {
		before := w.Stats().APIReads
		w.patch(person, settings)
		return w.Stats().APIReads - before
	}
	if needless, opening := reads(""), reads("ipConfiguration: {authorizedNetworks: [{value: 0.0.0.0/0}]}"); opening > needless {
		t.Errorf("a change took %d API reads, and an operation that changed nothing %d", opening, needless)
	}
	w.patch(colleague, "ipConfiguration: {authorizedNetworks: []}")
	w.wantChanges("",
		person+` settings.ipConfiguration.authorizedNetworks [] [{"value":"0.0.0.0/0"}]`,
		colleague+` settings.ipConfiguration.authorizedNetworks [{"value":"0.0.0.0/0"}] []`)
	if table := w.holdfast(0, "history"); !strings.Contains(table, `[] -> [{"value":"0.0.0.0/0"}]`) {
		t.Errorf("the table has no values:\n%s", table)
	}
}

func TestARepairHasItsValuesToo(t *testing.T) {
	w := settled(t)
	w.patch(robot, teamB)
	w.advance(5 * time.Minute)
	rows := w.history("--limit 1")
	w.wantChanges("--limit 2", robot+` settings.userLabels.team "a" "b"`, rows[0].Principal+` settings.userLabels.team "b" "a"`)
	w.wantVerdicts(state.VerdictDrift, state.VerdictSelf)
}

func TestAChangeThatOnlyTheSweepFindsHasItsCaller(t *testing.T) {
	w := newWorld(t)
	w.create("orders", teamA)
	w.unheard(colleague, teamB)
	w.advance(time.Hour)
	w.wantChanges("", colleague+` settings.userLabels.team "a" "b"`)
}

func TestEachFieldIsPutOnWhoeverChangedIt(t *testing.T) {
	const safe = "deletionProtectionEnabled: true, backupConfiguration: {enabled: true}"
	w := newWorld(t)
	w.create("orders", safe)
	w.unheard(colleague, "deletionProtectionEnabled: false")
	w.patch(person, "backupConfiguration: {enabled: false}")
	w.wantChanges("", colleague+" settings.deletionProtectionEnabled true false", person+" settings.backupConfiguration.enabled true false")
	w.wantSays(w.alertsOf(state.ProtectionRemoved)[0], "off by "+colleague)
	if risk := w.alertsOf(state.RiskyChange)[0]; strings.Contains(risk.Summary, colleague) || risk.Principal != person {
		t.Errorf("the backups are put on the wrong person: %s", risk.Summary)
	}
}

func TestOperationsThatCannotBeToldApartShareAChange(t *testing.T) {
	w := newWorld(t)
	w.create("orders", teamA)
	w.unheard(colleague, teamB)
	w.unheard(person, "userLabels: {team: c}")
	w.advance(time.Hour)
	w.wantChanges("", colleague+` settings.userLabels.team "a" "c" shared`, person+` settings.userLabels.team "a" "c" shared`)
}

func TestEditsAreListedApart(t *testing.T) {
	w := newWorld(t)
	w.apply("{kind: Config, paused: true}")
	w.advance(time.Minute)
	w.apply("{kind: Config, critical: [sql/*/*]}")
	edits := w.history("--edits")
	if len(edits) != 2 || edits[0].Verb != audit.Create || len(w.history("")) != 0 {
		t.Fatalf("got %+v", edits)
	}
	w.wantChanges("--edits --limit 1", edits[1].Principal+` critical null ["sql/*/*"]`, edits[1].Principal+" paused true false")
}

func TestCSVHoldsNoFormula(t *testing.T) {
	w := newWorld(t)
	w.create("orders", "")
	w.patch(person, "timeZone: '=HYPERLINK(1);@A1'")
	lines, err := csv.NewReader(strings.NewReader(w.holdfast(0, "history", "-o", "csv", "--limit", "1"))).ReadAll()
	if w.must(err); len(lines) != 2 || lines[1][slices.Index(lines[0], "after")] != "'=HYPERLINK(1);'@A1" {
		t.Errorf("got %q", lines)
	}
}

func TestPasswordsRotatedOnceEachAreNoChurn(t *testing.T) {
	w := newWorld(t)
	w.create("orders", "")
	rotate := func(user int) {
		w.sql(robot, http.MethodPut, fmt.Sprint("/orders/users?name=app", user), "{password: new}")
		w.advance(time.Minute)
	}
	for user := range 6 {
		w.must(w.SQL.SeedUser(project, "orders", object{"name": fmt.Sprint("app", user), "password": "x"}))
	}
	w.sql(person, http.MethodPost, "/orders/users", "{name: first, password: x}") // Its entry has the users listed.
	w.advance(time.Minute)
	for user := range 6 {
		rotate(user)
	}
	w.wantOpen()
	w.wantVerdicts(state.VerdictConforming)
	for range 11 {
		rotate(0)
	}
	w.wantSays(w.wantOpen(state.ChurnFound), "12 needless writes", "password resets")
	if sent := w.told(state.ChurnFound); len(sent) != 1 {
		t.Errorf("the alert was sent %d times", len(sent))
	}
}

// seedHistory stores a row a minute, the last of them a day ago. Keyed ones are as this release writes them.
func (w *world) seedHistory(n int, keyed bool) {
	w.seed("history", n, func(i int) (string, object) {
		row := state.Operation{Verdict: state.VerdictConforming, Operation: audit.Operation{
			ID: fmt.Sprint("old-", keyed, i), Time: w.Now().Add(-day - time.Duration(i+1)*time.Minute), Ref: w.ref(fmt.Sprintf("sql/acme-%d/old", i%100)),
			Verb: audit.Update, Outcome: audit.Succeeded, Actor: audit.Actor{Principal: fmt.Sprintf("dev%d@example.com", i%100)},
		}}
		fields := object{"format": 1, "body": state.Canonical(row), "family": row.String(), "time": row.Time}
		if at := row.Time.Format("\n2006-01-02T15:04:05.000000000"); keyed {
			fields["byFamily"], fields["byProject"], fields["byPrincipal"] = row.String()+at, row.Project+at, row.Principal+at
		}
		return row.Key(), fields
	})
}

func TestFiltersFindTheRowsOfAnEarlierRelease(t *testing.T) {
	w := newWorld(t)
	w.seedHistory(200, false)
	w.seedHistory(200, true)
	w.create("orders", "")
	w.unmigrate()
	yesterday := w.Now().Add(-day).Format(time.DateOnly)
	rows := map[string]int{
		"--principal DEV7@example.com": 4, "--project acme-7": 4, "sql/acme-7/old": 4, "sql/acme-7/old --limit 3": 3, "--project acme-7 --limit 3": 3,
		"--project acme-7 --principal dev8@example.com": 0, "--since 1h": 1, "--since 1h --principal " + person: 1, "--until 1h": 400,
		"--since " + yesterday + " --until " + yesterday: 400,
	}
	for _, when := range []string{"before", "after"} {
		for flags, want := range rows {
			if got := len(w.history(flags)); got != want {
				t.Errorf("%s the migration, history %s has %d rows, want %d", when, flags, got, want)
			}
		}
		w.advance(time.Minute)
	}
	w.holdfast(1, "history", "--since", "03/02/2027")
	w.holdfast(1, "history", "--since", "1d", "--until", "2d")
}

func TestReadsFollowWhatIsShown(t *testing.T) {
	skipIfShort(t, "large numbers of records")
	w := newWorld(t)
	w.create("orders", "")
	for i := range 25 {
		w.patch(person, fmt.Sprintf("userLabels: {team: t%d}", i))
	}
	w.seedHistory(100_000, true)
	old := state.Alert{Revision: 1, Time: w.Now().Add(-day), Content: state.Content{Resolved: true, Type: state.Drift, Ref: w.ref(orders)}}
	w.seed("alerts", 20_000, func(i int) (string, object) {
		old.Key = fmt.Sprint("drift/old", i)
		return old.Key, object{"format": 1, "body": state.Canonical(old), "family": orders, "open": false, "time": old.Time, "incident": "old"}
	})
	w.Firestore = w.FirestoreMetered // for the command line
	for _, flags := range []string{"--since 1d", "--principal dev7@example.com", "--project acme-7", "sql/acme-7/old --limit 20"} {
		var rows int
		reads := w.readsOf(func() { rows = len(w.history(flags)) })
		if t.Logf("history %s made %d reads for %d rows", flags, reads, rows); rows < 20 || reads < rows || reads > 2*rows {
			t.Fail()
		}
	}
	var page string
	reads := w.readsOf(func() { page = w.frontPage() })
	shown := strings.Count(page, " data-state=")
	if t.Logf("the front page made %d reads, and lists %d things", reads, shown); reads > 2*shown {
		t.Fail()
	}
}
