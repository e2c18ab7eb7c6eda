package scenario

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/state"
)

const (
	protectionOff = "{settings: {deletionProtectionEnabled: false}}"
	// twoDaysOfBackups lets every recovery expire within a short test.
	twoDaysOfBackups = retained + "backupConfiguration: {enabled: true, startTime: '12:30', backupRetentionSettings: {retainedBackups: 2}}"
)

// primaries makes protected instances, with so many databases, of which every third has no backups, and returns their paths.
func (w *wired) primaries(count, databases int) (paths []string) {
	for i := range count {
		backups := twoDaysOfBackups
		if i%3 == 2 {
			backups = ""
		}
		w.sql(person, http.MethodPost, "", fmt.Sprintf("{name: db%d, region: europe-west1, databaseVersion: POSTGRES_15, "+
			"settings: {tier: db-custom-2-7680, deletionProtectionEnabled: true, %s}}", i, backups))
		paths = append(paths, fmt.Sprint(project, "/instances/db", i))
	}
	w.advance(3 * time.Minute)
	for i := range databases {
		w.each(person, http.MethodPost, paths, "/databases", fmt.Sprintf("{name: shop%d}", i))
	}
	w.advance(45 * time.Minute)
	return paths
}

// wantChat checks that chat has had at most so many messages, none of them good news, and returns their first lines.
func (w *wired) wantChat(most int) string {
	w.t.Helper()
	messages, _ := w.slack.seen()
	var lines []string
	for _, message := range messages {
		lines = append(lines, message.line)
		if strings.Contains(message.body, "Resolved") {
			w.t.Errorf("chat was sent good news: %s", message.body)
		}
	}
	all := strings.Join(lines, "\n")
	w.t.Logf("chat had %d messages:\n%s", len(lines), all)
	if len(lines) > most {
		w.t.Errorf("want at most %d messages", most)
	}
	return all
}

// wantEveryDeletionDelivered checks that chat's economy cost the other receivers nothing.
func (w *wired) wantEveryDeletionDelivered(want int) {
	w.t.Helper()
	deletions := w.alertsOf(state.UnexpectedDeletion)
	for _, alert := range deletions {
		hooked, _ := w.hook.count(alert.Summary)
		paged, _ := w.pager.count(alert.Summary)
		if hooked == 0 || paged == 0 && alert.Severity == state.Critical || !alert.Due.IsZero() {
			w.t.Errorf("%q went %d times to the webhook and %d to the pager, and is due at %s", alert.Summary, hooked, paged, alert.Due)
		}
	}
	if len(deletions) != want {
		w.t.Errorf("%d deletions are stored, want %d", len(deletions), want)
	}
}

// wantTheSameStory checks a mass deletion's figures against the plans of recover --incident.
func (w *wired) wantTheSameStory(restorable, lost int) {
	w.t.Helper()
	mass := w.alertsOf(state.MassDeletion)[0]
	plans := w.recoverIncident(2, mass.Key)
	planned := state.Losses{Deadline: plans[0].Until}
	for _, plan := range plans {
		if plan.Route == cloud.NoRoute {
			planned.Lost++
		} else {
			planned.Restorable++
		}
	}
	told := *mass.Losses
	told.Nearest, told.LostNames, told.SupportDeadline = "", nil, time.Time{}
	if state.Canonical(told) != state.Canonical(planned) || !mass.Deadline.Equal(planned.Deadline) {
		w.t.Errorf("the alert has %+v, and recover %+v", told, planned)
	}
	w.wantSays(mass, fmt.Sprintf("%d can be restored and %d cannot.", restorable, lost), "holdfast recover --incident "+mass.Key)
	if strings.Contains(state.Canonical(mass.Content), "may not have finished") {
		w.t.Error("it still says that the caller may not have finished")
	}
}

func TestFifteenPrimariesUnprotectedAndDeletedSendAtMostTenChatMessages(t *testing.T) {
	for name, attack := range map[string]func(w *wired, paths []string){
		"all unprotected first": func(w *wired, paths []string) {
			w.each(robot, http.MethodPatch, paths, "", protectionOff)
			w.each(robot, http.MethodDelete, paths, "", "")
		},
		"one after another": func(w *wired, paths []string) {
			for path := range slices.Chunk(paths, 1) {
				w.each(robot, http.MethodPatch, path, "", protectionOff)
				w.each(robot, http.MethodDelete, path, "", "")
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWired(t, "")
			attack(w, w.primaries(15, 0))
			w.wantSays(w.alertsOf(state.MassDeletion)[0], "may not have finished")
			w.advance(15 * time.Minute)
			w.wantTheSameStory(10, 5)
			if messages, _ := w.slack.seen(); !strings.Contains(messages[len(messages)-1].body, "10 can be restored and 5 cannot") {
				t.Errorf("chat's last message is %s", messages[len(messages)-1].body)
			}
			w.advance(2*day + nextSweep)
			w.wantTheSameStory(0, 15)
			if told := w.wantChat(10); strings.Count(told, "less than a day is left to restore") != 1 {
				t.Error("chat was not reminded once of the deadline")
			}
			w.wantEveryDeletionDelivered(15)
			w.wantOneIncident(state.Critical)
		})
	}
}

func TestOneTeardownSendsAtMostFiveChatMessages(t *testing.T) {
	const databases = 4
	w := newWired(t, "")
	path := w.primaries(1, databases)
	w.each(person, http.MethodPost, path, "/users", "{name: app, password: x}")
	w.each(robot, http.MethodPatch, path, "", protectionOff)
	w.each(robot, http.MethodDelete, path, "/users?name=app", "")
	for i := range databases {
		w.each(robot, http.MethodDelete, path, fmt.Sprint("/databases/shop", i), "")
	}
	w.each(robot, http.MethodDelete, path, "", "")
	if told := w.wantChat(5); !strings.Contains(told, "CRITICAL: sql/acme-prod/db0/databases/shop0") || !strings.Contains(told, "CRITICAL: sql/acme-prod/db0 is being") {
		t.Error("the first database or the instance had to wait")
	}
	w.advance(2*day + nextSweep)
	w.wantRoute("sql/acme-prod/db0", cloud.NoRoute)
	if !strings.Contains(w.wantChat(5), "the last chance to restore it") {
		t.Error("chat was not reminded of the deadline")
	}
	w.wantEveryDeletionDelivered(databases + 2)
	if messages, _ := w.slack.seen(); !strings.Contains(messages[len(messages)-1].body, fmt.Sprint("databases/shop", databases-1)) {
		t.Errorf("the instance's message does not name the last database: %s", messages[len(messages)-1].body)
	}
}

func TestChatHearsOfEveryDatabaseThatIsDroppedFromAnInstanceThatStays(t *testing.T) {
	const databases = 6
	w := newWired(t, "")
	path := w.primaries(1, databases)
	for i := range databases {
		w.each(robot, http.MethodDelete, path, fmt.Sprint("/databases/shop", i), "")
	}
	w.advance(time.Hour)
	w.wantChat(5)
	messages, _ := w.slack.seen()
	for i := range databases {
		if !slices.ContainsFunc(messages, func(m heard) bool { return strings.Contains(m.body, fmt.Sprint("databases/shop", i, " was deleted")) }) {
			t.Errorf("chat never heard of shop%d", i)
		}
	}
	w.wantEveryDeletionDelivered(databases)
}

func TestADeletionResolvesNothingInChat(t *testing.T) {
	w := newWired(t, "")
	paths := w.primaries(3, 0)
	w.each(robot, http.MethodPatch, paths, "", "{settings: {deletionProtectionEnabled: false, ipConfiguration: {authorizedNetworks: [{value: 0.0.0.0/0}]}}}")
	w.advance(15 * time.Minute)
	w.each(person, http.MethodDelete, paths, "", "")
	w.advance(15 * time.Minute)
	w.wantChat(10)
	for _, alert := range slices.Concat(w.alertsOf(state.RiskyChange), w.alertsOf(state.ProtectionRemoved)) {
		if !alert.Resolved || !alert.Superseded {
			t.Errorf("%q is not superseded", alert.Summary)
		}
	}
	w.wantOpen(state.MassDeletion, state.MassDeletion, state.UnexpectedDeletion, state.UnexpectedDeletion, state.UnexpectedDeletion)
}

func TestChatGetsADroppedDatabasesRecoveryAtOnce(t *testing.T) {
	w := newWired(t, "")
	w.each(robot, http.MethodDelete, w.primaries(1, 1), "/databases/shop0", "")
	w.advance(time.Minute)
	if messages, _ := w.slack.seen(); !strings.Contains(messages[len(messages)-1].body, "--via") {
		t.Errorf("chat's last message is %s", messages[len(messages)-1].body)
	}
}

func TestChatIsToldOfTheResolutionOfEachDeletionThatHadAMessageOfItsOwn(t *testing.T) {
	const databases = 4
	w := newWired(t, "")
	path := w.primaries(1, databases)
	w.each(robot, http.MethodPatch, path, "", protectionOff)
	for i := range databases {
		w.each(robot, http.MethodDelete, path, fmt.Sprint("/databases/shop", i), "")
	}
	w.each(robot, http.MethodDelete, path, "", "")
	w.advance(day)
	w.holdfast(0, "alerts", "resolve", w.deletionOf("sql/acme-prod/db0").IncidentKey())
	w.advance(10 * time.Minute)
	messages, _ := w.slack.seen()
	for i := range databases {
		has := func(start string) bool {
			about := regexp.MustCompile(fmt.Sprintf(`"text":"%s[^"]*: sql/acme-prod/db0/databases/shop%d `, start, i))
			return slices.ContainsFunc(messages, func(m heard) bool { return about.MatchString(m.body) })
		}
		if raised, resolved := has("CRITICAL"), has("Resolved"); raised != resolved || raised != (i < 2) {
			t.Errorf("for shop%d, chat was told of the alert: %t, and of its resolution: %t", i, raised, resolved)
		}
	}
}
