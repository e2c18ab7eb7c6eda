package audit

import "testing"

func TestAnImportKeepsItsDatabaseWhenItIsMerged(t *testing.T) {
	entry, listed := Operation{ID: "1"}, Operation{ID: "1", File: "gs://dumps/shop.sql", ImportedInto: "shop"}
	for _, merged := range []Operation{entry.Merge(listed), listed.Merge(entry)} {
		if merged.File != listed.File || merged.ImportedInto != listed.ImportedInto {
			t.Errorf("%q is imported into %q", merged.File, merged.ImportedInto)
		}
	}
}
