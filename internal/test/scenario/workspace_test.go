package scenario

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// workspace is a copy of an example, aimed at a sandbox of its own.
type workspace struct {
	*world
	root, dir string
	variables []string
}

func newWorkspace(t *testing.T, name string) *workspace {
	t.Helper()
	root, _ := filepath.Abs("../../..")
	requireTerraform(t, root)
	w := &workspace{world: newWorld(t), root: root, dir: t.TempDir()}
	sqlAdmin := w.finishingOperations(w.SQLAdmin)
	w.variables = []string{
		"TF_VAR_sqladmin=" + sqlAdmin,
		fmt.Sprintf("TF_VAR_sandbox={sqladmin=%q, container=%q, resourcemanager=%q}", sqlAdmin, w.finishingOperations(w.Container), w.ResourceManager),
	}
	example, err := os.ReadFile(filepath.Join(root, "examples", name, "main.tf"))
	w.must(err)
	w.must(os.WriteFile(filepath.Join(w.dir, "main.tf"), example, 0o600))
	return w
}

func requireTerraform(t *testing.T, root string) {
	t.Helper()
	_, err := exec.LookPath("terraform")
	if err == nil {
		_, err = os.Stat(filepath.Join(root, ".tools/tfrc"))
	}
	require(t, "Terraform with its provider, which scripts/tools installs,", err)
}

// require skips a test that needs a program which is missing. With CI=true, it fails instead.
func require(t *testing.T, program string, missing error) {
	t.Helper()
	skipIfShort(t, "Terraform and gcloud")
	if missing != nil && os.Getenv("CI") == "true" {
		t.Fatalf("%s is missing: %v", program, missing)
	} else if missing != nil {
		t.Skipf("%s is missing: %v", program, missing)
	}
}

// finishingOperations serves an API, and moves the clock whenever the client asks after an operation.
func (w *world) finishingOperations(address string) string {
	target, err := url.Parse(address)
	w.must(err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	server := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, request *http.Request) {
		if strings.Contains(request.URL.Path, "/operations/") {
			if err := w.Advance(request.Context(), 5*time.Minute); err != nil {
				w.t.Error(err)
			}
		}
		proxy.ServeHTTP(reply, request)
	}))
	w.t.Cleanup(server.Close)
	return server.URL + "/"
}

// terraform runs under scripts/offline, since the provider calls Google even with a custom endpoint.
// It returns what that printed.
func (w *workspace) terraform(args ...string) string {
	w.t.Helper()
	cmd := exec.Command(filepath.Join(w.root, "scripts/offline"), append([]string{"terraform"}, args...)...)
	cmd.Dir = w.dir
	cmd.Env = slices.Concat(os.Environ(), w.variables, []string{"TF_INPUT=0", "TF_CLI_ARGS=-no-color"})
	output, err := cmd.CombinedOutput()
	if err != nil {
		w.t.Fatalf("terraform %s: %v\n%s", strings.Join(args, " "), err, output)
	}
	w.must(w.Advance(w.t.Context(), 5*time.Minute))
	return string(output)
}
