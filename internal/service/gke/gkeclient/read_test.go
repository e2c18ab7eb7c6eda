package gkeclient

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	container "google.golang.org/api/container/v1"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/sandbox/fakeapi"
)

func TestAListAndAReadAgree(t *testing.T) {
	w := newWorld(t)
	live := w.read(shop)
	if delta := cmp.Diff(cloud.Listing{Resources: []cloud.Resource{live}}, must(w.List(t.Context(), "acme"))); delta != "" {
		t.Error(delta)
	}
	if !live.Embedded || !live.CreateTime.Equal(w.now) || live.Phase != cloud.Ready || live.Raw["masterAuth"] != nil {
		t.Errorf("got %+v", live)
	}
	if pool := w.read(web); pool.Ref != web || pool.Raw["name"] != "web" || pool.Transient {
		t.Errorf("got %+v", pool)
	}
}

func TestOnlyANotFoundMeansGone(t *testing.T) {
	w := newWorld(t)
	other := shop
	other.Name = "other"
	_, err := w.Get(t.Context(), other)
	w.wantFault(err, cloud.NotFound)

	w.fake.SetMissingZones(zone)
	if listing := must(w.List(t.Context(), "acme")); !slices.Equal(listing.Unreachable, []string{zone}) {
		t.Errorf("got %+v", listing)
	}
	_, err = w.Get(t.Context(), shop)
	w.wantFault(err, cloud.Uncertain)

	w.fail(fakeapi.Fault{Status: http.StatusForbidden})
	_, err = w.Get(t.Context(), other)
	w.wantFault(err, cloud.Denied)
}

func TestEachResourceHasItsOwnPhase(t *testing.T) {
	for _, tc := range []struct {
		ref, other resource.Ref
		status     string
		want       cloud.Phase
		message    string
	}{
		{shop, web, "PROVISIONING", cloud.Creating, ""},
		{shop, web, "RECONCILING", cloud.Busy, ""},
		{shop, web, "DEGRADED", cloud.Unhealthy, "DEGRADED: out of quota"},
		{shop, web, "ERROR", cloud.Unhealthy, "ERROR: out of quota"},
		{web, shop, "STOPPING", cloud.Deleting, ""},
		{web, shop, "RUNNING_WITH_ERROR", cloud.Unhealthy, "RUNNING_WITH_ERROR: out of quota"},
	} {
		w := newWorld(t)
		w.check(w.fake.SetStatus(name(tc.ref), tc.status, "out of quota"))
		if got := w.read(tc.ref); got.Phase != tc.want || got.Message != tc.message || w.read(tc.other).Phase != cloud.Ready {
			t.Errorf("%s in %s: got %q, %q", tc.ref, tc.status, got.Phase, got.Message)
		}
	}
}

func TestPoolsThatGKEManagesAreTransient(t *testing.T) {
	w := newWorld(t)
	w.check(w.fake.AutoProvision(name(shop).WithPool("extra")))
	w.check(w.fake.SeedCluster("acme", zone, object(`{"name":"auto","autopilot":{"enabled":true}}`)))
	got := map[string]bool{}
	for _, cluster := range must(w.List(t.Context(), "acme")).Resources {
		for _, pool := range cluster.Children {
			got[pool.Ref.Name] = pool.Transient
		}
	}
	if delta := cmp.Diff(map[string]bool{"web": false, "extra": true, "default-pool": true}, got); delta != "" {
		t.Error(delta)
	}
}

func TestOperationsMatchTheirAuditEntries(t *testing.T) {
	w := newWorld(t)
	neighbour := shop
	neighbour.Name = "shop-2"
	var want []string
	for _, write := range []cloud.Write{
		creation(neighbour, `{}`), w.plan(shop, `{"legacyAbac":{"enabled":true}}`), w.plan(web, `{"config":{"tags":["a"]}}`),
	} {
		op := must(w.Send(t.Context(), write))
		if w.finish(); write.Ref != neighbour {
			want = slices.Insert(want, 0, op.ID)
		}
	}
	w.check(w.fake.AutoRemove(name(web)))
	w.finish()

	ops := must(w.Operations(t.Context(), shop))
	if len(ops) != 3 || ops[0].Verb != audit.Delete || ops[1].ID != want[0] || ops[2].ID != want[1] {
		t.Fatalf("got %+v", ops)
	}
	for _, op := range ops {
		entry := w.logged[op.ID]
		if op.Ref != entry.Ref || op.Verb != entry.Verb || op.Outcome != entry.Outcome || !op.Time.Equal(entry.Time) || op.System {
			t.Errorf("listed %+v\nlogged %+v", op, entry)
		}
		if delta := cmp.Diff(op, must(w.Operation(t.Context(), shop, op.ID))); delta != "" {
			t.Error(delta)
		}
	}
}

func TestAFailedOperationSaysWhy(t *testing.T) {
	w := newWorld(t)
	write := w.plan(web, `{"config":{"machineType":"n2-standard-8"}}`)
	w.fail(fakeapi.Fault{FailOperation: true})
	started := must(w.Send(t.Context(), write))
	w.finish()
	if ended := must(w.Operation(t.Context(), shop, started.ID)); started.Done() || ended.Outcome != audit.Failed || ended.Error == "" {
		t.Errorf("started as %+v, ended as %+v", started, ended)
	}
}

func TestLongTextFromTheAPIIsCut(t *testing.T) {
	w, long := newWorld(t), strings.Repeat("x", 100_000)
	w.check(w.fake.SetStatus(name(shop), "ERROR", long))
	if got := w.read(shop).Message; len(got) != 1000 {
		t.Errorf("kept %d bytes of why it is unhealthy", len(got))
	}
	op, _ := operation("p", &container.Operation{
		Name: long, OperationType: long, Status: "DONE", Error: &container.Status{Message: long},
		TargetLink: "projects/1/zones/" + long + "/clusters/" + long + "/nodePools/" + long,
	})
	if kept := len(must(json.Marshal(op))); op.Error == "" || kept > 4<<10 {
		t.Errorf("kept %d bytes of an operation", kept)
	}
}

func TestASavedDescriptionWithAnEmptyItemKeepsEachPoolsConfiguration(t *testing.T) {
	pools := []any{nil, map[string]any{"name": "a"}, map[string]any{"name": "b"}}
	children := Saved(shop, map[string]any{"nodePools": pools}).Children
	if len(children) != 2 || children[0].Raw["name"] != "a" || children[1].Raw["name"] != "b" {
		t.Errorf("got %+v", children)
	}
}
