package scenario

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"
)

// overtaken runs holdfast, and calls other just before the first of its calls that isNext accepts.
func (w *world) overtaken(isNext func(*http.Request) bool, other func(), args ...string) (code int, said string) {
	var called bool
	code, stdout, stderr := w.commandLine(w.t.Context(), func(r *http.Request, send func()) {
		if !called && isNext(r) {
			called = true
			other()
		}
		send()
	}, "", args...)
	return code, stdout + stderr
}

func TestTwoPeopleWhoRecoverAtOnceGetOneCopy(t *testing.T) {
	skipIfShort(t, "two runs of recover")
	for name, lose := range losses {
		t.Run(name, func(t *testing.T) {
			// The call before the first write is the last check that the name is free.
			w, args, _ := lose(t)
			var calls, firstWrite int
			w.overtaken(func(r *http.Request) bool { calls++; return r.Method != http.MethodGet }, func() { firstWrite = calls }, append([]string{"recover", "--run", "--yes"}, args...)...)
			plays := map[string]func(*testing.T){}
			for _, finishes := range []bool{true, false} {
				plays[fmt.Sprint("the other finishes: ", finishes)] = func(t *testing.T) {
					w, args, check := lose(t)
					calls, earlier := 0, len(w.SQL.Journal())+len(w.GKE.Journal())
					run := append([]string{"recover", "--run", "--yes"}, args...)
					other := func() { w.killedAfter("", args...) }
					if finishes {
						other = func() { w.holdfast(0, run...) }
					}
					if code, said := w.overtaken(func(*http.Request) bool { calls++; return calls == firstWrite-1 }, other, run...); code != 0 {
						t.Fatalf("exit %d: %s", code, said)
					}
					w.advance(5 * time.Minute)
					check()
					w.wantOpen()
					w.wantEachWriteOnce(earlier)
				}
			}
			overlap(t, plays)
		})
	}
}

func TestTwoRunsThatWaitForTheBucketImportOnce(t *testing.T) {
	w := withShop(t, withLogs)
	w.drop("/orders/databases/shop")
	run := []string{"recover", shopDatabase, "--run", "--yes", "--via", "gs://dumps"}
	var refusals int
	code, said := w.overtaken(func(r *http.Request) bool { return strings.HasSuffix(r.URL.Path, "/import") }, func() {
		w.holdfast(0, run...)
		w.SQL.SetBucketsDenied(func(string) bool { refusals++; return refusals == 1 })
	}, run...)
	if imports := w.imports(); code != 0 || imports != 1 {
		t.Errorf("exit %d after %d imports: %s", code, imports, said)
	}
}

func TestARunDoesNotTakeTheOtherRunsDatabaseForAStrangers(t *testing.T) {
	w := withShop(t, withLogs)
	w.drop("/orders/databases/shop")
	args := []string{shopDatabase, "--via", "gs://dumps"}
	// The first list of the instance's own operations after the export is the import step's.
	var exported bool
	code, said := w.overtaken(func(r *http.Request) bool {
		exported = exported || strings.HasSuffix(r.URL.Path, "/export")
		return exported && r.URL.Query().Get("instance") == "orders"
	}, func() { w.killedAfter("/orders/databases", args...) }, append([]string{"recover", "--run", "--yes"}, args...)...)
	if w.wantText(said, "is back."); code != 0 || w.SQL.Imported(project, "orders", "shop") == "" {
		t.Errorf("exit %d: %s", code, said)
	}
}

func TestACopyUnderTheOldNameIsNotForgottenForAnother(t *testing.T) {
	w := withShop(t, retained+daily)
	w.drop("/orders")
	w.killedAfter("/restoreBackup", orders)
	w.advance(10 * time.Minute)
	w.wantText(strings.Join(w.recover(0, orders, "--as", "other").Warnings, " "), orders+" exists too")
}

func TestARunStopsOnceAnotherHasFinishedThroughAnotherBucket(t *testing.T) {
	w := withShop(t, withLogs)
	w.drop("/orders/databases/shop")
	run := []string{"recover", shopDatabase, "--run", "--yes", "--via"}
	code, said := w.overtaken(func(r *http.Request) bool { return strings.HasSuffix(r.URL.Path, "/export") },
		func() { w.holdfast(0, append(slices.Clone(run), "gs://theirs")...) }, append(run, "gs://ours")...)
	if w.wantText(said, "is back."); code != 0 || w.status(shopDatabase).Recovering != nil {
		t.Errorf("exit %d: %s", code, said)
	}
}
