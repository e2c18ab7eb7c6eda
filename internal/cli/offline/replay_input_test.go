package offline

import (
	"fmt"
	"strings"
	"testing"
)

func TestProgressShowsOnlyOnLargeInputAndLeavesNothing(t *testing.T) {
	var screen strings.Builder
	meter := &progress{screen: &screen, total: 2 * progressStep}
	fmt.Fprint(meter, strings.Repeat("x", progressStep-1))
	if meter.erase(); screen.Len() > 0 {
		t.Errorf("too early: %q", screen.String())
	}
	fmt.Fprint(meter, "x")
	const line = "Reading: 4 MB of 8 (50%)"
	if meter.erase(); screen.String() != "\r"+line+"\r"+strings.Repeat(" ", len(line))+"\r" {
		t.Errorf("got %q", screen.String())
	}
}
