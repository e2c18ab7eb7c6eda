package deploy

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// standIn is every program that scripts/deploy drives. It notes its call, and answers as the variables say.
const standIn = `#!/usr/bin/env bash
call="${0##*/} $*"
echo "$call" >>"$CALLS"
case $call in
  "gcloud auth application-default"*) [[ -z $NO_CREDENTIALS ]] ;;
  "gcloud eventarc triggers describe"*) [[ -n $NO_SUBSCRIPTION ]] || echo "sub-of-$4" ;;
  terraform*" show "*) echo "$PLAN" ;;
  terraform*" output -raw delivery") printf 'home agent 150 t1 t2' ;;
  terraform*" apply "*) if (($(grep -c ' apply ' "$CALLS") <= ${FAILURES:-0})); then echo "$FAILURE" >&2; exit 1; fi ;;
esac
`

func runDeploy(t *testing.T, args, env []string, answers string) (calls, said string, err error) {
	t.Helper()
	dir := t.TempDir()
	files := map[string][]byte{"infra/terraform.tfvars": nil}
	for _, name := range []string{"scripts/deploy", "scripts/package", "scripts/subscriptions"} {
		files[name] = read(t, name)
	}
	for _, name := range []string{"go", "terraform", "gcloud", "sleep"} {
		files["bin/"+name] = []byte(standIn)
	}
	files["calls"] = nil
	for name, content := range files {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		must(t, os.WriteFile(filepath.Join(dir, name), content, 0o700))
	}
	cmd := exec.Command(filepath.Join(dir, "scripts/deploy"), args...)
	cmd.Env = append([]string{"PATH=" + dir + "/bin:" + os.Getenv("PATH"), "CALLS=" + dir + "/calls"}, env...)
	cmd.Stdin = strings.NewReader(answers)
	printed, err := cmd.CombinedOutput()
	noted, readErr := os.ReadFile(dir + "/calls")
	must(t, readErr)
	return string(noted), string(printed), err
}

func TestDeploy(t *testing.T) {
	if testing.Short() {
		t.Skip("-short leaves out the shell scripts")
	}
	const (
		dropsAudit = `PLAN=  # google_project_iam_audit_config.cloudsql["acme-prod"] will be destroyed`
		notReady   = "FAILURE=Permission denied while using the Eventarc Service Agent"
	)
	for name, test := range map[string]struct {
		args, env        []string
		answers          string
		fails            bool
		applies, updates int
		want             string // in what it said or called
	}{
		"applies on yes":                      {answers: "yes\n", applies: 1, updates: 2, want: "update sub-of-t2 --project=home --ack-deadline=150"},
		"lets the agent move dead letters":    {args: []string{"--yes"}, applies: 1, updates: 2, want: "sub-of-t1 --project=home --member=agent --role=roles/pubsub.subscriber"},
		"stops on anything else":              {answers: "y\n", fails: true, want: "not applied"},
		"stops when nobody answers":           {fails: true, want: "not applied"},
		"only plans":                          {args: []string{"--plan", "--yes"}, want: " plan -input=false -destroy=false"},
		"refuses an unknown argument":         {args: []string{"--remove"}, fails: true, want: "unknown argument --remove"},
		"names missing credentials":           {env: []string{"NO_CREDENTIALS=1"}, fails: true, want: "run gcloud auth application-default login"},
		"keeps audit settings":                {args: []string{"--yes", "--destroy"}, env: []string{dropsAudit}, fails: true, want: `state rm 'google_project_iam_audit_config.cloudsql["acme-prod"]'`},
		"drops them when told to":             {args: []string{"--yes", "--destroy", "--drop-audit-settings"}, env: []string{dropsAudit}, applies: 1, want: "-destroy=true"},
		"waits for a new project":             {env: []string{notReady, "FAILURES=1"}, answers: "yes\nyes\n", applies: 2, updates: 2, want: "sleep 120"},
		"asks before each new plan":           {env: []string{notReady, "FAILURES=1"}, answers: "yes\n", fails: true, applies: 1, want: "not applied"},
		"waits ten minutes for a grant":       {args: []string{"--yes"}, env: []string{`FAILURE=Permission "eventarc.events.receiveEvent" denied`, "FAILURES=5"}, applies: 6, updates: 2},
		"waits for an API":                    {args: []string{"--yes"}, env: []string{"FAILURE=Eventarc API has not been used in project 1", "FAILURES=1"}, applies: 2, updates: 2},
		"does not wait for ever":              {args: []string{"--yes"}, env: []string{notReady, "FAILURES=9"}, fails: true, applies: 6, want: "Terraform failed"},
		"does not retry other failures":       {args: []string{"--yes"}, env: []string{"FAILURE=quota", "FAILURES=1"}, fails: true, applies: 1, want: "Terraform failed"},
		"fails if a subscription is not made": {args: []string{"--yes"}, env: []string{"NO_SUBSCRIPTION=1"}, fails: true, applies: 1, want: "t1 has no subscription yet"},
	} {
		t.Run(name, func(t *testing.T) {
			calls, said, err := runDeploy(t, test.args, test.env, test.answers)
			if (err != nil) != test.fails || !strings.Contains(calls+said, test.want) ||
				strings.Count(calls, " apply ") != test.applies || strings.Count(calls, "subscriptions update") != test.updates {
				t.Errorf("want %+v, got error %v\ncalls:\n%s\nsaid:\n%s", test, err, calls, said)
			}
		})
	}
}
