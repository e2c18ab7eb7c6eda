package fakestore

import (
	"cmp"
	"slices"

	pb "cloud.google.com/go/firestore/apiv1/firestorepb"
)

// run returns the query's documents in order.
func (q *query) run(data collections) []*pb.Document {
	c := data[q.collection]
	if c == nil || q.limit == 0 {
		return nil
	}
	var docs []*pb.Document
	for _, all := range q.where {
		docs = append(docs, q.find(c, all)...)
	}
	if len(q.where) > 1 {
		slices.SortFunc(docs, q.compareDocuments)
		docs = slices.Compact(docs)
	}
	return docs[:min(len(docs), q.limit)]
}

// count returns how many documents run would. As in Firestore, the count of one equality steps over its index entries and opens no document.
func (q *query) count(data collections) int {
	c, all := data[q.collection], slices.Concat(q.where...)
	isOneEquality := len(q.where) == 1 && len(all) == 1 && all[0].op == opEqual
	if c == nil || !isOneEquality || q.start != nil {
		return len(q.run(data))
	}
	return min(c.index(all[0].path, false).count(func(e entry) int { return all[0].side(e.value) }), q.limit)
}

// find reads one conjunction's matches from an index that is already in the query's order.
func (q *query) find(c *collection, all conjunction) []*pb.Document {
	source, bounds := q.plan(c, all)
	side := func(e entry) int {
		for _, bound := range bounds {
			if s := bound.side(e.value); s != 0 {
				return s
			}
		}
		if q.start != nil && q.precedes(e.doc, q.start) {
			return q.directed(-1)
		}
		return 0
	}
	var docs []*pb.Document
	source.scan(side, q.order[0].descending, func(e entry) bool {
		if all.matches(e.doc) {
			docs = append(docs, e.doc)
		}
		return len(docs) < q.limit
	})
	return docs
}

// plan picks the index to read, and the conditions that narrow it to one run of entries.
func (q *query) plan(c *collection, all conjunction) (source tree, bounds conjunction) {
	if first := q.order[0].path; !first.isName() {
		return c.index(first, false), all
	}
	if equalities := all.equalities(); len(equalities) > 0 {
		best := c.narrowest(equalities)
		return c.index(best.path, best.op == opContains), conjunction{best}
	}
	return c.byName, nil
}

// equalities returns the conditions that pin a field, and so leave its index in name order.
func (all conjunction) equalities() conjunction {
	return slices.DeleteFunc(slices.Clone(all), condition.isInequality)
}

// narrowest returns an equality with few matches, without counting all the matches of the others.
func (c *collection) narrowest(equalities conjunction) condition {
	if len(equalities) == 1 {
		return equalities[0]
	}
	for budget := 16; ; budget *= 4 {
		for _, eq := range equalities {
			n := 0
			c.index(eq.path, eq.op == opContains).scan(func(e entry) int { return eq.side(e.value) }, false, func(entry) bool {
				n++
				return n < budget
			})
			if n < budget {
				return eq
			}
		}
	}
}

// directed converts between index order and the query's order.
func (q *query) directed(order int) int {
	if q.order[0].descending {
		return -order
	}
	return order
}

func (q *query) compareDocuments(a, b *pb.Document) int {
	byField := 0
	if first := q.order[0].path; !first.isName() {
		byField = compare(first.of(a), first.of(b))
	}
	return q.directed(cmp.Or(byField, cmp.Compare(a.GetName(), b.GetName())))
}

func (q *query) precedes(doc *pb.Document, cursor *pb.Cursor) bool {
	for i, v := range cursor.GetValues() {
		if order := q.directed(compare(q.order[i].path.of(doc), v)); order != 0 {
			return order < 0
		}
	}
	return !cursor.GetBefore()
}
