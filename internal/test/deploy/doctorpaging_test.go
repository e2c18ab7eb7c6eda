package deploy

import (
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/tools/doctor"
)

func TestPagingSaysHowManyWouldPageAndWhom(t *testing.T) {
	w := deploy(t, map[string]string{
		"HOLDFAST_RECEIVERS": `[{"name": "pager", "type": "pagerduty", "secret": "projects/sandbox/secrets/pager/versions/latest", "labels": {"team": ["payments"]}},
			{"name": "slack", "type": "slack", "secret": "projects/sandbox/secrets/slack/versions/latest"}]`,
	})
	w.create("acme-prod", "orders", "team: payments", "")
	w.create("acme-prod", "orders-ro", "team: payments", "masterInstanceName: orders")
	w.create("acme-prod", "scratch", "env: dev", "")
	must(t, w.Apply(t.Context(), "{kind: SQLInstance, project: acme-prod, name: orders}"))
	must(t, w.Advance(t.Context(), time.Minute))
	want(t, w.examine(), home, "paging", doctor.OK, "1 of 2 primaries and clusters would page: 1 to pager (pagerduty), 1 to slack (slack), all to Cloud Monitoring's channels")
	want(t, w.examine(), home, "receivers", doctor.Warning, "--label=team=payments")

	must(t, w.Apply(t.Context(), "{kind: Config, critical: [sql/*/scratch]}"))
	want(t, w.examine(), home, "paging", doctor.Warning, "2 of 2", "pages for 1 of them, such as sql/acme-prod/scratch")

	// The pager's secret is missing.
	w.testAlert("a")
	must(t, w.Advance(t.Context(), time.Minute))
	want(t, w.examine(), home, "paging", doctor.Warning, "which is failing", "such as sql/acme-prod/orders")
}
