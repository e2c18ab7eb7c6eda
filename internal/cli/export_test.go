package cli

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"cloud.google.com/go/firestore"
	"google.golang.org/api/option"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/holdfast/holdfast/internal/google/store"
)

const storedDocuments = ordersDocument + `---
- {kind: SQLDatabase, project: acme, instance: orders, name: ../../x}
- {kind: SQLInstance, project: "example.com:other", name: billing, mode: enforce, window: {days: [sun], start: "02:00", hours: 1.5}}
- {kind: Hold, resource: sql/acme/orders, until: 2027-03-01T00:00:00Z}
- {kind: Config, paused: true}
`

// typeInConsole stores a document unchecked.
func (w world) typeInConsole(id string, fields map[string]any) {
	w.Helper()
	conn, err := grpc.NewClient(w.box.Firestore, grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		w.Fatal(err)
	}
	client, err := firestore.NewClient(w.Context(), w.env["HOLDFAST_PROJECT"], option.WithGRPCConn(conn), option.WithoutAuthentication())
	if err != nil {
		w.Fatal(err)
	}
	defer client.Close()
	if _, err := client.Collection(store.DesiredCollection).Doc(id).Set(w.Context(), fields); err != nil {
		w.Fatal(err)
	}
}

func TestExportRoundTrips(t *testing.T) {
	w := newWorld(t)
	w.run(0, "export -o json").prints("[]").warns("no document")
	w.piping(storedDocuments).run(0, "apply -")
	unchanged := slices.Repeat([]string{"unchanged"}, 5)
	for _, line := range []string{"export", "export -o json"} {
		w.piping(w.run(0, line).stdout).run(0, "apply - -o json").lists("effect", unchanged...)
	}
	folder := filepath.Join(t.TempDir(), "desired")
	files := strings.ReplaceAll(w.run(0, "export --dir", folder).stdout, folder, "")
	if want := "/config.yaml\n/sql_acme_orders.yaml\n/sql_example.com+other_billing.yaml\n"; filepath.ToSlash(files) != want {
		t.Errorf("wrote:\n%s", files)
	}
	w.run(0, "apply --prune -o json", folder).lists("effect", unchanged...)
	w.run(1, "export --dir", folder).warns("is not empty")
}

func TestFaultyDocumentsAreReportedAndKept(t *testing.T) {
	w := newWorld(t)
	w.piping(ordersDocument).run(0, "apply -")
	w.typeInConsole("leak", map[string]any{"kind": "SQLInstance", "project": "acme", "name": "a", "spec": map[string]any{"rootPassword": "hunter2"}})
	for _, id := range []string{"one", "two"} {
		w.typeInConsole(id, map[string]any{"kind": "SQLInstance", "project": "acme", "name": "b"})
	}
	faults := []string{"desired/leak is invalid", "desired/one and desired/two"}
	exported := w.run(1, "export -o json").warns(faults...).omits("hunter2")
	w.piping(exported.stdout).run(0, "apply - --prune --yes -o json").lists("effect", "unchanged")
	w.run(1, "export").warns(faults...)
}

func TestPrune(t *testing.T) {
	w := newWorld(t)
	w.piping(storedDocuments).run(0, "apply -")
	before := w.run(0, "export").stdout
	sh := w.piping(enforcedOrders)
	sh.run(1, "apply - --prune").warns("removes 1 document", "sql/acme/orders/databases/..%2F..%2Fx", "--yes")
	sh.run(1, "apply - --yes").warns("--prune")
	if after := w.run(0, "export").stdout; after != before {
		t.Errorf("a refusal changed what is stored:\n%s", after)
	}
	sh.run(0, "apply - --prune --yes -o json").lists("effect", "updated", "removed")
	w.run(0, "export -o json").lists("kind", "Config", "Hold", "SQLInstance", "SQLInstance")

}
