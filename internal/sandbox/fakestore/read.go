package fakestore

import (
	"context"
	"maps"
	"slices"
	"strings"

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
		picked, err := parseMask(req.GetMask())
		if err != nil {
			return nil, err
		}
		names := slices.Compact(slices.Sorted(slices.Values(req.GetDocuments())))
		var locks []lock
		for _, name := range names {
			if err := checkDocumentIn(req.GetDatabase(), name); err != nil {
				return nil, err
			}
			locks = append(locks, lock{name: name})
		}
		data, err := e.s.view(req, locks...)
		if err != nil {
			return nil, err
		}
		now := e.s.stamp()
		var replies []*pb.BatchGetDocumentsResponse
		for _, name := range names {
			reply := &pb.BatchGetDocumentsResponse{ReadTime: now, Result: &pb.BatchGetDocumentsResponse_Missing{Missing: name}}
			if doc := data.get(name); doc != nil {
				reply.Result = &pb.BatchGetDocumentsResponse_Found{Found: picked.apply(doc)}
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
		data, err := e.s.view(req, collectionLock(q.collection, false))
		if err != nil {
			return nil, err
		}
		docs, now := q.run(data), e.s.stamp()
		e.bill(max(1, len(docs)), 0)
		var replies []*pb.RunQueryResponse
		if len(docs) <= q.offset {
			return append(replies, &pb.RunQueryResponse{ReadTime: now}), nil
		}
		for _, doc := range docs[q.offset:] {
			replies = append(replies, &pb.RunQueryResponse{Document: q.mask.apply(doc), ReadTime: now})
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
		data, err := e.s.view(req, collectionLock(q.collection, false))
		if err != nil {
			return nil, err
		}
		matches := len(q.run(data))
		result := &pb.AggregationResult{AggregateFields: map[string]*pb.Value{}}
		for _, aggregation := range req.GetStructuredAggregationQuery().GetAggregations() {
			if aggregation.GetCount() == nil {
				return nil, unserved("aggregations other than count")
			}
			count := int64(max(0, matches-q.offset))
			if upTo := aggregation.GetCount().GetUpTo(); upTo != nil {
				count = min(count, upTo.GetValue())
			}
			result.AggregateFields[aggregation.GetAlias()] = integerValue(count)
		}
		const entriesPerRead = 1000
		e.bill(max(1, (matches+entriesPerRead-1)/entriesPerRead), 0)
		return []*pb.RunAggregationQueryResponse{{Result: result, ReadTime: e.s.stamp()}}, nil
	})
}

func (e *endpoint) ListDocuments(_ context.Context, req *pb.ListDocumentsRequest) (*pb.ListDocumentsResponse, error) {
	return serve(e, "ListDocuments", func() (*pb.ListDocumentsResponse, error) {
		if req.GetOrderBy() != "" {
			return nil, unserved("ordered lists; use a query")
		}
		path, err := collectionPath(req.GetParent(), req.GetCollectionId())
		if err != nil {
			return nil, err
		}
		picked, err := parseMask(req.GetMask())
		if err != nil {
			return nil, err
		}
		data, err := e.s.view(req, collectionLock(path, false))
		if err != nil {
			return nil, err
		}
		size := 300
		if req.GetPageSize() > 0 {
			size = min(size, int(req.GetPageSize()))
		}
		docs := data.page(path, req.GetPageToken(), size+1)
		if req.GetShowMissing() {
			docs = slices.Concat(docs, data.missingParents(path, req.GetPageToken()))
			slices.SortFunc(docs, func(a, b *pb.Document) int { return strings.Compare(a.GetName(), b.GetName()) })
		}
		reply := &pb.ListDocumentsResponse{}
		if len(docs) > size {
			docs, reply.NextPageToken = docs[:size], docs[size-1].GetName()
		}
		for _, doc := range docs {
			reply.Documents = append(reply.Documents, picked.apply(doc))
		}
		e.bill(max(1, len(docs)), 0)
		return reply, nil
	})
}

// page returns up to size documents of a collection whose names follow after.
func (cs collections) page(path, after string, size int) []*pb.Document {
	var docs []*pb.Document
	if c := cs[path]; c != nil {
		c.byName.AscendGreaterOrEqual(entry{follows: func(e entry) bool { return e.doc.GetName() <= after }}, func(e entry) bool {
			docs = append(docs, e.doc)
			return len(docs) < size
		})
	}
	return docs
}

// missingParents returns the documents of a collection that do not exist, yet have subcollections.
func (cs collections) missingParents(path, after string) []*pb.Document {
	missing := map[string]*pb.Document{}
	for other := range cs {
		if rest, ok := strings.CutPrefix(other, path+"/"); ok {
			id, _, _ := strings.Cut(rest, "/")
			if name := path + "/" + id; name > after && cs.get(name) == nil {
				missing[name] = &pb.Document{Name: name}
			}
		}
	}
	return slices.Collect(maps.Values(missing))
}
