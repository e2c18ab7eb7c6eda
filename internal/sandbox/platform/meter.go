package platform

import (
	"errors"
	"io"
	"math"
	"path"
	"sync/atomic"

	pb "cloud.google.com/go/firestore/apiv1/firestorepb"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/holdfast/holdfast/internal/sandbox/fakeapi"
)

// storeMeter is a proxy before Google's Firestore emulator, which counts as fakestore does.
type storeMeter struct {
	store                *grpc.ClientConn
	calls, reads, writes atomic.Int64
}

func (m *storeMeter) Calls() int { return int(m.calls.Load()) }

func (m *storeMeter) Usage() (reads, writes int) { return int(m.reads.Load()), int(m.writes.Load()) }

func (m *storeMeter) listen() (addr string, stop func(), err error) {
	g := fakeapi.NewGRPCServer(math.MaxInt32, grpc.UnknownServiceHandler(m.forward))
	addr, err = fakeapi.Listen(g)
	return addr, g.Stop, err
}

var firestoreMethods = pb.File_google_firestore_v1_firestore_proto.Services().ByName("Firestore").Methods()

func (m *storeMeter) forward(_ any, caller grpc.ServerStream) error {
	name, _ := grpc.MethodFromServerStream(caller)
	method := firestoreMethods.ByName(protoreflect.Name(path.Base(name)))
	if method == nil || method.IsStreamingClient() {
		return status.Errorf(codes.Unimplemented, "the sandbox does not carry %s for the functions", name)
	}
	replyType, err := protoregistry.GlobalTypes.FindMessageByName(method.Output().FullName())
	if err != nil {
		return err
	}
	m.calls.Add(1)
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
		reads += m.bill(reply)
		if err := caller.SendMsg(reply); err != nil {
			return err
		}
	}
	if reads == 0 && method.Name() == "RunQuery" {
		m.reads.Add(1) // a query that finds nothing is billed too
	}
	return nil
}

func (m *storeMeter) bill(reply proto.Message) (reads int) {
	switch reply := reply.(type) {
	case *pb.CommitResponse:
		m.writes.Add(int64(len(reply.GetWriteResults())))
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
	m.reads.Add(int64(reads))
	return reads
}
