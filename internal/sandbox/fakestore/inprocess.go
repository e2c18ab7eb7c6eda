package fakestore

import (
	"context"
	"errors"
	"io"
	"net"
	"path"

	pb "cloud.google.com/go/firestore/apiv1/firestorepb"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
)

// DialOptions make a connection whose calls run on the caller's goroutine, with
// no socket. They are metered, and wait for locks like any other. Use them like this:
//
//	conn, err := grpc.NewClient("passthrough:///fakestore", server.DialOptions()...)
//	client, err := firestore.NewClient(ctx, project, option.WithGRPCConn(conn))
func (s *Server) DialOptions() []grpc.DialOption {
	e := &endpoint{s: s, metered: true}
	return []grpc.DialOption{
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithContextDialer(func(context.Context, string) (net.Conn, error) {
			return nil, errors.New("an in-process connection has no socket")
		}),
		grpc.WithChainUnaryInterceptor(e.callUnary),
		grpc.WithChainStreamInterceptor(e.callStream),
	}
}

func (e *endpoint) callUnary(ctx context.Context, method string, req, reply any, _ *grpc.ClientConn, _ grpc.UnaryInvoker, _ ...grpc.CallOption) error {
	if err := ctx.Err(); err != nil {
		return status.FromContextError(err).Err()
	}
	for _, m := range pb.Firestore_ServiceDesc.Methods {
		if m.MethodName == path.Base(method) {
			result, err := m.Handler(e, incoming(ctx), func(into any) error { return transfer(req, into) }, nil)
			if err != nil {
				return status.Convert(err).Err()
			}
			return transfer(result, reply)
		}
	}
	return unserved(method)
}

func (e *endpoint) callStream(ctx context.Context, _ *grpc.StreamDesc, _ *grpc.ClientConn, method string, _ grpc.Streamer, _ ...grpc.CallOption) (grpc.ClientStream, error) {
	if err := ctx.Err(); err != nil {
		return nil, status.FromContextError(err).Err()
	}
	for _, s := range pb.Firestore_ServiceDesc.Streams {
		if s.StreamName == path.Base(method) && !s.ClientStreams {
			return &clientStream{ctx: ctx, run: func(call *serverStream) error { return s.Handler(e, call) }}, nil
		}
	}
	return nil, unserved(method)
}

func incoming(ctx context.Context) context.Context {
	md, _ := metadata.FromOutgoingContext(ctx)
	return metadata.NewIncomingContext(ctx, md)
}

// transfer goes through the wire format, so the two sides share no memory and invalid UTF-8 is still refused.
func transfer(from, into any) error {
	wire, err := proto.Marshal(from.(proto.Message))
	if err == nil {
		err = proto.Unmarshal(wire, into.(proto.Message))
	}
	if err != nil {
		return status.Errorf(codes.Internal, "encode message: %v", err)
	}
	return nil
}

// clientStream runs the whole call when it is given the request, then plays back the replies.
type clientStream struct {
	ctx     context.Context
	run     func(*serverStream) error
	replies []any
	err     error
}

func (c *clientStream) SendMsg(req any) error {
	call := &serverStream{ctx: incoming(c.ctx), request: req}
	c.err = status.Convert(c.run(call)).Err()
	c.replies = call.replies
	return nil
}

func (c *clientStream) RecvMsg(into any) error {
	if c.err != nil {
		return c.err
	}
	if len(c.replies) == 0 {
		return io.EOF
	}
	next := c.replies[0]
	c.replies = c.replies[1:]
	return transfer(next, into)
}

func (c *clientStream) Context() context.Context   { return c.ctx }
func (*clientStream) Header() (metadata.MD, error) { return nil, nil }
func (*clientStream) Trailer() metadata.MD         { return nil }
func (*clientStream) CloseSend() error             { return nil }

type serverStream struct {
	ctx     context.Context
	request any
	replies []any
}

func (s *serverStream) SendMsg(reply any) error {
	s.replies = append(s.replies, reply)
	return nil
}

func (s *serverStream) RecvMsg(into any) error     { return transfer(s.request, into) }
func (s *serverStream) Context() context.Context   { return s.ctx }
func (*serverStream) SetHeader(metadata.MD) error  { return nil }
func (*serverStream) SendHeader(metadata.MD) error { return nil }
func (*serverStream) SetTrailer(metadata.MD)       {}
