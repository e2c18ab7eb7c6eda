package fakestore

import (
	"cmp"
	"maps"

	pb "cloud.google.com/go/firestore/apiv1/firestorepb"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"
)

// applyWrite returns the document that w makes of old. Absent documents are nil.
func applyWrite(old *pb.Document, w *pb.Write, now *timestamppb.Timestamp) (*pb.Document, error) {
	if len(w.GetUpdateTransforms()) > 0 {
		return nil, unserved("field transforms")
	}
	if err := checkPrecondition(target(w), old, w.GetCurrentDocument()); err != nil || w.GetDelete() != "" {
		return nil, err
	}
	fields, err := updatedFields(old, w)
	if err != nil {
		return nil, err
	}
	doc := &pb.Document{Name: target(w), Fields: fields, CreateTime: cmp.Or(old.GetCreateTime(), now), UpdateTime: now}
	return doc, checkDocument(doc)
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
	given := w.GetUpdate().GetFields()
	truncateTimes(mapValue(given))
	if w.GetUpdateMask() == nil {
		return given, nil
	}
	fields := old.GetFields()
	for _, text := range w.GetUpdateMask().GetFieldPaths() {
		path, err := parsePath(text)
		if err != nil {
			return nil, err
		}
		fields = path.set(fields, path.get(given))
	}
	return fields, nil
}

func sameContent(a, b *pb.Document) bool {
	return a != nil && b != nil && maps.EqualFunc(a.GetFields(), b.GetFields(), func(x, y *pb.Value) bool { return proto.Equal(x, y) })
}
