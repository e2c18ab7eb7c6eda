package simulation

import (
	"net/http"
	"path"
	"strings"
	"testing"
	"time"
)

// TestTheCheckerKnowsWhatIsOwed pins the rules by which every seed is judged.
func TestTheCheckerKnowsWhatIsOwed(t *testing.T) {
	type step = func(*sim)
	drop := func(ref string) step { return func(s *sim) { s.call(robot, http.MethodDelete, deletable[ref], nil) } }
	create := func(ref string) step { return func(s *sim) { s.create(ref) } }
	announce := func(ref string, by ...string) step { return func(s *sim) { s.announce(ref, 3*time.Hour, by...) } }
	rule := func(kind excuseKind, pattern string, by ...string) step {
		return func(s *sim) { s.addRule(kind, pattern, by...) }
	}
	fail := func(s *sim) { s.faults.failedOperation = 1; drop(shop)(s); s.faults = faults{} }
	wait := func(s *sim) { s.runUntil(s.clock.peek().Add(time.Hour)) }
	removeRule := func(s *sim) { s.removeRule(s.excuses[0]) }
	for name, test := range map[string]struct {
		steps []step
		want  string
	}{
		"an announcement covers once":  {[]step{announce(shop), fail, drop(shop), create(shop), drop(shop)}, "shop:announcement shop:owed"},
		"another caller leaves it":     {[]step{announce(shop, person), drop(shop)}, "shop:owed"},
		"a release ends it":            {[]step{announce(shop), func(s *sim) { s.withdraw(shop) }, drop(shop)}, "shop:owed"},
		"a rule comes before it":       {[]step{rule(routine, shop, robot), announce(shop), drop(shop), removeRule, create(shop), drop(shop)}, "shop:routine shop:announcement"},
		"a parent's covers every drop": {[]step{announce(refOf(orders)), drop(shop), create(shop), drop(shop), drop(refOf(orders))}, "shop:announcement shop:announcement orders:announcement"},
		"a parent follows too late":    {[]step{announce(refOf(orders)), drop(shop), wait, drop(refOf(orders))}, "shop:owed orders:announcement"},
		"a routine names its kind":     {[]step{rule(routine, "sql/*/*", robot), drop(shop), drop(refOf(scratch))}, "shop:owed scratch:owed"},
		"a rule comes too late":        {[]step{drop(carts), rule(ephemeral, carts)}, "carts:owed"},
		"a document overrules ephemeral": {
			[]step{rule(ephemeral, "sql/*/*"), drop(carts), drop(notes), drop(refOf(scratch)), drop(refOf(billing))},
			"carts:owed notes:ephemeral scratch:ephemeral billing:owed",
		},
		"so does a child's old document": {
			[]step{func(s *sim) { s.declareNotes(time.Minute) }, rule(ephemeral, "sql/*/*"), drop(refOf(scratch))}, "scratch:owed",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSim(0)
			defer s.close()
			s.populate()
			for _, do := range test.steps {
				do(s)
				s.checkCloud()
				s.runUntil(s.clock.peek().Add(2 * time.Minute))
			}
			var got []string
			for _, v := range s.verdicts() {
				standing := "owed"
				if !v.owed() {
					standing = string(v.excuses[0].kind)
				}
				got = append(got, path.Base(v.ref)+":"+standing)
			}
			if strings.Join(got, " ") != test.want {
				t.Errorf("got %v, want %s", got, test.want)
			}
		})
	}
}
