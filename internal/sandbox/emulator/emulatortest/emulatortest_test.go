package emulatortest

import "testing"

// .ci/run asks this before it spends time on anything else.
func TestTheEmulatorsAreInstalled(t *testing.T) { Require(t) }
