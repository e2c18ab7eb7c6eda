package fakestore_test

import (
	"context"
	"errors"
	"sync"
	"testing"
	"time"

	"cloud.google.com/go/firestore"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

type read func(context.Context, database, *firestore.Transaction) error

func readsDocument(path string) read {
	return func(_ context.Context, db database, tx *firestore.Transaction) error {
		return errOf(tx.GetAll([]*firestore.DocumentRef{db.Doc(path)}))
	}
}

func queriesCollection(_ context.Context, db database, tx *firestore.Transaction) error {
	return errOf(tx.Documents(db.Collection("c").Where("n", "==", 7)).GetAll())
}

func countsCollection(ctx context.Context, db database, tx *firestore.Transaction) error {
	return errOf(db.Collection("c").NewAggregationQuery().WithCount("n").Transaction(tx).Get(ctx))
}

func wantN(t *testing.T, db database, path string, want int64) {
	t.Helper()
	if got := must(db.Doc(path).Get(t.Context())).Data()["n"]; got != want {
		t.Errorf("%s has n = %v, want %d", path, got, want)
	}
}

// blocks checks what becomes of a write to path while a transaction that has made the read is open.
func blocks(read read, path string, want codes.Code) func(*testing.T, database) {
	return func(t *testing.T, db database) {
		wantCode(t, "holder", once(t.Context(), db.Client, func(tx *firestore.Transaction) error {
			wantCode(t, "read", read(t.Context(), db, tx), codes.OK)
			wantCode(t, "write meanwhile", set(t, db.Client, path, 2), want)
			return tx.Set(db.Doc(path), fields{"n": 3})
		}), codes.OK)
		wantN(t, db, path, 3)
		wantCode(t, "write afterwards", set(t, db.Client, path, 4), codes.OK)
	}
}

func readersShare(t *testing.T, db database) {
	wantCode(t, "first reader", holding(t, db.Client, "c/a", func(tx *firestore.Transaction) {
		wantCode(t, "first query", queriesCollection(t.Context(), db, tx), codes.OK)
		wantCode(t, "second reader", holding(t, db.Client, "c/a", func(tx *firestore.Transaction) {
			wantCode(t, "second query", queriesCollection(t.Context(), db, tx), codes.OK)
		}), codes.OK)
		wantN(t, db, "c/a", 1)
		wantCode(t, "plain query", errOf(db.Collection("c").Documents(t.Context()).GetAll()), codes.OK)
	}), codes.OK)
}

func writerWaits(t *testing.T, db database) {
	done := make(chan error, 1)
	wantCode(t, "holder", holding(t, db.Client, "c/a", func(tx *firestore.Transaction) {
		go func() { done <- set(t, db.Client, "c/a", 2) }()
		time.Sleep(100 * time.Millisecond) // lets it start to wait; the outcome is the same if it has not
		wantN(t, db, "c/a", 1)
		wantCode(t, "the holder's write", tx.Set(db.Doc("c/a"), fields{"n": 3}), codes.OK)
	}), codes.OK)
	wantCode(t, "waiter", <-done, codes.OK)
	wantN(t, db, "c/a", 2)
}

func lockBeforePrecondition(t *testing.T, db database) {
	wantCode(t, "holder", holding(t, db.Client, "c/a", func(*firestore.Transaction) {
		var writers sync.WaitGroup
		writers.Go(func() { wantCode(t, "create", errOf(db.Doc("c/a").Create(t.Context(), fields{})), codes.Aborted) })
		writers.Go(func() { wantCode(t, "write of the same content", set(t, db.Client, "c/a", 1), codes.Aborted) })
		writers.Wait()
	}), codes.OK)
}

func deadlock(t *testing.T, db database) {
	var bothRead sync.WaitGroup
	bothRead.Add(2)
	done := make(chan error, 2)
	for range 2 {
		go func() {
			done <- holding(t, db.Client, "c/a", func(tx *firestore.Transaction) {
				bothRead.Done()
				bothRead.Wait()
				wantCode(t, "update", tx.Update(db.Doc("c/a"), []firestore.Update{{Path: "n", Value: 2}}), codes.OK)
			})
		}()
	}
	ended := map[codes.Code]int64{}
	for range 2 {
		ended[status.Code(<-done)]++
	}
	// Both are aborted if their waits end together.
	if ended[codes.Aborted] == 0 || ended[codes.Aborted]+ended[codes.OK] != 2 {
		t.Errorf("they ended as %v, want at most one commit and the rest aborted", ended)
	}
	wantN(t, db, "c/a", 1+ended[codes.OK])
}

func failureFreesLocks(t *testing.T, db database) {
	wantCode(t, "refused commit", holding(t, db.Client, "c/a", func(tx *firestore.Transaction) {
		wantCode(t, "create", tx.Create(db.Doc("c/a"), fields{}), codes.OK)
	}), codes.AlreadyExists)
	wantCode(t, "rollback", once(t.Context(), db.Client, func(tx *firestore.Transaction) error {
		must(tx.Get(db.Doc("c/a")))
		return errors.New("give up")
	}), codes.Unknown)
	wantCode(t, "write afterwards", set(t, db.Client, "c/a", 2), codes.OK)
}

func readsAreCurrent(t *testing.T, db database) {
	wantCode(t, "commit", holding(t, db.Client, "c/other", func(tx *firestore.Transaction) {
		wantCode(t, "write", set(t, db.Client, "c/a", 2), codes.OK)
		if got := must(tx.Get(db.Doc("c/a"))).Data()["n"]; got != int64(2) {
			t.Errorf("read %v, want what was written since it began", got)
		}
	}), codes.OK)
}
