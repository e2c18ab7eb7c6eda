package docschema

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/documents/packs"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestSchemaAgreesWithValidation(t *testing.T) {
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("holdfast.json", must(jsonschema.UnmarshalJSON(bytes.NewReader(must(json.Marshal(Schema())))))); err != nil {
		t.Fatal(err)
	}
	compiled := must(compiler.Compile("holdfast.json"))

	const instance, pool = "kind: SQLInstance\nproject: p\nname: i\n", "kind: GKENodePool\nproject: p\nlocation: l\nname: np\n"
	valid := map[string]bool{
		instance + "spec: {state: RUNNABLE, settings: {availabilityType: regional, dataDiskSizeGb: 10, userLabels: {a: 1, b: null}}}": true,
		instance + "allow: restart\nwindow: {days: [Sunday], start: 02:00, hours: 1.5}":                                               true,
		pool + "cluster: c\nspec: {config: {spot: on, taints: [{key: k, effect: no-schedule}]}}":                                      true,
		"[{kind: Config}, {kind: GKECluster, project: p, location: l, name: c}]":                                                      true,

		instance + "spec: {setings: {}}":                          false,
		instance + "spec: {rootPassword: x}":                      false,
		instance + "spec: {settings: {availabilityType: both}}":   false,
		instance + "spec: {settings: {dataDiskSizeGb: 10GB}}":     false,
		instance + "mode: enforec":                                false,
		instance + "window: {hours: 1}":                           false,
		pool:                                                      false,
		pool + "cluster: c\npasswordSecret: projects/p/secrets/s": false,
		"[{kind: Hold, resource: sql/p/i}]":                       false,
		"{kind: Config, paused: maybe}":                           false,
		"{kind: Policy, name: p, select: {kind: SQLInstance}, rules: [{name: r, path: region, equals: a, set: true}]}": false,
		"{kind: Exemption, policy: p, resource: sql/p/i, until: 2027-03-01T00:00:00Z}":                                 false,
		"{kind: Bucket}": false,
	}
	for _, path := range append(must(filepath.Glob("../../../examples/desired/*.yaml")), "../../../examples/hold.yaml") {
		valid[string(must(os.ReadFile(path)))] = true
	}
	for _, name := range packs.Names {
		valid[must(packs.Read(name)).Text] = true
	}
	for text, want := range valid {
		if _, err := resource.Read("test.yaml", []byte(text), resource.ReadOptions{}); (err == nil) != want {
			t.Errorf("validation says %v of:\n%s", err, text)
		}
		for _, doc := range must(resource.Parse("test.yaml", []byte(text))) {
			if err := compiled.Validate(doc.Plain()); (err == nil) != want {
				t.Errorf("the schema says %v of:\n%s", err, text)
			}
		}
	}
}
