package docfile

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/holdfast/holdfast/internal/core/resource"
)

func TestLoad(t *testing.T) {
	const (
		instance = "kind: SQLInstance\nproject: p\nname: i\n"
		user     = "kind: SQLUser\nproject: p\ninstance: i\nname: u\n"
		hold     = "kind: Hold\nresource: sql/p/i\n"
	)
	dir := t.TempDir()
	for name, text := range map[string]string{"a.yaml": instance, "sub/b.YML": user, "notes.txt": "?", ".git/c.yaml": "?", "empty/x.md": "?"} {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	load := func(stdin string, paths ...string) ([]resource.Document, error) {
		return Load(paths, strings.NewReader(stdin), resource.ReadOptions{})
	}
	if docs, err := load(hold+"until: 2027-03-01T00:00:00Z", dir, filepath.Join(dir, "a.yaml"), "-"); err != nil || len(docs) != 3 {
		t.Errorf("got %d documents and %v", len(docs), err)
	}
	_, err := load(instance+"---\nkind: Config\n---\nkind: Config", dir, "-", filepath.Join(dir, "gone.yaml"))
	wantError(t, err, "standard input:1: sql/p/i is already declared at "+filepath.Join(dir, "a.yaml:1"), "the Config is already", "gone.yaml")
	_, err = load("", filepath.Join(dir, "empty"))
	wantError(t, err, "no documents in")
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got error %v, want one with %q", err, part)
		}
	}
}
