package docfile

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/holdfast/holdfast/internal/core/resource"
)

func TestAwkwardValuesReadBackTheSame(t *testing.T) {
	labels := map[string]any{"gone": nil, "empty": ""}
	for _, text := range []string{
		"on", "null", "~", "02:00", "010", "1.10", "1e3", "<<", "---", "a: b", "# c", " d ", "*e", "2027-01-04", "two\nlines\n", "\x1b[2J", "a\u202eb", "\u2028", "né🙂",
	} {
		labels[text] = text
	}
	doc := resource.Decode("", time.Time{}, map[string]any{"kind": "SQLInstance", "project": "acme", "name": "007", "spec": map[string]any{
		"settings": map[string]any{"userLabels": labels, "databaseFlags": []any{}, "insightsConfig": map[string]any{}, "replicationLagMaxSeconds": 31536000.0},
	}})
	text, err := YAML([]resource.Document{doc, doc})
	if err != nil || doc.Err != nil {
		t.Fatal(err, doc.Err)
	}
	read, err := resource.Read("out.yaml", text, resource.ReadOptions{})
	if err != nil || len(read) != 2 {
		t.Fatalf("%d documents, %v, in:\n%s", len(read), err, text)
	}
	if difference := cmp.Diff(doc.Fields, read[1].Fields); difference != "" {
		t.Error(difference)
	}
	if out := string(text); !strings.HasPrefix(out, "kind: SQLInstance\nproject: acme\n") || !strings.Contains(out, ": 31536000\n") || strings.ContainsAny(out, "\x1b\u202e") {
		t.Errorf("not plain to read:\n%q", out)
	}
}
