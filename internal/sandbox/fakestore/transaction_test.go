package fakestore_test

import (
	"context"
	"testing"
	"time"

	"cloud.google.com/go/firestore"
	"google.golang.org/grpc/codes"

	"github.com/holdfast/holdfast/internal/sandbox/fakestore"
)

// once runs a transaction with no retry, so that an abort shows.
func once(ctx context.Context, client *firestore.Client, body func(*firestore.Transaction) error) error {
	return client.RunTransaction(ctx, func(_ context.Context, tx *firestore.Transaction) error { return body(tx) }, firestore.MaxAttempts(1))
}

func TestATransactionAbortsOnlyIfItsReadsChanged(t *testing.T) {
	for name, c := range map[string]struct {
		rival string
		n     int
		want  codes.Code
	}{
		"a document it read":          {"c/read", 2, codes.Aborted},
		"a document it found missing": {"c/missing", 2, codes.Aborted},
		"a phantom in its query":      {"c/new", 7, codes.Aborted},
		"a match that left its query": {"c/match", 2, codes.Aborted},
		"an unrelated document":       {"c/new", 2, codes.OK},
		"a write of the same content": {"c/read", 1, codes.OK},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ctx, client := t.Context(), overTheWire(t, newServer())
			must(client.Doc("c/read").Set(ctx, fields{"n": 1}))
			must(client.Doc("c/match").Set(ctx, fields{"n": 7}))
			err := once(ctx, client, func(tx *firestore.Transaction) error {
				must(tx.GetAll([]*firestore.DocumentRef{client.Doc("c/read"), client.Doc("c/missing")}))
				must(tx.Documents(client.Collection("c").Where("n", ">", 5)).GetAll())
				must(client.Doc(c.rival).Set(ctx, fields{"n": c.n}))
				return tx.Set(client.Doc("out/result"), fields{})
			})
			wantCode(t, "commit", err, c.want)
			if written := errOf(client.Doc("out/result").Get(ctx)) == nil; written != (c.want == codes.OK) {
				t.Errorf("written is %v after %v", written, err)
			}
		})
	}
}

func TestAReadOnlyTransactionSeesOneInstant(t *testing.T) {
	ctx, client := t.Context(), overTheWire(t, newServer())
	must(client.Doc("c/a").Set(ctx, fields{"n": 1}))
	ones := client.Collection("c").Where("n", "==", 1)
	must(ones.Documents(ctx).GetAll())
	err := client.RunTransaction(ctx, func(_ context.Context, tx *firestore.Transaction) error {
		must(client.Doc("c/a").Delete(ctx))
		if got := must(tx.Documents(ones).GetAll()); len(got) != 1 {
			t.Errorf("got %d documents, want the one that was there at the start", len(got))
		}
		return errOf(tx.Get(client.Doc("c/a")))
	}, firestore.ReadOnly)
	wantCode(t, "commit", err, codes.OK)
}

func TestATransactionExpires(t *testing.T) {
	t.Parallel()
	now := time.Unix(1e9, 0)
	client := inProcess(t, fakestore.New(fakestore.Options{Now: func() time.Time { return now }}))
	wantCode(t, "late commit", once(t.Context(), client, func(tx *firestore.Transaction) error {
		now = now.Add(5 * time.Minute)
		return tx.Set(client.Doc("c/a"), fields{})
	}), codes.Aborted)
}
