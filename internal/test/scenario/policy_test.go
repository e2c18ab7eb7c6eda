package scenario

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/sandbox/platform"
	"github.com/holdfast/holdfast/internal/sandbox/scene"
)

const (
	examplePolicy = "../../../examples/policy.yaml"
	wideOpen      = "ipConfiguration: {authorizedNetworks: [{name: office, value: 192.0.2.0/24}, {value: 0.0.0.0/0}]}"
	inProduction  = "userLabels: {env: prod}, "
)

func (w *world) wantSettings(name string, phrases ...string) {
	w.t.Helper()
	settings := state.Canonical(w.status("sql/acme-prod/" + name).Live.Config["settings"])
	for _, phrase := range phrases {
		if !strings.Contains(settings, phrase) {
			w.t.Errorf("%s lacks %s: %s", name, phrase, settings)
		}
	}
}

func TestAPolicyRepairsTheOldAndTheNewAndThenRests(t *testing.T) {
	w := newWorld(t)
	w.create("orders", inProduction+"databaseFlags: [{name: max_connections, value: '200'}], "+wideOpen)
	w.create("legacy", inProduction+wideOpen)
	w.create("trial", "userLabels: {env: dev}, "+wideOpen)
	w.release("sql/acme-prod/legacy")
	w.release("sql/acme-prod/trial")

	planned := w.holdfast(2, "plan", examplePolicy)
	if !strings.Contains(planned, "orders differs") || !strings.Contains(planned, "exempt until") || strings.Contains(planned, "trial") {
		t.Errorf("the plan is:\n%s", planned)
	}
	w.holdfast(0, "apply", examplePolicy)
	w.advance(5 * time.Minute)
	w.create("later", inProduction+wideOpen)
	w.advance(5 * time.Minute)

	const closed = `"authorizedNetworks":[{"name":"office","value":"192.0.2.0/24"}]`
	for _, name := range []string{"orders", "later"} {
		w.wantSettings(name, closed, `"deletionProtectionEnabled":true`, `"retainedBackups":30`, `{"name":"log_connections","value":"on"}`)
		w.wantState("sql/acme-prod/"+name, state.InSync)
	}
	w.wantSettings("orders", "max_connections")
	w.wantSettings("legacy", "0.0.0.0/0", `"deletionProtectionEnabled":true`)
	w.wantState("sql/acme-prod/trial", state.Unmanaged)
	w.wantOpen()
	violations := w.alertsOf(state.PolicyViolation)
	if len(violations) != 2 {
		t.Fatalf("there are %d violation alerts, want the summary and the new instance's", len(violations))
	}
	w.wantSays(violations[0], "2 of the 2 resources")
	w.wantSays(violations[1], "critical", "later breaks the policy prod-databases", person)
	if told := w.holdfast(0, "explain", "sql/acme-prod/legacy"); !strings.Contains(told, "not-open") || !strings.Contains(told, "exempt until 2027-03-01") {
		t.Errorf("explain says:\n%s", told)
	}
	if listed := w.holdfast(0, "status", "--state", "in-sync", "--project", project); strings.Contains(listed, "trial") || !strings.Contains(listed, "not-open (exempt)") {
		t.Errorf("status says:\n%s", listed)
	}
	w.wantWrites(3)
	w.advance(26 * time.Hour)
	w.wantWrites(3)
}

func TestAPolicyThatAFleetBreaksSendsOneSummaryAndKeepsTheCap(t *testing.T) {
	w := newWorld(t)
	const size = 300
	for i := range size {
		w.must(w.SQL.SeedInstance(project, object{"name": fmt.Sprint("db-", i), "databaseVersion": "POSTGRES_15", "settings": object{"tier": "db-custom-2-7680"}}))
	}
	w.advance(70 * time.Minute)
	const protected = "{kind: Policy, name: protected, mode: enforce, select: {kind: SQLInstance}, rules: [{name: on, path: settings.deletionProtectionEnabled, equals: true}]}"
	var rows []object
	w.must(json.Unmarshal([]byte(w.piping(protected, 2, "plan", "-", "-o", "json")), &rows))
	if len(rows) != size+1 {
		t.Errorf("the plan has %d rows", len(rows))
	}
	w.apply(protected)
	w.advance(10 * time.Minute)
	w.wantWrites(25)
	w.wantOpen(state.WriteCap)
	if summaries := w.alertsOf(state.PolicyViolation); len(summaries) != 1 || summaries[0].Revision != 1 || !strings.Contains(summaries[0].Summary, "300 of the 300") {
		t.Errorf("the violation alerts are %+v", summaries)
	}
	w.holdfast(0, "release", "policy/protected")
	w.advance(time.Hour)
	w.wantWrites(50)
}

func TestARiskyChangeIsHeardOfWithNoDocumentAndNoEntry(t *testing.T) {
	w := newWorld(t)
	w.create("orders", daily)
	w.advance(time.Hour)
	w.faults(platform.Faults{DropEvents: 1})
	w.patch(robot, "backupConfiguration: {enabled: false}")
	w.create("fresh", wideOpen)
	w.advance(time.Hour)
	w.wantOpen(state.RiskyChange, state.RiskyChange)
	for _, alert := range w.alertsOf(state.RiskyChange) {
		if alert.Name == "fresh" {
			w.wantSays(alert, person+" opened it to the internet", "It was created at")
		} else if got := state.Canonical(alert.Changes); alert.Principal != robot || got != `[{"path":"settings.backupConfiguration.enabled","before":true,"after":false}]` {
			t.Errorf("%s changed %s", alert.Principal, got)
		}
	}
	w.faults(platform.Faults{})
	w.patch(person, "backupConfiguration: {enabled: true}")
	w.release("sql/acme-prod/fresh")
	w.wantOpen()
}

func TestPoliciesReachClustersPoolsAndUsers(t *testing.T) {
	w := withShop(t, "")
	call := func(method, path, body string) {
		_, err := w.Call(t.Context(), scene.Caller{Principal: person}, method, w.Container+shopClusters+path, body)
		w.must(err)
		w.advance(10 * time.Minute)
	}
	call(http.MethodPost, "", `{cluster: {name: shop, resourceLabels: {env: prod}, nodePools: [{name: web, initialNodeCount: 1, management: {autoUpgrade: true}}],
		masterAuthorizedNetworksConfig: {enabled: true, cidrBlocks: [{cidrBlock: 192.0.2.0/24}]}}}`)
	w.apply(`[{kind: Policy, name: closed, mode: enforce, select: {kind: GKECluster}, rules: {name: r, path: masterAuthorizedNetworksConfig.cidrBlocks, lacks: {cidrBlock: 0.0.0.0/0}}},
		{kind: Policy, name: repaired, mode: enforce, select: {kind: GKENodePool, labels: {env: prod}}, rules: {name: r, path: management.autoRepair, equals: true}},
		{kind: Policy, name: iam, select: {kind: SQLUser}, rules: {name: r, path: type, noneOf: [BUILT_IN]}},
		{kind: Policy, name: idle, select: {kind: SQLInstance, labels: {env: prdo}}, rules: {name: r, path: region, set: true}}]`)
	w.advance(10 * time.Minute)
	w.wantState(shopCluster+"/pools/web", state.InSync)
	w.wantState(orders+"/users/app", state.Drifted)
	w.wantSays(w.wantOpen(state.InvalidDesired), "idle selects nothing", "prdo")
	w.patch(person, "userLabels: {env: prdo}")

	call(http.MethodPut, "/shop", "{update: {desiredMasterAuthorizedNetworksConfig: {enabled: true, cidrBlocks: [{cidrBlock: 192.0.2.0/24}, {cidrBlock: 0.0.0.0/0}]}}}")
	w.wantSays(w.alertsOf(state.RiskyChange)[0], person, "opened its control plane")
	w.wantOpen()
	w.wantWrites(2)
	w.sql(robot, http.MethodPost, "/orders/users", "{name: extra, password: x}")
	w.advance(time.Minute)
	w.wantSays(w.wantOpen(state.PolicyViolation), "users/extra breaks the policy iam", robot)
}

func TestPoliciesAreExportedPrunedAndNarrowed(t *testing.T) {
	w := newWorld(t)
	w.holdfast(0, "apply", examplePolicy)
	w.piping(w.holdfast(0, "policy", "cis"), 0, "apply", "-")
	folder := filepath.Join(t.TempDir(), "desired")
	w.holdfast(0, "export", "--dir", folder)
	if effects := w.holdfast(0, "apply", folder, "--prune", "--yes"); strings.Count(effects, "unchanged") != 5 || strings.Contains(effects, "removed") {
		t.Errorf("applying the export:\n%s", effects)
	}
	w.piping("{kind: Exemption, policy: prod-databases, resource: sql/acme-prod/legacy, until: 2027-02-01T00:00:00Z, reason: wider}", 0, "apply", "-")
	w.piping(instanceDoc("orders", ""), 0, "apply", "-", "--prune", "--yes")
	if exported := w.holdfast(0, "export"); strings.Count(exported, "kind: Exemption") != 1 || strings.Count(exported, "kind: Policy") != 4 {
		t.Errorf("what is stored:\n%s", exported)
	}
	w.holdfast(0, "remove", "policy/cis-pools")
	if effects := w.holdfast(0, "apply", examplePolicy, "--prune", "--yes"); strings.Count(effects, "removed") != 2 {
		t.Errorf("pruning:\n%s", effects)
	}
}

func TestScanJudgesSavedFilesAsItDoesTheAPIs(t *testing.T) {
	w := newWorld(t)
	w.create("orders", inProduction+wideOpen)
	w.create("legacy", inProduction+wideOpen)
	_, err := w.Call(t.Context(), scene.Caller{Principal: person}, http.MethodPost, w.Container+shopClusters, "{cluster: {name: shop, initialNodeCount: 1}}")
	w.must(err)
	w.advance(10 * time.Minute)
	scan := func(args ...string) string {
		return w.holdfast(2, append([]string{"scan", "--pack", "cis,recoverable", "--policy", examplePolicy, "--fail"}, args...)...)
	}
	want := scan("--parent", platform.Organization)
	for _, phrase := range []string{"cis-instances, sql-6.5", "(2 violations)", "cis-pools, gke-5.2.1", "exempt until", "recoverable, point-in-time"} {
		if !strings.Contains(want, phrase) || strings.Contains(want, "binary-log") {
			t.Errorf("no %q, or a rule for another engine, in:\n%s", phrase, want)
		}
	}

	var lists, all []object
	for _, url := range []string{w.SQLAdmin + "v1/projects/acme-prod/instances", w.Container + shopClusters} {
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
		reply, err := http.DefaultClient.Do(request)
		w.must(err)
		var list object
		w.must(json.NewDecoder(reply.Body).Decode(&list))
		w.must(reply.Body.Close())
		instances, _ := list["items"].([]any)
		clusters, _ := list["clusters"].([]any)
		for _, one := range slices.Concat(instances, clusters) {
			all = append(all, one.(object))
		}
		lists = append(lists, list)
	}
	assets := `{"name": "//storage.googleapis.com/b", "asset_type": "storage.googleapis.com/Bucket"}` + "\n"
	yaml := ""
	for _, one := range all {
		assetType := map[bool]string{true: "sqladmin.googleapis.com/Instance", false: "container.googleapis.com/Cluster"}[one["kind"] != nil]
		assets += state.Canonical(object{"name": "//x", "asset_type": assetType, "resource": object{"data": one}}) + "\r\n"
		yaml += "---\n" + state.Canonical(one) + "\n"
	}
	for form, text := range map[string]string{"an array": "\ufeff" + state.Canonical(all), "list replies": state.Canonical(lists[0]) + state.Canonical(lists[1]), "assets": assets, "YAML": yaml} {
		file := filepath.Join(t.TempDir(), "saved")
		w.must(os.WriteFile(file, []byte(text), 0o600))
		if got := scan("--from", file); got != want {
			t.Errorf("from %s:\n%s\nwant:\n%s", form, got, want)
		}
	}
	for text, words := range map[string]string{
		"": "is empty", `{"kind": "sql#instance", "name": "a", "settings": {}}`: "--project", `{"error": {"message": "denied"}}`: "denied", "NAME TIER\na b": "--format=json",
		"{name: a, project: acme, settings: {}}\n---\na: [": ":3:", `{"kind": "sql#instance", "name": "a", "project": "acme", "state": "RUNNABLE"}`: "has no settings",
	} {
		if said := w.piping(text, 1, "scan", "--from", "-"); !strings.Contains(said, words) {
			t.Errorf("of %q it says %q, want %q", text, said, words)
		}
	}
	const before, after = "{kind: 'sql#instance', name: a, project: acme, settings: {}}\n---\n", "{kind: 'sql#instance', name: a, project: acme, settings: {tier: db-g1-small}}\n"
	for text, warns := range map[string]bool{before + after: true, before + before: false} {
		if _, _, said := w.commandLine(t.Context(), unhindered, text, "scan", "--from", "-"); strings.Contains(said, "sql/acme/a has descriptions that differ") != warns {
			t.Errorf("of %q it says %q", text, said)
		}
	}
}
