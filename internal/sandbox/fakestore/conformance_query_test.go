package fakestore_test

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"cloud.google.com/go/firestore"
	"google.golang.org/grpc/codes"
)

func ids(t testing.TB, q firestore.Query) string {
	t.Helper()
	docs, err := q.Documents(t.Context()).GetAll()
	if err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	for _, doc := range docs {
		out.WriteString(doc.Ref.ID)
	}
	return out.String()
}

func queries(t *testing.T, db database) {
	ctx, c := t.Context(), db.Collection("c")
	for id, data := range map[string]fields{
		"a": {"n": 3, "team": "x", "tags": []string{"p", "q"}, "m": fields{"k": 1}},
		"b": {"n": 1.0, "team": "y", "tags": []string{"q", "q"}},
		"c": {"n": 3, "team": "y"},
		"d": {"n": "3", "team": "x"},
		"e": {"n": nil},
		"f": {"team": "z"},
	} {
		must(c.Doc(id).Set(ctx, data))
	}
	either := firestore.OrFilter{Filters: []firestore.EntityFilter{
		firestore.PropertyFilter{Path: "team", Operator: "==", Value: "x"}, firestore.PropertyFilter{Path: "n", Operator: "==", Value: 3},
	}}
	for name, tc := range map[string]struct {
		query firestore.Query
		want  string
	}{
		"all":                   {c.Query, "abcdef"},
		"integer equals double": {c.Where("n", "==", 1), "b"},
		"two equalities":        {c.Where("n", "==", 3).Where("team", "==", "y"), "c"},
		"nested field":          {c.Where("m.k", "==", 1), "a"},
		"range keeps its type":  {c.Where("n", "<=", 3), "bac"},
		"not equal":             {c.Where("n", "!=", 3), "bd"},
		"in":                    {c.Where("team", "in", []string{"z", "x"}).Limit(2), "ad"},
		"not in":                {c.Where("team", "not-in", []string{"z", "x"}), "bc"},
		"contains":              {c.Where("tags", "array-contains", "q"), "ab"},
		"contains any":          {c.Where("tags", "array-contains-any", []string{"p", "q"}), "ab"},
		"or":                    {c.WhereEntity(either), "acd"},
		"and of or":             {c.WhereEntity(either).Where("team", "==", "y"), "c"},
		"descending":            {c.OrderBy("n", firestore.Desc), "dcabe"},
		"last":                  {c.OrderBy("n", firestore.Asc).LimitToLast(2), "cd"},
		"after a document":      {c.OrderBy("n", firestore.Asc).StartAfter(must(c.Doc("a").Get(ctx))), "cd"},
		"cursor on ids":         {c.OrderBy(firestore.DocumentID, firestore.Asc).StartAt("b").Limit(2), "bc"},
	} {
		if got := ids(t, tc.query); got != tc.want {
			t.Errorf("%s: got %q, want %q", name, got, tc.want)
		}
	}

	if got := must(c.Select().Limit(1).Documents(ctx).GetAll())[0].Data(); len(got) != 0 {
		t.Errorf("select gave %v", got)
	}
}

func counts(t *testing.T, db database) {
	c := db.Collection("c")
	for i := range 5 {
		must(c.Doc(fmt.Sprint(i)).Set(t.Context(), fields{"n": i}))
	}
	for name, tc := range map[string]struct {
		query firestore.Query
		want  int64
	}{
		"all":           {c.Query, 5},
		"range":         {c.Where("n", ">", 2), 2},
		"in":            {c.Where("n", "in", []int{1, 4, 9}), 2},
		"limited":       {c.Limit(3), 3},
		"no collection": {db.Collection("none").Query, 0},
	} {
		if got := must(tc.query.NewAggregationQuery().WithCount("n").Get(t.Context())).Data()["n"]; got != tc.want {
			t.Errorf("%s: got %v, want %d", name, got, tc.want)
		}
	}
}

func valueOrder(t *testing.T, db database) {
	ascending := []any{
		nil, false, true, math.NaN(), math.Inf(-1), 1, 1.5, 2, time.Unix(1, 0), "Z", "a", []byte("a"),
		db.Doc("c/a"), db.Doc("c/b"), []int{1}, fields{"a": 2},
	}
	want := ""
	for i, v := range ascending {
		id := string(rune('z' - i))
		want += id
		must(db.Collection("c").Doc(id).Set(t.Context(), fields{"v": v}))
	}
	if got := ids(t, db.Collection("c").OrderBy("v", firestore.Asc)); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

// The emulator needs no composite indexes.
func compositeIndexes(t *testing.T, db database) {
	c := db.Collection("c")
	for name, q := range map[string]firestore.Query{
		"equality and range": c.Where("a", "==", 1).Where("b", "<", 1),
		"equality and order": c.Where("a", "==", 1).OrderBy("b", firestore.Asc),
		"two ranges":         c.Where("a", ">", 1).Where("b", "<", 1),
		"two orders":         c.OrderBy("a", firestore.Asc).OrderBy("b", firestore.Asc),
	} {
		wantCode(t, name, errOf(q.Documents(t.Context()).GetAll()), db.differs(codes.FailedPrecondition, codes.OK))
	}
	wantCode(t, "ids descending", errOf(c.OrderBy(firestore.DocumentID, firestore.Desc).Documents(t.Context()).GetAll()), codes.FailedPrecondition)
	wantCode(t, "31 values", errOf(c.Where("a", "in", make([]int, 31)).Documents(t.Context()).GetAll()), codes.InvalidArgument)
}
