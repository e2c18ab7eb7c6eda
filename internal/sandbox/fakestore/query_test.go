package fakestore_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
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

func TestQueries(t *testing.T) {
	ctx, client := t.Context(), overTheWire(t, newServer())
	c := client.Collection("c")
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
		"null":                  {c.Where("n", "==", nil), "e"},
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
		"offset":                {c.Offset(2).Limit(2), "cd"},
		"last":                  {c.OrderBy("n", firestore.Asc).LimitToLast(2), "cd"},
		"after a document":      {c.OrderBy("n", firestore.Asc).StartAfter(must(c.Doc("a").Get(ctx))), "cd"},
		"range of ids":          {c.Where(firestore.DocumentID, ">", c.Doc("a")).Where("team", "==", "x"), "d"},
		"cursor on ids":         {c.OrderBy(firestore.DocumentID, firestore.Asc).StartAt("b").EndBefore("d"), "bc"},
	} {
		if got := ids(t, tc.query); got != tc.want {
			t.Errorf("%s: got %q, want %q", name, got, tc.want)
		}
	}

	if got := must(c.Select("team").Limit(1).Documents(ctx).GetAll())[0].Data(); len(got) != 1 || got["team"] != "x" {
		t.Errorf("select gave %v", got)
	}
	threes := c.Where("n", "==", 3)
	if got := must(threes.NewAggregationQuery().WithCount("n").Get(ctx)).Data()["n"]; got != int64(2) {
		t.Errorf("count gave %v, want 2", got)
	}
}

func TestListsEveryPageAndMissingParents(t *testing.T) {
	ctx, client := t.Context(), inProcess(t, newServer())
	for i := range 400 {
		must(client.Doc(fmt.Sprint("c/", i)).Set(ctx, fields{}))
	}
	must(client.Doc("c/parent/sub/child").Set(ctx, fields{}))
	if refs := must(client.Collection("c").DocumentRefs(ctx).GetAll()); len(refs) != 401 || refs[400].ID != "parent" {
		t.Errorf("listed %d documents, want 400 and then the parent", len(refs))
	}
}

func TestValuesSortAsInFirestore(t *testing.T) {
	client := overTheWire(t, newServer())
	ascending := []any{
		nil, false, true, math.NaN(), math.Inf(-1), 1, 1.5, float64(1 << 53), 1<<53 + 1, time.Unix(1, 0), "Z", "a", []byte("a"),
		client.Doc("c/a/c/a"), client.Doc("c/a-"), []int{1}, []int{1, 0}, []int{2}, fields{"a": 2}, fields{"b": 1},
	}
	want := ""
	for i, v := range ascending {
		id := string(rune('z' - i))
		want += id
		must(client.Collection("c").Doc(id).Set(t.Context(), fields{"v": v}))
	}
	if got := ids(t, client.Collection("c").OrderBy("v", firestore.Asc)); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestRefusesQueriesThatNeedACompositeIndex(t *testing.T) {
	c := overTheWire(t, newServer()).Collection("c")
	for name, q := range map[string]firestore.Query{
		"equality and range": c.Where("a", "==", 1).Where("b", "<", 1),
		"equality and order": c.Where("a", "==", 1).OrderBy("b", firestore.Asc),
		"two ranges":         c.Where("a", ">", 1).Where("b", "<", 1),
		"two orders":         c.OrderBy("a", firestore.Asc).OrderBy("b", firestore.Asc),
		"ids descending":     c.OrderBy(firestore.DocumentID, firestore.Desc),
	} {
		wantCode(t, name, errOf(q.Documents(t.Context()).GetAll()), codes.FailedPrecondition)
	}
	wantCode(t, "31 values", errOf(c.Where("a", "in", make([]int, 31)).Documents(t.Context()).GetAll()), codes.InvalidArgument)
}

func TestIndexesAgreeWithAPlainMapThroughRandomWrites(t *testing.T) {
	ctx, c := t.Context(), inProcess(t, newServer()).Collection("c")
	random, model := rand.New(rand.NewPCG(1, 2)), map[string]int{}
	for range 1000 {
		id, n := fmt.Sprintf("%03d ", random.IntN(200)), random.IntN(20)
		if random.IntN(4) == 0 {
			delete(model, id)
			must(c.Doc(id).Delete(ctx))
		} else {
			model[id] = n
			must(c.Doc(id).Set(ctx, fields{"n": n}))
		}
		low, high, skip, limit := random.IntN(20), random.IntN(20), random.IntN(20), 1+random.IntN(30)
		direction, sign := firestore.Asc, 1
		if random.IntN(2) == 0 {
			direction, sign = firestore.Desc, -1
		}
		var want []string
		for id, n := range model {
			if n >= low && n < high && sign*n > sign*skip {
				want = append(want, id)
			}
		}
		slices.SortFunc(want, func(a, b string) int { return sign * cmp.Or(model[a]-model[b], cmp.Compare(a, b)) })
		got := ids(t, c.Where("n", ">=", low).Where("n", "<", high).OrderBy("n", direction).StartAfter(skip).Limit(limit))
		if want := strings.Join(want[:min(limit, len(want))], ""); got != want {
			t.Fatalf("%d <= n < %d, direction %d, after %d: got %s, want %s", low, high, sign, skip, got, want)
		}
	}
}

func BenchmarkQueryAmong100000(b *testing.B) {
	c := inProcess(b, newServer()).Collection("c")
	for i := range 100_000 {
		must(c.Doc(fmt.Sprint(i)).Set(b.Context(), fields{"n": i, "kind": "same"}))
	}
	for name, q := range map[string]firestore.Query{
		"equalities": c.Where("kind", "==", "same").Where("n", "==", 77_777),
		"in":         c.Where("n", "in", []int{5, 99_999}),
		"range":      c.Where("n", ">", 50_000).Limit(2),
	} {
		ids(b, q) // builds the index
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				ids(b, q)
			}
		})
	}
}
