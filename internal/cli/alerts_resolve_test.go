package cli

import (
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/sandbox/scene"
)

func TestResolveClosesOnlyWhatNothingElseWill(t *testing.T) {
	w := newWorld(t)
	w.createOrders()
	if _, err := w.box.Call(w.Context(), scene.Caller{Principal: "dev@example.com"}, "DELETE", w.box.SQLAdmin+"v1/projects/acme/instances/orders", ""); err == nil {
		t.Fatal("a protected instance was deleted")
	}
	w.piping("{kind: SQLInstance, project: acme, name: typo}").run(0, "apply -")
	w.deleteOrders()
	keys := map[any]string{}
	for _, row := range w.run(0, "alerts --open -o json").rows() {
		keys[row["type"]], _ = row["key"].(string)
	}
	attempt := keys["attempted-deletion"]
	w.run(0, "alerts resolve -o json").prints(attempt, keys["unexpected-deletion"]).omits(keys["missing"])
	w.run(0, "__complete alerts resolve", "").prints(attempt).omits(keys["missing"])
	w.run(1, "alerts resolve", keys["missing"]).warns("resolves itself")
	w.run(1, "alerts resolve no/such/key").warns("no such alert")

	w.run(0, "alerts resolve --only --reason mistyped", attempt).prints("closed by dev@example.com: mistyped")
	w.advance(2 * time.Minute)
	w.run(0, "alerts resolve --only -o json --reason twice", attempt).prints(`"resolved": true`, "mistyped", `"state": "delivered"`).omits("twice", "pending")
	w.run(0, "alerts --open").prints("unexpected-deletion", "missing").omits("attempted-deletion")
}
