package cli

import (
	"runtime/debug"
	"testing"
)

func TestMain(m *testing.M) {
	debug.SetGCPercent(400) // A sandbox allocates much and keeps little.
	m.Run()
}
