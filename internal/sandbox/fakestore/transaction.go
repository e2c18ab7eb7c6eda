package fakestore

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"time"

	pb "cloud.google.com/go/firestore/apiv1/firestorepb"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/timestamppb"
)

const transactionLifetime = 270 * time.Second

var (
	errContention    = status.Error(codes.Aborted, "the transaction was aborted: what it read has since changed")
	errNoTransaction = status.Error(codes.Aborted, "the referenced transaction has expired or is no longer valid")
	errPastRead      = unserved("reads at a past time")
)

// transaction may commit only if each of its reads would still give the same
// answer, which makes it equal to running whole at the instant of its commit.
type transaction struct {
	expires  time.Time
	snapshot collections // set if it is read-only
	reads    []func() (unchanged bool)
}

func (s *Server) begin(opts *pb.TransactionOptions) ([]byte, error) {
	if opts.GetReadOnly().GetReadTime() != nil {
		return nil, errPastRead
	}
	now := s.stamp().AsTime()
	maps.DeleteFunc(s.transactions, func(_ string, tx *transaction) bool { return now.After(tx.expires) })
	tx := &transaction{expires: now.Add(transactionLifetime)}
	if opts.GetReadOnly() != nil {
		tx.snapshot = s.data.snapshot()
	}
	s.lastTransaction++
	id := strconv.Itoa(s.lastTransaction)
	s.transactions[id] = tx
	return []byte(id), nil
}

func (s *Server) transaction(id []byte, now *timestamppb.Timestamp) (*transaction, error) {
	tx := s.transactions[string(id)]
	if tx == nil || now.AsTime().After(tx.expires) {
		return nil, errNoTransaction
	}
	return tx, nil
}

// finish ends a transaction, and reports whether it may commit that many writes.
func (s *Server) finish(id []byte, writes int, now *timestamppb.Timestamp) error {
	tx, err := s.transaction(id, now)
	if err != nil {
		return err
	}
	delete(s.transactions, string(id))
	if tx.snapshot != nil && writes > 0 {
		return invalid("a read-only transaction cannot write")
	}
	for _, unchanged := range tx.reads {
		if !unchanged() {
			return errContention
		}
	}
	return nil
}

func (e *endpoint) BeginTransaction(_ context.Context, req *pb.BeginTransactionRequest) (*pb.BeginTransactionResponse, error) {
	return serve(e, "BeginTransaction", func() (*pb.BeginTransactionResponse, error) {
		id, err := e.s.begin(req.GetOptions())
		return &pb.BeginTransactionResponse{Transaction: id}, err
	})
}

func (e *endpoint) Rollback(_ context.Context, req *pb.RollbackRequest) (*emptypb.Empty, error) {
	return serve(e, "Rollback", func() (*emptypb.Empty, error) {
		delete(e.s.transactions, string(req.GetTransaction()))
		return &emptypb.Empty{}, nil
	})
}

// view is what one read request sees.
type view struct {
	data collections
	time *timestamppb.Timestamp
	tx   *transaction // set if the reads must be checked at commit
}

type readRequest interface {
	GetTransaction() []byte
	GetReadTime() *timestamppb.Timestamp
}

func (s *Server) view(req readRequest) (*view, error) {
	if req.GetReadTime() != nil {
		return nil, errPastRead
	}
	v, id := &view{data: s.data, time: s.stamp()}, req.GetTransaction()
	if r, ok := req.(interface{ GetNewTransaction() *pb.TransactionOptions }); ok && r.GetNewTransaction() != nil {
		return nil, unserved("transactions begun by a read")
	}
	if len(id) == 0 {
		return v, nil
	}
	tx, err := s.transaction(id, v.time)
	if err != nil {
		return nil, err
	}
	if tx.snapshot != nil {
		v.data = tx.snapshot
	} else {
		v.tx = tx
	}
	return v, nil
}

func (v *view) get(name string) *pb.Document {
	doc := v.data.get(name)
	if v.tx != nil {
		v.tx.reads = append(v.tx.reads, func() bool { return v.data.get(name) == doc })
	}
	return doc
}

// list runs a search, and runs it again at commit so that phantoms are caught.
func (v *view) list(search func(collections) []*pb.Document) []*pb.Document {
	docs := search(v.data)
	if v.tx != nil {
		v.tx.reads = append(v.tx.reads, func() bool { return slices.Equal(search(v.data), docs) })
	}
	return docs
}
