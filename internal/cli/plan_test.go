package cli

import (
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/holdfast/holdfast/internal/cli/connect"
	"github.com/holdfast/holdfast/internal/sandbox/scene"
	"github.com/holdfast/holdfast/internal/service/gke/gkeclient"
)

const enforcedOrders = "kind: SQLInstance\nproject: acme\nname: orders\nmode: enforce\n"

// stats returns what the functions have done.
func (w world) stats() map[string]any {
	w.Helper()
	stats, err := w.box.Call(w.Context(), scene.Caller{}, "GET", w.box.Control+"stats", "")
	if err != nil {
		w.Fatal(err)
	}
	return stats
}

// with returns a shell in which one variable is changed.
func (s shell) with(name, value string) shell {
	s.env = maps.Clone(s.env)
	s.env[name] = value
	return s
}

// undeployed can reach the services, and no Firestore.
func (w world) undeployed() shell {
	return w.with("HOLDFAST_PROJECT", "").with("FIRESTORE_EMULATOR_HOST", "")
}

// refusing is a service that denies every call.
func refusing(t *testing.T) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, `{"error": {"code": 403, "message": "no entry", "status": "PERMISSION_DENIED"}}`, http.StatusForbidden)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

type plannedResource struct {
	Name, Action, Reason string
	Changes              []struct{ Path, Effect, Wait string }
	Requests             []struct {
		Method, PasswordFrom string
		Paths                []string
		Waits                bool
	}
}

func (o outcome) plans(want string) outcome {
	o.Helper()
	var got, wanted []plannedResource
	for text, into := range map[string]*[]plannedResource{o.stdout: &got, want: &wanted} {
		if err := json.Unmarshal([]byte(text), into); err != nil {
			o.Fatal(err)
		}
	}
	if difference := cmp.Diff(wanted, got); difference != "" {
		o.Errorf("-want +got:\n%s", difference)
	}
	return o
}

func TestPlanForetellsTheLoop(t *testing.T) {
	w := newWorld(t)
	w.createOrders()
	sh := w.piping(enforcedOrders + "spec: {region: us-east1, settings: {tier: db-custom-4-15360, userLabels: {team: data}}}")
	const plan = `[{"name": "orders", "action": "blocked",
		"changes": [{"path": "region", "effect": "immutable", "wait": "it cannot be changed in place"},
			{"path": "settings.tier", "effect": "restart", "wait": "it needs allow: [restart]"},
			{"path": "settings.userLabels.team", "effect": "in-place"}],
		"requests": [{"method": "instances.patch", "paths": ["settings.userLabels.team"]},
			{"method": "instances.patch", "paths": ["settings.tier"], "waits": true}]}]`
	stats, status := w.stats(), w.run(0, "status -o json").stdout
	sh.run(2, "plan - -o json").plans(plan)
	sh.run(2, "plan -").prints("settings.tier waits: it needs allow", "Would send instances.patch", `"team": "data"`, "No change in 0 of 1")
	w.undeployed().piping(sh.stdin).run(2, "plan - -o json").plans(plan).warns("No deployment")
	w.advance(0)
	if !maps.Equal(stats, w.stats()) || status != w.run(0, "status -o json").stdout {
		t.Errorf("a plan left a trace: %v became %v", stats, w.stats())
	}

	sh.run(0, "apply -")
	w.advance(5 * time.Minute)
	sh.run(2, "plan - -o json").prints("settings.tier", "region").omits("userLabels")
}

func TestPlanHeedsWhatIsStoredUnlessItIsReplaced(t *testing.T) {
	w := newWorld(t)
	w.createOrders()
	const relabel = enforcedOrders + "spec: {settings: {userLabels: {team: data}}}\n"
	w.piping(ordersDocument+"---\nkind: Config\npaused: true").run(0, "apply -")
	w.advance(0)
	w.piping(ordersDocument).run(0, "plan - -o json").plans(`[{"name": "orders", "action": "none", "changes": [], "requests": []}]`)
	w.piping(relabel).run(2, "plan -").prints("the Config has paused all writes")
	w.piping(relabel+"---\nkind: Config").run(2, "plan -").prints("Would send").omits("has paused")
	w.run(0, "hold --for 1h --reason migration", orders)
	w.piping(relabel+"---\nkind: Config").run(2, "plan -").prints("held: until", "migration", "Would hold back")
}

func TestPlanOfResourcesThatDoNotExist(t *testing.T) {
	w := newWorld(t)
	const (
		creatable = "allow: [create]\nspec: {databaseVersion: POSTGRES_15, region: europe-west1, settings: {tier: db-custom-2-7680}}\n"
		children  = "---\n{kind: SQLUser, project: acme, instance: orders, name: app, mode: enforce, allow: [create]}\n" +
			"---\n{kind: SQLDatabase, project: acme, instance: orders, name: shop, mode: enforce}\n"
		shop = `{"name": "shop", "action": "missing", "reason": "its document does not allow creation", "changes": [], "requests": []}`
	)
	w.piping(enforcedOrders+creatable+children).run(2, "plan - -o json").plans(`[
		{"name": "orders", "action": "create", "changes": [], "requests": [{"method": "instances.insert", "paths": []}]},
		{"name": "app", "action": "create", "reason": "its parent is created first", "changes": [],
			"requests": [{"method": "users.insert", "paths": [], "passwordFrom": "random", "waits": true}]},` + shop + `]`)
	w.piping(enforcedOrders+children).run(2, "plan -").prints("its parent does not exist").omits("Would")

	w.createOrders()
	w.piping(children).run(2, "plan - -o json").plans(`[
		{"name": "app", "action": "create", "changes": [], "requests": [{"method": "users.insert", "paths": [], "passwordFrom": "random"}]},` + shop + `]`)
	w.deleteOrders()
	w.piping(enforcedOrders+creatable).run(2, "plan -").prints("never recreates").omits("Would")
}

func TestPlanCountsItsWritesAgainstTheCap(t *testing.T) {
	const instance = "project: acme, kind: SQLInstance, mode: enforce, allow: [create], spec: {settings: {tier: db-f1-micro}}}"
	rows := newWorld(t).piping("[{kind: Config, maxResourcesPerHour: 1}, {name: a, "+instance+", {name: b, "+instance+"]").
		run(2, "plan - -o json").rows()
	if rows[0]["reason"] != nil || rows[1]["reason"] != "the fleet's cap on writes was reached" {
		t.Errorf("want only the second to wait: %v", rows)
	}
}

func TestPlanShowsTheRestWhenOneCannotBeRead(t *testing.T) {
	w := newWorld(t)
	w.createOrders()
	sh := w.with(gkeclient.Variable, refusing(t)).piping("{kind: GKECluster, project: acme, location: europe-west1, name: apps}\n---\n" +
		enforcedOrders + "spec: {settings: {storageAutoResize: true, dataDiskSizeGb: 1}}")
	sh.run(1, "plan - --explain -o json").prints(`"action": "unknown"`, `"action": "none"`, "the disk size is a floor").
		warns("gke/acme/europe-west1/apps cannot be compared", "no entry")
	sh.with(gkeclient.Variable, "").run(1, "plan -").warns(gkeclient.Variable + " is not set")
}

func TestPlanFailsIfAPasswordsSecretCannotBeRead(t *testing.T) {
	w := newWorld(t)
	w.createOrders()
	const user = "{kind: SQLUser, project: acme, instance: orders, name: postgres, passwordSecret: projects/acme/secrets/app/versions/latest, mode: "
	sh := w.with(connect.SecretsEndpoint, refusing(t))
	sh.piping(user+"enforce}").run(1, "plan -").warns("secrets/app", "no entry")
	// No password would be written, whatever the secret holds.
	sh.piping(user+"observe}").run(0, "plan -")
}
