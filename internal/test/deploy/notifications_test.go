package deploy

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/core/schema"
	"github.com/holdfast/holdfast/internal/sandbox"
	"github.com/holdfast/holdfast/internal/sandbox/scene"
)

type logMetric struct {
	Name, Filter string
	Extractors   map[string]string `json:"label_extractors"`
}

var (
	filterTerm = regexp.MustCompile(`^(severity|jsonPayload\.[\w.]+)="?([\w ]+)"?$`)
	extractor  = regexp.MustCompile(`^(?:REGEXP_)?EXTRACT\(jsonPayload\.([\w.]+)(?:, "(.+)")?\)$`)
)

// points returns the label values of each line that the metric counts. It fails the test on syntax that it does not know.
func (m logMetric) points(t *testing.T, log string) (points []map[string]string) {
	t.Helper()
	for text := range strings.Lines(log) {
		var line object
		must(t, json.Unmarshal([]byte(text), &line))
		if !m.counts(t, line) {
			continue
		}
		point := map[string]string{}
		for label, expression := range m.Extractors {
			parts := extractor.FindStringSubmatch(expression)
			if parts == nil {
				t.Fatalf("cannot evaluate %s", expression)
			}
			point[label], _ = schema.Get(line, parts[1]).(string)
			if parts[2] != "" {
				point[label] = regexp.MustCompile(parts[2]).FindString(point[label])
			}
			if point[label] == "" {
				t.Errorf("%s finds no %s in %s", m.Name, label, text)
			}
		}
		points = append(points, point)
	}
	return points
}

func (m logMetric) counts(t *testing.T, line object) bool {
	t.Helper()
	return !slices.ContainsFunc(strings.Split(m.Filter, " AND "), func(term string) bool {
		if strings.HasPrefix(term, "resource.") {
			// Cloud Run adds these fields.
			return false
		}
		parts := filterTerm.FindStringSubmatch(term)
		if parts == nil {
			t.Fatalf("cannot evaluate %s", term)
		}
		return fmt.Sprint(schema.Get(line, strings.TrimPrefix(parts[1], "jsonPayload."))) != parts[2]
	})
}

func (w world) sql(principal, method, project, path, body string) {
	w.t.Helper()
	_, err := w.Call(w.t.Context(), scene.Caller{Principal: principal}, method, w.SQLAdmin+"v1/projects/"+project+"/instances"+path, body)
	must(w.t, err)
	must(w.t, w.Advance(w.t.Context(), 5*time.Minute))
}

// create makes an instance with these labels and further fields.
func (w world) create(project, name, labels, fields string) {
	w.t.Helper()
	w.sql("dev@example.com", http.MethodPost, project, "", fmt.Sprintf(
		"{name: %s, region: europe-west1, databaseVersion: POSTGRES_15, settings: {tier: db-custom-2-7680, userLabels: {%s}}, %s}", name, labels, fields))
}

func TestTheMetricsCountEachAlertOnceInTheRealLog(t *testing.T) {
	metrics := applied[logMetric](t, "google_logging_metric")
	file, err := os.Create(filepath.Join(t.TempDir(), "log"))
	must(t, err)
	defer file.Close()
	s, err := scene.Start(t.Context(), sandbox.Options{Log: file, Env: map[string]string{
		"HOLDFAST_RECEIVERS": `[{"name": "chat", "type": "slack", "secret": "projects/sandbox/secrets/chat/versions/latest", "projects": ["*-prod"]}]`,
	}})
	must(t, err)
	defer s.Close()
	w := world{s, t}
	for _, name := range []string{"orders", "users"} {
		w.create("acme-prod", name, "", "")
		must(t, w.Apply(t.Context(), "{kind: SQLInstance, project: acme-prod, name: "+name+"}"))
		w.sql(name+"@example.com", http.MethodDelete, "acme-prod", "/"+name, "")
	}
	w.create("acme-dev", "scratch", "", "")
	w.sql("ci@example.com", http.MethodDelete, "acme-dev", "/scratch", "")

	log, err := os.ReadFile(file.Name())
	must(t, err)
	points := func(name string) []map[string]string {
		return metrics[slices.IndexFunc(metrics, func(m logMetric) bool { return m.Name == "holdfast-notice-"+name })].points(t, string(log))
	}
	if lines := strings.Count(string(log), `"severity":"CRITICAL"`); lines <= 2 {
		t.Errorf("the %d critical lines include no follow-up to leave out", lines)
	}
	if got := points("critical"); len(got) != 2 || got[0]["key"] == got[1]["key"] {
		t.Errorf("two critical deletions made the points %v", got)
	}
	if got := points("warning"); len(got) != 1 || !strings.Contains(got[0]["incident"], "acme-dev") {
		t.Errorf("a warning that the receiver does not admit made the points %v", got)
	}
	if got := points("receiver"); len(got) == 0 || got[0]["receiver"] != "chat" {
		t.Errorf("a receiver with no secret made the points %v", got)
	}
}
