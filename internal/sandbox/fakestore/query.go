package fakestore

import (
	"math"
	"slices"

	pb "cloud.google.com/go/firestore/apiv1/firestorepb"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// query is a checked StructuredQuery that single-field indexes can serve.
type query struct {
	collection string
	where      []conjunction // any of them
	order      []ordering    // at most one field, then the name, all in one direction
	start      *pb.Cursor
	limit      int
	namesOnly  bool
}

type ordering struct {
	path       fieldPath
	descending bool
}

func parseQuery(parent string, sq *pb.StructuredQuery) (*query, error) {
	switch {
	case len(sq.GetFrom()) != 1:
		return nil, invalid("a query must name exactly one collection")
	case sq.GetFrom()[0].GetAllDescendants():
		return nil, unserved("collection group queries")
	case sq.GetFindNearest() != nil || sq.GetOffset() != 0 || sq.GetEndAt() != nil:
		return nil, unserved("vector queries, offsets and end cursors")
	case sq.GetLimit().GetValue() < 0:
		return nil, invalid("a query's limit must not be negative")
	}
	q := &query{start: sq.GetStartAt(), limit: math.MaxInt32}
	if sq.GetLimit() != nil {
		q.limit = int(sq.GetLimit().GetValue())
	}
	var err error
	q.collection, err = collectionPath(parent, sq.GetFrom()[0].GetCollectionId())
	if err != nil {
		return nil, err
	}
	q.where, err = parseFilter(sq.GetWhere())
	if err != nil {
		return nil, err
	}
	for _, field := range sq.GetSelect().GetFields() {
		if field.GetFieldPath() != nameField {
			return nil, unserved("projections of fields")
		}
		q.namesOnly = true
	}
	if err := q.parseOrder(sq.GetOrderBy()); err != nil {
		return nil, err
	}
	if len(q.start.GetValues()) > len(q.order) {
		return nil, invalid("a cursor has more values than the query has orderings")
	}
	if q.needsCompositeIndex() {
		return nil, status.Errorf(codes.FailedPrecondition,
			"The query requires an index. Without a composite index on %s, a query may use equalities alone, or filter and order by one field.", q.collection)
	}
	return q, nil
}

// parseOrder completes the stated order as Firestore does: with the fields of
// inequalities and then the name, in the last stated direction.
func (q *query) parseOrder(stated []*pb.StructuredQuery_Order) error {
	descending := false
	add := func(path fieldPath) {
		if !slices.ContainsFunc(q.order, func(o ordering) bool { return slices.Equal(o.path, path) }) {
			q.order = append(q.order, ordering{path, descending})
		}
	}
	for _, o := range stated {
		path, err := parsePath(o.GetField().GetFieldPath())
		if err != nil {
			return err
		}
		descending = o.GetDirection() == pb.StructuredQuery_DESCENDING
		add(path)
	}
	for _, c := range slices.Concat(q.where...) {
		if c.isInequality() {
			add(c.path)
		}
	}
	add(fieldPath{nameField})
	return nil
}

func (q *query) needsCompositeIndex() bool {
	first, last := q.order[0], q.order[len(q.order)-1]
	if len(q.order) > 2 || !last.path.isName() || first.descending != last.descending {
		return true
	}
	if first.path.isName() {
		// Names alone are indexed only in ascending order.
		return first.descending && slices.ContainsFunc(q.where, func(all conjunction) bool { return len(all.equalities()) == 0 })
	}
	return slices.ContainsFunc(slices.Concat(q.where...), func(c condition) bool {
		return c.op == opContains || !slices.Equal(c.path, first.path)
	})
}
