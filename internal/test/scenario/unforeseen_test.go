package scenario

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/core/state"
)

// These tests are of writes that nobody meant, although the documents can be read as asking for them.

func relabelling(name, from, to string) string {
	return fmt.Sprintf("{kind: Policy, name: %s, select: {kind: SQLInstance, labels: {team: %s}}, mode: enforce, "+
		"rules: [{name: team, path: settings.userLabels.team, equals: %s}]}", name, from, to)
}

func TestPoliciesThatUndoEachOtherStopAfterThreeWritesEach(t *testing.T) {
	for name, policies := range map[string][]string{
		"two":   {relabelling("there", "a", "b"), relabelling("back", "b", "a")},
		"three": {relabelling("there", "a", "b"), relabelling("on", "b", "c"), relabelling("back", "c", "a")},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.create("orders", "userLabels: {team: a}")
			w.declare(policies...)
			w.wantWrites(3 * len(policies))
			w.advance(3 * day)
			w.wantWrites(3 * len(policies))
			w.wantSays(w.wantTold(state.Fight, 1), "policies keep asking for different values of settings.userLabels.team", "the policy there 3 times")
		})
	}
}

func TestEachEditOfAPolicysValueIsWritten(t *testing.T) {
	w := newWorld(t)
	w.create("orders", "userLabels: {team: a}")
	for _, team := range []string{"b", "a", "b", "a", "b"} {
		w.declare("{kind: Policy, name: team, select: {kind: SQLInstance}, mode: enforce, rules: [{name: team, path: settings.userLabels.team, equals: " + team + "}]}")
	}
	w.wantWrites(5)
	w.wantOpen()
}

func TestEachEditOfADocumentThatChangesWhichPolicyAppliesIsFollowed(t *testing.T) {
	w := newWorld(t)
	w.create("orders", "")
	const sized = "{kind: Policy, name: %[1]s, select: {kind: SQLInstance, labels: {size: %[1]s}}, mode: enforce, rules: [{name: team, path: settings.userLabels.team, equals: %[1]s}]}"
	w.declare(fmt.Sprintf(sized, "big"), fmt.Sprintf(sized, "small"))
	for i := range 8 {
		size := []string{"big", "small"}[i%2]
		w.declare("{kind: SQLInstance, project: acme-prod, name: orders, mode: enforce, spec: {settings: {userLabels: {size: " + size + "}}}}")
		w.wantSettings("orders", `"team":"`+size+`"`)
	}
}

func TestAPoolThatTakesADeletedOnesNameIsNotWrittenUntilItIsReleased(t *testing.T) {
	for name, meanwhile := range map[string]func(*world){
		"in the same cluster": func(*world) {},
		"in its cluster's recovered copy": func(w *world) {
			w.gke(person, http.MethodDelete, "/apps", "")
			w.advance(10 * time.Minute)
			w.recover(0, apps, "--run", "--yes")
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.createCluster("nodePools: [" + webPool + ", {name: other, initialNodeCount: 1}]")
			w.declare(poolDoc("web", "autoscaling: {enabled: true, minNodeCount: 1, maxNodeCount: 3}"))
			w.wantWrites(1)
			w.gke(person, http.MethodDelete, "/apps/nodePools/web", "")
			w.advance(2 * day)
			meanwhile(w)
			w.gke(person, http.MethodPost, "/apps/nodePools", "{nodePool: {name: web, initialNodeCount: 10, autoscaling: {enabled: true, minNodeCount: 10, maxNodeCount: 40}}}")
			w.advance(2 * day)
			w.wantWrites(1)
			w.wantSays(w.wantTold(state.Restored, 1), web+" was created anew", "holdfast release "+web)
			w.release(web)
			w.advance(time.Hour)
			w.wantWrites(2)
		})
	}
}

func TestAHoldThatHasRunOutDoesNotLiftOneInForce(t *testing.T) {
	w := newWorld(t)
	w.create("orders", "userLabels: {team: a}")
	w.holdfast(0, "hold", orders, "--for", "48h")
	w.declare(relabelling("there", "a", "b"))
	stale := fmt.Sprintf("{kind: Hold, resource: %s, until: %q}", orders, w.Now().Add(-time.Minute).Format(time.RFC3339))
	w.piping(stale, 0, "plan", "-")
	code, out, said := w.commandLine(t.Context(), unhindered, stale, "apply", "-")
	if code != 0 {
		t.Errorf("it exits %d", code)
	}
	w.wantText(out+said, "unchanged", "holdfast release "+orders)
	w.advance(time.Hour)
	w.wantWrites(0)
}

func TestAConfigThatEndsAPauseSaysSo(t *testing.T) {
	w := newWorld(t)
	for _, command := range []string{"plan", "apply", "remove"} {
		w.apply("{kind: Config, paused: true, managedBy: [" + robot + "]}")
		_, _, said := w.commandLine(t.Context(), unhindered, "{kind: Config, critical: ['sql/*/*']}", command, "-")
		w.wantText(said, "ends the pause", "takes "+robot+" out of managedBy")
	}
}

func TestTheWritesThatARemovedDocumentOrExemptionKeptOffAreForetold(t *testing.T) {
	const (
		policy = "{kind: Policy, name: small, select: {kind: SQLInstance}, mode: enforce, allow: [restart], rules: " +
			"[{name: tier, path: settings.tier, equals: db-custom-1-3840}, {name: team, path: settings.userLabels.team, equals: a}]}"
		declared = "{kind: SQLInstance, project: acme-prod, name: orders, spec: {settings: {tier: db-custom-2-7680}}}"
		another  = "{kind: SQLInstance, project: acme-prod, name: other, spec: {}}"
		opposed  = "{kind: Policy, name: keep, select: {kind: SQLInstance}, mode: enforce, rules: [{name: tier, path: settings.tier, equals: db-custom-2-7680}]}"
		exempt   = "{kind: Exemption, policy: small, resource: " + orders + ", reason: big, until: '2027-03-01T00:00:00Z'"
	)
	for name, c := range map[string]struct {
		stored, input string
		args          []string
	}{
		"plan --prune":         {declared, another, []string{"plan", "-", "--prune"}},
		"apply --prune":        {declared, another, []string{"apply", "-", "--prune"}},
		"remove a policy":      {opposed, opposed, []string{"remove", "-"}},
		"exempt from a policy": {opposed, strings.Replace(exempt, "small", "keep", 1) + "}", []string{"apply", "-"}},
		"remove":               {declared, declared, []string{"remove", "-"}},
		"a narrower plan":      {exempt + "}", exempt + ", rules: [team]}", []string{"plan", "-"}},
		"a narrower exemption": {exempt + "}", exempt + ", rules: [team]}", []string{"apply", "-"}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.create("orders", "userLabels: {team: a}")
			w.declare(c.stored, policy)
			w.wantWrites(0)
			_, _, said := w.commandLine(t.Context(), unhindered, c.input, c.args...)
			w.wantText(said, "the policy small then asks for settings.tier of "+orders+` to be "db-custom-1-3840" (restart)`)
		})
	}
}

func TestAKeyWhoseLinesAreCommentedOutWidensNoPolicy(t *testing.T) {
	const rule = "rules:\n- name: tier\n  path: settings.tier\n  equals: db-g1-small\n"
	w := newWorld(t)
	for key, text := range map[string]string{
		"select.resources": "select:\n  kind: SQLInstance\n  resources:\n  # - sql/acme-dev/*\n" + rule,
		"select.labels":    "select:\n  kind: SQLInstance\n  labels:\n  #  env: dev\n" + rule,
		"rules[0].when":    "select: {kind: SQLInstance}\n" + rule + "  when:\n",
		"window.days":      "select: {kind: SQLInstance}\n" + rule + "window:\n  start: '02:00'\n  hours: 2\n  days:\n",
		"managedBy":        "select: {kind: SQLInstance}\n" + rule + "managedBy:\n",
		"window":           "select: {kind: SQLInstance}\n" + rule + "window:\n",
	} {
		w.wantText(w.piping("kind: Policy\nname: small\nmode: enforce\n"+text, 1, "apply", "-"), key+": is empty")
	}
}
