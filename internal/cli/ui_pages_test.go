package cli_test

import (
	"fmt"
	"os"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

const names = "#resources .name b"

func TestTheFleetInABrowser(t *testing.T) {
	b, w := newBrowser(t), troubledFleet(t)
	b.open(w.url)
	b.shows("h1", "1 unexpected deletion: 1 can be restored")
	b.says("#deletions .card", "sql/acme-prod/orders", true)
	b.counts("#resources .lane .band", 1)
	b.looksRight("fleet")
	b.click("#deletions [data-copy]")
	b.expect(`["Copied", "Selected"].includes(document.activeElement.textContent)`, "true")

	b.click("label:has([value=in-sync])")
	b.shows(names, "apps", "accounts", "search")
	b.do(chromedp.Focus(chromedp.CSS("[name=kind]")))
	b.press("SQLI")
	b.reload()
	b.shows(names, "accounts", "search")
	b.counts("#deletions", 0)
	b.do(chromedp.Focus(chromedp.CSS("[name=project]")))
	b.press("acme-d")
	b.counts("#no-match", 1)
	b.click("#no-match button")

	b.press("billing", kb.Enter)
	b.focusIsOn("sql/acme-prod/billing")
	b.press(kb.Enter)
	b.shows(".difference code", "settings.tier", `"db-custom-8-30720"`, `"db-custom-2-7680"`)
	b.reload()
	b.expect(`["dev@example.com", "restart"].every(word => document.querySelector(".difference dl + dl").textContent.includes(word))`, "true")
	b.looksRight("differences")
	b.press(kb.Escape)
	b.shows(names, "billing")
	b.ready()
	b.press(kb.Escape)
	b.counts("#deletions", 1)

	b.open(w.url + "/?resource=sql/acme-prod/orders")
	b.shows(".events .deleted td:last-child", cleanup)
	b.looksRight("deleted")
}

func TestAReplayInABrowser(t *testing.T) {
	b := newBrowser(t)
	b.open("file://" + replayed(t, incident(1000)))
	b.shows("h1", "1 unexpected deletion")
	b.says(".facts", "1 other alert.", true)
	b.shows("#resources .state", "deleted", "alerted", "churn", "quiet", "quiet", "quiet", "quiet")
	b.looksRight("replay")

	b.search("orders")
	b.press(kb.Enter, "jjk")
	b.shows(names, "shop", "orders", "app")
	b.focusIsOn("sql/acme-prod/orders")
	b.press(kb.Enter)
	b.shows("h1", "sql/acme-prod/orders")
	b.press(kb.Escape)
	b.shows(names, "shop", "orders", "app")
	b.focusIsOn("sql/acme-prod/orders")

	b.press(kb.Enter)
	b.shows("h1", "sql/acme-prod/orders")
	b.reload()
	b.shows(".events td:nth-child(2)", "churn", "unexpected deletion", "change", "change")
	b.counts(".lane .band", 1)
	b.counts(".lane [href='#deleted']", 1)
	b.expect(`performance.getEntriesByType("resource").length`, "0")
	b.looksRight("timeline")

	b.press(kb.Escape)
	b.click("#deletions .gist")
	b.shows(".losses .name b", "shop")
	b.counts(".command", 0)

	b.open("file://" + replayed(t, &export{}))
	b.shows("h1.warn", "Nothing was checked")
}

func TestAHostileNameStaysText(t *testing.T) {
	b, w := newBrowser(t), newWorld(t)
	const name, shown = hostile + "\u202e", hostile + `\u202e`
	w.sql(developer, "POST", "acme-prod/instances", "{name: orders, region: europe-west1, databaseVersion: POSTGRES_15, settings: {tier: db-g1-small}}")
	w.wait(6)
	w.sql(developer, "POST", "acme-prod/instances/orders/databases", fmt.Sprintf(`{"name": %q}`, name))
	w.wait(6)
	e := &export{}
	e.add(0, hostile+"@example.com", "databases.delete", "acme-prod", "orders", fmt.Sprintf(`"database":%q`, name))

	for _, url := range []string{w.url, "file://" + replayed(t, e)} {
		b.open(url)
		b.search("onerror")
		b.shows(names, shown)
		b.expect(`document.querySelectorAll("main img, main script").length`, "0")
		b.press(kb.Enter, kb.Enter)
		b.shows("h1 b", shown)
		b.expect(`document.querySelectorAll("main img, main script").length`, "0")
	}
}

func TestALargeReplayIsSmallAndKeepsEveryDeletion(t *testing.T) {
	if testing.Short() {
		t.Skip("-short leaves out thousands of records")
	}
	// No two operations on an instance are alike, so nothing collapses.
	varied := &export{}
	for i := range 26_000 {
		instance := fmt.Sprint("db-", i%1000)
		if i < 300 {
			varied.add(i, developer, "databases.delete", "acme-prod", "db-0", fmt.Sprintf(`"database":"d%d"`, i))
			continue
		}
		varied.add(i*7, fmt.Sprintf("dev%d@example.com", i%97), "instances.update", "acme-prod", instance, "")
	}
	var path string
	for _, e := range []*export{incident(26_000), varied} {
		path = replayed(t, e)
		info, err := os.Stat(path)
		must(t, err)
		if t.Log(info.Size(), "bytes"); info.Size() >= 2_000_000 {
			t.Error("the page for 26,000 operations must be under 2 MB")
		}
	}
	b := newBrowser(t)
	b.open("file://" + path)
	b.counts(names, 200)
	b.click("#resources [data-more]")
	b.counts(names, 1200)
	b.media("print")
	b.counts(names, 1300)
	b.open("file://" + path + "#resource=sql/acme-prod/db-0")
	b.counts(".events .deleted", 300)
}
