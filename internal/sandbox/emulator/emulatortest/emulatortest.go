// Package emulatortest decides whether a test that needs Google's emulators runs.
package emulatortest

import (
	"os"
	"testing"

	"github.com/holdfast/holdfast/internal/sandbox/emulator"
)

// Require skips the test with -short or without the emulators. With CI=true it fails instead.
func Require(t testing.TB) emulator.SDK {
	t.Helper()
	stop := t.Skipf
	if os.Getenv("CI") == "true" {
		stop = t.Fatalf
	}
	if testing.Short() {
		stop("this test needs Google's emulators, which -short leaves out")
	}
	sdk, err := emulator.Find()
	if err != nil {
		stop("%v", err)
	}
	return sdk
}
