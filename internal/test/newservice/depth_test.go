package newservice

import (
	"encoding/json"
	"reflect"
	"testing"

	"github.com/holdfast/holdfast/internal/cli/command"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

const warehouse, shelf, crate resource.Kind = "Warehouse", "Shelf", "Crate"

func init() {
	fields := schemas.Object("Bucket")
	resource.Register(
		&resource.Definition{Kind: warehouse, Noun: "warehouse", Word: "wh", Scope: []string{"location", "site"}, Schema: fields},
		&resource.Definition{Kind: shelf, Parent: warehouse, Noun: "shelf", Word: "shelves", Schema: fields},
		&resource.Definition{Kind: crate, Parent: shelf, Word: "crates", Schema: fields},
	)
}

func TestARefMayBeOfAnyDepth(t *testing.T) {
	const word = "wh/acme/europe/north/main/shelves/top/crates/7"
	ref, err := resource.ParseRef(word)
	if want := []string{"acme", "europe", "north", "main", "top", "7"}; err != nil || ref.String() != word || !reflect.DeepEqual(ref.Path(), want) {
		t.Fatalf("it reads as %#v (%v)", ref, err)
	}
	if ref.Parent().String() != "wh/acme/europe/north/main/shelves/top" || ref.Root().String() != "wh/acme/europe/north/main" {
		t.Errorf("its parent is %s, and its root %s", ref.Parent(), ref.Root())
	}
	var stored resource.Ref
	if err := json.Unmarshal([]byte(state.Canonical(ref)), &stored); err != nil || stored != ref {
		t.Errorf("it comes back from JSON as %#v (%v)", stored, err)
	}
	documents, err := resource.Read("crate.yaml", []byte("{kind: Crate, project: acme, location: europe, site: north, warehouse: main, shelf: top, name: '7'}"), resource.ReadOptions{})
	if err != nil || documents[0].Target != ref {
		t.Fatalf("its document reads as %+v (%v)", documents, err)
	}
	var printed resource.Ref
	if err := json.Unmarshal([]byte(state.Canonical(command.NewDocumentRow(documents[0]))), &printed); err != nil || printed != ref {
		t.Errorf("validate and apply print it as %#v (%v)", printed, err)
	}
}
