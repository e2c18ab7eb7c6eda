package scenario

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/sandbox/fakeapi"
)

func TestAScanFailsIfTheBackupsThatMayNeedAKeyCannotBeListed(t *testing.T) {
	w := withKey(t)
	w.advance(10 * time.Minute)
	w.holdfast(0, "scan", "--project", project)
	w.failingReads("/backups", http.StatusForbidden)
	w.wantText(w.holdfast(1, "scan", "--project", project), "backups", "no answer for now")
}

func TestAPlanFailsIfAReadThatItNeedsFails(t *testing.T) {
	for name, c := range map[string]struct{ document, ending string }{
		"the children that a policy selects": {"{kind: Policy, name: utf, select: {kind: SQLDatabase}, rules: [{name: charset, path: charset, equals: UTF8}]}", "/databases"},
		"the flags that restart": {
			"{kind: SQLInstance, project: acme-prod, name: orders, mode: enforce, spec: {settings: {databaseFlags: [{name: log_connections, value: 'on'}]}}}", "/flags",
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.losingEntries(func() { w.create("orders", "") })
			w.failingReads(c.ending, http.StatusServiceUnavailable)
			w.wantText(w.piping(c.document, 1, "plan", "-", "--project", project), orders, "no answer for now")
		})
	}
}

func TestDoctorDoesNotSayWhereAKeysProjectIsIfItCannotReadThat(t *testing.T) {
	w := withKey(t)
	w.advance(2 * time.Hour)
	w.Admin.Set("projects/acme-keys", fakeapi.Statusf(http.StatusForbidden, "PERMISSION_DENIED", "no entry"))
	if said := w.commandOutput("doctor"); strings.Contains(said, "cannot hear of") || !strings.Contains(said, "cannot tell whether it is under") {
		t.Error(said)
	}
}

func TestAPlanFailsOverChildrenOnlyIfItsDocumentsConcernThem(t *testing.T) {
	const policy = "{kind: Policy, name: utf, select: {kind: SQLDatabase}, rules: [{name: charset, path: charset, equals: UTF8}]}"
	for _, status := range []int{http.StatusBadRequest, http.StatusServiceUnavailable} {
		t.Run(http.StatusText(status), func(t *testing.T) {
			w := newWorld(t)
			w.apply(policy)
			w.losingEntries(func() { w.create("orders", "") })
			w.failingReads("/users", status)
			w.piping("{kind: SQLInstance, project: acme-prod, name: orders, spec: {}}", 0, "plan", "-")
			w.wantText(w.piping(policy, 1, "plan", "-", "--project", project), "no answer for now")
		})
	}
}

func TestAPolicyIsPlannedInTheProjectsThatCanBeListed(t *testing.T) {
	w := newWorld(t)
	w.create("orders", "")
	w.failingReads("/acme-other/instances", http.StatusForbidden)
	const policy = "{kind: Policy, name: big, select: {kind: SQLInstance}, rules: [{name: tier, path: settings.tier, equals: db-custom-8-30720}]}"
	code, out, said := w.commandLine(t.Context(), unhindered, policy, "plan", "-", "--project", project, "--project", "acme-other")
	if code != 1 {
		t.Errorf("it exits %d", code)
	}
	w.wantText(out, orders+" breaks a policy")
	w.wantText(said, "acme-other", "no answer for now")
}

func TestAnInstanceThatIsBeingCreatedFailsNoScanOrReport(t *testing.T) {
	const policy = "{kind: Policy, name: utf, select: {kind: SQLDatabase}, rules: [{name: charset, path: charset, equals: UTF8}]}"
	w := newWorld(t)
	w.apply(policy)
	w.sql(person, http.MethodPost, "", "{name: orders, region: europe-west1, databaseVersion: POSTGRES_15, settings: {tier: db-g1-small}}")
	w.wantText(w.holdfast(0, "report", "--project", project, "-o", "json"), "its children: it is being created")
	w.piping(policy, 0, "scan", "--project", project, "--policy", "-")
}
