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
	networksPath = "settings.ipConfiguration.authorizedNetworks"
	onlyOffice   = "ipConfiguration: {authorizedNetworks: [{value: 192.0.2.0/24}]}"
	officeAndVPN = "ipConfiguration: {authorizedNetworks: [{value: 192.0.2.0/24}, {value: 198.51.100.0/24}]}"
	protectsRule = "{name: protected, path: settings.deletionProtectionEnabled, equals: true}"
)

func enforcing(allow string, rules ...string) string {
	return fmt.Sprintf("{kind: Policy, name: fleet, mode: enforce, select: {kind: SQLInstance}, allow: [%s], rules: [%s]}", allow, strings.Join(rules, ", "))
}

func (w *world) wantText(text string, phrases ...string) {
	w.t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(strings.Join(strings.Fields(text), " "), phrase) {
			w.t.Errorf("no %q in:\n%s", phrase, text)
		}
	}
}

func TestAPolicyWeakensOnlyIfAllowedAndNeverGrowsADisk(t *testing.T) {
	w := newWorld(t)
	w.create("orders", "deletionProtectionEnabled: true, dataDiskSizeGb: 10, "+keeping(90))
	rules := []string{
		"{name: a, path: settings.deletionProtectionEnabled, equals: false}", "{name: b, path: " + networksPath + ", has: {value: 0.0.0.0/0}}",
		"{name: c, path: settings.backupConfiguration.backupRetentionSettings.retainedBackups, atMost: 30}", "{name: d, path: settings.dataDiskSizeGb, atLeast: 10000}",
	}
	const summary = "The policy fleet would write 0 of the 1 resource that it selects, and lacks an allow for 1."
	for command, code := range map[string]int{"plan": 2, "apply": 0} {
		said := w.piping(enforcing("", rules...), code, command, "-")
		if w.wantText(said, "1 in-place, weaken allow: [weaken]"); !strings.HasPrefix(said, summary) {
			t.Errorf("%s begins:\n%s", command, said)
		}
	}
	w.advance(30 * time.Minute)
	w.wantWrites(0)
	w.wantState(orders, state.Waiting)

	w.apply(enforcing("weaken", rules...))
	w.advance(10 * time.Minute)
	w.wantSettings("orders", "0.0.0.0/0", `"retainedBackups":30`, `"dataDiskSizeGb":"10"`)
	w.wantSays(w.wantOpen(state.RiskyChange, state.ProtectionRemoved), "critical", "opened it to the internet", "cut how many backups", "allow: [weaken]")
	w.wantText(w.holdfast(0, "explain", orders), "cannot be undone")
}

func TestADocumentDoesNotUndoWhatMadeAnInstanceSafer(t *testing.T) {
	w := newWorld(t)
	w.create("orders", wideOpen+", "+keeping(7))
	w.enforce(wideOpen + ", " + keeping(7) + ", userLabels: {team: a}")
	w.patch(robot, "ipConfiguration: {authorizedNetworks: [{name: office, value: 192.0.2.0/24}]}, userLabels: {team: b}, "+keeping(365))
	w.advance(30 * time.Minute)
	w.wantSettings("orders", `"retainedBackups":365`, `"team":"a"`)
	w.wantSays(w.wantOpen(state.Drift), "warning", "it needs allow: [weaken]")
}

func TestCuttingClientsOffNeedsAllowUnlessItPutsAValueBack(t *testing.T) {
	w := newWorld(t)
	w.create("orders", officeAndVPN)
	typo := "{name: office, path: " + networksPath + ", equals: [{value: 192.0.2.0/24}]}"
	w.wantText(w.piping(enforcing("", typo), 2, "plan", "-"), "waits: it needs allow: [disconnect]")
	w.apply(enforcing("", typo))
	w.advance(30 * time.Minute)
	// A change to a value that never matched gives Holdfast nothing to put back.
	w.patch(robot, strings.Replace(officeAndVPN, "198.51.100", "203.0.113", 1))
	w.advance(30 * time.Minute)
	w.wantWrites(0)

	w.patch(robot, onlyOffice)
	w.patch(robot, officeAndVPN)
	w.advance(2 * time.Minute)
	w.wantWrites(1)
	w.wantState(orders, state.InSync)

	w.create("later", officeAndVPN)
	w.wantWrites(1)
	w.apply(enforcing("disconnect", typo))
	w.advance(5 * time.Minute)
	w.wantWrites(2)
}

func TestAnOpeningIsClosedWhileAnotherEntryWaitsForAllow(t *testing.T) {
	w := newWorld(t)
	w.create("orders", "ipConfiguration: {authorizedNetworks: [{value: 198.51.100.0/24}, {value: 0.0.0.0/0}]}")
	w.apply(enforcing("", "{name: closed, path: "+networksPath+", lacks: {value: 0.0.0.0/0}}", "{name: vpn, path: "+networksPath+", lacks: {value: 198.51.100.0/24}}"))
	w.advance(30 * time.Minute)
	w.wantSettings("orders", `"authorizedNetworks":[{"value":"198.51.100.0/24"}]`)
	w.wantWrites(1)
}

func TestAuthorizedNetworksAreNeverSwitchedOnWithAnEmptyListUnasked(t *testing.T) {
	w := withCluster(t)
	w.apply("{kind: Policy, name: closed, mode: enforce, select: {kind: GKECluster}, rules: {name: r, path: masterAuthorizedNetworksConfig.enabled, equals: true}}")
	for _, networks := range []string{"{enabled: true, cidrBlocks: [{cidrBlock: 192.0.2.0/24}]}", "{enabled: false}"} {
		w.advance(20 * time.Minute)
		w.gke(robot, http.MethodPut, appsURL, "{update: {desiredMasterAuthorizedNetworksConfig: "+networks+"}}")
	}
	w.advance(30 * time.Minute)
	w.wantWrites(0)
	w.wantSays(w.wantOpen(state.PolicyViolation, state.RiskyChange), "allow: [disconnect]")
}

func TestAnOpenInstanceIsCreatedOnlyIfAllowed(t *testing.T) {
	w := newWorld(t)
	declare := func(allow string) {
		w.apply(instanceDoc("orders", "mode: enforce, allow: ["+allow+"], spec: {databaseVersion: POSTGRES_15, settings: {tier: db-custom-2-7680, "+wideOpen+"}}"))
		w.advance(15 * time.Minute)
	}
	declare("create")
	w.wantSays(w.wantOpen(state.MissingResource), "allow: [weaken]")
	declare("create, weaken")
	w.wantSays(w.wantOpen(state.RiskyChange), "opened it to the internet", "allow: [weaken]")
}

func TestAnExemptionThatNamesNothingIsRefused(t *testing.T) {
	w := newWorld(t)
	w.create("orders", "")
	exemption := func(policy, rule, until string) string {
		return fmt.Sprintf("{kind: Exemption, policy: %s, rules: [%s], resource: %s, until: %sT00:00:00Z, reason: a migration}", policy, rule, orders, until)
	}
	both := func(documents ...string) string { return "[" + strings.Join(documents, ", ") + "]" }
	policy := enforcing("", protectsRule)
	for _, command := range []string{"plan", "apply"} {
		w.wantText(w.piping(both(policy, exemption("fleet", "protectd", "2027-03-01")), 1, command, "-"), "has no rule protectd", "there is protected")
		w.wantText(w.piping(both(policy, exemption("flet", "protected", "2027-03-01")), 1, command, "-"), "no policy flet")
	}
	w.piping(both(policy, exemption("fleet", "protected", "2027-03-01"), exemption("gone", "long-ago", "2026-01-01")), 0, "apply", "-")
	renamed := strings.Replace(policy, "name: protected", "name: renamed", 1)
	w.wantText(w.piping(renamed, 1, "apply", "-"), "would no longer apply", "nothing was stored")
	w.advance(10 * time.Minute)
	w.wantWrites(0)

	// The console checks nothing, so the functions must hold back by themselves.
	w.apply(renamed)
	w.advance(10 * time.Minute)
	w.wantWrites(0)
	w.wantSays(w.alertsOf(state.InvalidDesired)[0], "has no rule protected")
	w.piping(renamed, 0, "apply", "-")
	w.wantText(w.status(orders).Reason, "it breaks the policy fleet", "is not repaired: an Exemption")

	// An exemption that has outlived its policy would hold back a new policy of that name.
	w.holdfast(0, "remove", "policy/fleet")
	w.wantText(w.piping(renamed, 1, "apply", "-"), "has no rule protected", "nothing was stored")
}

func TestARolloutStopsUntilItIsReleased(t *testing.T) {
	w := newWorld(t)
	w.seedInstances(project, "db", 7, false)
	w.create("orders", "deletionProtectionEnabled: true")
	w.apply("{kind: Config, maxResourcesPerHour: 2}")
	w.wantText(w.piping(enforcing("", protectsRule), 0, "apply", "-"), "would write 7 of the 8 resources", "holdfast release policy/fleet")
	w.advance(3 * time.Hour)
	w.wantWrites(2)
	w.wantSays(w.wantOpen(state.WriteCap), "stopped rolling out the policy fleet", "holdfast release policy/fleet")

	w.patch(robot, "deletionProtectionEnabled: false")
	w.advance(70 * time.Minute)
	w.wantWrites(3)
	w.wantOpen(state.WriteCap)

	w.wantText(w.holdfast(1, "release", "policy/flet"), "no valid policy")
	w.holdfast(0, "release", "policy/fleet")
	w.advance(10 * time.Minute)
	w.wantWrites(5)
	w.advance(3 * time.Hour)
	w.wantWrites(8)
	w.wantOpen()

	labels := "{name: team, path: settings.userLabels.team, equals: a}"
	w.apply(enforcing("", protectsRule, labels))
	w.advance(2 * time.Hour)
	w.wantWrites(10)
	w.wantOpen(state.WriteCap)
	w.holdfast(0, "remove", "policy/fleet")
	w.advance(10 * time.Minute)
	w.wantOpen()
}

func TestADriftAlertKeepsItsReasonCurrent(t *testing.T) {
	w := newWorld(t)
	w.create("orders", "")
	w.enforce("tier: db-custom-2-7680", "allow: [restart]", "window: {days: [Sat], start: '02:00', hours: 2}")
	w.alter("tier: db-custom-4-15360")
	w.wantSays(w.wantOpen(state.Drift), "the grace period ends at")
	w.advance(30 * time.Minute)
	drift := w.wantOpen(state.Drift)
	if w.wantSays(drift, "its window opens at"); drift.Revision != 1 {
		t.Errorf("receivers were told %d times", drift.Revision)
	}
}

const (
	sslPath      = "settings.ipConfiguration.sslMode"
	certificates = "TRUSTED_CLIENT_CERTIFICATE_REQUIRED"
)

func TestASummaryNeverCountsFewerWritesThanAreMade(t *testing.T) {
	w := newWorld(t)
	w.create("orders", "")
	w.apply("{kind: Config, paused: true}")
	said := w.piping(enforcing("", "{name: a, path: settings.databaseFlags, has: {name: log_connections, value: 'on'}}"), 0, "apply", "-")
	w.wantText(said, "would write up to 1 of the 1", "allow: [restart], where the flag restarts", "has paused all writes")
	w.apply("{kind: Config, paused: false}")
	w.advance(10 * time.Minute)
	w.wantWrites(1)
}

func TestClientCertificatesAreASafeguard(t *testing.T) {
	w := newWorld(t)
	w.create("orders", "ipConfiguration: {sslMode: "+certificates+"}")
	w.apply(enforcing("", "{name: a, path: "+sslPath+", equals: ENCRYPTED_ONLY}"))
	w.advance(30 * time.Minute)
	w.wantWrites(0)
	w.patch(person, "ipConfiguration: {sslMode: ENCRYPTED_ONLY}")
	w.wantSays(w.wantOpen(state.RiskyChange), "warning", "stopped requiring client certificates")
}

func TestOfSeveralValuesTheOneThatItHadIsPutBack(t *testing.T) {
	w := newWorld(t)
	w.create("orders", "ipConfiguration: {sslMode: ENCRYPTED_ONLY}")
	w.apply(enforcing("", "{name: a, path: "+sslPath+", oneOf: ["+certificates+", ENCRYPTED_ONLY]}"))
	w.advance(10 * time.Minute)
	w.hold(orders, 20*time.Minute, "")
	w.patch(person, "ipConfiguration: {sslMode: ALLOW_UNENCRYPTED_AND_ENCRYPTED}")
	w.advance(time.Hour)
	w.wantWrites(1)
	w.wantText(w.lastWrite(), "ENCRYPTED_ONLY")
}
