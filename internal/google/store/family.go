package store

import (
	"slices"

	"cloud.google.com/go/firestore"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

type loadedFamily struct {
	*state.Family
	whole bool
	// lacksPolicies is set if the index could not supply the policies, and they have not been queried yet.
	lacksPolicies bool
	// stored has the ids of the members that are in the store.
	stored []state.RecordID
}

func statusID(ref resource.Ref) state.RecordID { return recordID(statusCollection, ref.String()) }

// extent is how much of a family is read.
type extent int

const (
	rootOnly extent = iota
	// forDeletion reads the critical policies from desired/, and makes no second round trip if the index cannot supply the others.
	forDeletion
	everything
)

func (t *tx) Family(root resource.Ref) (*state.Family, error) { return t.family(root, everything) }

func (t *tx) Head(root resource.Ref) (*state.Family, error) { return t.family(root, rootOnly) }

func (t *tx) Entry(entry audit.Operation, whole bool) (*state.Family, *state.Operation, error) {
	also := []state.RecordID{operationID(entry.Key())}
	if entry.Verb == audit.Delete && entry.Name != "" && entry.Root() != (resource.Ref{}) {
		// The family's query may miss the deleted resource's status, and a deletion should not wait for another round trip.
		also = append(also, statusID(entry.Ref))
	}
	wanted := rootOnly
	switch {
	case whole && entry.Verb == audit.Delete:
		wanted = forDeletion
	case whole:
		wanted = everything
	}
	family, err := t.family(entry.Root(), wanted, also...)
	if err != nil {
		return nil, nil, err
	}
	operation, err := t.Operation(entry.Key())
	return family, operation, err
}

// family reads a whole family, or only its root. The records in also are fetched in the same round trip.
func (t *tx) family(root resource.Ref, wanted extent, also ...state.RecordID) (_ *state.Family, err error) {
	family := t.loaded(root)
	hasHead := len(family.Members) > 0
	if !family.whole && (wanted != rootOnly || !hasHead) {
		err = t.readFamily(family, wanted, also)
	}
	if err == nil && wanted == everything && family.lacksPolicies {
		err = t.queryPolicies(family)
	}
	return family.Family, err
}

func (t *tx) readFamily(family *loadedFamily, wanted extent, also []state.RecordID) error {
	root, whole := family.Root, wanted != rootOnly
	usesIndex := whole && t.store.indexed && root != resource.Ref{}
	var policies []firestore.EntityFilter
	switch {
	case !usesIndex:
		policies = everyPolicy(root)
	case wanted == forDeletion:
		policies = criticalPolicies(root)
	}
	if usesIndex {
		also = append(also, policyIndexRecord)
	}
	var queries []*query
	members := &query{Query: inFamily(t.store.statuses(), root)}
	if whole {
		also = append(also, criticalPatternsRecord)
		queries = t.store.documentQueries(root, policies...)
	}
	documents := queries
	switch {
	case root == resource.Ref{}:
	case whole:
		queries = append(queries, members)
	default:
		also = append(also, statusID(root))
	}
	if err := t.fetch(also, queries...); err != nil {
		return err
	}
	family.Documents, family.whole = documentsOn(root, results(documents)), whole
	family.lacksPolicies = usesIndex && !t.addIndexed(family.Family)
	if whole {
		family.ConfigHistory = t.fetchedConfigHistory()
	}
	if root == (resource.Ref{}) {
		return nil
	}
	// The root is fetched by name too, in case corruption has removed the field that the query filters on.
	_, err := t.addMembers(family, members.found, []resource.Ref{root})
	return err
}

func (t *tx) loaded(root resource.Ref) *loadedFamily {
	for _, family := range t.families {
		if family.Root == root {
			return family
		}
	}
	t.families = append(t.families, &loadedFamily{Family: &state.Family{Root: root}})
	return t.families[len(t.families)-1]
}

func (t *tx) Recall(family *state.Family, refs []resource.Ref) (bool, error) {
	refs = slices.DeleteFunc(slices.Clone(refs), func(ref resource.Ref) bool { return t.records[statusID(ref)] != nil })
	if len(refs) == 0 {
		return false, nil
	}
	loaded := t.loaded(family.Root)
	recalled, err := t.addMembers(loaded, nil, refs)
	if err != nil || len(family.Members) == 0 || !family.Control().HasArchive {
		return recalled, err
	}
	refs = slices.DeleteFunc(refs, func(ref resource.Ref) bool { return family.Member(ref) != nil })
	for batch := range slices.Chunk(refs, maxIn) {
		found, err := t.byOtherNames(batch)
		if err != nil {
			return false, err
		}
		more, err := t.addMembers(loaded, found, nil)
		if err != nil {
			return false, err
		}
		recalled = recalled || more
	}
	return recalled, nil
}

// byOtherNames finds the archived children that one of the refs is another name for.
func (t *tx) byOtherNames(refs []resource.Ref) ([]*firestore.DocumentSnapshot, error) {
	names := state.Map(refs, func(ref resource.Ref) string { return nameKey(ref, ref.Name) })
	named := &query{Query: t.store.statuses().Where(namesField, "array-contains-any", names)}
	err := t.fetch(nil, named)
	return slices.DeleteFunc(named.found, func(snapshot *firestore.DocumentSnapshot) bool {
		var status state.Status
		_, err := decode(snapshot, &status)
		return err != nil || !slices.ContainsFunc(refs, func(ref resource.Ref) bool { return status.Names(status.Ref, ref) })
	}), err
}

// addMembers adds to the family the statuses that a query found, and the statuses of the refs. It reports whether any was new to the family.
func (t *tx) addMembers(family *loadedFamily, found []*firestore.DocumentSnapshot, refs []resource.Ref) (bool, error) {
	t.remember(found)
	wanted, ids := map[state.RecordID]resource.Ref{}, []state.RecordID(nil)
	for _, snapshot := range found {
		// Corruption can give a record the query fields of another family.
		id := idOf(snapshot.Ref)
		if ref := refOf(id.ID); ref == (resource.Ref{}) || ref.Root() == family.Root {
			ids = append(ids, id)
		}
	}
	for _, ref := range refs {
		wanted[statusID(ref)], ids = ref, append(ids, statusID(ref))
	}
	if err := t.fetch(ids); err != nil {
		return false, err
	}
	before := len(family.Members)
	var replaced []state.RecordID
	for _, id := range ids {
		if t.records[id] != nil {
			continue
		}
		r, err := t.open(id, wanted[id], blankOf(id))
		if err != nil {
			return false, err
		}
		if status := r.value.(*state.Status); status.Root() == family.Root {
			family.Members, family.stored = append(family.Members, status), append(family.stored, id)
			if r.replaced {
				replaced = append(replaced, id)
			}
		} else if r.replaced {
			// The record's id names no resource, so only its copy in quarantine is kept.
			t.order = append(t.order, r)
		}
	}
	slices.SortStableFunc(family.Members[before:], byName)
	if children := family.Members; len(children) > 0 && children[0].Ref != family.Root {
		// Someone removed the root's record by hand; its children's are still good.
		family.Members = nil
		family.Ensure(family.Root)
		family.Members = append(family.Members, children...)
	}
	for _, id := range replaced {
		family.Control().Quarantine(id)
	}
	return len(family.Members) > before, nil
}
