package state

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/service/cloudsql"
)

// fill gives every pointer, slice and map in a record something to point at.
func fill(v reflect.Value) {
	switch v.Kind() {
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem())
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0))
	case reflect.Map:
		v.Set(reflect.MakeMap(v.Type()))
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() {
				fill(value)
			}
		}
	}
}

func shared(name string, a, b reflect.Value) (names []string) {
	switch kind := a.Kind(); {
	case kind == reflect.Struct:
		for field, value := range a.Fields() {
			if field.IsExported() {
				names = append(names, shared(a.Type().Name()+"."+field.Name, value, b.FieldByIndex(field.Index))...)
			}
		}
	case kind != reflect.Pointer && kind != reflect.Slice && kind != reflect.Map:
	case a.Pointer() == b.Pointer():
		return []string{name}
	case kind == reflect.Pointer:
		return shared(name, a.Elem(), b.Elem())
	case kind == reflect.Slice:
		return shared(name, a.Index(0), b.Index(0))
	}
	return names
}

func TestACloneSharesOnlyWhatIsReplacedWhole(t *testing.T) {
	replacedWhole := []string{
		"Status.Relabelled", "Status.LostLabels", "Status.Copied",
		"Naming.Aliases", "Status.Edit", "Observed.Config", "Actor.Delegation", "Issued.Children", "Issued.Config", "Issued.LeadUp",
		"Issued.Recovery", "Issued.Retention", "Deletion.Candidates", "Deletion.Excuse", "ChildDeletion.Operations",
		"Control.Lease", "Control.Restore", "Control.Secrets", "Intent.Values",
		"Observed.Retention", "Status.Recovering", "Weakening.Moves", "Difference.Policies", "Withdrawn.By",
		"Risk.Or", "Risk.Earlier", "Weakening.Masked", "Issued.Risks", "Observed.Moves", "Observed.Peaks", "Observed.Unprotected",
	}
	var family Family
	fill(reflect.ValueOf(&family.Members).Elem())
	for _, name := range shared("Members", reflect.ValueOf(family.Members), reflect.ValueOf(family.Clone().Members)) {
		if !slices.Contains(replacedWhole, name) {
			t.Errorf("a decision that changes %s would change its input", name)
		}
	}
}

func TestAStatusShedsWhatItCanDoWithoutFirst(t *testing.T) {
	large := map[string]any{"label": strings.Repeat("x", 1000)}
	for limit, wantConfigs := range map[int]int{5000: 3, 3500: 2, 2000: 1, 1000: 0} {
		status := Status{Ref: resource.Ref{Kind: cloudsql.Instance}, Live: &Observed{Config: large}, Generations: []Generation{
			{Deletion: &DeletionRecord{Issued: Issued{Config: large, Children: slices.Repeat([]string{"child"}, 1500)}}},
			{Deletion: &DeletionRecord{Issued: Issued{Config: large}}},
		}}
		status.Shed(func() bool { return len(Canonical(status)) <= limit })
		first, text := status.Generations[0].Deletion, Canonical(status)
		if got := strings.Count(text, `"label"`); len(text) > limit || got != wantConfigs || len(first.Children)+first.MoreChildren != 1500 {
			t.Errorf("within %d bytes it keeps %d configurations in %d bytes, want %d", limit, got, len(text), wantConfigs)
		}
	}
}
