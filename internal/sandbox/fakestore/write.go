package fakestore

import (
	"cmp"
	"maps"
	"math"
	"slices"

	pb "cloud.google.com/go/firestore/apiv1/firestorepb"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"
)

// applyWrite returns the document that w makes of old, and its transforms' results. Absent documents are nil.
func applyWrite(old *pb.Document, w *pb.Write, now *timestamppb.Timestamp) (*pb.Document, []*pb.Value, error) {
	if err := checkPrecondition(target(w), old, w.GetCurrentDocument()); err != nil {
		return nil, nil, err
	}
	if w.GetDelete() != "" {
		return nil, nil, nil
	}
	fields, err := updatedFields(old, w)
	if err != nil {
		return nil, nil, err
	}
	var results []*pb.Value
	for _, t := range slices.Concat(w.GetUpdateTransforms(), w.GetTransform().GetFieldTransforms()) {
		path, err := parsePath(t.GetFieldPath())
		if err != nil {
			return nil, nil, err
		}
		v, err := transform(path.get(fields), t, now)
		if err != nil {
			return nil, nil, err
		}
		fields = path.set(fields, v)
		if rankOf(v) == rankArray {
			v = nullValue() // Firestore does not send arrays back
		}
		results = append(results, v)
	}
	doc := &pb.Document{Name: target(w), Fields: fields, CreateTime: cmp.Or(old.GetCreateTime(), now), UpdateTime: now}
	return doc, results, checkDocument(doc)
}

func checkPrecondition(name string, doc *pb.Document, p *pb.Precondition) error {
	switch condition := p.GetConditionType().(type) {
	case *pb.Precondition_Exists:
		if condition.Exists && doc == nil {
			return status.Errorf(codes.NotFound, "no document to update: %s", name)
		}
		if !condition.Exists && doc != nil {
			return status.Errorf(codes.AlreadyExists, "document already exists: %s", name)
		}
	case *pb.Precondition_UpdateTime:
		if doc == nil || !proto.Equal(doc.GetUpdateTime(), condition.UpdateTime) {
			return status.Errorf(codes.FailedPrecondition, "the stored version of %s does not match the required base version", name)
		}
	}
	return nil
}

func updatedFields(old *pb.Document, w *pb.Write) (map[string]*pb.Value, error) {
	if w.GetUpdate() == nil {
		return old.GetFields(), nil
	}
	given := w.GetUpdate().GetFields()
	truncateTimes(mapValue(given))
	paths, err := parseMask(w.GetUpdateMask())
	if paths == nil {
		return given, err
	}
	fields := old.GetFields()
	for _, path := range paths {
		fields = path.set(fields, path.get(given))
	}
	return fields, nil
}

func sameContent(a, b *pb.Document) bool {
	return a != nil && b != nil && maps.EqualFunc(a.GetFields(), b.GetFields(), func(x, y *pb.Value) bool { return proto.Equal(x, y) })
}

func transform(current *pb.Value, t *pb.DocumentTransform_FieldTransform, now *timestamppb.Timestamp) (*pb.Value, error) {
	elements := slices.Clone(current.GetArrayValue().GetValues())
	switch {
	case t.GetSetToServerValue() == pb.DocumentTransform_FieldTransform_REQUEST_TIME:
		return &pb.Value{ValueType: &pb.Value_TimestampValue{TimestampValue: now}}, nil
	case isNumber(t.GetIncrement()):
		return add(current, t.GetIncrement()), nil
	case isNumber(t.GetMaximum()):
		return extreme(current, t.GetMaximum(), 1), nil
	case isNumber(t.GetMinimum()):
		return extreme(current, t.GetMinimum(), -1), nil
	case t.GetAppendMissingElements() != nil:
		for _, v := range t.GetAppendMissingElements().GetValues() {
			if truncateTimes(v); !contains(elements, v) {
				elements = append(elements, v)
			}
		}
		return arrayValue(elements), nil
	case t.GetRemoveAllFromArray() != nil:
		unwanted := t.GetRemoveAllFromArray().GetValues()
		return arrayValue(slices.DeleteFunc(elements, func(v *pb.Value) bool { return contains(unwanted, v) })), nil
	}
	return nil, invalid("the transform of %s is unknown, or its operand is not a number", t.GetFieldPath())
}

// add sums two numbers. Integers stop at their limits, and anything else in the field is replaced.
func add(current, by *pb.Value) *pb.Value {
	if !isNumber(current) {
		return by
	}
	a, b := current.GetIntegerValue(), by.GetIntegerValue()
	switch {
	case !isInteger(current) || !isInteger(by):
		return doubleValue(float64(a) + float64(b) + current.GetDoubleValue() + by.GetDoubleValue())
	case b > 0 && a > math.MaxInt64-b:
		return integerValue(math.MaxInt64)
	case b < 0 && a < math.MinInt64-b:
		return integerValue(math.MinInt64)
	}
	return integerValue(a + b)
}

// extreme returns the greater (sign 1) or lesser (sign -1) number. NaN beats both.
func extreme(current, given *pb.Value, sign int) *pb.Value {
	if rankOf(current) == rankNaN || rankOf(current) == rankNumber && rankOf(given) == rankNumber && compare(given, current) != sign {
		return current
	}
	return given
}
