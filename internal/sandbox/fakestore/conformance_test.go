package fakestore_test

import (
	"context"
	"fmt"
	"sync"
	"testing"

	"cloud.google.com/go/firestore"
	"google.golang.org/api/option"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/holdfast/holdfast/internal/sandbox/emulator/emulatortest"
)

type behaviours map[string]func(*testing.T, database)

var dataBehaviours = behaviours{
	"preconditions guard an atomic commit":   preconditions,
	"a write's time is the next version":     versions,
	"a write of no change keeps the version": unchangingWrites,
	"update masks":                           masks,
	"limits on a document":                   documentLimits,
	"limits on a commit":                     commitLimits,
	"queries":                                queries,
	"counts":                                 counts,
	"the order of values":                    valueOrder,
	"queries that need a composite index":    compositeIndexes,
}

var lockBehaviours = behaviours{
	"a read locks its document":                blocks(readsDocument("c/a"), "c/a", codes.Aborted),
	"a read locks a missing document":          blocks(readsDocument("c/new"), "c/new", codes.Aborted),
	"a read leaves other documents free":       blocks(readsDocument("c/a"), "c/new", codes.OK),
	"a query locks what it does not match":     blocks(queriesCollection, "c/a", codes.Aborted),
	"a query locks out new documents":          blocks(queriesCollection, "c/new", codes.Aborted),
	"a query locks collections of the same id": blocks(queriesCollection, "d/a/c/new", codes.Aborted),
	"a query leaves other collections free":    blocks(queriesCollection, "c/a/d/new", codes.OK),
	"a count locks its collection":             blocks(countsCollection, "c/new", codes.Aborted),
	"readers share, and plain reads pass":      readersShare,
	"a writer waits for the holder":            writerWaits,
	"a lock comes before a precondition":       lockBeforePrecondition,
	"a deadlock aborts a transaction":          deadlock,
	"a transaction that fails frees its locks": failureFreesLocks,
	"a transaction reads the latest version":   readsAreCurrent,
}

func TestConformance(t *testing.T) {
	t.Run("fake", func(t *testing.T) {
		t.Parallel()
		conform(t, false, dial(t, newServer(), true))
	})
	t.Run("fake in process", func(t *testing.T) {
		t.Parallel()
		conform(t, false, must(grpc.NewClient("passthrough:///fakestore", newServer().DialOptions()...)))
	})
	t.Run("emulator", func(t *testing.T) {
		process, err := emulatortest.Require(t).Firestore(t.Context(), "")
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(process.Stop)
		conform(t, true, must(grpc.NewClient("passthrough:///"+process.Addr,
			grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithPerRPCCredentials(owner{}))))
	})
}

func conform(t *testing.T, emulator bool, conn *grpc.ClientConn) {
	defer conn.Close()
	projects := 0
	fresh := func() database {
		projects++
		return database{must(firestore.NewClient(t.Context(), fmt.Sprint("p", projects), option.WithGRPCConn(conn))), conn, emulator}
	}
	for name, check := range dataBehaviours {
		t.Run(name, func(t *testing.T) { check(t, fresh()) })
	}
	if testing.Short() {
		return
	}
	// These mostly wait, so they run all at once: t.Parallel would allow one for each core.
	var running sync.WaitGroup
	for name, check := range lockBehaviours {
		db := fresh()
		running.Go(func() {
			t.Run(name, func(t *testing.T) {
				must(db.Doc("c/a").Set(t.Context(), fields{"n": 1}))
				check(t, db)
			})
		})
	}
	running.Wait()
}

// database belongs to one behaviour. It starts empty, or for a lock behaviour with c/a as {n: 1}.
type database struct {
	*firestore.Client
	conn     *grpc.ClientConn
	emulator bool
}

// differs marks a case in which the emulator departs from the documented service, which the fake follows.
func (db database) differs(documented, emulator codes.Code) codes.Code {
	if db.emulator {
		return emulator
	}
	return documented
}

// owner is the emulator's administrator, to whom security rules do not apply.
type owner struct{}

func (owner) RequireTransportSecurity() bool { return false }

func (owner) GetRequestMetadata(context.Context, ...string) (map[string]string, error) {
	return map[string]string{"authorization": "Bearer owner"}, nil
}
