package emulated

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/sandbox/emulator"
	"github.com/holdfast/holdfast/internal/sandbox/emulator/emulatortest"
)

var (
	binary   = flag.String("function", "", "test this `BINARY`, an absolute path, in place of a build of internal/test/bench/function")
	patience = flag.Duration("patience", 3*time.Minute, "fail a wait that takes longer than this")

	work   string
	shared *Deployment
)

func TestMain(m *testing.M) {
	flag.Parse()
	if _, err := emulator.Find(); err != nil && os.Getenv("CI") != "true" && !testing.Verbose() {
		// go test hides a skip and the output of a package that passes, but shows "[no tests to run]".
		_ = flag.Set("test.run", "^$")
		terminal, ttyErr := os.OpenFile("/dev/tty", os.O_WRONLY, 0)
		if ttyErr != nil {
			terminal = os.Stdout
		}
		fmt.Fprintln(terminal, "SKIP internal/test/emulated:", err)
	}
	work, _ = os.MkdirTemp("", "emulated")
	defer os.RemoveAll(work)
	m.Run()
	if shared != nil {
		shared.Close()
	}
}

// .ci/run asks this before it spends time on anything else.
func TestTheEmulatorsAreInstalled(t *testing.T) { emulatortest.Require(t) }

// deployed returns the deployment that the tests share, since the emulators take long to start and to warm up.
func deployed(t *testing.T) *Deployment {
	t.Helper()
	emulatortest.Require(t)
	if *binary == "" {
		built := filepath.Join(work, "function")
		if output, err := exec.Command("go", "build", "-buildvcs=false", "-o", built, "../bench/function").CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		*binary = built
	}
	if shared == nil {
		d, err := Start(context.Background(), *binary)
		must(t, err)
		shared, d.Patience = d, *patience
	}
	d := shared
	t.Cleanup(func() {
		if t.Failed() { // what it left in flight would fail the next
			t.Logf("the end of one process's log:\n%s", d.pool.serving[0].Output())
			d.Close()
			shared = nil
		}
	})
	return d
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
