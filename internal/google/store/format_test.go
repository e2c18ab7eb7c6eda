package store

import (
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/core/state"
)

// fieldsOf lists where a record's JSON can hold a value, and of what type.
func fieldsOf(path string, t reflect.Type) (fields []string) {
	switch {
	case t == reflect.TypeFor[time.Time]():
		return []string{path + " time"}
	case t.Kind() == reflect.Pointer:
		return fieldsOf(path, t.Elem())
	case t.Kind() == reflect.Slice:
		return fieldsOf(path+"[]", t.Elem())
	case t.Kind() == reflect.Map:
		return fieldsOf(path+"{}", t.Elem())
	case t.Kind() != reflect.Struct:
		return []string{path + " " + t.Kind().String()}
	}
	for field := range t.Fields() {
		switch name, _, _ := strings.Cut(field.Tag.Get("json"), ","); {
		case name == "" && field.Anonymous:
			fields = append(fields, fieldsOf(path, field.Type)...)
		case name != "-":
			fields = append(fields, fieldsOf(path+"."+name, field.Type)...)
		}
	}
	return fields
}

// Adding a field needs no new format: add its line to the file. No line may ever be changed or removed.
func TestEveryFieldOfFormatOneStillOpens(t *testing.T) {
	var fields []string
	for _, record := range []any{state.Status{}, state.Operation{}, state.Alert{}, state.Fleet{}, state.Project{}, state.Tally{}, state.Edit{}, state.Guard{}} {
		fields = append(fields, fieldsOf(reflect.TypeOf(record).Name(), reflect.TypeOf(record))...)
	}
	text, err := os.ReadFile("testdata/format1.txt")
	must(t, err)
	released := strings.Split(strings.TrimSpace(string(text)), "\n")
	for _, field := range released {
		if !slices.Contains(fields, field) {
			t.Errorf("stored records would lose: %s", field)
		}
	}
	for _, field := range fields {
		if !slices.Contains(released, field) {
			t.Errorf("not yet listed: %s", field)
		}
	}
}
