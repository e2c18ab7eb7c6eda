package deploy

import (
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/cli/doctor"
	"github.com/holdfast/holdfast/internal/core/importance"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

func (w world) setImportance(name string, level importance.Level) {
	w.update(func(tx state.Tx) error {
		family, err := tx.Family(resource.Ref{Kind: resource.SQLInstance, Project: "acme-prod", Name: name})
		if err == nil {
			family.Members[0].Importance.Level = level
		}
		return err
	})
}

func TestPagingSaysHowManyWouldPageAndWhom(t *testing.T) {
	w := deploy(t, map[string]string{
		"HOLDFAST_RECEIVERS": `[{"name": "pager", "type": "pagerduty", "secret": "projects/sandbox/secrets/pager/versions/latest", "labels": {"team": ["payments"]}}]`,
	})
	w.create("acme-prod", "orders", "team: payments", "")
	w.create("acme-prod", "orders-ro", "team: payments", "masterInstanceName: orders")
	w.create("acme-prod", "scratch", "env: dev", "")
	must(t, w.Apply(t.Context(), "{kind: SQLInstance, project: acme-prod, name: orders}"))
	must(t, w.Advance(t.Context(), time.Minute))
	w.setImportance("orders", "")
	want(t, w.examine(), home, "paging", doctor.OK, "1 of 2 primaries and clusters would page: 1 to pager (pagerduty), all to Cloud Monitoring's channels")
	want(t, w.examine(), home, "receivers", doctor.Warning, "--label=team=payments")

	w.setImportance("scratch", importance.Critical)
	want(t, w.examine(), home, "paging", doctor.Warning, "2 of 2", "takes 1 of them, such as sql/acme-prod/scratch")

	// The pager's secret is missing.
	w.testAlert("a")
	must(t, w.Advance(t.Context(), time.Minute))
	want(t, w.examine(), home, "paging", doctor.Warning, "which is failing", "such as sql/acme-prod/orders")
}
