//go:build unix

package emulated

import (
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/holdfast/holdfast/internal/test/released"
)

// The earlier release meets the instances, both take the entries turn by turn, and this one is left with what they stored.
func TestTwoReleasesSideBySideLoseNoDeletion(t *testing.T) {
	d, earlier := deployed(t), filepath.Join(t.TempDir(), "function")
	build := exec.CommandContext(t.Context(), "go", "build", "-C", released.Checkout(t, released.FormatOne), "-buildvcs=false", "-o", earlier, "./internal/bench/function")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	old, err := newPool(earlier, d.FunctionEnv()).start(t.Context())
	must(t, err)
	defer old.kill()
	current := d.pool.swap(old)
	defer d.pool.swap(current)

	in := prepare(t, 6, 6)
	mixed := slices.Clone(current)
	for i := 0; i < len(mixed); i += 2 {
		mixed[i] = old[i]
	}
	d.pool.swap(mixed)
	entries := in.release(2)
	must(t, in.acknowledged(t.Context(), entries))
	d.pool.swap(current)
	wantAlertedOnce(t, in, entries)
}
