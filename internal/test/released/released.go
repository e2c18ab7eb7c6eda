// Package released gives tests the source of an earlier release, from the repository's history.
package released

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// FormatOne is the first release that stored format 1.
const FormatOne = "5947ed2"

// Checkout returns a folder with the commit's files. Without git or that history the test is skipped or, with CI=true, fails.
func Checkout(t *testing.T, commit string) string {
	t.Helper()
	dir := t.TempDir()
	script := `cd "$(git rev-parse --show-toplevel)" && git archive -o "$2" "$1" && tar -x -f "$2" -C "$3"`
	output, err := exec.CommandContext(t.Context(), "sh", "-c", script, "sh", commit, filepath.Join(t.TempDir(), "source.tar"), dir).CombinedOutput()
	if err != nil {
		stop := t.Skipf
		if os.Getenv("CI") == "true" {
			stop = t.Fatalf
		}
		stop("this needs commit %s; in a shallow clone, run git fetch --unshallow: %v\n%s", commit, err, output)
	}
	return dir
}
