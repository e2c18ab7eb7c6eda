package resource

import (
	"maps"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestDecodeTakesTheConsolesTypes(t *testing.T) {
	at := time.Date(2027, 3, 1, 0, 0, 0, 0, time.UTC)
	want := map[string]any{"settings": map[string]any{"dataDiskSizeGb": "10", "replicationLagMaxSeconds": 10.0, "userLabels": map[string]any{"n": "10"}}}
	for _, ten := range []any{int64(10), 10.0, "10"} {
		settings := map[string]any{"dataDiskSizeGb": ten, "replicationLagMaxSeconds": ten, "userLabels": map[string]any{"n": ten}}
		doc := Decode("id", at, map[string]any{"kind": "SQLInstance", "project": "p", "name": "i", "spec": map[string]any{"settings": settings}})
		if doc.Err != nil || doc.ID != "id" || !doc.StoredAt.Equal(at) || !cmp.Equal(want, doc.Desired.Spec) {
			t.Errorf("%T gave %+v", ten, doc)
		}
	}
	if doc := Decode("id", at, map[string]any{"kind": "Hold", "resource": "sql/p/i", "until": at}); doc.Err != nil || !doc.Hold.Until.Equal(at) {
		t.Errorf("a timestamp gave %+v", doc)
	}
}

func TestInvalidDocumentStillNamesItsTarget(t *testing.T) {
	for want, fault := range map[string]map[string]any{
		`kind: must be exactly the string "SQLInstance"`: {"kind": "sqlinstance"},
		`name: must be exactly the string "7"`:           {"name": int64(7)},
		"mode: has the type []uint8":                     {"mode": []byte("x")},
		"spec.rootPassword: is a secret":                 {"spec": map[string]any{"rootPassword": "x"}},
	} {
		fields := map[string]any{"kind": "SQLInstance", "project": "p", "name": "7"}
		maps.Copy(fields, fault)
		doc := Decode("id", time.Time{}, fields)
		wantError(t, doc.Err, want)
		if doc.Target.String() != "sql/p/7" || doc.Desired != nil || doc.Fields != nil {
			t.Errorf("%s: got %+v", want, doc)
		}
	}
	doc := Decode("id", time.Time{}, map[string]any{"kind": "Hold", "resource": "sql/p/i/users/u/hosts/%", "until": time.Now()})
	wantError(t, doc.Err, `resource: must be exactly the string "sql/p/i/users/u"`)
	wantError(t, Decode("id", time.Time{}, nil).Err, "kind: is required")
}
