package fakestore_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"cloud.google.com/go/firestore"
	"google.golang.org/grpc/codes"

	"github.com/holdfast/holdfast/internal/sandbox/fakestore"
)

// These tests turn on exact times, so they run on virtual time and not against the emulator.

// once runs a transaction with no retry, so that an abort shows.
func once(ctx context.Context, client *firestore.Client, body func(*firestore.Transaction) error) error {
	return client.RunTransaction(ctx, func(_ context.Context, tx *firestore.Transaction) error { return body(tx) }, firestore.MaxAttempts(1))
}

// holding runs meanwhile inside a transaction that has read the document, and returns the commit's error.
func holding(t *testing.T, client *firestore.Client, path string, meanwhile func(*firestore.Transaction)) error {
	return once(t.Context(), client, func(tx *firestore.Transaction) error {
		must(tx.GetAll([]*firestore.DocumentRef{client.Doc(path)}))
		meanwhile(tx)
		return nil
	})
}

func set(t *testing.T, client *firestore.Client, path string, n int) error {
	return errOf(client.Doc(path).Set(t.Context(), fields{"n": n}))
}

func TestAWriterWaitsForLockWait(t *testing.T) {
	for option, want := range map[time.Duration]time.Duration{0: 2 * time.Second, time.Millisecond: time.Millisecond, -1: 0} {
		synctest.Test(t, func(t *testing.T) {
			client, start := inProcess(t, fakestore.New(fakestore.Options{LockWait: option})), time.Now()
			wantCode(t, "holder", holding(t, client, "c/a", func(*firestore.Transaction) {
				wantCode(t, "writer", set(t, client, "c/a", 1), codes.Aborted)
			}), codes.OK)
			if waited := time.Since(start); waited != want {
				t.Errorf("LockWait %v: waited %v, want %v", option, waited, want)
			}
		})
	}
}

func TestAWaitingCommitKeepsTheLocksItHas(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, client, start := t.Context(), inProcess(t, newServer()), time.Now()
		done := make(chan error, 3)
		wantCode(t, "holder", holding(t, client, "c/held", func(*firestore.Transaction) {
			go func() {
				done <- errOf(batch(client).Set(client.Doc("c/first"), fields{}).Set(client.Doc("c/held"), fields{}).Set(client.Doc("c/last"), fields{}).Commit(ctx))
			}()
			synctest.Wait()
			go func() { done <- set(t, client, "c/first", 1) }()
			go func() {
				done <- once(ctx, client, func(tx *firestore.Transaction) error { return errOf(tx.Documents(client.Collection("c")).GetAll()) })
			}()
			wantCode(t, "a document it has not reached", set(t, client, "c/last", 1), codes.OK)
			wantCode(t, "a plain read", errOf(client.Doc("c/first").Get(ctx)), codes.NotFound)
			wantCode(t, "a later reader", holding(t, client, "c/held", func(*firestore.Transaction) {}), codes.OK)
			if synctest.Wait(); len(done) > 0 {
				t.Errorf("%d of the commit, a writer of its first document and a query did not wait", len(done))
			}
		}), codes.OK)
		for range cap(done) {
			wantCode(t, "waiter", <-done, codes.OK)
		}
		if waited := time.Since(start); waited > 0 {
			t.Errorf("a waiter slept %v past the release", waited)
		}
	})
}

func TestACommitLandsAfterItsCallerGaveUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client := inProcess(t, newServer())
		wantCode(t, "holder", holding(t, client, "c/a", func(*firestore.Transaction) {
			ctx, cancel := context.WithCancel(t.Context())
			go func() { _, _ = client.Doc("c/a").Set(ctx, fields{}) }()
			synctest.Wait()
			cancel()
			synctest.Wait()
		}), codes.OK)
		synctest.Wait()
		wantCode(t, "the write", errOf(client.Doc("c/a").Get(t.Context())), codes.OK)
	})
}

func TestATransactionExpiresByEitherClock(t *testing.T) {
	for name, c := range map[string]struct {
		real    bool
		pauses  []int // in seconds, each after a read
		expired bool
	}{
		"not yet idle":          {false, []int{59}, false},
		"idle":                  {false, []int{61}, true},
		"idle, the clock still": {true, []int{61}, true},
		"kept alive by a read":  {false, []int{59, 59}, false},
		"too old":               {false, []int{59, 59, 59, 59, 59}, true},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				now := time.Unix(1e9, 0)
				client := inProcess(t, fakestore.New(fakestore.Options{Now: func() time.Time { return now }, LockWait: -1}))
				rival, holder := codes.Aborted, codes.OK
				if c.expired {
					rival, holder = codes.OK, codes.InvalidArgument
				}
				wantCode(t, "holder", holding(t, client, "c/a", func(tx *firestore.Transaction) {
					for _, pause := range c.pauses {
						must(tx.Documents(client.Collection("other")).GetAll())
						if c.real {
							time.Sleep(time.Duration(pause) * time.Second)
						} else {
							now = now.Add(time.Duration(pause) * time.Second)
						}
					}
					wantCode(t, "rival", set(t, client, "c/a", 1), rival)
				}), holder)
			})
		})
	}
}
