package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/cli/command"
	"github.com/holdfast/holdfast/internal/core/state"
)

func TestApplyIsAllOrNothingAndRemoveUndoesIt(t *testing.T) {
	w := newWorld(t)
	w.piping(ordersDocument+"---\nkind: SQLUser\n").run(1, "apply -").warns("nothing was stored")
	w.advance(0)
	for _, list := range []string{"status", "alerts", "history"} {
		if rows := w.run(0, list+" -o json").rows(); len(rows) != 0 {
			t.Errorf("%s lists %v", list, rows)
		}
	}
	w.piping(ordersDocument).run(0, "apply -").prints("created", orders)
	w.piping(ordersDocument).run(0, "apply - -o json").prints(`"effect": "unchanged"`)
	w.advance(0)
	w.run(0, "status").prints(orders, "missing")
	w.run(0, "remove", orders, orders).prints("removed")
	w.piping(ordersDocument).run(0, "remove -").prints("absent")
}

func TestApplyingAConfigSaysWhatItTakesAway(t *testing.T) {
	w := newWorld(t)
	w.piping("{kind: Config, critical: ['sql/*/orders']}").run(0, "apply -").omits("warning")
	w.piping("{kind: Config, paused: true}").run(0, "apply -").warns("replaces the stored one", "critical no longer has sql/*/orders")
	w.piping("{kind: Config, paused: true}").run(0, "apply -").omits("warning")
}

func TestRemovingAPolicyNamesTheExemptionsThatItLeaves(t *testing.T) {
	w := newWorld(t)
	const policy = "{kind: Policy, name: %s, select: {kind: SQLInstance}, rules: [{name: team, path: settings.userLabels.team, equals: a}]}\n---\n"
	const exemption = "{kind: Exemption, policy: %s, resource: '%s', rules: [team], until: 2027-02-01T00:00:00Z, reason: legacy}\n---\n"
	w.piping(fmt.Sprintf(policy+policy+exemption+exemption+exemption, "prod", "dev", "prod", orders, "prod", "sql/acme/old-*", "dev", orders)).run(0, "apply -")

	const ofOrders, ofOld = "exemption/prod/sql/acme/orders/team", "exemption/prod/sql/acme/old-*/team"
	w.run(0, "remove policy/prod -o json").warns("prod has 2 exemptions", "holdfast remove '"+ofOld+"' "+ofOrders+"\n").omits("exemption/dev").rows()
	w.run(0, "remove", ofOld, ofOrders).prints("sql/acme/old-*", orders).omits("absent", "warning")
	w.run(0, "remove policy/dev exemption/dev/sql/acme/orders/team").omits("absent", "warning")
}

func TestDriftShowsInEveryView(t *testing.T) {
	w := newWorld(t)
	w.createOrders()
	w.piping(ordersDocument).run(0, "apply -")
	w.advance(time.Minute)
	w.call("PATCH", "/orders", `{"settings": {"userLabels": {"team": "growth"}}}`)
	w.run(0, "status -o json", orders).prints(`"state": "drifted"`, `"declared": true`, `"live": "growth"`).omits("control", "lives")
	w.run(0, "explain", orders).prints("Changed by:  dev@example.com", "Stored as:", "Last configuration")
	w.run(0, "history --limit 1").prints("update", "drift").omits("create").warns("latest 1")
	w.run(0, "history --limit 2").prints("create").omits("latest")
	w.call("PATCH", "/orders", `{"settings": {"userLabels": {"team": "payments"}}}`)
	w.run(0, "alerts", orders).prints("drift", "resolved")
	w.run(0, "alerts --open", orders).prints("No open alerts")
	w.run(1, "explain sql/acme/other").warns("nothing is known")
}

func TestExplainTellsOfADeletion(t *testing.T) {
	w := newWorld(t)
	w.createOrders()
	w.call("POST", "/orders/databases", `{"name": "shop"}`)
	w.call("POST", "/orders/backupRuns", `{}`)
	w.deleteOrders()
	w.run(0, "explain", orders).prints(orders+": deleted", "by dev@example.com, unannounced", "protection was switched off",
		"databases/shop", "Backup:", "Restore:     gcloud sql", "db-custom-2-7680")
	w.run(0, "explain -o json", orders).prints(`"complete": true`, `"recovery"`, `"holds": []`)
	w.run(0, "explain", orders+"/databases/shop").prints("with its parent")
}

func TestHoldsFollowTheSandboxClock(t *testing.T) {
	w := newWorld(t)
	w.run(0, "hold --for 1d12h --reason sale", orders).prints("until 2027-01-06T00:00:00Z (sale)").warns("knows no")
	w.run(1, "hold --for 1h sql/Acme/orders").warns("project")
	w.run(1, "expect-deletion --for 1h --by nobody", orders).warns("principal")
	w.run(1, "expect-deletion --for 1h --by", "", orders).warns("--by is empty")
	w.run(1, "expect-deletion --for 1h --reason --by=ci@example.com", orders).warns("--reason has no value")
	for _, by := range []string{"[]", "null"} {
		hold := `{"kind": "Hold", "resource": "` + orders + `", "until": "2099-01-01T00:00:00Z", "deletion": true, "by": ` + by + `}`
		w.run(1, "apply", savedText(t, hold)).warns("by: is empty")
	}
	w.run(0, "validate", savedText(t, `{"kind": "Config", "routine": [{"resources": "sql/*/*/users/*", "by": "*@example.com"}]}`)).warns("matches no caller")
	w.createOrders()
	w.run(0, "release", orders+"/databases/shop").prints("Removed 0 holds", "still applies: "+orders)
	w.run(0, "release -o json", orders).prints(`"holdsRemoved": 1`, `"stillHeld": []`)

	w.run(0, "expect-deletion --for 90m --by ci@example.com --by dev@example.com", orders).
		prints("from ci@example.com or dev@example.com").omits("warning")
	w.deleteOrders()
	w.run(0, "history -o json").prints(`"verdict": "expected-deletion"`)
	w.run(0, "alerts").omits("unexpected-deletion")
}

func TestAHoldAndAnAnnouncedDeletionStandSideBySide(t *testing.T) {
	const hold = "kind: Hold\nresource: " + orders + "\nuntil: 2027-03-01T00:00:00Z\n"
	w := newWorld(t)
	w.piping(hold+"---\n"+hold+"deletion: true\n").run(0, "apply -")
	w.run(0, "release", orders).prints("Removed 2 holds")
}

func TestAlertsShowReceiversThatDoNotTakeThem(t *testing.T) {
	w := newWorld(t)
	tx := w.box.Records.Begin(t.Context())
	alert, err := tx.Alert("key")
	if err != nil {
		t.Fatal(err)
	}
	alert.Raise(state.Content{Key: "key", Type: state.Test, Summary: "one\n\x1b[2Jline"}, w.box.Now())
	alert.Deliveries = map[string]state.Delivery{
		"log": {Revision: 1}, "slack": {Revision: 1, Refused: true, Error: "no_service"}, "webhook": {Failures: 3, Error: "503"},
	}
	err = tx.Commit()
	if err != nil {
		t.Fatal(err)
	}
	w.run(0, "alerts").prints("slack refused it: no_service; webhook has failed 3 times: 503", `one\n\x1b[2Jline`)
	w.run(0, "alerts -o json").prints(`"state": "delivered"`, `"state": "refused"`, `"state": "failing"`)
}

func TestAnUnreachableDeploymentIsNamed(t *testing.T) {
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	sh := shell{T: t, env: map[string]string{"HOLDFAST_PROJECT": "home", "FIRESTORE_EMULATOR_HOST": silent.Addr().String()}}
	sh.run(1, "status --timeout 50ms").warns("Firestore", silent.Addr().String())
	sh.env["HOLDFAST_SANDBOX"] = "http://" + silent.Addr().String()
	sh.run(1, "status --timeout 50ms").warns("cannot reach the sandbox")
	silent.Close()
}

func TestDevServesUntilItIsStopped(t *testing.T) {
	file := filepath.Join(t.TempDir(), "info.json")
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	printed, stdout := io.Pipe()
	var log strings.Builder
	exit := make(chan int, 1)
	go func() {
		defer stdout.Close()
		exit <- Run(ctx, []string{"dev", "--manual-clock", "--info", file, "-o", "json"}, command.Process{Stdin: nil, Stdout: stdout, Stderr: &log, Getenv: func(string) string { return "" }})
	}()
	var info, saved struct {
		Control string
		Env     map[string]string
	}
	if err := json.NewDecoder(printed).Decode(&info); err != nil {
		t.Fatal(err)
	}
	go func() { _, _ = io.Copy(io.Discard, printed) }()
	if data, err := os.ReadFile(file); err != nil || json.Unmarshal(data, &saved) != nil || saved.Control != info.Control {
		t.Fatalf("the file holds %s (%v)", data, err)
	}
	shell{T: t, env: saved.Env}.run(0, "hold --for 4h", orders).prints("2027-01-04T16:00:00Z")
	stop()
	if code := <-exit; code != 0 {
		t.Errorf("exit %d: %s", code, &log)
	}
}
