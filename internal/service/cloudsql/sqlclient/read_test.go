package sqlclient

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/sandbox/fakeapi"
	"github.com/holdfast/holdfast/internal/service/cloudsql"
)

func TestGetKeepsTheAPIsOwnJSON(t *testing.T) {
	w := newWorld(t)
	stored, _ := w.fake.Instance("acme", "orders")
	want := cloud.Resource{Ref: orders, Raw: object(string(stored)), CreateTime: w.now, Protectable: true, BackupStart: "13:00", Retention: &cloud.Retention{Daily: 7}}
	if diff := cmp.Diff(want, must(w.Get(t.Context(), orders))); diff != "" {
		t.Error(diff)
	}
	for state, want := range map[string]cloud.Phase{"FAILED": cloud.Unhealthy, "MAINTENANCE": cloud.Busy, "PENDING_DELETE": cloud.Deleting} {
		w.check(w.fake.SetState("acme", "orders", state))
		if got := must(w.Get(t.Context(), orders)).Phase; got != want {
			t.Errorf("%s is %q", state, got)
		}
	}
}

func TestOnlyATrueNotFoundOrACompleteListMeansAbsent(t *testing.T) {
	w := newWorld(t)
	get := func(name string) error {
		_, err := w.Get(t.Context(), resource.Ref{Kind: cloudsql.Instance, Project: "acme", Name: name})
		return err
	}
	w.wantFault(get("gone"), cloud.NotFound)
	w.fail("/orders", fakeapi.Fault{Status: 403})
	w.wantFault(get("orders"), "")
	w.fail("/gone", fakeapi.Fault{Status: 403})
	w.wantFault(get("gone"), cloud.NotFound)
	w.fake.SetUnreachable("europe-west1")
	w.wantFault(get("gone"), cloud.Uncertain)
	w.fail("", fakeapi.Fault{Status: 403})
	w.wantFault(get("gone"), cloud.Denied)
	w.fail("", fakeapi.Fault{Status: 404, Reason: "notFound"})
	w.wantFault(get("gone"), cloud.Uncertain)
}

func TestListReadsEveryPage(t *testing.T) {
	w := newWorld(t)
	for i := range 500 {
		w.check(w.fake.SeedInstance("acme", object(fmt.Sprintf(`{"name":"db-%d","settings":{"tier":"db-g1-small"}}`, i))))
	}
	w.fake.SetUnreachable("asia-east1")
	listing := must(w.List(t.Context(), "acme"))
	mismatched := slices.ContainsFunc(listing.Resources, func(r cloud.Resource) bool { return r.Raw["name"] != r.Ref.Name })
	if len(listing.Resources) != 501 || mismatched || !slices.Equal(listing.Unreachable, []string{"asia-east1"}) {
		t.Errorf("listed %d, mismatched: %v, unreachable: %q", len(listing.Resources), mismatched, listing.Unreachable)
	}
}

func TestChildrenAreAllOrNothing(t *testing.T) {
	const robot = "app@acme.iam.gserviceaccount.com"
	w := newWorld(t)
	w.check(w.fake.SeedDatabase("acme", "orders", object(`{"name":"shop"}`)))
	w.check(w.fake.SeedUser("acme", "orders", object(`{"name":"`+robot+`","type":"CLOUD_IAM_SERVICE_ACCOUNT"}`)))
	children := must(w.Children(t.Context(), must(w.Get(t.Context(), orders))))
	for ref, want := range map[resource.Ref]bool{
		child(cloudsql.Database, "shop", ""): true, child(cloudsql.User, robot, ""): true,
		child(cloudsql.User, "root", ""): true, child(cloudsql.User, "root", "10.0.0.1"): false,
	} {
		if slices.ContainsFunc(children, func(c cloud.Resource) bool { return c.Names(c.Ref, ref) }) != want {
			t.Errorf("%s: want found to be %v", ref, want)
		}
	}

	must(w.Send(t.Context(), writeOf(orders, "instances.patch", `{"settings":{"activationPolicy":"NEVER"}}`, "")))
	w.advance(5 * time.Minute)
	stopped := must(w.Get(t.Context(), orders))
	children, err := w.Children(t.Context(), stopped)
	if w.wantFault(err, cloud.Later); children != nil || stopped.Phase != cloud.Stopped || stopped.BackupStart != "" {
		t.Errorf("%+v has children %v", stopped, children)
	}
}

func TestOptionRestarts(t *testing.T) {
	w := newWorld(t)
	flags := must(w.OptionRestarts(t.Context(), must(w.Get(t.Context(), orders))))
	if restarts, known := flags["slow_query_log"]; !known || restarts || !flags["performance_schema"] {
		t.Errorf("got %v", flags)
	}
}

func TestBackupsComeNewestFirst(t *testing.T) {
	w := newWorld(t)
	w.advance(24 * time.Hour)
	w.fake.SetBackupsFail(true)
	w.advance(24 * time.Hour)
	backups := must(w.Backups(t.Context(), orders))
	if len(backups) != 2 || backups[0].Outcome != audit.Failed || backups[1].Outcome != audit.Succeeded || backups[1].Type != cloud.Automated {
		t.Errorf("got %+v", backups)
	}
}

func TestADeletedInstanceHasAnActorAndARecovery(t *testing.T) {
	w := newWorld(t)
	request := httptest.NewRequest(http.MethodDelete, "/v1/projects/acme/instances/orders?enableFinalBackup=true", nil)
	request.Header.Set("Authorization", "Bearer dev@example.com")
	w.fake.ServeHTTP(httptest.NewRecorder(), request)
	deleted := w.now
	w.advance(10 * time.Minute)

	ops := must(w.Operations(t.Context(), orders))
	if !slices.ContainsFunc(ops, func(op audit.Operation) bool { return op.Verb == audit.Delete && op.Principal == "dev@example.com" }) {
		t.Errorf("operations: %#v", ops)
	}
	found := must(w.RetainedBackups(t.Context(), orders))
	if len(found.Backups) != 1 || found.Partial != "" || found.Backups[0].ID == "" || found.Backups[0].Orphaned.Before(deleted) {
		t.Errorf("got %+v", found)
	}
	w.fake.SetUnreachable("asia-east1")
	if found := must(w.RetainedBackups(t.Context(), orders)); len(found.Backups) != 1 || !strings.Contains(found.Partial, "asia-east1") {
		t.Errorf("with a region unreachable, got %+v", found)
	}
}
