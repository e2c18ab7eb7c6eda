package cli

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/holdfast/holdfast/internal/cli/command"
	"github.com/holdfast/holdfast/internal/core/resource"
)

const manifests = `apiVersion: sql.cnrm.cloud.google.com/v1beta1
kind: SQLInstance
metadata: {name: orders}
spec:
  rootPassword: {value: hunter2}
  settings: {tier: db-g1-small, userLabels: {a: on, b: 1.10, c: "x\u202ey\n\\z", "<<": "03:00"}}
---
apiVersion: sql.cnrm.cloud.google.com/v1beta1
kind: SQLDatabase
metadata: {name: shop}
spec: {instanceRef: {name: elsewhere}, charset: utf8mb4}
---
apiVersion: container.gcp.upbound.io/v1beta2
kind: Cluster
metadata: {name: web}
spec: {forProvider: {location: europe-west1, description: shop}}
---
apiVersion: container.gcp.upbound.io/v1beta2
kind: NodePool
metadata: {name: web}
spec: {forProvider: {clusterRef: {name: web}, nodeConfig: {machineType: e2-small}}}
---
apiVersion: v1
kind: Secret
stringData: {password: hunter2}
`

func TestImportPrintsDocumentsThatReadBack(t *testing.T) {
	s := shell{T: t}.piping(manifests)
	asYAML := s.run(0, "import - --project acme").omits("hunter2", "\u202e").
		prints("kind: GKENodePool\nproject: acme\nlocation: europe-west1\ncluster: web\nname: web\nmode: observe\nspec:\n  config:\n").
		warns("standard input:5: SQLInstance orders: rootPassword is left out", "SQLDatabase shop is skipped", "Other kinds are skipped: Secret.")
	documents, err := resource.Read("output", []byte(asYAML.stdout), resource.ReadOptions{})
	if err != nil {
		t.Fatal(err)
	}
	got := command.Each(documents, func(doc resource.Document) map[string]any { return doc.Fields })
	if diff := cmp.Diff(s.run(0, "import - --project acme -o json").rows(), got); diff != "" {
		t.Errorf("(-JSON +YAML):\n%s", diff)
	}
	s.run(0, "import - -o json").prints("[]").warns("add --project", "no document to write")
}

func TestDiffTakesManifests(t *testing.T) {
	file := filepath.Join(t.TempDir(), "manifests.yaml")
	if err := os.WriteFile(file, []byte(manifests), 0o600); err != nil {
		t.Fatal(err)
	}
	against := func(live string, code int, more ...string) outcome {
		t.Helper()
		return shell{T: t}.piping(live).run(code, "diff", append([]string{file, "-"}, more...)...).omits("hunter2")
	}
	const link = "selfLink: https://container.googleapis.com/v1/projects/acme/locations/europe-west1/clusters/web"
	against("{kind: sql#instance, project: acme, name: orders, settings: {tier: db-f1-micro}}", 2).prints("sql/acme/orders differs", "settings.tier")
	against("{kind: sql#database, project: acme, instance: legacy, name: shop, charset: utf8mb4}", 0).prints("sql/acme/legacy/databases/shop matches")
	against("name: web\ndescription: shop\n"+link, 0).prints("gke/acme/europe-west1/web matches").omits("rootPassword")
	against("name: web\nconfig: {machineType: e2-medium}\n"+link+"/nodePools/web", 2).prints("config.machineType")
	against("{name: web, config: {machineType: e2-small}}", 0, "--project", "acme").prints("gke/acme/europe-west1/web/pools/web matches")
	against("{name: web, config: {machineType: e2-small}}", 1).warns("add --project")
	against("{name: web}", 1, "--project", "acme").warns("fits either")
	against("{kind: sql#instance, project: acme, name: other}", 1).warns("declares no resource that the live file describes")
}
