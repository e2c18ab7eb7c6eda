package deploy

import (
	"archive/zip"
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// unpack runs source's scripts/package, and returns the archive and the folder that it was unpacked in.
func unpack(t *testing.T, source string) (archive []byte, dir string) {
	t.Helper()
	if testing.Short() {
		t.Skip("-short leaves out packaging and building the functions")
	}
	path := filepath.Join(t.TempDir(), "holdfast.zip")
	_, err := output(source, "bash", "scripts/package", path)
	must(t, err)
	archive, err = os.ReadFile(path)
	must(t, err)
	files, err := zip.NewReader(bytes.NewReader(archive), int64(len(archive)))
	must(t, err)
	dir = t.TempDir()
	must(t, os.CopyFS(dir, files))
	return archive, dir
}

func TestTheArchiveIsReproducibleAndHoldsOnlyTheFunctions(t *testing.T) {
	archive, dir := unpack(t, root)
	files, err := zip.NewReader(bytes.NewReader(archive), int64(len(archive)))
	must(t, err)
	unwanted := regexp.MustCompile(`_test\.go$|^(cmd|infra|scripts|docs|internal/(sandbox|cli|test))/`)
	for _, file := range files.File {
		if unwanted.MatchString(file.Name) {
			t.Errorf("the archive holds %s", file.Name)
		}
	}
	// The unpacked copy has the same source under another path, with other times and no other files.
	must(t, os.CopyFS(filepath.Join(dir, "scripts"), os.DirFS(root+"/scripts")))
	if again, _ := unpack(t, dir); !bytes.Equal(archive, again) {
		t.Error("the same source gave a different archive")
	}
}

// buildpackMain does what the main written by Google's Go buildpack does, but listens on loopback.
const buildpackMain = `package main

import (
	"log"
	"os"

	"github.com/GoogleCloudPlatform/functions-framework-go/funcframework"

	_ "github.com/holdfast/holdfast"
)

func main() { log.Fatal(funcframework.StartHostPort("127.0.0.1", os.Getenv("PORT"))) }
`

// build takes the buildpack's steps: write a main inside the module, tidy, and build.
func build(t *testing.T) (binary string) {
	t.Helper()
	_, dir := unpack(t, root)
	imports, err := output(dir, "go", "list", "-f", "{{.Imports}}", ".")
	must(t, err)
	if !strings.Contains(string(imports), "functions-framework-go/functions") {
		t.Fatal("the root package must import the framework, or the buildpack writes a main that does not build")
	}
	app := filepath.Join(dir, "functions.local", "app")
	must(t, os.MkdirAll(app, 0o700))
	must(t, os.WriteFile(filepath.Join(app, "main.go"), []byte(buildpackMain), 0o600))
	_, err = output(dir, "go", "mod", "tidy")
	must(t, err)
	binary = filepath.Join(dir, "main")
	_, err = output(app, "go", "build", "-buildvcs=false", "-o", binary, ".")
	must(t, err)

	linked, err := output(app, "go", "list", "-deps", ".")
	must(t, err)
	if found := regexp.MustCompile(`holdfast/internal/(sandbox|cli|test)\b|pstest|spf13/cobra`).Find(linked); found != nil {
		t.Errorf("the deployed binary links %s", found)
	}
	return binary
}
