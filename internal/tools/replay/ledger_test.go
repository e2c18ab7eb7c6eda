package replay

import (
	"reflect"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/holdfast/holdfast/internal/core/audit"
)

// A field added to audit.Operation fails this test until the ledger stores it.
func TestTheLedgerKeepsEveryField(t *testing.T) {
	var op audit.Operation
	for i, field := range reflect.VisibleFields(reflect.TypeOf(op)) {
		switch value := reflect.ValueOf(&op).Elem().FieldByIndex(field.Index); {
		case field.Anonymous && value.Kind() == reflect.Struct:
		case field.Name == "File", field.Name == "ImportedInto":
			// Only the client's own list of operations has them.
		case value.Kind() == reflect.String:
			value.SetString(field.Name)
		case value.Kind() == reflect.Bool:
			value.SetBool(true)
		case value.Kind() == reflect.Slice:
			value.Set(reflect.ValueOf([]string{"one", "two"}))
		case field.Type == reflect.TypeFor[*audit.Copy]():
			op.Copy = &audit.Copy{Backup: field.Name}
		default:
			value.Set(reflect.ValueOf(time.Date(9999, 1, 4, 12, 0, 0, i, time.UTC)))
		}
	}
	l := newLedger()
	if diff := cmp.Diff(op, l.operation(l.add(&op))); diff != "" {
		t.Error(diff)
	}
}
