package cli

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/holdfast/holdfast/internal/cli/command"
)

// serving runs a command until the test ends, and returns the address of its pages.
func (s shell) serving(line string) string {
	ctx, stop := context.WithCancel(s.Context())
	printed, stdout := io.Pipe()
	exit := make(chan int, 1)
	go func() {
		defer stdout.Close()
		exit <- Run(ctx, strings.Fields(line+" -o json"), command.Process{Stdin: nil, Stdout: stdout, Stderr: io.Discard, Getenv: func(name string) string { return s.env[name] }})
	}()
	s.Cleanup(func() {
		stop()
		if code := <-exit; code != 0 {
			s.Errorf("holdfast %s: exit %d", line, code)
		}
	})
	var info struct{ UI string }
	if err := json.NewDecoder(printed).Decode(&info); err != nil {
		s.Fatal(err)
	}
	go func() { _, _ = io.Copy(io.Discard, printed) }()
	return info.UI
}

func (s shell) browse(url string) outcome {
	s.Helper()
	response, err := http.Get(url)
	if err != nil {
		s.Fatal(err)
	}
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	if err != nil {
		s.Fatal(err)
	}
	return outcome{T: s.T, stdout: string(page)}
}

func TestUIServesTheSandbox(t *testing.T) {
	w := newWorld(t)
	w.createOrders()
	url := w.serving("ui")
	w.browse(url).prints("No open alerts", "?resource="+orders)
	w.deleteOrders()
	w.browse(url).prints("1 unexpected deletion")
	w.run(1, "ui --port "+strings.Trim(url[strings.LastIndex(url, ":"):], ":/")).warns("choose another --port")
}

func TestDevServesItsPages(t *testing.T) {
	s := shell{T: t}
	s.browse(s.serving("dev --manual-clock")).prints("Sandbox, as of 2027-01-04 12:00:00")
	s.run(1, "ui").warns("no deployment is named")
}

func TestReplayWritesAPage(t *testing.T) {
	const entry = `{"insertId":"1","timestamp":"2027-01-04T12:00:00Z","logName":"projects/acme/logs/cloudaudit.googleapis.com%2Factivity",` +
		`"resource":{"labels":{"project_id":"acme","database_id":"acme:orders"}},"protoPayload":{"serviceName":"cloudsql.googleapis.com",` +
		`"methodName":"cloudsql.instances.delete","authenticationInfo":{"principalEmail":"dev@example.com"}}}`
	s, folder := shell{T: t}, t.TempDir()
	log, page := filepath.Join(folder, "audit.json"), filepath.Join(folder, "replay.html")
	if err := os.WriteFile(log, []byte(entry), 0o600); err != nil {
		t.Fatal(err)
	}
	s.run(1, "replay --html", log, log).warns("not an earlier report")
	other := filepath.Join(folder, "monday.jsonl")
	if err := os.WriteFile(other, []byte("{}"), 0o600); err != nil {
		t.Fatal(err)
	}
	s.run(1, "replay --html", other, log).warns("not an earlier report")
	if kept, _ := os.ReadFile(other); string(kept) != "{}" {
		t.Errorf("a log was written over with %.40s", kept)
	}
	s.run(0, "replay --html", page, other).prints("No operation could be read").omits("0 times") // The next run replaces it.
	s.run(1, "replay --html", folder, log).warns("not an ordinary file")
	s.run(0, "replay --summary --html", page, log).prints(orders)
	written, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	outcome{T: t, stdout: string(written)}.prints("1 unexpected deletion", "instances.delete")
}
