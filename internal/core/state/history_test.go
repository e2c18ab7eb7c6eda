package state

import (
	"testing"

	"github.com/holdfast/holdfast/internal/core/audit"
)

func TestARiskyVerdictStandsInAnyOrder(t *testing.T) {
	row := func(verdict Verdict, found bool) Operation {
		return Operation{Operation: audit.Operation{ID: "op"}, Verdict: verdict, Found: found}
	}
	for other, want := range map[Verdict]Verdict{VerdictChange: VerdictRisky, VerdictConforming: VerdictRisky, VerdictNoop: VerdictRisky, VerdictDrift: VerdictDrift} {
		for _, found := range []bool{false, true} {
			first, last := row(VerdictRisky, found).Merge(row(other, false)), row(other, false).Merge(row(VerdictRisky, found))
			if first.Verdict != want || last.Verdict != want {
				t.Errorf("risky before %s is %s, and after it %s; want %s", other, first.Verdict, last.Verdict, want)
			}
		}
	}
}
