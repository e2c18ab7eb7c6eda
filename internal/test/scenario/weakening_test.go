package scenario

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/core/state"
)

const (
	toTheInternet = "ipConfiguration: {ipv4Enabled: true, authorizedNetworks: [{value: 0.0.0.0/0}]}"
	closedAgain   = "ipConfiguration: {authorizedNetworks: []}"
	noBackups     = "backupConfiguration: {enabled: false}"
	unprotect     = "deletionProtectionEnabled: false"
	noPublicIP    = "ipConfiguration: {ipv4Enabled: false, privateNetwork: projects/acme-prod/global/networks/default}"
)

func keeping(backups int) string {
	return fmt.Sprintf("backupConfiguration: {enabled: true, transactionLogRetentionDays: 2, backupRetentionSettings: {retainedBackups: %d}}", backups)
}

// withSafeguards has the undeclared instance orders, with this label env, 14 backups, high availability and deletion protection.
func withSafeguards(t *testing.T, env string) *world {
	w := newWorld(t)
	w.create("orders", "userLabels: {env: "+env+"}, availabilityType: REGIONAL, deletionProtectionEnabled: true, "+keeping(14))
	return w
}

// alter is a patch by person that may take some minutes.
func (w *world) alter(settings string) {
	w.t.Helper()
	w.patch(person, settings)
	w.advance(9 * time.Minute)
}

func (w *world) wantSeverity(alert *state.Alert, want state.Severity) {
	w.t.Helper()
	if alert.Severity != want {
		w.t.Errorf("%q is %s, want %s", alert.Summary, alert.Severity, want)
	}
}

func TestEachWeakeningIsAsSevereAsWhatIsAtStake(t *testing.T) {
	const page, warning, nothing = state.Critical, state.Warning, state.Severity("")
	for name, c := range map[string]struct {
		first, change, back, says string
		kind                      state.AlertType
		prod, dev                 state.Severity
	}{
		"opened":         {"", toTheInternet, closedAgain, "opened it to the internet", state.RiskyChange, page, warning},
		"a large cut":    {"", keeping(6), keeping(14), "cut how many backups", state.RiskyChange, page, warning},
		"a cut to half":  {"", keeping(7), keeping(14), "cut how many backups", state.RiskyChange, warning, warning},
		"unprotected":    {"", unprotect, "deletionProtectionEnabled: true", "switched off", state.ProtectionRemoved, warning, warning},
		"stopped":        {"", "activationPolicy: NEVER", "activationPolicy: ALWAYS", "stopped it", state.RiskyChange, warning, nothing},
		"made zonal":     {"", "availabilityType: ZONAL", "availabilityType: REGIONAL", "high availability", state.RiskyChange, warning, nothing},
		"public address": {noPublicIP, "ipConfiguration: {ipv4Enabled: true}", noPublicIP, "public address", state.RiskyChange, warning, nothing},
	} {
		for env, want := range map[string]state.Severity{"prod": c.prod, "dev": c.dev} {
			t.Run(name+" in "+env, func(t *testing.T) {
				w := withSafeguards(t, env)
				if c.first != "" {
					w.alter(c.first)
				}
				w.alter(c.change)
				w.wantVerdicts(state.VerdictRisky)
				if want == nothing {
					w.wantOpen()
					return
				}
				alert := w.wantOpen(c.kind)
				w.wantSeverity(alert, want)
				w.wantSays(alert, person, c.says)
				if alert.PublicExposure != (name == "opened") || (alert.Importance == "critical") != (env == "prod") {
					t.Errorf("opening is %t, and importance is %q", alert.PublicExposure, alert.Importance)
				}
				w.alter(c.back)
				w.wantOpen()
				w.wantVerdicts(state.VerdictRisky, state.VerdictConforming)
			})
		}
	}
}

func TestAPromotionIsAWarningAndARestorePagesInProduction(t *testing.T) {
	for env, want := range map[string]state.Severity{"prod": state.Critical, "dev": state.Warning} {
		t.Run("promoted in "+env, func(t *testing.T) {
			w := withSafeguards(t, env)
			w.sql(person, http.MethodPost, "", "{name: orders-ro, masterInstanceName: orders, region: europe-west1, databaseVersion: POSTGRES_15, "+
				"settings: {tier: db-custom-2-7680, userLabels: {env: "+env+"}}}")
			w.advance(10 * time.Minute)
			w.sql(robot, http.MethodPost, "/orders-ro/promoteReplica", "")
			w.advance(10 * time.Minute)
			w.wantSays(w.wantOpen(state.Restored), "warning", robot+" promoted "+orders+"-ro")
		})
		t.Run("restored in "+env, func(t *testing.T) {
			w := withSafeguards(t, env)
			id, restore := w.backUp()
			w.sql(robot, http.MethodPost, "/orders/restoreBackup", restore)
			alert := w.wantOpen(state.Restored)
			w.wantSeverity(alert, want)
			w.wantSays(alert, robot+" overwrote "+orders+" with its own backup "+id)
			if !strings.HasPrefix(alert.Command, "holdfast recover "+orders+" --to ") {
				t.Errorf("its command is %q", alert.Command)
			}
		})
	}
}

func TestARestoreSaysWhoseBackupItWas(t *testing.T) {
	w := withSafeguards(t, "dev")
	w.create("billing", "")
	id, _ := w.backUp()
	w.sql(robot, http.MethodPost, "/billing/restoreBackup", "{restoreBackupContext: {instanceId: orders, backupRunId: '"+id+"'}}")
	w.wantSays(w.wantOpen(state.Restored), "critical", "backup "+id+" of another instance, "+orders, "All its own data is gone")
}

func TestTheSweepFindsARestoreWhoseEntriesWereLost(t *testing.T) {
	w := withSafeguards(t, "prod")
	id, restore := w.backUp()
	w.advance(time.Hour)
	w.losingEntries(func() {
		w.sql(robot, http.MethodPost, "/orders/restoreBackup", restore)
		w.advance(5 * time.Minute)
	})
	w.advance(time.Hour)
	w.advance(10 * time.Minute)
	w.wantSays(w.wantOpen(state.Restored), "critical", robot+" overwrote", id, "1.1 hours of writes are gone")
}

func TestSmallCutsInRetentionAddUp(t *testing.T) {
	w := withSafeguards(t, "prod")
	w.alter(keeping(10))
	w.wantSeverity(w.wantOpen(state.RiskyChange), state.Warning)
	w.release(orders)
	w.alter(keeping(6))
	w.wantSays(w.wantOpen(state.RiskyChange), "critical", "30 days before that was 14")
}

func TestAHoldQuietsNobodyButItsOwnCallers(t *testing.T) {
	for name, fields := range map[string]string{
		"a plain hold":                 "",
		"a hold for another":           "by: " + robot,
		"an announcement for another":  "deletion: true, by: " + robot,
		"an announcement for the same": "deletion: true, by: " + person,
	} {
		t.Run(name, func(t *testing.T) {
			w := withSafeguards(t, "prod")
			w.hold(orders, time.Hour, fields)
			w.patch(person, toTheInternet+", "+noBackups)
			w.wantSays(w.wantOpen(state.RiskyChange), "critical", "opened it to the internet", "switched off its backups")
		})
	}
}

func TestWhatAHoldsCallersLeaveUndoneIsAWarning(t *testing.T) {
	for name, end := range map[string]func(*world){
		"it runs out":    func(w *world) { w.advance(30 * time.Minute) },
		"it is released": func(w *world) { w.holdfast(0, "release", orders); w.advance(2 * time.Minute) },
	} {
		t.Run(name, func(t *testing.T) {
			w := withSafeguards(t, "prod")
			w.holdfast(0, "hold", orders, "--for", "30m", "--by", person)
			w.advance(time.Minute)
			w.patch(person, toTheInternet+", "+noBackups)
			w.wantVerdicts(state.VerdictRisky)
			w.patch(person, keeping(14))
			w.wantTold(state.RiskyChange, 0)
			end(w)
			alert := w.wantOpen(state.RiskyChange)
			w.wantSays(alert, "warning", person+" opened it to the internet, and the hold has ended")
			w.patch(person, closedAgain)
			w.wantOpen()
		})
	}
}

func TestAnAnnouncementQuietsOnlyItsCallersRemovalOfProtection(t *testing.T) {
	w := withSafeguards(t, "prod")
	w.hold(orders, 30*time.Minute, "deletion: true, by: "+robot)
	w.patch(person, unprotect)
	w.wantSays(w.wantOpen(state.ProtectionRemoved), person)
	w.patch(person, "deletionProtectionEnabled: true")
	w.patch(robot, unprotect)
	w.wantOpen()
	w.advance(30 * time.Minute)
	w.wantSays(w.wantOpen(state.ProtectionRemoved), "warning", robot, "still there and unprotected")
}

func TestAnnouncingTheDeletionOfACriticalPrimaryIsAWarning(t *testing.T) {
	for name, c := range map[string]struct {
		env, ref, fields string
		want             state.Severity
	}{
		"a critical primary": {"prod", orders, "deletion: true", state.Warning},
		"a name never seen":  {"prod", "gke/acme-prod/europe-west1/new", "deletion: true", state.Warning},
		"a normal primary":   {"dev", orders, "deletion: true", state.Info},
		"a user":             {"prod", orders + "/users/app", "deletion: true", state.Info},
		"only a hold":        {"prod", orders, "", state.Info},
	} {
		t.Run(name, func(t *testing.T) {
			w := withSafeguards(t, c.env)
			until := w.Now().Add(time.Hour).Truncate(time.Second)
			w.hold(c.ref, time.Hour, c.fields)
			alert := w.wantTold(state.GuardChanged, 1)
			w.wantSeverity(alert, c.want)
			if !alert.InForceUntil.Equal(until) {
				t.Errorf("it is in force until %s, want %s", alert.InForceUntil, until)
			}
		})
	}
}
