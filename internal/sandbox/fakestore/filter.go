package fakestore

import (
	"cmp"
	"slices"

	pb "cloud.google.com/go/firestore/apiv1/firestorepb"
)

const (
	opEqual          = pb.StructuredQuery_FieldFilter_EQUAL
	opNotEqual       = pb.StructuredQuery_FieldFilter_NOT_EQUAL
	opLess           = pb.StructuredQuery_FieldFilter_LESS_THAN
	opLessOrEqual    = pb.StructuredQuery_FieldFilter_LESS_THAN_OR_EQUAL
	opGreater        = pb.StructuredQuery_FieldFilter_GREATER_THAN
	opGreaterOrEqual = pb.StructuredQuery_FieldFilter_GREATER_THAN_OR_EQUAL
	opContains       = pb.StructuredQuery_FieldFilter_ARRAY_CONTAINS
	opContainsAny    = pb.StructuredQuery_FieldFilter_ARRAY_CONTAINS_ANY
	opIn             = pb.StructuredQuery_FieldFilter_IN
	opNotIn          = pb.StructuredQuery_FieldFilter_NOT_IN
)

// condition compares one field with one value.
type condition struct {
	path  fieldPath
	op    pb.StructuredQuery_FieldFilter_Operator
	value *pb.Value
}

// conjunction is conditions that must all hold.
type conjunction []condition

func (c condition) isInequality() bool { return c.op != opEqual && c.op != opContains }

// side places an indexed value before (-1), within (0) or after (1) the run that the condition can match.
func (c condition) side(v *pb.Value) int {
	if c.op == opNotEqual {
		return 0
	}
	if byRank := cmp.Compare(rankOf(v), rankOf(c.value)); byRank != 0 {
		return byRank
	}
	order := compare(v, c.value)
	switch {
	case !c.isInequality():
		return order
	case c.op == opGreater && order <= 0, c.op == opGreaterOrEqual && order < 0:
		return -1
	case c.op == opLess && order >= 0, c.op == opLessOrEqual && order > 0:
		return 1
	}
	return 0
}

func (c condition) matches(doc *pb.Document) bool {
	v := c.path.of(doc)
	switch {
	case v == nil:
		return false
	case c.op == opContains:
		return slices.ContainsFunc(v.GetArrayValue().GetValues(), func(element *pb.Value) bool { return compare(element, c.value) == 0 })
	case c.op == opNotEqual:
		return rankOf(v) != rankNull && compare(v, c.value) != 0
	}
	return c.side(v) == 0
}

func (all conjunction) matches(doc *pb.Document) bool {
	return !slices.ContainsFunc(all, func(c condition) bool { return !c.matches(doc) })
}

// parseFilter returns a filter in disjunctive normal form, in which Firestore plans and limits it.
func parseFilter(f *pb.StructuredQuery_Filter) ([]conjunction, error) {
	switch {
	case f.GetCompositeFilter() != nil:
		return parseComposite(f.GetCompositeFilter())
	case f.GetFieldFilter() != nil:
		field := f.GetFieldFilter()
		return parseComparison(field.GetField(), field.GetOp(), field.GetValue())
	case f.GetUnaryFilter() != nil:
		return nil, unserved("filters on null and NaN")
	}
	return []conjunction{nil}, nil
}

func parseComposite(f *pb.StructuredQuery_CompositeFilter) ([]conjunction, error) {
	var alternatives []conjunction
	for i, part := range f.GetFilters() {
		next, err := parseFilter(part)
		if err != nil {
			return nil, err
		}
		if i == 0 || f.GetOp() == pb.StructuredQuery_CompositeFilter_OR {
			alternatives = append(alternatives, next...)
		} else {
			alternatives = distribute(alternatives, next)
		}
		if err := checkDisjunctions(len(alternatives)); err != nil {
			return nil, err
		}
	}
	if alternatives == nil {
		return nil, invalid("a composite filter needs at least one filter")
	}
	return alternatives, nil
}

func distribute(left, right []conjunction) []conjunction {
	var product []conjunction
	for _, l := range left {
		for _, r := range right {
			product = append(product, slices.Concat(l, r))
		}
	}
	return product
}

func checkDisjunctions(n int) error {
	if n > maxDisjunctions {
		return invalid("the query has %d disjunctions; the most allowed is %d", n, maxDisjunctions)
	}
	return nil
}

func parseComparison(field *pb.StructuredQuery_FieldReference, op pb.StructuredQuery_FieldFilter_Operator, value *pb.Value) ([]conjunction, error) {
	path, err := parsePath(field.GetFieldPath())
	if err != nil {
		return nil, err
	}
	each, values := op, []*pb.Value{value}
	switch op {
	case opIn:
		each, values = opEqual, value.GetArrayValue().GetValues()
	case opContainsAny:
		each, values = opContains, value.GetArrayValue().GetValues()
	case opNotIn:
		each, values = opNotEqual, value.GetArrayValue().GetValues()
	case opEqual, opNotEqual, opLess, opLessOrEqual, opGreater, opGreaterOrEqual, opContains:
	default:
		return nil, invalid("unknown operator %v", op)
	}
	if len(values) == 0 {
		return nil, invalid("%v needs a non-empty array", op)
	}
	var alternatives []conjunction
	for _, v := range values {
		if path.isName() || rankOf(v) > rankString {
			return nil, unserved("filters on ids, or on values other than booleans, numbers, times and strings")
		}
		alternatives = append(alternatives, conjunction{{path, each, v}})
	}
	if op == opNotIn {
		if len(values) > maxNotIn {
			return nil, invalid("%v takes at most %d values", op, maxNotIn)
		}
		return []conjunction{slices.Concat(alternatives...)}, nil
	}
	return alternatives, checkDisjunctions(len(alternatives))
}
