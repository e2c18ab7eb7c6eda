package cli_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/holdfast/holdfast/internal/core/state"
)

func TestFiltersInABrowser(t *testing.T) {
	b, w := newBrowser(t), troubledFleet(t)
	b.part("all that differs", func(b browser) {
		b.open(w.url)
		b.click("label:has([value=differs])")
		b.shows(names, "reports", "billing")
	})
	b.part("they outlast a visit to a resource", func(b browser) {
		for _, leave := range []func(){func() { b.press(kb.Escape) }, func() { b.click("#back") }} {
			b.click("#resources tr:not([hidden]) a")
			b.shows("h1", "sql/acme-prod/reports")
			b.reload()
			leave()
			b.shows(names, "reports", "billing")
		}
	})
	b.part("a person finds what they changed", func(b browser) {
		b.open(w.url + "/#text=cleanup@")
		b.shows(names, "orders", "accounts", "postgres", "postgres")
	})
	b.part("a button's label is no part of an alert", func(b browser) {
		b.open(w.url + "/#text=copy")
		b.counts("#alerts .alert", 0)
	})
	b.part("a link to what nothing matches shows nothing", func(b browser) {
		for _, filter := range []string{"state=parked", "project=acme-gone", "kind=GKENodePools"} {
			b.open(w.url + "/#" + filter)
			b.counts(names, 0)
			b.counts("#no-match", 1)
		}
	})
	b.part("Copy can be tapped", func(b browser) {
		b.do(chromedp.EmulateViewport(390, 700))
		b.open(w.url + "/#")
		b.expect(visible("[data-copy]")+`.map(e => Math.min(e.offsetWidth, e.offsetHeight) >= 44)[0]`, "true")
	})
}

func TestChangesInABrowser(t *testing.T) {
	b, w := newBrowser(t), troubledFleet(t)
	b.open(w.url)
	b.click("header [href*=changes]")
	b.shows("h1", "Changes")
	b.looksRight("changes")
	b.do(chromedp.Focus(chromedp.CSS("[name=principal]")))
	b.press(cleanup, kb.Enter)
	b.shows(".change code", "settings.deletionProtectionEnabled", "true", "false", "settings.userLabels.team", `"shop"`, `"unknown"`)

	b.open(w.url + "/?view=changes&until=" + w.box.Now().AddDate(0, 0, -2).Format(time.DateOnly))
	b.counts(".events tr", 0)
	b.open(w.url + "/?view=changes&edits=1&project=acme-prod")
	b.counts(".events tbody tr", 6)
	get(t, w.url+"/?view=changes&since=yesterday", 400, "must be a date")
}

func TestSafeguardsInABrowser(t *testing.T) {
	b, w := newBrowser(t), troubledFleet(t)
	w.sql(developer, "PATCH", "acme-dev/instances/scratch", "{settings: {retainBackupsOnDelete: false}}")
	until := w.box.Now().Add(48 * time.Hour).Format(time.RFC3339)
	must(t, w.box.Apply(t.Context(), `
- {kind: Policy, name: small, select: {kind: SQLInstance}, rules: [{name: owned, path: settings.userLabels.owner, set: true}]}
- {kind: Exemption, policy: small, resource: sql/acme-prod/search, until: `+until+`, reason: it is being retired}
- {kind: Hold, resource: sql/acme-prod/billing, until: `+until+`, reason: month end}`))
	w.wait(70)
	b.open(w.url)
	b.click(".facts a")
	b.shows("#unrecoverable .name b", "scratch")
	b.shows("#violations h3", "small: owned")
	b.says("#violations", "it is being retired", true)
	b.shows("#violations .state", "broken", "broken", "broken", "broken", "exempt")
	b.shows("#holds tbody td:last-child", "it is being retired", "month end")
	b.looksRight("safeguards")

	b.open(w.url + "/?resource=sql/acme-prod/billing")
	b.says(".difference", "Not writtenit is held until", true)
	b.says("#violations", "settings.userLabels.owner", true)
}

func TestRepairsInABrowser(t *testing.T) {
	b, w := newBrowser(t), troubledFleet(t)
	for i := range 7 {
		w.sql(developer, "PATCH", "acme-prod/instances/accounts", fmt.Sprintf("{settings: {userLabels: {team: t%d}}}", i))
		w.wait(13 * 60)
	}
	b.open(w.url + "/?resource=sql/acme-prod/accounts")
	b.expect(visible(".events td:nth-child(2)")+`.slice(0, 16).map(e => e.textContent).join()`,
		"self,drift,self,drift,self,drift,self,drift,self,drift,self,drift,self,drift,self,drift")
	b.expect(`((a, b) => a.y + a.height <= b.y)(document.querySelector(".lane .tick").getBBox(), document.querySelector(".lane .own").getBBox())`, "true")
	b.says(".alert", "resolved", true)
	b.says(".alert", "will write it", false)
	b.looksRight("repairs")
}

func TestAReplayCountsEveryBand(t *testing.T) {
	b, e := newBrowser(t), &export{}
	for i := range 600 {
		e.add(10*i+i/100*3000, controller, "users.update", "acme-prod", "orders", `"name":"app","body":{"name":"app","password":"x"}`)
	}
	b.open("file://" + replayed(t, e))
	b.says("#resources", "600 × password reset", true)
}

func TestAnIncidentIsOneCardInABrowser(t *testing.T) {
	b, store := newBrowser(t), newBusyStore(300)
	raise := func(kind state.AlertType, severity state.Severity, i int, age time.Duration, incident string) {
		a := &state.Alert{Time: start.Add(-age), Content: state.Content{Key: fmt.Sprint(kind, i), Type: kind, Severity: severity, Incident: incident}}
		if a.Summary = "many deleted"; kind != state.MassDeletion {
			a.Ref, a.Summary = instance(i), instance(i).Name+" deleted"
		}
		store.alerts = append(store.alerts, a)
	}
	raise(state.UnexpectedDeletion, state.Critical, 0, 240*time.Hour, "")
	raise(state.MassDeletion, state.Critical, 0, time.Hour, "")
	for i := range 100 {
		raise(state.UnexpectedDeletion, state.Critical, 100+i, 50*time.Minute, "mass-deletion0")
	}
	raise(state.UnexpectedDeletion, state.Warning, 1, time.Minute, "")
	slices.SortStableFunc(store.alerts, func(a, b *state.Alert) int { return a.Time.Compare(b.Time) })
	b.open(serve(t, store, atStart))
	const gists = "#deletions .panel > .alert > summary .gist"
	b.shows("h1", "102 unexpected deletions")
	b.shows(gists, "many deleted", "db-1 deleted", "db-0 deleted")
	b.looksRight("incident")
	b.search("db-177")
	b.shows(gists, "many deleted")
}
