// Package emulatortest decides whether a test that needs Google's emulators runs.
package emulatortest

import (
	"os"
	"testing"

	"github.com/holdfast/holdfast/internal/sandbox/emulator"
)

// Require skips the test with -short or without the emulators. With CI=true, their absence fails it instead.
func Require(t testing.TB) emulator.SDK {
	t.Helper()
	if testing.Short() {
		t.Skip("-short leaves out Google's emulators")
	}
	stop := t.Skipf
	if os.Getenv("CI") == "true" {
		stop = t.Fatalf
	}
	sdk, err := emulator.Find()
	if err != nil {
		stop("%v", err)
	}
	return sdk
}
