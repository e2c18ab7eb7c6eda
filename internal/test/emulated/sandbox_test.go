package emulated

import (
	"errors"
	"testing"

	"cloud.google.com/go/firestore"

	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/sandbox/platform"
	"github.com/holdfast/holdfast/internal/service/cloudsql"
)

func TestADocumentTriggersItsFunctionBeforeAdvanceReturns(t *testing.T) {
	d, ctx := deployed(t), t.Context()
	must(t, d.Apply(ctx, "{kind: SQLInstance, project: acme-prod, name: absent, spec: {settings: {tier: db-f1-micro}}}"))
	must(t, d.Advance(ctx, 0))
	statuses, err := d.Records.Statuses(ctx, resource.Ref{Kind: cloudsql.Instance, Project: "acme-prod", Name: "absent"})
	if err != nil || len(statuses) != 1 || statuses[0].State != state.Missing {
		t.Errorf("statuses %+v, error %v", statuses, err)
	}
}

func TestCallsToTheEmulatorAreCountedAsBilled(t *testing.T) {
	d, ctx := deployed(t), t.Context()
	defer d.pool.limit(0)() // so that no function adds to the counts
	t.Setenv("FIRESTORE_EMULATOR_HOST", d.FirestoreMetered)
	client, err := firestore.NewClient(ctx, platform.Project)
	must(t, err)
	defer client.Close()
	rows := client.Collection("counted")
	before := d.Stats()
	_, emptyErr := rows.Documents(ctx).GetAll()
	_, aErr := rows.Doc("a").Set(ctx, map[string]any{})
	_, bErr := rows.Doc("b").Set(ctx, map[string]any{})
	_, getErr := client.GetAll(ctx, []*firestore.DocumentRef{rows.Doc("a"), rows.Doc("b"), rows.Doc("missing")})
	_, listErr := rows.Documents(ctx).GetAll()
	must(t, errors.Join(emptyErr, aErr, bErr, getErr, listErr))
	after := d.Stats()
	got := [3]int{after.StoreCalls - before.StoreCalls, after.StoreReads - before.StoreReads, after.StoreWrites - before.StoreWrites}
	if want := [3]int{5, 1 + 3 + 2, 2}; got != want {
		t.Errorf("calls, reads and writes are %v, want %v", got, want)
	}
}
