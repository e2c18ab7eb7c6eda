package fakestore

import (
	"slices"

	pb "cloud.google.com/go/firestore/apiv1/firestorepb"
)

// stream serves a call whose replies are gathered under the lock and sent outside it.
func stream[T any](e *endpoint, method string, send func(T) error, call func() ([]T, error)) error {
	replies, err := serve(e, method, call)
	if err != nil {
		return err
	}
	for _, reply := range replies {
		if err := send(reply); err != nil {
			return err
		}
	}
	return nil
}

func (e *endpoint) BatchGetDocuments(req *pb.BatchGetDocumentsRequest, out pb.Firestore_BatchGetDocumentsServer) error {
	return stream(e, "BatchGetDocuments", out.Send, func() ([]*pb.BatchGetDocumentsResponse, error) {
		if req.GetMask() != nil {
			return nil, unserved("masks on reads by id")
		}
		names := slices.Compact(slices.Sorted(slices.Values(req.GetDocuments())))
		var locks []lock
		for _, name := range names {
			if err := checkDocumentIn(req.GetDatabase(), name); err != nil {
				return nil, err
			}
			locks = append(locks, lock{name: name})
		}
		if err := e.s.lockRead(req, locks...); err != nil {
			return nil, err
		}
		now := e.s.nextTimestamp()
		var replies []*pb.BatchGetDocumentsResponse
		for _, name := range names {
			reply := &pb.BatchGetDocumentsResponse{ReadTime: now, Result: &pb.BatchGetDocumentsResponse_Missing{Missing: name}}
			if doc := e.s.data.get(name); doc != nil {
				reply.Result = &pb.BatchGetDocumentsResponse_Found{Found: doc}
			}
			replies = append(replies, reply)
		}
		e.bill(len(names), 0)
		return replies, nil
	})
}

func (e *endpoint) RunQuery(req *pb.RunQueryRequest, out pb.Firestore_RunQueryServer) error {
	return stream(e, "RunQuery", out.Send, func() ([]*pb.RunQueryResponse, error) {
		q, err := parseQuery(req.GetParent(), req.GetStructuredQuery())
		if err != nil {
			return nil, err
		}
		if err := e.s.lockRead(req, collectionLock(q.collection, false)); err != nil {
			return nil, err
		}
		docs, now := q.run(e.s.data), e.s.nextTimestamp()
		e.bill(max(1, len(docs)), 0)
		if len(docs) == 0 {
			return []*pb.RunQueryResponse{{ReadTime: now}}, nil
		}
		var replies []*pb.RunQueryResponse
		for _, doc := range docs {
			if q.namesOnly {
				doc = &pb.Document{Name: doc.GetName(), CreateTime: doc.GetCreateTime(), UpdateTime: doc.GetUpdateTime()}
			}
			replies = append(replies, &pb.RunQueryResponse{Document: doc, ReadTime: now})
		}
		return replies, nil
	})
}

func (e *endpoint) RunAggregationQuery(req *pb.RunAggregationQueryRequest, out pb.Firestore_RunAggregationQueryServer) error {
	return stream(e, "RunAggregationQuery", out.Send, func() ([]*pb.RunAggregationQueryResponse, error) {
		q, err := parseQuery(req.GetParent(), req.GetStructuredAggregationQuery().GetStructuredQuery())
		if err != nil {
			return nil, err
		}
		if err := e.s.lockRead(req, collectionLock(q.collection, false)); err != nil {
			return nil, err
		}
		matches := q.count(e.s.data)
		result := &pb.AggregationResult{AggregateFields: map[string]*pb.Value{}}
		for _, aggregation := range req.GetStructuredAggregationQuery().GetAggregations() {
			if aggregation.GetCount() == nil || aggregation.GetCount().GetUpTo() != nil {
				return nil, unserved("aggregations other than a whole count")
			}
			result.AggregateFields[aggregation.GetAlias()] = &pb.Value{ValueType: &pb.Value_IntegerValue{IntegerValue: int64(matches)}}
		}
		const entriesPerRead = 1000
		e.bill(max(1, (matches+entriesPerRead-1)/entriesPerRead), 0)
		return []*pb.RunAggregationQueryResponse{{Result: result, ReadTime: e.s.nextTimestamp()}}, nil
	})
}
