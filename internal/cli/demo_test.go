package cli

import (
	"strings"
	"testing"

	"github.com/holdfast/holdfast/internal/tools/demo"
)

func TestTheDemosScenariosEndAsPromised(t *testing.T) {
	if testing.Short() {
		t.Skip("-short leaves out long simulated days")
	}
	var out strings.Builder
	if err := demo.Play(t.Context(), &out); err != nil {
		t.Fatal(err)
	}
	told := strings.Join(strings.Fields(strings.ReplaceAll(out.String(), "|", "")), " ")
	for _, phrase := range []string{
		`reads it back as "projects/acme-prod/global/networks/default"`,
		"is in-sync, after 0 writes",
		`is "shop" again, after 1 write in all`, `were classified as "self"`,
		"from 1 write to 2 writes",
		"has made 0 writes, and 1 backup ran",
		"6 needless writes",
		"has made 1 write and raised 0 alerts",
		"privateClusterConfig.masterIpv4CidrBlock", "Requested resource is exhausted",
		"the cluster is blocked and the pool is unhealthy, after 0 writes and 2 alerts",
		"CRITICAL unexpected-deletion: sql/acme-prod/orders is being deleted by controller@",
		"gcloud sql backups restore",
		"it is deleted, after 0 writes",
		"CRITICAL risky-change: sql/acme-prod/orders: dev@example.com opened it to the internet",
		`After 1 write the networks are [{"name":"office","value":"192.0.2.0/24"}], and the alert is resolved: the safeguard is back`,
		"sql/acme-prod/orders/databases/shop is back, and its instance is in-sync. The alert is resolved: it was recovered as sql/acme-prod/orders.",
		"After 9 minutes, 15 instances are back under their old names, closed, protected and backed up. Alerts still open: 0.",
	} {
		if !strings.Contains(told, phrase) {
			t.Errorf("the demo does not say %q", phrase)
		}
	}
	if t.Failed() || testing.Verbose() {
		t.Log("\n" + out.String())
	}
}
