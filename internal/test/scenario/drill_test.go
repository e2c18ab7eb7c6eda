package scenario

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/sandbox/fakeapi"
	"github.com/holdfast/holdfast/internal/sandbox/fakeapi/tree"
	"github.com/holdfast/holdfast/internal/sandbox/platform"
	"github.com/holdfast/holdfast/internal/sandbox/scene"
)

const (
	protectAll = "{kind: Policy, name: protect, select: {kind: SQLInstance}, mode: enforce, severity: critical, " +
		"rules: [{name: protected, path: settings.deletionProtectionEnabled, equals: true}]}"
	namedUsers        = "{kind: Policy, name: iam, select: {kind: SQLUser, resources: ['sql/acme-drills/*']}, rules: [{name: iam, path: type, equals: CLOUD_IAM_USER}]}"
	productionNetwork = "ipConfiguration: {ipv4Enabled: false, privateNetwork: prod}"
)

// readsCopy returns a hook for drill, which keeps the copy as it was when the drill checked it.
func (w *world) readsCopy(into *object) func(*http.Request) {
	return func(r *http.Request) {
		if listsCopy(r) {
			*into = w.on(robot, http.MethodGet, w.copies(scratch)[0], "")
		}
	}
}

func TestADrillRestoresAnIsolatedCopyAndRemovesItInSilence(t *testing.T) {
	corrected := []string{"instances.restoreBackup", "instances.update", "instances.delete"}
	for name, c := range map[string]struct {
		faults platform.Faults
		writes []string
	}{
		"the overrides take":                   {writes: []string{"instances.restoreBackup", "instances.delete"}},
		"the overrides are ignored":            {platform.Faults{IgnoreOverrides: true}, corrected},
		"the functions cannot list operations": {platform.Faults{IgnoreOverrides: true}, corrected},
		"every audit entry is lost":            {platform.Faults{IgnoreOverrides: true, DropEvents: 1}, corrected},
		"every audit entry is double":          {platform.Faults{IgnoreOverrides: true, DuplicateEvents: 1}, corrected},
	} {
		t.Run(name, func(t *testing.T) {
			w := withDrillable(t, guarded)
			w.backUp()
			backups, err := w.Call(t.Context(), scene.Caller{Principal: robot}, http.MethodGet, w.SQLAdmin+"v1/projects/acme-prod/backups", "")
			w.must(err)
			w.apply(protectAll)
			w.apply(namedUsers)
			w.faults(c.faults)
			if strings.Contains(name, "cannot list") {
				w.failing("/operations", fakeapi.Fault{Status: http.StatusServiceUnavailable})
			}
			var copied object
			before := len(w.SQL.Journal())
			d := w.drill(0, w.readsCopy(&copied), orders)

			result, wanted := d.results[0], tree.List(backups, "backups")[0].(object)
			if result.Outcome != "passed" || result.Backup != wanted["name"] || result.Checked || result.Seconds < 180 ||
				!strings.HasPrefix(result.Copy, "sql/acme-drills/holdfast-drill-orders-") {
				t.Errorf("the result is %+v, want a pass with %s", result, wanted["name"])
			}
			wantText(t, d.notes, "about $0.16 an hour", "Restoring the backup", "Without --check, no row was read")
			for _, path := range []string{
				"deletionProtectionEnabled", "retainBackupsOnDelete", "finalBackupConfig.enabled", "backupConfiguration.enabled", "backupConfiguration.pointInTimeRecoveryEnabled",
			} {
				if tree.IsTrue(copied, "settings."+path) {
					t.Errorf("the copy had %s on", path)
				}
			}
			if tree.Text(copied, "settings.availabilityType") != "ZONAL" || len(tree.List(copied, "settings.ipConfiguration.authorizedNetworks")) > 0 {
				t.Errorf("the copy's settings were %v", copied["settings"])
			}
			w.advance(65 * time.Minute)
			left, err := w.Call(t.Context(), scene.Caller{Principal: robot}, http.MethodGet, w.SQLAdmin+"v1/projects/acme-drills/backups", "")
			if writes := w.drillWrites(before); !slices.Equal(writes, c.writes) || len(w.copies(scratch)) > 0 || len(left) > 0 || err != nil {
				t.Errorf("the writes were %v, and left %v and %v (%v)", writes, w.copies(scratch), left, err)
			}
			w.wantNoAlertOnACopy()
			if roots, err := w.Records.Roots(t.Context(), scratch); err != nil || len(roots) > 0 {
				t.Errorf("each sweep still reads %d copies (%v)", len(roots), err)
			}
		})
	}
}

func TestACopyStaysOffProductionsNetwork(t *testing.T) {
	w := withDrillable(t, "deletionProtectionEnabled: true, "+productionNetwork)
	var copied object
	addresses := func() []any {
		return []any{tree.Get(copied, "settings.ipConfiguration.ipv4Enabled"), tree.Text(copied, "settings.ipConfiguration.privateNetwork")}
	}
	if w.drill(0, w.readsCopy(&copied), orders); !slices.Equal(addresses(), []any{true, ""}) {
		t.Errorf("by default its addresses were %v", addresses())
	}
	if w.drill(0, w.readsCopy(&copied), orders, "--network", "island"); !slices.Equal(addresses(), []any{false, "projects/acme-drills/global/networks/island"}) {
		t.Errorf("with --network its addresses were %v", addresses())
	}
	wantText(t, w.drill(1, nil, orders, "--network", "projects/acme-prod/global/networks/prod").notes, "--network is the network of "+orders)

	w.faults(platform.Faults{IgnoreOverrides: true})
	copied = nil
	d := w.drill(2, w.readsCopy(&copied), orders, "--check", "echo check ran")
	wantText(t, d.results[0].Error, "its source's private network")
	if copied != nil || strings.Contains(d.notes, "check ran") || len(w.copies(scratch)) > 0 {
		t.Errorf("a copy on production's network was used, or kept: %s", d.notes)
	}
	w.wantNoAlertOnACopy()
}

func TestAFailedDrillWarnsUntilOnePasses(t *testing.T) {
	w := withDrillable(t, "")
	onRestore := func(fault fakeapi.Fault) func() {
		return func() {
			w.SQL.SetFault(func(r *http.Request) *fakeapi.Fault {
				if strings.HasSuffix(r.URL.Path, "/restoreBackup") {
					return &fault
				}
				return nil
			})
		}
	}
	for _, c := range []struct {
		cause   string
		arrange func()
		args    []string
	}{
		{"key version is disabled", onRestore(fakeapi.Fault{Status: http.StatusBadRequest, Message: "The key version is disabled."}), nil},
		{"the restore failed", onRestore(fakeapi.Fault{FailOperation: true}), nil},
		{"its state is SUSPENDED", func() { w.must(w.SQL.SetState(project, "orders", "SUSPENDED")) }, nil},
		{"availabilityType could not be corrected", func() { w.faults(platform.Faults{Rewrite: object{"settings.availabilityType": "REGIONAL"}}) }, nil},
		{"cannot tell whether the restore succeeded: it had not ended after 1m", func() {}, []string{"--time-limit", "1m"}},
		{"the check failed: exit status 3", func() {}, []string{"--check", "echo hunter2; exit 3"}},
	} {
		c.arrange()
		d := w.drill(2, nil, append(c.args, orders)...)
		w.SQL.SetFault(nil)
		w.faults(platform.Faults{})
		w.must(w.SQL.SetState(project, "orders", "RUNNABLE"))
		alert := w.wantOpen(state.DrillFailed)
		wantText(t, d.results[0].Error, c.cause)
		w.wantSays(alert, "warning", orders, c.cause)
		if stored := state.Canonical([]any{alert, w.status(orders)}); strings.Contains(stored, "hunter2") || !alert.ExpiresAt().IsZero() || len(w.copies(scratch)) > 0 {
			t.Errorf("%s: the check's output was stored, the alert would expire, or %v is left", c.cause, w.copies(scratch))
		}
	}
	// A failed drill is tried again, whatever --older-than says. Its restore's answer is lost, which its operations make up for.
	onRestore(fakeapi.Fault{LoseReply: true, Status: http.StatusGatewayTimeout})()
	w.drill(0, nil, orders, "--older-than", "30d")
	w.wantOpen()
	w.wantNoAlertOnACopy()
}

func TestTheCheckGetsTheCopyAndItsSource(t *testing.T) {
	w := withDrillable(t, "")
	check := filepath.Join(t.TempDir(), "smoke test")
	w.must(os.WriteFile(check, []byte("#!/bin/sh\necho \"$HOLDFAST_DRILL_SOURCE at $HOLDFAST_DRILL_CONNECTION\"\n"), 0o700))
	d := w.drill(0, nil, orders, "--check", check)
	wantText(t, d.notes, "check: "+orders+" at acme-drills:europe-west1:"+filepath.Base(d.results[0].Copy))
	if !d.results[0].Checked || strings.Contains(d.notes, "no row was read") {
		t.Errorf("the result is %+v:\n%s", d.results[0], d.notes)
	}
}

func TestACopyMustHaveWhatItsSourceHadAtTheBackup(t *testing.T) {
	w := withDrillable(t, "")
	w.addDatabase("archive")
	w.backUp()
	w.addDatabase("newer")
	w.sql(person, http.MethodPost, "/orders/users", "{name: later, password: second}")
	w.drop("/orders/databases/archive")
	if d := w.drill(0, nil, orders); len(d.results[0].Notes) > 0 {
		t.Errorf("what is known to be newer than the backup was doubted: %v", d.results[0].Notes)
	}
	// Google's own agent drops them, as a stand-in for a backup that lacks them.
	d := w.drill(2, func(r *http.Request) {
		if listsCopy(r) {
			const agent = "service-1@gcp-sa-cloud-sql.iam.gserviceaccount.com"
			for _, child := range []string{"/databases/shop", "/databases/archive", "/users?name=app"} {
				w.on(agent, http.MethodDelete, w.copies(scratch)[0]+child, "")
			}
		}
	}, orders)
	if got, want := d.results[0].Error, "the copy lacks databases/shop, users/app, databases/archive"; got != want {
		t.Errorf("the drill said %q, want %q", got, want)
	}
}

func TestAPatternDrillsSeveralAtOnce(t *testing.T) {
	w := withDrillable(t, "")
	w.addBackedUp(project, "billing", "")
	w.addBackedUp("shop-prod", "carts", "")
	w.addBackedUp("acme-dev", "orders", "")
	w.seedPostgres(project, "empty", "")
	w.advance(2 * time.Minute)
	w.sql(person, http.MethodPost, "", "{name: orders-ro, masterInstanceName: orders, settings: {tier: db-custom-2-7680}}")
	w.advance(time.Hour)

	// No restore is let through until two are waiting, and the clock stands still until then.
	var both sync.WaitGroup
	var restores, most atomic.Int32
	both.Add(2)
	d := w.drill(2, func(r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/restoreBackup") && restores.Add(1) <= 2 {
			both.Done()
			both.Wait()
		}
		if n := int32(len(w.copies(scratch))); r.Method == http.MethodDelete && n > most.Load() {
			most.Store(n)
		}
	}, "sql/*-prod/*", "--parallel", "2")
	var got []string
	for _, result := range d.results {
		got = append(got, result.Resource+" "+string(result.Outcome)+" "+result.Error)
	}
	want := []string{"sql/acme-prod/billing passed ", "sql/acme-prod/empty failed it has no backup that succeeded", orders + " passed ", "sql/shop-prod/carts passed "}
	if !slices.Equal(got, want) || most.Load() != 2 {
		t.Errorf("with %d copies at once, the results are %q", most.Load(), got)
	}
	wantText(t, d.notes, "orders-ro is a replica", "Up to 2 copies", "about $0.32 an hour")
	w.wantNoAlertOnACopy()

	if d = w.drill(2, nil, "sql/*-prod/*", "--older-than", "30d"); len(d.results) != 1 {
		t.Errorf("--older-than 30d drilled %+v", d.results)
	}
	if d = w.drill(0, nil, orders, "--older-than", "1m"); len(d.results) != 1 {
		t.Errorf("--older-than 1m drilled %+v", d.results)
	}
}

func TestADrillThatIsAskedWronglySendsNothing(t *testing.T) {
	w := withDrillable(t, "")
	before := len(w.SQL.Journal())
	for words, args := range map[string]string{
		"the scratch project may not be a source's, and sql/acme-prod/* is in": "sql/acme-prod/* --scratch-project acme-prod --yes",
		"the scratch project may not be a source's, and " + orders + " is in":  "sql/*/* --scratch-project acme-prod --yes",
		"there is no terminal to ask on":                                       orders + " --scratch-project acme-drills",
		"no scratch project is named":                                          orders + " --yes",
		"either REFs or patterns":                                              "--scratch-project acme-drills --yes",
		"takes a project's id":                                                 orders + " --scratch-project {project} --yes",
		"sql/acme-prod/odrers names no instance":                               orders + " sql/acme-prod/odrers --scratch-project acme-drills --yes",
		"only a whole instance has backups":                                    apps + " --scratch-project acme-drills --yes",
		"is malformed":                                                         "sql/[/x --scratch-project acme-drills --yes",
		"--check cannot be run":                                                orders + " --scratch-project acme-drills --yes --check ./no-such-check",
		"--check is empty":                                                     orders + " --scratch-project acme-drills --yes --check=",
		"--network takes":                                                      orders + " --scratch-project acme-drills --yes --network a/b",
		"--parallel must be":                                                   orders + " --scratch-project acme-drills --yes --parallel 0",
	} {
		wantText(t, w.holdfast(1, append([]string{"drill"}, strings.Fields(args)...)...), words)
	}
	if sent := w.SQL.Journal()[before:]; len(sent) > 0 {
		t.Errorf("it sent %v", sent)
	}
}
