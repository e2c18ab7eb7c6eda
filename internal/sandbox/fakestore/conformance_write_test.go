package fakestore_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"cloud.google.com/go/firestore"
	pb "cloud.google.com/go/firestore/apiv1/firestorepb"
	"github.com/google/go-cmp/cmp"
	"google.golang.org/grpc/codes"
)

// write is a Create, an Update or, with neither, a Delete.
type write struct {
	path   string
	create fields
	update []firestore.Update
	only   []firestore.Precondition
}

func at(version time.Time) []firestore.Precondition {
	return []firestore.Precondition{firestore.LastUpdateTime(version)}
}

func setN(value any) []firestore.Update { return []firestore.Update{{Path: "n", Value: value}} }

func inBatch(t *testing.T, db database, writes ...write) error {
	b := batch(db.Client)
	for _, w := range writes {
		switch {
		case w.create != nil:
			b.Create(db.Doc(w.path), w.create)
		case w.update != nil:
			b.Update(db.Doc(w.path), w.update, w.only...)
		default:
			b.Delete(db.Doc(w.path), w.only...)
		}
	}
	return errOf(b.Commit(t.Context()))
}

// inTransaction reads none of the documents that it writes.
func inTransaction(t *testing.T, db database, writes ...write) error {
	return holding(t, db.Client, "other/read", func(tx *firestore.Transaction) {
		for _, w := range writes {
			switch {
			case w.create != nil:
				wantCode(t, w.path, tx.Create(db.Doc(w.path), w.create), codes.OK)
			case w.update != nil:
				wantCode(t, w.path, tx.Update(db.Doc(w.path), w.update, w.only...), codes.OK)
			default:
				wantCode(t, w.path, tx.Delete(db.Doc(w.path), w.only...), codes.OK)
			}
		}
	})
}

func preconditions(t *testing.T, db database) {
	for how, commit := range map[string]func(*testing.T, database, ...write) error{"batch": inBatch, "transaction": inTransaction} {
		put := func(id string) []firestore.Precondition {
			return at(must(db.Doc(how+id).Set(t.Context(), fields{"n": 1})).UpdateTime)
		}
		drop := func(id string) { must(db.Doc(how + id).Delete(t.Context())) }
		good := []write{
			{path: how + "/created", create: fields{"n": 2}},
			{path: how + "/updated", update: setN(2), only: put("/updated")},
			{path: how + "/deleted", only: put("/deleted")},
		}
		stale, gone, reborn := put("/moved"), put("/gone"), put("/reborn")
		must(db.Doc(how+"/moved").Set(t.Context(), fields{"n": 2}))
		drop("/gone")
		drop("/reborn")
		put("/reborn")
		for name, c := range map[string]struct {
			bad  write
			want codes.Code
		}{
			"create of what exists":          {write{path: "/moved", create: fields{}}, codes.AlreadyExists},
			"stale update":                   {write{path: "/moved", update: setN(3), only: stale}, codes.FailedPrecondition},
			"stale update that is no change": {write{path: "/moved", update: setN(2), only: stale}, codes.FailedPrecondition},
			"stale delete of an absent field": {
				write{path: "/moved", update: []firestore.Update{{Path: "absent", Value: firestore.Delete}}, only: stale}, codes.FailedPrecondition,
			},
			"stale delete":                 {write{path: "/moved", only: stale}, codes.FailedPrecondition},
			"update of the deleted":        {write{path: "/gone", update: setN(3), only: gone}, codes.FailedPrecondition},
			"delete of the deleted":        {write{path: "/gone", only: gone}, codes.FailedPrecondition},
			"update of the recreated":      {write{path: "/reborn", update: setN(3), only: reborn}, codes.FailedPrecondition},
			"update of what never was":     {write{path: "/never", update: setN(3), only: stale}, codes.FailedPrecondition},
			"update with no version":       {write{path: "/gone", update: setN(3)}, codes.NotFound},
			"delete that wants a document": {write{path: "/gone", only: []firestore.Precondition{firestore.Exists}}, codes.NotFound},
		} {
			c.bad.path = how + c.bad.path
			wantCode(t, how+": "+name, commit(t, db, good[0], good[1], good[2], c.bad), c.want)
		}
		// Their own preconditions would fail now, had any of the commits above let them through.
		wantCode(t, how+": all hold", commit(t, db, good...), codes.OK)
		wantN(t, db, how+"/created", 2)
		wantN(t, db, how+"/updated", 2)
		wantCode(t, how+": deleted", errOf(db.Doc(how+"/deleted").Get(t.Context())), codes.NotFound)
	}
}

func versions(t *testing.T, db database) {
	ctx, doc := t.Context(), db.Doc("c/a")
	version := must(doc.Create(ctx, fields{"n": 0})).UpdateTime
	for n := 1; n <= 5; n++ {
		next := must(batch(db.Client).Set(db.Doc("c/b"), fields{}).Update(doc, setN(n), at(version)...).Commit(ctx))[1].UpdateTime
		if read := must(doc.Get(ctx)).UpdateTime; !next.After(version) || !read.Equal(next) {
			t.Errorf("after %v the write gave %v, and a read %v", version, next, read)
		}
		version = next
	}
	wantCode(t, "delete", errOf(doc.Delete(ctx, at(version)...)), codes.OK)
}

func unchangingWrites(t *testing.T, db database) {
	ctx, doc := t.Context(), db.Doc("c/a")
	stored := fields{"n": int64(1), "m": fields{"a": "x", "b": "y", "c": "z"}}
	version := must(doc.Create(ctx, stored)).UpdateTime
	for name, update := range map[string]firestore.Update{
		"the present value":             {Path: "n", Value: 1},
		"the present map":               {Path: "m", Value: stored["m"]},
		"deleting an absent field":      {Path: "absent", Value: firestore.Delete},
		"deleting within an absent map": {Path: "absent.k", Value: firestore.Delete},
	} {
		// Beside a real change, so that the commit has a time of its own.
		results := must(batch(db.Client).Update(doc, []firestore.Update{update}, at(version)...).Set(db.Doc("c/b"), fields{"n": name}).Commit(ctx))
		wantCode(t, name+" in a transaction", inTransaction(t, db, write{path: "c/a", update: []firestore.Update{update}, only: at(version)}), codes.OK)
		read := must(doc.Get(ctx))
		if !results[0].UpdateTime.Equal(version) || !read.UpdateTime.Equal(version) || !cmp.Equal(read.Data(), stored) {
			t.Fatalf("%s: the write gave %v and a read %v of %v, want %v still", name, results[0].UpdateTime, read.UpdateTime, read.Data(), version)
		}
	}
}

func masks(t *testing.T, db database) {
	now := time.Date(2027, 1, 4, 12, 0, 0, 0, time.UTC)
	ctx, doc := t.Context(), db.Doc("c/a")
	must(doc.Set(ctx, fields{"replaced": true}))
	must(doc.Set(ctx, fields{"n": 1, "m": fields{"keep": 1, "drop": 2}}))
	must(doc.Update(ctx, []firestore.Update{
		{Path: "m.drop", Value: firestore.Delete},
		{FieldPath: []string{"m", "a.b`c"}, Value: now.Add(1999)},
	}))
	want := fields{"n": int64(1), "m": fields{"keep": int64(1), "a.b`c": now.Add(1000)}}
	if diff := cmp.Diff(want, must(doc.Get(ctx)).Data()); diff != "" {
		t.Error(diff)
	}
}

func documentLimits(t *testing.T, db database) {
	nested := func(levels int) (v any) {
		for range levels {
			v = fields{"k": v}
		}
		return v
	}
	for name, c := range map[string]struct {
		id   string
		data any
		want codes.Code
	}{
		"reserved id":      {"__a__", fields{}, codes.InvalidArgument},
		"dots as id":       {"..", fields{}, codes.InvalidArgument},
		"long id":          {strings.Repeat("x", 1501), fields{}, codes.InvalidArgument},
		"longest id":       {strings.Repeat("x", 1500), fields{}, codes.OK},
		"reserved field":   {"a", fields{"m": fields{"__k__": 1}}, codes.InvalidArgument},
		"nested array":     {"a", fields{"a": [][]int{{1}}}, codes.InvalidArgument},
		"too large":        {"a", fields{"s": strings.Repeat("x", 1<<20)}, codes.InvalidArgument},
		"too large in sum": {"a", fields{"s": strings.Repeat("x", 1<<19), "t": strings.Repeat("x", 1<<19)}, codes.InvalidArgument},
		"large":            {"a", fields{"s": strings.Repeat("x", 1<<20-100)}, codes.OK},
		"too deep":         {"a", nested(21), db.differs(codes.InvalidArgument, codes.OK)},
		"far too deep":     {"a", nested(22), codes.InvalidArgument},
		"deep":             {"a", nested(20), codes.OK},
	} {
		wantCode(t, name, errOf(db.Collection("c").Doc(c.id).Set(t.Context(), c.data)), c.want)
	}
}

func commitLimits(t *testing.T, db database) {
	many := batch(db.Client)
	for i := range 600 {
		many.Create(db.Doc(fmt.Sprint("many/", i)), fields{})
	}
	if results := must(many.Commit(t.Context())); len(results) != 600 {
		t.Errorf("%d results of 600 writes", len(results))
	}

	// The emulator takes only 4 MiB, where the service takes 10. This goes around
	// the client, which would retry the emulator's refusal for a minute.
	text := &pb.Value{ValueType: &pb.Value_StringValue{StringValue: strings.Repeat("x", 1e6)}}
	for megabytes, want := range map[int]codes.Code{
		4:  codes.OK,
		5:  db.differs(codes.OK, codes.ResourceExhausted),
		11: db.differs(codes.InvalidArgument, codes.ResourceExhausted),
	} {
		req := &pb.CommitRequest{}
		req.Database, _, _ = strings.Cut(db.Collection("c").Path, "/documents/")
		for i := range megabytes {
			doc := &pb.Document{Name: db.Doc(fmt.Sprint("large/", i)).Path, Fields: map[string]*pb.Value{"s": text}}
			req.Writes = append(req.Writes, &pb.Write{Operation: &pb.Write_Update{Update: doc}})
		}
		wantCode(t, fmt.Sprint(megabytes, " MB"), errOf(pb.NewFirestoreClient(db.conn).Commit(t.Context(), req)), want)
	}
}
