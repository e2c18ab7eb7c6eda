package fakestore_test

import (
	"strings"
	"testing"
	"time"

	"cloud.google.com/go/firestore"
	"github.com/google/go-cmp/cmp"
	"google.golang.org/api/option"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"

	"github.com/holdfast/holdfast/internal/sandbox/fakestore"
)

type fields = map[string]any

// must unwraps a call that is only a test's setup.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func dial(t testing.TB, s *fakestore.Server, metered bool) *grpc.ClientConn {
	t.Helper()
	addr, stop, err := s.Listen(metered)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(stop)
	return must(grpc.NewClient("passthrough:///"+addr, grpc.WithTransportCredentials(insecure.NewCredentials())))
}

func clientOn(t testing.TB, conn *grpc.ClientConn) *firestore.Client {
	client := must(firestore.NewClientWithDatabase(t.Context(), "p", "named", option.WithGRPCConn(conn)))
	t.Cleanup(func() { _ = client.Close() })
	return client
}

func overTheWire(t testing.TB, s *fakestore.Server) *firestore.Client {
	return clientOn(t, dial(t, s, true))
}

func inProcess(t testing.TB, s *fakestore.Server) *firestore.Client {
	return clientOn(t, must(grpc.NewClient("passthrough:///fakestore", s.DialOptions()...)))
}

func newServer() *fakestore.Server { return fakestore.New(fakestore.Options{}) }

func wantCode(t *testing.T, what string, err error, want codes.Code) {
	t.Helper()
	if status.Code(err) != want {
		t.Errorf("%s: got %v, want %v", what, err, want)
	}
}

func batch(client *firestore.Client) *firestore.WriteBatch { //nolint:staticcheck // the client's only atomic commit outside a transaction
	return client.Batch() //nolint:staticcheck // as above
}

func errOf[T any](_ T, err error) error { return err }

func TestPreconditionsGuardAnAtomicCommit(t *testing.T) {
	for name, connect := range map[string]func(testing.TB, *fakestore.Server) *firestore.Client{"wire": overTheWire, "in process": inProcess} {
		t.Run(name, func(t *testing.T) {
			ctx, client := t.Context(), connect(t, fakestore.New(fakestore.Options{Now: func() time.Time { return time.Unix(1e9, 0) }}))
			doc, other := client.Doc("c/a"), client.Doc("c/b")
			stale := firestore.LastUpdateTime(must(doc.Create(ctx, fields{"n": 1})).UpdateTime)
			fresh := firestore.LastUpdateTime(must(doc.Set(ctx, fields{"n": 2})).UpdateTime)
			update := []firestore.Update{{Path: "n", Value: 3}}

			wantCode(t, "second create", errOf(doc.Create(ctx, fields{})), codes.AlreadyExists)
			wantCode(t, "update of nothing", errOf(other.Update(ctx, update)), codes.NotFound)
			wantCode(t, "stale update", errOf(doc.Update(ctx, update, stale)), codes.FailedPrecondition)
			wantCode(t, "stale delete", errOf(doc.Delete(ctx, stale)), codes.FailedPrecondition)
			wantCode(t, "batch", errOf(client.Batch().Set(other, fields{}).Create(doc, fields{}).Commit(ctx)), codes.AlreadyExists) //nolint:staticcheck // a commit outside a transaction
			wantCode(t, "the batch's first write", errOf(other.Get(ctx)), codes.NotFound)
			wantCode(t, "fresh delete", errOf(doc.Delete(ctx, fresh)), codes.OK)
			wantCode(t, "deleted", errOf(doc.Get(ctx)), codes.NotFound)
		})
	}
}

func TestMasksAndTransforms(t *testing.T) {
	now := time.Date(2027, 1, 4, 12, 0, 0, 0, time.UTC)
	ctx, client := t.Context(), overTheWire(t, fakestore.New(fakestore.Options{Now: func() time.Time { return now }}))
	doc := client.Doc("c/a")
	must(doc.Set(ctx, fields{"replaced": true}))
	must(doc.Set(ctx, fields{"n": 1, "hi": 5, "lo": 5, "add": []int{1}, "cut": []int{1, 2}, "m": fields{"keep": 1, "drop": 2}}))
	written := must(doc.Update(ctx, []firestore.Update{
		{Path: "n", Value: firestore.Increment(2)},
		{Path: "hi", Value: firestore.FieldTransformMaximum(7)},
		{Path: "lo", Value: firestore.FieldTransformMinimum(7)},
		{Path: "add", Value: firestore.ArrayUnion(1.0, 2)},
		{Path: "cut", Value: firestore.ArrayRemove(1)},
		{Path: "m.drop", Value: firestore.Delete},
		{FieldPath: []string{"m", "a.b`c"}, Value: now.Add(1999)},
		{Path: "at", Value: firestore.ServerTimestamp},
	}))
	want := fields{
		"n": int64(3), "hi": int64(7), "lo": int64(5), "add": []any{int64(1), int64(2)}, "cut": []any{int64(2)},
		"m": fields{"keep": int64(1), "a.b`c": now.Add(1000)}, "at": written.UpdateTime,
	}
	if diff := cmp.Diff(want, must(doc.Get(ctx)).Data()); diff != "" {
		t.Error(diff)
	}
}

func TestAWriteThatChangesNothingIsSilent(t *testing.T) {
	var seen [][2]bool
	ctx, client := t.Context(), overTheWire(t, fakestore.New(fakestore.Options{OnChange: func(c fakestore.Change) {
		seen = append(seen, [2]bool{c.Old != nil, c.New != nil})
	}}))
	doc := client.Doc("c/a")
	first, again := must(doc.Set(ctx, fields{"n": 1})), must(doc.Set(ctx, fields{"n": 1}))
	if !again.UpdateTime.Equal(first.UpdateTime) {
		t.Errorf("update time moved from %v to %v", first.UpdateTime, again.UpdateTime)
	}
	must(doc.Set(ctx, fields{"n": 1.0}))
	must(doc.Delete(ctx))
	must(doc.Delete(ctx))
	if diff := cmp.Diff([][2]bool{{false, true}, {true, true}, {true, false}}, seen); diff != "" {
		t.Error(diff)
	}
}

func TestRefusesWhatFirestoreRefuses(t *testing.T) {
	nested := func(levels int) (v any) {
		for range levels {
			v = fields{"k": v}
		}
		return v
	}
	client := overTheWire(t, newServer())
	for name, c := range map[string]struct {
		id   string
		data any
		want codes.Code
	}{
		"reserved id":    {"__a__", fields{}, codes.InvalidArgument},
		"dots as id":     {"..", fields{}, codes.InvalidArgument},
		"long id":        {strings.Repeat("x", 1501), fields{}, codes.InvalidArgument},
		"longest id":     {strings.Repeat("x", 1500), fields{}, codes.OK},
		"reserved field": {"a", fields{"m": fields{"__k__": 1}}, codes.InvalidArgument},
		"nested array":   {"a", fields{"a": [][]int{{1}}}, codes.InvalidArgument},
		"too large":      {"a", fields{"s": strings.Repeat("x", 1<<20)}, codes.InvalidArgument},
		"large":          {"a", fields{"s": strings.Repeat("x", 1<<20-100)}, codes.OK},
		"too deep":       {"a", nested(21), codes.InvalidArgument},
		"deep":           {"a", nested(20), codes.OK},
	} {
		wantCode(t, name, errOf(client.Collection("c").Doc(c.id).Set(t.Context(), c.data)), c.want)
	}
}

func TestOnlyAMeteredEndpointIsBilledAndFails(t *testing.T) {
	ctx, s := t.Context(), newServer()
	metered, free := overTheWire(t, s), clientOn(t, dial(t, s, false))
	must(free.Doc("c/a").Set(ctx, fields{"token": []byte("raw\"bytes")}))
	must(metered.Doc("c/b").Set(ctx, fields{}))
	must(metered.GetAll(ctx, []*firestore.DocumentRef{metered.Doc("c/a"), metered.Doc("c/absent")}))
	must(metered.Collection("c").Documents(ctx).GetAll())
	must(metered.Collection("empty").Documents(ctx).GetAll())
	must(metered.Collection("c").NewAggregationQuery().WithCount("n").Get(ctx))

	s.SetFault(func(method string) error { return status.Error(codes.PermissionDenied, method) })
	wantCode(t, "metered write", errOf(metered.Doc("c/lost").Set(ctx, fields{})), codes.PermissionDenied)
	wantCode(t, "metered read", errOf(metered.Doc("c/a").Get(ctx)), codes.PermissionDenied)
	wantCode(t, "free read", errOf(free.Doc("c/lost").Get(ctx)), codes.NotFound)
	if reads, writes := s.Usage(); reads != 2+2+1+1 || writes != 1 {
		t.Errorf("usage is %d reads and %d writes, want 6 and 1", reads, writes)
	}
	if calls := s.Calls(); calls != 5+2 {
		t.Errorf("%d calls, want the 5 served and the 2 refused", calls)
	}
	if dump := s.Dump(); !strings.Contains(dump, `raw"bytes`) || !strings.Contains(dump, "documents/c/b") {
		t.Errorf("incomplete dump:\n%s", dump)
	}
}
