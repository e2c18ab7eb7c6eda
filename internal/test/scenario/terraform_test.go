package scenario

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

const pipeline = "terraform@acme-ci.iam.gserviceaccount.com"

const terraformedOrders = `
kind: SQLInstance
project: acme-prod
name: orders
mode: enforce
allow: [restart]
managedBy: [` + pipeline + `]
spec:
  settings: {tier: db-custom-2-7680, userLabels: {team: payments}, databaseFlags: [{name: max_connections, value: "200"}]}
`

func TestTerraformCreatesUpdatesAndDestroysAnInstance(t *testing.T) {
	w := newWorkspace(t, "terraform")
	w.terraform("init")

	w.terraform("apply", "-auto-approve")
	w.must(w.Apply(t.Context(), terraformedOrders))
	w.terraform("plan", "-detailed-exitcode") // Fails if the provider reads back anything but what it wrote.
	w.wantAlerts()
	w.wantStateToImportUnchanged("tier: db-custom-2-7680", "sql/acme-prod/orders", "sql/acme-prod/orders/databases/shop", "sql/acme-prod/orders/users/app")

	w.terraform("apply", "-auto-approve", "-var", "tier=db-custom-4-15360")
	w.wantAlerts("warning drift sql/acme-prod/orders")

	w.terraform("destroy", "-auto-approve")
	// Terraform deletes the children first, each by a call of its own, and no alert waits to see what follows.
	w.wantAlerts(
		"critical unexpected-deletion sql/acme-prod/orders/databases/shop",
		"warning unexpected-deletion sql/acme-prod/orders/users/app",
		"critical unexpected-deletion sql/acme-prod/orders",
	)
	w.wantHistory(
		"create sql/acme-prod/orders: conforming",
		"create sql/acme-prod/orders/databases/shop: conforming",
		"create sql/acme-prod/orders/users/app: conforming",
		"update sql/acme-prod/orders: drift",
		"delete sql/acme-prod/orders/databases/shop: unexpected-deletion",
		"delete sql/acme-prod/orders/users/app: unexpected-deletion",
		"delete sql/acme-prod/orders: unexpected-deletion",
	)
	if writes := w.Stats().APIWrites; writes != 0 {
		t.Errorf("Holdfast made %d writes to an instance that Terraform manages", writes)
	}
}

func TestWhatTerraformCreatesImportsWithNoChange(t *testing.T) {
	const cluster = "gke/acme-prod/europe-west1-b/shop"
	w := newWorkspace(t, "terraform-gke")
	w.terraform("init")
	w.terraform("apply", "-auto-approve")
	w.terraform("plan", "-detailed-exitcode")
	w.wantAlerts()
	w.wantStateToImportUnchanged("variant: DEFAULT", "sql/acme-prod/ledger", cluster, cluster+"/pools/web")
}

// wantStateToImportUnchanged pipes holdfast import, which must print the given line, into holdfast plan.
func (w *workspace) wantStateToImportUnchanged(line string, resources ...string) {
	w.t.Helper()
	documents := w.holdfast(0, "import", filepath.Join(w.dir, "terraform.tfstate"))
	if !strings.Contains(documents, line) || strings.Contains(documents, "password") {
		w.t.Errorf("imported:\n%s", documents)
	}
	var rows []struct{ Resource, Action string }
	w.must(json.Unmarshal([]byte(w.piping(documents, 0, "plan", "-", "-o", "json")), &rows))
	var got []string
	for _, row := range rows {
		got = append(got, row.Resource+": "+row.Action)
	}
	var want []string
	for _, ref := range resources {
		want = append(want, ref+": none")
	}
	if diff := cmp.Diff(want, got, inAnyOrder); diff != "" {
		w.t.Errorf("plan (-want +got):\n%s", diff)
	}
}

// Terraform handles the database and the user in either order.
var inAnyOrder = cmp.Options{cmpopts.SortSlices(strings.Compare), cmpopts.EquateEmpty()}

func (w *workspace) wantAlerts(want ...string) {
	w.t.Helper()
	alerts, err := w.Records.Alerts(w.t.Context(), resource.Ref{})
	w.must(err)
	var open []string
	for _, alert := range slices.DeleteFunc(alerts, func(alert *state.Alert) bool { return alert.Resolved }) {
		open = append(open, fmt.Sprintf("%s %s %s", alert.Severity, alert.Type, alert.Ref))
		if alert.Type == state.UnexpectedDeletion && alert.Principal != pipeline {
			w.t.Errorf("%s blames %q", alert.Key, alert.Principal)
		}
	}
	if diff := cmp.Diff(want, open, inAnyOrder); diff != "" {
		w.t.Errorf("open alerts (-want +got):\n%s", diff)
	}
}

func (w *workspace) wantHistory(want ...string) {
	w.t.Helper()
	rows, err := w.Records.History(w.t.Context(), resource.Ref{}, 0)
	w.must(err)
	var got []string
	for _, row := range rows {
		got = append(got, fmt.Sprintf("%s %s: %s", row.Verb, row.Ref, row.Verdict))
		if row.Principal != pipeline {
			w.t.Errorf("%s of %s is put down to %q", row.Verb, row.Ref, row.Principal)
		}
	}
	if diff := cmp.Diff(want, got, inAnyOrder); diff != "" {
		w.t.Errorf("history (-want +got):\n%s", diff)
	}
}
