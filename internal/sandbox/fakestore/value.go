package fakestore

import (
	"bytes"
	"cmp"
	"maps"
	"math"
	"math/big"
	"slices"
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

// compare orders any two values as Firestore does.
func compare(a, b *pb.Value) int {
	r := rankOf(a)
	if c := cmp.Compare(r, rankOf(b)); c != 0 {
		return c
	}
	switch r {
	case rankBool:
		return compareBools(a.GetBooleanValue(), b.GetBooleanValue())
	case rankNumber:
		return compareNumbers(a, b)
	case rankTimestamp:
		x, y := a.GetTimestampValue(), b.GetTimestampValue()
		return cmp.Or(cmp.Compare(x.GetSeconds(), y.GetSeconds()), cmp.Compare(x.GetNanos()/1000, y.GetNanos()/1000))
	case rankString:
		return strings.Compare(a.GetStringValue(), b.GetStringValue())
	case rankBytes:
		return bytes.Compare(a.GetBytesValue(), b.GetBytesValue())
	case rankReference:
		return slices.Compare(strings.Split(a.GetReferenceValue(), "/"), strings.Split(b.GetReferenceValue(), "/"))
	case rankGeoPoint:
		x, y := a.GetGeoPointValue(), b.GetGeoPointValue()
		return cmp.Or(cmp.Compare(x.GetLatitude(), y.GetLatitude()), cmp.Compare(x.GetLongitude(), y.GetLongitude()))
	case rankArray:
		return slices.CompareFunc(a.GetArrayValue().GetValues(), b.GetArrayValue().GetValues(), compare)
	case rankMap:
		return compareMaps(a.GetMapValue().GetFields(), b.GetMapValue().GetFields())
	}
	return 0
}

func compareBools(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	}
	return -1
}

// compareNumbers is exact, although not every integer fits in a double.
func compareNumbers(a, b *pb.Value) int {
	switch {
	case isInteger(a) && isInteger(b):
		return cmp.Compare(a.GetIntegerValue(), b.GetIntegerValue())
	case isInteger(a):
		return new(big.Float).SetInt64(a.GetIntegerValue()).Cmp(big.NewFloat(b.GetDoubleValue()))
	case isInteger(b):
		return -compareNumbers(b, a)
	}
	return cmp.Compare(a.GetDoubleValue(), b.GetDoubleValue())
}

func compareMaps(a, b map[string]*pb.Value) int {
	return slices.CompareFunc(slices.Sorted(maps.Keys(a)), slices.Sorted(maps.Keys(b)), func(x, y string) int {
		return cmp.Or(strings.Compare(x, y), compare(a[x], b[y]))
	})
}

func contains(values []*pb.Value, v *pb.Value) bool {
	return slices.ContainsFunc(values, func(other *pb.Value) bool { return compare(other, v) == 0 })
}

func isInteger(v *pb.Value) bool {
	_, ok := v.GetValueType().(*pb.Value_IntegerValue)
	return ok
}

func isNumber(v *pb.Value) bool {
	r := rankOf(v)
	return r == rankNumber || r == rankNaN
}

func integerValue(n int64) *pb.Value {
	return &pb.Value{ValueType: &pb.Value_IntegerValue{IntegerValue: n}}
}

func doubleValue(f float64) *pb.Value {
	return &pb.Value{ValueType: &pb.Value_DoubleValue{DoubleValue: f}}
}

func nullValue() *pb.Value {
	return &pb.Value{ValueType: &pb.Value_NullValue{}}
}

func arrayValue(values []*pb.Value) *pb.Value {
	return &pb.Value{ValueType: &pb.Value_ArrayValue{ArrayValue: &pb.ArrayValue{Values: values}}}
}

func mapValue(fields map[string]*pb.Value) *pb.Value {
	return &pb.Value{ValueType: &pb.Value_MapValue{MapValue: &pb.MapValue{Fields: fields}}}
}
