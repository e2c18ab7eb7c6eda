package platform

import (
	"errors"
	"io"
	"path"

	pb "cloud.google.com/go/firestore/apiv1/firestorepb"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/holdfast/holdfast/internal/sandbox/fakestore"
)

// storeMeter is a proxy in front of Google's Firestore emulator, which counts as fakestore does.
type storeMeter struct {
	fakestore.Meter
	store *grpc.ClientConn
}

func (m *storeMeter) forward(_ any, caller grpc.ServerStream) error {
	name, _ := grpc.MethodFromServerStream(caller)
	method := pb.File_google_firestore_v1_firestore_proto.Services().ByName("Firestore").Methods().ByName(protoreflect.Name(path.Base(name)))
	if method == nil || method.IsStreamingClient() {
		return status.Errorf(codes.Unimplemented, "the sandbox does not carry %s for the functions", name)
	}
	replyType, err := protoregistry.GlobalTypes.FindMessageByName(method.Output().FullName())
	if err != nil {
		return err
	}
	m.CountCall()
	headers, _ := metadata.FromIncomingContext(caller.Context())
	call, err := m.store.NewStream(metadata.NewOutgoingContext(caller.Context(), headers), &grpc.StreamDesc{ServerStreams: true}, name)
	if err != nil {
		return err
	}
	var request emptypb.Empty // it keeps the fields that it does not know
	if err := caller.RecvMsg(&request); err != nil {
		return err
	}
	_ = call.SendMsg(&request) // RecvMsg gives the reason for a failure
	reads := 0
	for {
		reply := replyType.New().Interface()
		if err := call.RecvMsg(reply); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		read, written := documentsIn(reply)
		m.Bill(read, written)
		reads += read
		if err := caller.SendMsg(reply); err != nil {
			return err
		}
	}
	if reads == 0 && method.Name() == "RunQuery" {
		m.Bill(1, 0) // a query that finds nothing is billed too
	}
	return nil
}

func documentsIn(reply proto.Message) (reads, writes int) {
	switch reply := reply.(type) {
	case *pb.CommitResponse:
		writes = len(reply.GetWriteResults())
	case *pb.BatchGetDocumentsResponse:
		if reply.GetResult() != nil {
			reads = 1
		}
	case *pb.RunQueryResponse:
		if reply.GetDocument() != nil {
			reads = 1
		}
	case *pb.RunAggregationQueryResponse, *pb.Document:
		reads = 1
	}
	return reads, writes
}
