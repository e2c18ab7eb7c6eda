package scenario

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/sandbox"
	"github.com/holdfast/holdfast/internal/sandbox/fakeapi"
	"github.com/holdfast/holdfast/internal/sandbox/fakeapi/tree"
	"github.com/holdfast/holdfast/internal/sandbox/fakegke"
	"github.com/holdfast/holdfast/internal/sandbox/scene"
)

const (
	zone    = "europe-west1-b"
	apps    = "gke/acme-prod/europe-west1-b/apps"
	web     = apps + "/pools/web"
	appsURL = "/apps"
	webURL  = "/apps/nodePools/web"

	webPool = "{name: web, initialNodeCount: 1}"
)

var (
	appsName = fakegke.Name{Project: project, Location: zone, Cluster: "apps"}
	webName  = appsName.WithPool("web")
)

// gke calls GKE at a path under the zone's clusters, and lets Holdfast react.
func (w *world) gke(principal, method, path, body string) {
	w.t.Helper()
	_, err := w.Call(w.t.Context(), scene.Caller{Principal: principal}, method, w.Container+"v1/projects/"+project+"/locations/"+zone+"/clusters"+path, body)
	w.must(err)
	w.advance(0)
}

// createCluster makes apps with these further fields, and waits for it.
func (w *world) createCluster(fields string) {
	w.t.Helper()
	w.gke(robot, http.MethodPost, "", "{cluster: {name: apps, "+fields+"}}")
	w.advance(5 * time.Minute)
}

// withCluster has apps and its pool web, both declared and as declared.
func withCluster(t *testing.T) *world {
	t.Helper()
	w := newWorld(t)
	w.createCluster("resourceLabels: {team: shop}, nodePools: [" + webPool + "]")
	w.declare(clusterDoc("resourceLabels: {team: shop}"), poolDoc("web", "management: {autoRepair: true}"))
	w.wantState(web, state.InSync)
	return w
}

func clusterDoc(spec string, more ...string) string {
	return fmt.Sprintf("{kind: GKECluster, project: %s, location: %s, name: apps, mode: enforce, spec: {%s}, %s}", project, zone, spec, strings.Join(more, ", "))
}

func poolDoc(name, spec string, more ...string) string {
	return fmt.Sprintf("{kind: GKENodePool, project: %s, location: %s, cluster: apps, name: %s, mode: enforce, spec: {%s}, %s}",
		project, zone, name, spec, strings.Join(more, ", "))
}

// declare applies documents, and allows time for a few writes.
func (w *world) declare(documents ...string) {
	w.t.Helper()
	w.apply("[" + strings.Join(documents, ", ") + "]")
	w.advance(10 * time.Minute)
}

func (w *world) live(name fakegke.Name) tree.Object {
	w.t.Helper()
	doc, exists := w.GKE.Resource(name)
	if !exists {
		w.t.Fatalf("%s does not exist", name)
	}
	return tree.Parse(doc)
}

func (w *world) wantLive(name fakegke.Name, path, want string) {
	w.t.Helper()
	if got := string(fakeapi.Marshal(tree.Get(w.live(name), path))); got != want {
		w.t.Errorf("%s is %s, want %s", path, got, want)
	}
}

// relabel has a service account replace the labels of apps.
func (w *world) relabel(labels string) {
	w.t.Helper()
	w.gke(robot, http.MethodPost, appsURL+":setResourceLabels",
		fmt.Sprintf("{labelFingerprint: %q, resourceLabels: {%s}}", w.live(appsName)["labelFingerprint"], labels))
}

// wantCalls checks every write that Holdfast has sent to GKE, and that each was accepted.
func (w *world) wantCalls(want ...string) {
	w.t.Helper()
	var got, bodies []string
	for _, write := range w.GKE.Journal() {
		if write.Principal != sandbox.Self {
			continue
		}
		if write.Status != http.StatusOK {
			write.Call += " refused"
		}
		got, bodies = append(got, write.Call), append(bodies, string(write.Body))
	}
	if !slices.Equal(got, want) {
		w.t.Fatalf("Holdfast called %q, want %q:\n%s", got, want, strings.Join(bodies, "\n"))
	}
}

// failingWrites gives Holdfast's own writes to GKE a fault.
func (w *world) failingWrites(fault fakeapi.Fault) {
	w.GKE.SetFault(func(r *http.Request) *fakeapi.Fault {
		if fakeapi.CallerOf(r).Principal == sandbox.Self && r.Method != http.MethodGet {
			return &fault
		}
		return nil
	})
}

func (w *world) wantNoAlerts() {
	w.t.Helper()
	for _, alert := range w.alerts() {
		if alert.Type != state.FirstSweep {
			w.t.Errorf("%s was raised: %s", alert.Type, alert.Summary)
		}
	}
}
