package scenario

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/core/state"
)

func TestOneCallersWarningsAreOneIncidentAndOneChatMessage(t *testing.T) {
	w := newWired(t, "")
	previews, others := w.seedInstances(devProject, "preview-", 4, false), w.seedInstances(devProject, "other-", 1, false)
	began := w.Now()
	for _, suffix := range []string{"/users?name=app", "/databases/shop", ""} {
		w.each(robot, http.MethodDelete, previews, suffix, "")
	}
	w.wantHeard(w.slack)
	w.advance(began.Add(5 * time.Minute).Sub(w.Now()))
	message := w.wantHeard(w.slack, "has deleted 4 ")[0]
	for i := range previews {
		if name := fmt.Sprintf("sql/acme-dev/preview-%d/users/app", i); !strings.Contains(message.body, name) {
			t.Errorf("the message does not name %s", name)
		}
	}
	mass := w.wantOneIncident(state.Warning)
	if hooked, _ := w.hook.count("resolved=false"); hooked < 13 {
		t.Errorf("the webhook had %d messages", hooked)
	}

	w.each(person, http.MethodDelete, others, "/users?name=app", "")
	w.holdfast(0, "alerts", "resolve", mass.Key)
	w.advance(30 * time.Minute)
	w.wantHeard(w.slack, "has deleted 4 ", "by "+person)
	w.wantOpen(state.UnexpectedDeletion)
}

func TestWarningsAfterTenMinutesAreAnotherIncidentAndNothingCriticalWaits(t *testing.T) {
	w := newWired(t, "")
	instances := w.seedInstances(devProject, "db-", 3, false)
	w.each(robot, http.MethodDelete, instances[:2], "/users?name=app", "")
	w.delete(robot, "/orders")
	if told, _ := w.slack.count("CRITICAL"); told != 1 {
		t.Fatalf("chat was told of the critical deletion %d times", told)
	}
	w.advance(11 * time.Minute)
	w.each(robot, http.MethodDelete, instances[2:], "/users?name=app", "")
	w.advance(5 * time.Minute)
	incidents := map[string]int{}
	for _, alert := range w.alertsOf(state.UnexpectedDeletion) {
		incidents[alert.IncidentKey()]++
	}
	told, _ := w.slack.count("WARNING")
	if both, _ := w.slack.count("and 1 more"); told != 2 || both != 1 || len(incidents) != 3 {
		t.Errorf("chat had %d warnings, of which %d told of two, and the incidents are %v", told, both, incidents)
	}
}

func TestABatchReachesAChannelThatAdmitsOnlyItsLaterWarnings(t *testing.T) {
	w := newWired(t, `, "projects": ["*-test"]`)
	instances := append(w.seedInstances(devProject, "hidden-", 1, false), w.seedInstances("acme-test", "db-", 2, false)...)
	w.slack.answer(http.StatusServiceUnavailable, "")
	w.each(robot, http.MethodDelete, instances, "/users?name=app", "")
	w.advance(15 * time.Minute)
	w.slack.answer(0, "")
	w.advance(15 * time.Minute)
	if body := w.wantHeard(w.slack, "and 1 more")[0].body; strings.Contains(body, "hidden-") || !strings.Contains(body, "acme-test/db-1") {
		t.Errorf("the message is %s", body)
	}
}

func TestOrdinaryWorkIsOneChatMessageForEachJob(t *testing.T) {
	w := newWired(t, "")
	live := w.seedInstances(project, "live-", 4, false)
	jobs := 0
	job := func(work func()) {
		t.Helper()
		work()
		w.advance(longWait)
		jobs++
		if told, _ := w.slack.seen(); len(told) > jobs {
			t.Fatalf("%d jobs made %d messages, the last of them %q", jobs, len(told), told[len(told)-1].line)
		}
	}
	for round := range 2 {
		previews := w.seedInstances(devProject, fmt.Sprint("preview", round, "-"), 4, true)
		job(func() {
			w.each(robot, http.MethodPatch, previews, "", "{settings: {deletionProtectionEnabled: false}}")
			for _, suffix := range []string{"/databases/shop", "/users?name=app", ""} {
				w.each(robot, http.MethodDelete, previews, suffix, "")
			}
		})
		job(func() {
			w.each(robot, http.MethodDelete, live, "/users?name=app", "")
			w.each(robot, http.MethodPost, live, "/users", "{name: app, password: x}")
		})
	}
	if told, _ := w.slack.count("WARNING"); told != jobs {
		t.Errorf("%d jobs made %d warnings", jobs, told)
	}
	w.wantHeard(w.pager)
}

func TestAWarningAboutAnEventResolvesItselfUnlessItStillStands(t *testing.T) {
	w := newWired(t, "")
	instances := w.seedInstances(devProject, "db-", 3, true)
	w.each(robot, http.MethodPatch, instances[:2], "", "{settings: {deletionProtectionEnabled: false}}")
	w.each(robot, http.MethodDelete, instances[:1], "", "")
	w.each(robot, http.MethodPatch, instances[2:], "", "{settings: {ipConfiguration: {ipv4Enabled: true, authorizedNetworks: [{value: 0.0.0.0/0}]}}}")
	w.delete(robot, "/orders")
	w.apply("{kind: Config, grace: 30m}")
	w.advance(time.Minute)
	w.apply("{kind: Config}")
	w.advance(time.Minute)
	w.apply("{kind: Config, maxResourcesPerHour: 30}")
	w.hold("sql/acme-dev/db-1", 7*day+6*time.Hour, "")
	wantOpen := func(phrases ...string) {
		t.Helper()
		var open []string
		for _, alert := range w.alerts() {
			if !alert.Resolved {
				open = append(open, alert.Summary)
			}
		}
		for _, phrase := range phrases {
			if len(open) != len(phrases) || !strings.Contains(strings.Join(open, "\n"), phrase) {
				t.Fatalf("%q are open, want %q", open, phrases)
			}
		}
	}
	w.advance(7*day - time.Hour)
	wantOpen(orders, "db-2", "until", "grace", "db-0 was deleted", "protection on sql/acme-dev/db-1")
	before, _ := w.slack.seen()
	w.advance(3 * time.Hour)
	wantOpen(orders, "db-2", "until")
	w.advance(day + 6*time.Hour)
	wantOpen(orders, "db-2")
	after, _ := w.slack.seen()
	for _, message := range after[len(before):] {
		if !strings.Contains(message.line, orders) {
			t.Errorf("chat was told %q", message.line)
		}
	}
	if hooked, _ := w.hook.count("resolved=true sql/acme-dev/db-0 was deleted"); hooked != 1 {
		t.Errorf("the webhook heard of the expiry %d times", hooked)
	}
	if !w.status("sql/acme-dev/db-0").Deletion().AlertOpen {
		t.Error("recover no longer counts the deletion as open")
	}
	if open, _ := w.pagedIncidents(); len(open) != 1 {
		t.Errorf("PagerDuty has %q open", open)
	}
}
