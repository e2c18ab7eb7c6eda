package fakestore

import (
	"cmp"
	"math"
	"strings"

	pb "cloud.google.com/go/firestore/apiv1/firestorepb"
)

// rank is a type's place in Firestore's ordering. A range filter matches only values of its own rank.
type rank int

const (
	rankNull rank = iota
	rankBool
	rankNaN
	rankNumber
	rankTimestamp
	rankString
	rankBytes
	rankReference
	rankGeoPoint
	rankArray
	rankMap
	rankInvalid
)

func rankOf(v *pb.Value) rank {
	switch v.GetValueType().(type) {
	case *pb.Value_NullValue:
		return rankNull
	case *pb.Value_BooleanValue:
		return rankBool
	case *pb.Value_IntegerValue, *pb.Value_DoubleValue:
		if math.IsNaN(v.GetDoubleValue()) {
			return rankNaN
		}
		return rankNumber
	case *pb.Value_TimestampValue:
		return rankTimestamp
	case *pb.Value_StringValue:
		return rankString
	case *pb.Value_BytesValue:
		return rankBytes
	case *pb.Value_ReferenceValue:
		return rankReference
	case *pb.Value_GeoPointValue:
		return rankGeoPoint
	case *pb.Value_ArrayValue:
		return rankArray
	case *pb.Value_MapValue:
		return rankMap
	}
	return rankInvalid
}

// compare orders values as Firestore does, except that values of a type which no filter accepts are all equal.
func compare(a, b *pb.Value) int {
	number := func(v *pb.Value) float64 {
		if v.GetBooleanValue() {
			return 1
		}
		return float64(v.GetIntegerValue()) + v.GetDoubleValue()
	}
	x, y := a.GetTimestampValue(), b.GetTimestampValue()
	return cmp.Or(
		cmp.Compare(rankOf(a), rankOf(b)),
		cmp.Compare(number(a), number(b)),
		cmp.Compare(x.GetSeconds(), y.GetSeconds()),
		cmp.Compare(x.GetNanos()/1000, y.GetNanos()/1000),
		strings.Compare(a.GetStringValue(), b.GetStringValue()),
		strings.Compare(a.GetReferenceValue(), b.GetReferenceValue()),
	)
}

func mapValue(fields map[string]*pb.Value) *pb.Value {
	return &pb.Value{ValueType: &pb.Value_MapValue{MapValue: &pb.MapValue{Fields: fields}}}
}
