package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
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
type workspace string

// terraformPlan times one plan of the whole fleet, which must find one instance to change.
func (w *world) terraformPlan(ctx context.Context) (check, error) {
	if os.Getenv("TF_CLI_CONFIG_FILE") == "" {
		return check{}, errors.New("this needs Terraform and its provider: run scripts/tools")
	}
	dir, err := os.MkdirTemp("", "holdfast-bench")
	if err != nil {
		return check{}, err
	}
	defer os.RemoveAll(dir)
	space := workspace(dir)
	if err := space.adopt(ctx, w); err != nil {
		return check{}, err
	}
	before, _ := w.SQL.Calls(planner)
	began := time.Now()
	output, err := space.run(ctx, "plan")
	took := time.Since(began)
	if err == nil && !strings.Contains(output, "Plan: 0 to add, 1 to change, 0 to destroy.") {
		err = fmt.Errorf("terraform plan did not find exactly the one change: %s", tail(output))
	}
	after, _ := w.SQL.Calls(planner)
	return check{took, after - before}, err
}

// adopt imports the first instance and copies its state for the rest, since importing them all takes longer than the plan.
func (s workspace) adopt(ctx context.Context, w *world) error {
	first := w.fleet[0]
	if err := s.configure(w.SQLAdmin, w.fleet[:1]); err != nil {
		return err
	}
	for _, args := range [][]string{{"init"}, {"import", instanceType + "." + first.name, first.project + "/" + first.name}} {
		if _, err := s.run(ctx, args...); err != nil {
			return err
		}
	}
	const stateFile = "terraform.tfstate"
	text, err := os.ReadFile(filepath.Join(string(s), stateFile))
	if err != nil {
		return err
	}
	var stored map[string]json.RawMessage
	if err := json.Unmarshal(text, &stored); err != nil {
		return err
	}
	imported, copies := strings.Trim(string(stored["resources"]), "[]"), make([]string, len(w.fleet))
	for i, in := range w.fleet {
		copies[i] = strings.NewReplacer(first.name, in.name, `"`+first.backupStart+`"`, `"`+in.backupStart+`"`).Replace(imported)
	}
	stored["resources"] = json.RawMessage("[" + strings.Join(copies, ",") + "]")
	return errors.Join(s.write(stateFile, stored), s.configure(w.SQLAdmin, w.fleet))
}

// configure names the same fields as Holdfast's documents.
func (s workspace) configure(sqlAdmin string, fleet []instance) error {
	blocks := object{}
	for _, in := range fleet {
		blocks[in.name] = object{"project": in.project, "name": in.name, "region": region, "database_version": version, "settings": object{
			"tier": tier, "user_labels": object{"team": team}, "backup_configuration": object{"enabled": true, "start_time": in.backupStart},
		}}
	}
	return s.write("main.tf.json", object{
		"provider": object{"google": object{"project": fleet[0].project, "access_token": planner, "sql_custom_endpoint": sqlAdmin + "sql/v1beta4/"}},
		"resource": object{instanceType: blocks},
	})
}

func (s workspace) write(name string, content any) error {
	text, err := json.Marshal(content)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(string(s), name), text, 0o600)
}

// run relies on the guards of scripts/offline, which main has checked for.
func (s workspace) run(ctx context.Context, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "terraform", args...)
	cmd.Dir, cmd.Env = string(s), append(os.Environ(), "TF_INPUT=0", "TF_CLI_ARGS=-no-color")
	// Interrupted, Terraform stops its provider too.
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	output, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("terraform %s: %w: %s", args[0], err, tail(string(output)))
	}
	return string(output), nil
}

func tail(output string) string { return output[max(len(output)-2000, 0):] }
