package cli

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/cli/command"
	"github.com/holdfast/holdfast/internal/sandbox"
	"github.com/holdfast/holdfast/internal/sandbox/scene"
)

// shell runs commands as a person would. With no env, no command can reach anything.
type shell struct {
	*testing.T
	env   map[string]string
	stdin string
}

type outcome struct {
	*testing.T
	stdout, stderr string
}

func (s shell) piping(stdin string) shell { s.stdin = stdin; return s }

func (s shell) run(wantCode int, line string, more ...string) outcome {
	s.Helper()
	var stdout, stderr strings.Builder
	process := command.Process{Stdin: strings.NewReader(s.stdin), Stdout: &stdout, Stderr: &stderr, Getenv: func(name string) string { return s.env[name] }}
	if code := Run(s.Context(), append(strings.Fields(line), more...), process); code != wantCode {
		s.Fatalf("holdfast %s: exit %d, want %d\n%s%s", line, code, wantCode, &stdout, &stderr)
	}
	return outcome{s.T, stdout.String(), stderr.String()}
}

func (o outcome) prints(parts ...string) outcome { o.Helper(); return o.has(o.stdout, parts) }
func (o outcome) warns(parts ...string) outcome  { o.Helper(); return o.has(o.stderr, parts) }

func (o outcome) has(text string, parts []string) outcome {
	o.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			o.Errorf("no %q in:\n%s", part, text)
		}
	}
	return o
}

func (o outcome) omits(parts ...string) outcome {
	o.Helper()
	for _, part := range parts {
		if strings.Contains(o.stdout+o.stderr, part) {
			o.Errorf("%q is in:\n%s%s", part, o.stdout, o.stderr)
		}
	}
	return o
}

func (o outcome) rows() (rows []map[string]any) {
	o.Helper()
	if err := json.Unmarshal([]byte(o.stdout), &rows); err != nil || rows == nil {
		o.Fatalf("not an array of objects (%v):\n%s", err, o.stdout)
	}
	return rows
}

// world is a shell that is pointed at a sandbox.
type world struct {
	shell
	box *scene.Scene
}

const (
	orders         = "sql/acme/orders"
	ordersDocument = "kind: SQLInstance\nproject: acme\nname: orders\nspec: {settings: {userLabels: {team: payments}}}\n"
)

func newWorld(t *testing.T) world {
	box, err := scene.Start(t.Context(), sandbox.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(box.Close)
	return world{shell{T: t, env: box.Env()}, box}
}

func (w world) advance(by time.Duration) {
	w.Helper()
	if testing.Short() && by > time.Hour {
		w.Skip("-short leaves out long simulated waits")
	}
	if err := w.box.Advance(w.Context(), by); err != nil {
		w.Fatal(err)
	}
}

// call acts on Cloud SQL as a person, and lets the operation end.
func (w world) call(method, path, body string) {
	w.Helper()
	caller := scene.Caller{Principal: "dev@example.com"}
	if _, err := w.box.Call(w.Context(), caller, method, w.box.SQLAdmin+"v1/projects/acme/instances"+path, body); err != nil {
		w.Fatal(err)
	}
	w.advance(6 * time.Minute)
}

func (w world) createOrders() {
	w.Helper()
	w.call("POST", "", `{"name": "orders", "databaseVersion": "POSTGRES_15", "region": "europe-west1", "settings": {"tier": "db-custom-2-7680",
		"userLabels": {"team": "payments"}, "deletionProtectionEnabled": true, "retainBackupsOnDelete": true}}`)
}

func (w world) deleteOrders() {
	w.Helper()
	w.call("PATCH", "/orders", `{"settings": {"deletionProtectionEnabled": false}}`)
	w.call("DELETE", "/orders", "")
}
