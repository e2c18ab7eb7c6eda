package scenario

import (
	"runtime/debug"
	"testing"
)

func TestMain(m *testing.M) {
	// The live heap is small and the calls are many, so by default the collector would run all the time.
	debug.SetGCPercent(400)
	m.Run()
}
