package fakestore_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"cloud.google.com/go/firestore"
	pb "cloud.google.com/go/firestore/apiv1/firestorepb"
)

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
		equal := c.Where("n", "==", low)
		for _, q := range []firestore.Query{equal, equal.Limit(limit), equal.OrderBy(firestore.DocumentID, direction).StartAfter(id)} {
			counted := must(q.NewAggregationQuery().WithCount("n").Get(ctx))["n"].(*pb.Value).GetIntegerValue()
			if found := len(must(q.Documents(ctx).GetAll())); int(counted) != found {
				t.Fatalf("n == %d: counted %d, and found %d", low, counted, found)
			}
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
