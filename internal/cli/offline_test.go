package cli

import (
	"strings"
	"testing"

	"github.com/holdfast/holdfast/internal/cli/command"
	"github.com/holdfast/holdfast/internal/cli/connect"
)

const (
	exampleDocument = "../../examples/desired/orders.yaml"
	exampleLive     = "../../examples/orders-live.json"
	exampleLog      = "../../examples/audit.jsonl"
)

func TestExamples(t *testing.T) {
	sh := shell{T: t}
	sh.run(0, "validate ../../examples/desired ../../examples/hold.yaml").prints("7 documents are valid").omits("warning")
	sh.run(2, "diff", exampleDocument, exampleLive).prints("2 fields", "settings.tier", "restart").omits("privateNetwork", "\x1b")
	told := sh.run(0, "replay", exampleLog).prints("password resets", "attempted-deletion", "provider-gcp", "3 alerts", "paged 1 time")
	if !strings.HasPrefix(told.stdout, "Deletions\n") {
		t.Errorf("deletions do not lead:\n%s", told.stdout)
	}
	sh.run(0, "replay --desired ../../examples/desired --summary", exampleLog).prints("[critical] unexpected-deletion").omits("Operations")
}

func TestValidateNamesEveryFault(t *testing.T) {
	sh := shell{T: t}.piping("kind: SQLInstance\nproject: acme\nname: orders\nmode: enforec\nspec: {setings: {}}\n")
	sh.run(1, "validate -").warns("error: standard input:4", "enforce", "error: standard input:5", "settings")
	sh.run(1, "validate - -o json").prints(`"valid": false`, "standard input:4")
}

func TestValidateTellsUsersApartByHost(t *testing.T) {
	shell{T: t}.piping("{kind: SQLUser, project: acme, instance: orders, name: app, spec: {host: '10.%'}}").run(0, "validate - -o json").prints(`"host": "10.%"`)
}

func TestDiff(t *testing.T) {
	sh := shell{T: t}
	const head = "kind: SQLInstance\nproject: acme-prod\nname: orders\n"
	sh.piping(head+"spec: {rootPassword: hunter2hunter2}").run(0, "diff -o json -", exampleLive).
		prints(`"action": "none"`, `"changes": []`).warns("warning").omits("hunter2")
	sh.piping(head+"spec: {region: us-east1}").run(2, "diff -o json -", exampleLive).prints(`"action": "blocked"`, `"effect": "immutable"`)
	sh.piping(head+"spec: {settings: {userLabels: {team: \"\\e[2J\\u202e\"}}}").run(2, "diff -", exampleLive).omits("\x1b", "\u202e")
	sh.run(1, "diff ../../examples/desired/watch.yaml", exampleLive).warns("declares 2 resources")
	sh.run(1, "diff --parent", exampleLive, exampleDocument, exampleLive).warns("has no parent")
}

func TestDiffRefusesWhatIsNotTheResource(t *testing.T) {
	for live, want := range map[string]string{
		`{"error": {"code": 403, "message": "not authorized"}}`: "not authorized",
		`{"kind": "sql#database", "name": "orders"}`:            "describes a sql#database",
		`{"kind": "sql#instance", "name": "billing"}`:           `name is "billing"`,
		`{"name": "orders", "project": "acme-test"}`:            `project is "acme-test"`,
		`{"items": []}`: "has no field",
		ordersDocument:  "not a live resource",
	} {
		shell{T: t}.piping(live).run(1, "diff", exampleDocument, "-").warns("standard input", want)
	}
}

func TestReplayJSON(t *testing.T) {
	sh := shell{T: t}
	sh.piping("[]").run(0, "replay - -o json").prints(`"entries": 0`, `"operations": []`, `"alerts": []`).warns("no entries")
	sh.run(0, "replay --summary -o json", exampleLog, exampleLog).prints(`"duplicates": 9`, `"type": "churn"`).omits(`"operations"`)
	sh.piping("dear diary").run(1, "replay -").warns("gcloud logging read")
}

func TestMistakesNameTheFix(t *testing.T) {
	for line, want := range map[string]string{
		"statsu":                       "did you mean status?",
		"status":                       "--home-project",
		"status orders":                "sql/PROJECT/INSTANCE",
		"status -o yaml":               "must be text or json",
		"diff one":                     "usage: holdfast diff DESIRED LIVE",
		"history --limit -1":           "0 for all",
		"hold sql/acme/orders":         "--for 4h",
		"hold sql/acme/orders --for 4": "90m, 4h or 2d",
		"replay .":                     ".go: not an audit log",
	} {
		shell{T: t}.run(1, line).warns(want)
	}
}

func TestEveryCommandHasHelpWithAnExample(t *testing.T) {
	for _, cmd := range (&app{&connect.Session{App: new(command.App)}}).rootCommand().Commands() {
		shell{T: t}.run(0, cmd.Name()+" --help").prints("Examples:", "holdfast "+cmd.Name())
	}
}
