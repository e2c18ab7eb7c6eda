package fakestore

import (
	"slices"
	"strings"

	pb "cloud.google.com/go/firestore/apiv1/firestorepb"
	"github.com/google/btree"
)

// collections holds every collection by its full path. A stored document is
// never modified, only replaced, so its pointer identifies its version.
type collections map[string]*collection

type collection struct {
	byName  tree
	indexes []*index // built when a query first needs them
}

// index orders documents by one field, or by each element of an array field.
type index struct {
	path     fieldPath
	elements bool
	tree
}

// tree holds entries by value, then by document name.
type tree struct{ *btree.BTreeG[entry] }

type entry struct {
	value *pb.Value // nil in a collection's byName
	doc   *pb.Document
	// follows is set only on a search key, which sorts after exactly the entries it accepts.
	follows func(entry) bool
}

func newTree() tree {
	const degree = 16
	return tree{btree.NewG(degree, func(a, b entry) bool {
		switch {
		case b.follows != nil:
			return b.follows(a)
		case a.follows != nil:
			return !a.follows(b)
		case a.value != nil:
			if c := compare(a.value, b.value); c != 0 {
				return c < 0
			}
		}
		return a.doc.GetName() < b.doc.GetName()
	})}
}

// scan visits the run of entries for which side is zero, until visit returns
// false. side must be negative before that run and positive after it.
func (t tree) scan(side func(entry) int, descending bool, visit func(entry) bool) {
	within := func(e entry) bool { return side(e) == 0 && visit(e) }
	if descending {
		t.DescendLessOrEqual(entry{follows: func(e entry) bool { return side(e) <= 0 }}, within)
		return
	}
	t.AscendGreaterOrEqual(entry{follows: func(e entry) bool { return side(e) < 0 }}, within)
}

// count returns the length of the run that scan would visit. It finds both ends first, so that it need not compare the entries between them.
func (t tree) count(side func(entry) int) (n int) {
	t.scan(side, true, func(last entry) bool {
		// The tree looks for the start again in every node, though only the first can have entries before it.
		t.AscendGreaterOrEqual(entry{follows: func(e entry) bool { return n == 0 && side(e) < 0 }}, func(e entry) bool {
			n++
			return e.doc != last.doc
		})
		return false
	})
	return n
}

func parentOf(name string) string { return name[:strings.LastIndexByte(name, '/')] }

func (cs collections) get(name string) *pb.Document {
	c := cs[parentOf(name)]
	if c == nil {
		return nil
	}
	e, _ := c.byName.Get(entry{doc: &pb.Document{Name: name}})
	return e.doc
}

func (cs collections) apply(change Change) {
	path := parentOf(change.Name)
	c := cs[path]
	if c == nil {
		c = &collection{byName: newTree()}
		cs[path] = c
	}
	if change.New == nil {
		c.byName.Delete(entry{doc: change.Old})
	} else {
		c.byName.ReplaceOrInsert(entry{doc: change.New})
	}
	for _, ix := range c.indexes {
		for _, v := range ix.values(change.Old) {
			ix.Delete(entry{value: v, doc: change.Old})
		}
		ix.add(change.New)
	}
	if c.byName.Len() == 0 {
		delete(cs, path)
	}
}

func (c *collection) index(path fieldPath, elements bool) tree {
	for _, ix := range c.indexes {
		if ix.elements == elements && slices.Equal(ix.path, path) {
			return ix.tree
		}
	}
	ix := &index{path, elements, newTree()}
	c.byName.Ascend(func(e entry) bool {
		ix.add(e.doc)
		return true
	})
	c.indexes = append(c.indexes, ix)
	return ix.tree
}

func (ix *index) add(doc *pb.Document) {
	for _, v := range ix.values(doc) {
		ix.ReplaceOrInsert(entry{value: v, doc: doc})
	}
}

func (ix *index) values(doc *pb.Document) []*pb.Value {
	v := ix.path.get(doc.GetFields())
	if v == nil || ix.elements {
		return v.GetArrayValue().GetValues()
	}
	return []*pb.Value{v}
}
