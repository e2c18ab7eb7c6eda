//go:build bench

package bench

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

const (
	planner      = "terraform@example.com"
	instanceType = "google_sql_database_instance"
)

// workspace is a folder for Terraform to run in.
type workspace struct {
	*world
	dir string
}

// terraformPlan times one plan of the whole fleet, which must find one instance to change.
func (w *world) terraformPlan() check {
	if os.Getenv("TF_CLI_CONFIG_FILE") == "" {
		w.b.Fatal("this needs Terraform and its provider: run scripts/tools")
	}
	space := workspace{w, w.b.TempDir()}
	space.adopt()
	before, _ := w.SQL.Calls(planner)
	began := time.Now()
	output := space.run("plan")
	took := time.Since(began)
	if !strings.Contains(output, "Plan: 0 to add, 1 to change, 0 to destroy.") {
		w.b.Fatalf("terraform plan did not find exactly the one change: %s", tail(output))
	}
	after, _ := w.SQL.Calls(planner)
	return check{took, after - before}
}

// adopt imports the first instance and copies its state for the rest, since importing them all takes longer than the plan.
func (w workspace) adopt() {
	const stateFile = "terraform.tfstate"
	first := w.fleet[0]
	w.configure(w.fleet[:1])
	w.run("init")
	w.run("import", instanceType+"."+first.name, first.project+"/"+first.name)
	var stored map[string]json.RawMessage
	text, err := os.ReadFile(filepath.Join(w.dir, stateFile))
	must(w.b, errors.Join(err, json.Unmarshal(text, &stored)))
	imported, copies := strings.Trim(string(stored["resources"]), "[]"), make([]string, len(w.fleet))
	for i, in := range w.fleet {
		copies[i] = strings.NewReplacer(first.name, in.name, `"`+first.backupStart+`"`, `"`+in.backupStart+`"`).Replace(imported)
	}
	stored["resources"] = json.RawMessage("[" + strings.Join(copies, ",") + "]")
	w.write(stateFile, stored)
	w.configure(w.fleet)
}

// configure names the same fields as Holdfast's documents.
func (w workspace) configure(fleet []instance) {
	blocks := object{}
	for _, in := range fleet {
		blocks[in.name] = object{"project": in.project, "name": in.name, "region": region, "database_version": version, "settings": object{
			"tier": tier, "user_labels": object{"team": team}, "backup_configuration": object{"enabled": true, "start_time": in.backupStart},
		}}
	}
	w.write("main.tf.json", object{
		"provider": object{"google": object{"project": fleet[0].project, "access_token": planner, "sql_custom_endpoint": w.SQLAdmin + "sql/v1beta4/"}},
		"resource": object{instanceType: blocks},
	})
}

func (w workspace) write(name string, content any) {
	text, err := json.Marshal(content)
	must(w.b, errors.Join(err, os.WriteFile(filepath.Join(w.dir, name), text, 0o600)))
}

// run relies on the guards of scripts/offline, which TestMain has checked for.
func (w workspace) run(args ...string) string {
	cmd := exec.Command("terraform", args...)
	cmd.Dir, cmd.Env = w.dir, append(os.Environ(), "TF_INPUT=0", "TF_CLI_ARGS=-no-color")
	output, err := cmd.CombinedOutput()
	if err != nil {
		w.b.Fatalf("terraform %s: %v: %s", args[0], err, tail(string(output)))
	}
	return string(output)
}

func tail(output string) string { return output[max(len(output)-2000, 0):] }
