package store

import (
	"slices"
	"strings"
	"time"

	"cloud.google.com/go/firestore"

	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

var policyIndexRecord = recordID(fleetCollection, "policies")

func (t *tx) PolicyIndex() (*state.PolicyIndex, error) {
	return load[state.PolicyIndex](t, policyIndexRecord)
}

// everyPolicy finds every exemption, and the policies on a family's kinds.
func everyPolicy(root resource.Ref) []firestore.EntityFilter {
	return append(policiesOn(root), equals("kind", string(resource.KindExemption)))
}

func policiesOn(root resource.Ref) (filters []firestore.EntityFilter) {
	for _, kind := range resource.Declarable() {
		if kind.Root() == root.Kind {
			filters = append(filters, equals("select.kind", string(kind)))
		}
	}
	return filters
}

// criticalPolicies finds the only policies that a deletion's alert depends on.
func criticalPolicies(root resource.Ref) (filters []firestore.EntityFilter) {
	// A severity may be in any case. Stranger spellings than these are left to the index.
	critical := firestore.PropertyFilter{Path: "severity", Operator: "in", Value: []string{"critical", "Critical", "CRITICAL"}}
	for _, onKind := range policiesOn(root) {
		filters = append(filters, allOf(onKind, critical))
	}
	return filters
}

// indexCopy is the index as a transaction's families read it. Each entry is decoded at most once.
type indexCopy struct {
	*state.PolicyIndex
	decoded map[string]resource.Document
}

// addIndexed adds the family's documents from the index, which has been fetched. It reports false if the index cannot supply them all.
func (t *tx) addIndexed(family *state.Family) bool {
	if t.index == nil {
		// A corrupt index reads as blank here, and is reported when it is rebuilt.
		r, _ := t.read(policyIndexRecord, blankOf(policyIndexRecord))
		t.index = &indexCopy{r.value.(*state.PolicyIndex), map[string]resource.Document{}}
		t.index.Newer = r.format > Format
	}
	family.IndexDigest, family.Unindexed = t.index.Digest, t.index.Digest == "" && !t.index.Newer
	complete := t.index.Complete()
	var documents []resource.Document
	for _, entry := range t.index.Entries {
		if !entry.Has(family.Root) {
			continue
		}
		doc, decoded := t.index.decoded[entry.ID]
		if !decoded {
			doc, decoded = entry.Document()
		}
		if decoded {
			t.index.decoded[entry.ID], documents = doc, append(documents, doc)
		}
		complete = complete && decoded
	}
	family.Documents = withPolicies(family.Root, family.Documents, documents)
	return complete
}

// queryPolicies replaces the policies and exemptions of a family that the index could not serve with those in desired/.
func (t *tx) queryPolicies(family *loadedFamily) error {
	if t.queried[family.Root.Kind] == nil {
		q := t.store.desiredWhere(anyOf(everyPolicy(family.Root)...))
		if err := t.fetch(nil, q); err != nil {
			return err
		}
		t.queried[family.Root.Kind] = decodeDocuments(q.found)
	}
	own := slices.DeleteFunc(slices.Clone(family.Documents), resource.Document.IsFleetWide)
	family.Documents, family.lacksPolicies = withPolicies(family.Root, own, t.queried[family.Root.Kind]), false
	return nil
}

// withPolicies returns the family's own documents, followed by the policies and exemptions that may concern it, in order of id.
// Where both lists have an id, the first list's version is kept.
func withPolicies(root resource.Ref, documents, more []resource.Document) (all []resource.Document) {
	var fleetWide []resource.Document
	seen := map[string]bool{}
	for _, doc := range slices.Concat(documents, more) {
		switch {
		case seen[doc.ID]:
		case !doc.IsFleetWide():
			all = append(all, doc)
		case doc.Scope().Has(root):
			fleetWide = append(fleetWide, doc)
		}
		seen[doc.ID] = true
	}
	slices.SortFunc(fleetWide, func(a, b resource.Document) int { return strings.Compare(a.ID, b.ID) })
	return append(all, fleetWide...)
}

// checkDocuments locks the documents that the family's pending write depends on, and fails unless they are the ones decided on.
// If no policy selects the resource, the write comes from its own document alone, which no policy or exemption can overrule.
func (s *Store) checkDocuments(transaction *firestore.Transaction, family *state.Family) error {
	var decidedAt time.Time
	filters := everyPolicy(family.Root)
	if intent := family.Control().Pending(); intent != nil {
		decidedAt = intent.At
		if m := family.Member(intent.Ref); m != nil && len(m.Policies) == 0 {
			filters = nil
		}
	}
	stored, err := s.lockDocuments(transaction, family.Root, filters...)
	if err != nil {
		return err
	}
	differ := func(ignored func(resource.Document) bool) bool {
		return !sameVersions(slices.DeleteFunc(withPolicies(family.Root, stored, nil), ignored), slices.DeleteFunc(withPolicies(family.Root, family.Documents, nil), ignored))
	}
	// The index leaves out the exemptions that have ended.
	ended := map[string]bool{}
	for _, doc := range stored {
		ended[doc.ID] = doc.Exemption != nil && !decidedAt.Before(doc.Exemption.Until)
	}
	switch {
	case differ(resource.Document.IsFleetWide):
		return state.ErrConflict
	case filters != nil && differ(func(doc resource.Document) bool { return ended[doc.ID] }):
		return state.ErrStaleIndex
	}
	return nil
}
