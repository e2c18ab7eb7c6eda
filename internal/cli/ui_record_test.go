package cli_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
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
			b.ready()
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
	b.part("drifted finds all that differs", func(b browser) {
		b.open(w.url + "/#state=drifted")
		b.shows(names, "reports", "billing")
		b.shows("#resources .state", "differs, cannot repair", "differs, repair waiting")
	})
	b.part("the chips count the chosen project", func(b browser) {
		b.open(w.url + "/#project=acme-dev")
		b.expect(visible("#filters label")+`[0].textContent`, "all "+b.read(visible(names)+".length"))
		b.counts("#filters label", 2)
	})
	b.part("j goes on from the focus", func(b browser) {
		b.open(w.url + "/#")
		b.do(chromedp.Focus(chromedp.CSS("#deletions [data-copy]")))
		b.press("j")
		b.expect(`document.activeElement === document.querySelector("#alerts a")`, "true")
		b.do(chromedp.Focus(chromedp.CSS("#latest .heading a")))
		b.press("k")
		b.expect(`document.activeElement === `+visible("#resources a")+`.at(-1)`, "true")
	})
	b.part("the footer offers the keys that work", func(b browser) {
		b.shows("footer kbd", "/", "j", "k", "Enter")
		b.search("billing")
		b.says("footer", "Esc clear the filters", true)
		b.press(kb.Enter, kb.Enter)
		b.arrivesAt("sql/acme-prod/billing")
		b.shows("footer kbd", "j", "k", "Enter", "Esc")
		b.read("history.back()")
		b.shows(names, "billing")
		b.focusIsOn("sql/acme-prod/billing")
	})
	b.part("a policy or an exemption is no resource", func(b browser) {
		b.open(w.url + "/#")
		rows := b.read(visible(names) + ".length")
		must(b.T, w.box.Apply(b.Context(), `
- {kind: Policy, name: idle, select: {kind: SQLInstance, labels: {team: nobody}}, rules: [{name: owned, path: settings.userLabels.owner, set: true}]}
- {kind: Exemption, policy: idle, resource: sql/acme-*/search, until: `+w.box.Now().AddDate(0, 0, 2).Format(time.RFC3339)+`, reason: retired}`))
		w.wait(10)
		b.reload()
		b.expect(visible(names)+".length", rows)
		b.shows("#filters [name=project]", "All projectsacme-devacme-prod")
		b.says(".facts", "in 2 projects", true)
	})
}

func TestAnUnnamedUserIsSaidInWords(t *testing.T) {
	b, e := newBrowser(t), &export{}
	e.add(0, developer, "users.delete", "acme-prod", "orders", "")
	b.open("file://" + replayed(t, e))
	b.shows(names, "a user whose name is not known")
}

func TestRepairsInABrowser(t *testing.T) {
	b, w := newBrowser(t), troubledFleet(t)
	for i := range 7 {
		w.sql(developer, "PATCH", "acme-prod/instances/accounts", fmt.Sprintf("{settings: {userLabels: {team: t%d}}}", i))
		w.wait(13 * 60)
	}
	b.open(w.url + "/?resource=sql/acme-prod/accounts")
	b.expect(visible(".events td:nth-child(2)")+`.slice(0, 16).map(e => e.textContent).join()`,
		strings.Repeat(",repaired by Holdfast,caused drift", 8)[1:])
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
