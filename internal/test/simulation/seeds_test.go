package simulation

import (
	"flag"
	"fmt"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the first seed to simulate")
	seedCount = flag.Uint64("seeds", 200, "how many seeds to simulate; with 1, the whole run is traced")
	watched   = flag.String("record", "", "add to the trace each version of the records whose ids contain this")
)

func TestMain(m *testing.M) {
	// A run allocates much and keeps little.
	debug.SetGCPercent(800)
	flag.Parse()
	if testing.Short() {
		*seedCount = min(*seedCount, 2)
	}
	m.Run()
}

// sized picks by whether -short is set.
func sized[T any](full, short T) T {
	if testing.Short() {
		return short
	}
	return full
}

// play runs one seed: forty minutes of mischief under faults, then calm. prepare may take a safety check out.
func play(seed uint64, prepare func(*sim)) *sim {
	s := newSim(seed)
	defer s.close()
	if prepare != nil {
		prepare(s)
	}
	if seed%3 == 0 {
		s.keepBackups()
	}
	if seed%3 == 1 {
		s.police()
	}
	s.populate()
	if seed%3 == 2 {
		s.excuseDeletions()
	}
	if seed%4 == 0 {
		s.contestNetworks()
	}
	s.configure(false, pick(s, 1, 25, 25))
	s.noDataAccessLogs = s.chance(0.25)
	s.faults = s.someFaults()
	for range 3 + s.random.IntN(8) {
		s.schedule(s.upTo(30*time.Minute), s.mischief)
	}
	s.runUntil(epoch.Add(40 * time.Minute))
	s.calm(settlesWithin)
	s.countVerdicts()
	return s
}

func report(t *testing.T, name string, s *sim) {
	t.Helper()
	if len(s.violations) > 0 {
		t.Errorf("%s broke %q: %s", name, s.violations[0].broken, s.violations[0].how)
	}
}

func TestSeeds(t *testing.T) {
	var runs errgroup.Group
	runs.SetLimit(runtime.GOMAXPROCS(0))
	var mu sync.Mutex
	saw := map[string]int{}
	for seed := *firstSeed; seed < *firstSeed+*seedCount; seed++ {
		runs.Go(func() error {
			s := play(seed, nil)
			if *seedCount == 1 {
				t.Log("\n" + strings.Join(s.trace, "\n"))
			}
			report(t, fmt.Sprintf("seed %d (trace it with -seed %[1]d -seeds 1)", seed), s)
			mu.Lock()
			defer mu.Unlock()
			saw["steps"] += s.steps
			for what, count := range s.saw {
				saw[what] += count
			}
			return nil
		})
	}
	check(runs.Wait())
	t.Logf("%d seeds: %v", *seedCount, saw)
	for _, what := range []string{
		"a kill", "a pause past the lease", "a lost entry", "a late entry", "a doubled entry", "a refused call", "a failed operation",
		"an endless operation", "a lost reply", "a stale read", "a store outage", "a receiver outage", "a write: instances.update",
		"a write: instances.create", "a write: users.update", "a write: SetLabels", "alert fight", "alert not-converging", "alert write-cap", "alert restored",
		"a stall", "a conflict", "a commit's reply lost", "a burst", "a child made again", "an archived child", "a misspelt Config", "a deletion that names no child",
		"a damaged record", "a record of a newer format", "a copy in quarantine", "a release after damage", "alert pipeline", "alert invalid-desired",
		"the route final-backup", "the route point-in-time", "the route backup", "the route none",
		"an allowed weakening", "networks put back with no allow", "a policy's write", "policies that disagree", "an exemption", "alert violation", "alert guard-changed", "an alert that joined an incident",
		"owed: SQLInstance", "owed: SQLDatabase", "owed: SQLUser", "owed: SQLBackup", "owed: GKECluster", "owed: GKENodePool",
		"owed with no entry, and made again: SQLDatabase", "owed with no entry, and made again: SQLUser", "owed with no entry, and made again: GKENodePool",
		"excused by announcement", "excused by its parent's announcement", "excused by ephemeral", "excused by routine",
		"owed, though an excuse came later", "owed, though an excuse had ended", "owed, though another caller was excused",
		"owed, though announced once", "owed, though a pattern fits", "a released announcement", "a removed rule", "an edit beside a rule",
		"an entry that needs Data Access logs", "an excused drop before its instance", "alert risky-change", "a risky change resolved",
		"a risky change that stands: " + safeguards[0].field, "a risky change that stands: " + safeguards[1].field,
	} {
		if *seedCount >= 200 && saw[what] == 0 {
			t.Errorf("no seed reached %s", what)
		}
	}
}

func TestASeedFixesEveryChoice(t *testing.T) {
	for seed := range sized[uint64](5, 1) {
		if first, second := play(seed, nil), play(seed, nil); !slices.Equal(first.trace, second.trace) {
			t.Errorf("seed %d ran differently the second time", seed)
		}
	}
}
