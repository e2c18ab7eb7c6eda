package scenario

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	pb "cloud.google.com/go/firestore/apiv1/firestorepb"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/protobuf/encoding/protojson"

	"github.com/holdfast/holdfast/internal/sandbox/platform"
	"github.com/holdfast/holdfast/internal/sandbox/scene"
)

// upgraded is a sandbox as an earlier build left it, with this build's functions just deployed.
type upgraded struct {
	*world
	build string
	// before is what the earlier build's command line printed.
	before shown
}

// recordedCall is a write that Cloud SQL or GKE received while the earlier build ran.
type recordedCall struct {
	At                                          time.Time
	Service, Principal, Method, Path, Operation string
	Body                                        json.RawMessage
}

// timedStep is something that must happen at the very microsecond at which it once did.
type timedStep struct {
	at time.Time
	do func()
}

func upgradeFrom(t *testing.T, build string) *upgraded {
	t.Helper()
	w := &upgraded{world: newWorld(t), build: build}
	w.must(json.Unmarshal(w.file("shown.json"), &w.before))
	w.Deploy(platform.Functions{})
	steps := slices.Concat(w.calls(), w.commits())
	slices.SortStableFunc(steps, func(a, b timedStep) int { return a.at.Compare(b.at) })
	for _, step := range steps {
		// The clock gains a microsecond at each reading, so the step's first reading will be its time.
		if wait := step.at.Sub(w.Now()) - time.Microsecond; wait >= 0 {
			w.advance(wait)
		}
		step.do()
	}
	w.advance(time.Second)
	w.redeploy(func(f function) function { return f })
	return w
}

func (w *upgraded) file(name string) []byte {
	w.t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", "upgrade", w.build, name))
	w.must(err)
	return data
}

// calls bring the fake cloud to the state that the records describe.
func (w *upgraded) calls() (steps []timedStep) {
	for line := range bytes.Lines(w.file("calls.jsonl")) {
		var call recordedCall
		w.must(json.Unmarshal(line, &call))
		address := map[string]string{"sql": w.SQLAdmin, "gke": w.Container}[call.Service]
		steps = append(steps, timedStep{call.At, func() {
			reply, err := w.Call(w.t.Context(), scene.Caller{Principal: call.Principal}, call.Method, address+call.Path, string(call.Body))
			if call.Operation == "" {
				// It was refused then too, as probes are.
				return
			}
			w.must(err)
			began, _ := time.Parse(time.RFC3339Nano, fmt.Sprint(cmp.Or(reply["insertTime"], reply["startTime"])))
			if reply["name"] != call.Operation || !began.Equal(call.At) {
				w.t.Fatalf("%s %s began %v at %v, but the records know it as %s at %v", call.Method, call.Path, reply["name"], began, call.Operation, call.At)
			}
		}})
	}
	return steps
}

// commits store each record at its update time. That of a document must be exact, since it identifies a hold.
func (w *upgraded) commits() (steps []timedStep) {
	conn, err := grpc.NewClient(w.Firestore, grpc.WithTransportCredentials(insecure.NewCredentials()))
	w.must(err)
	w.t.Cleanup(func() { _ = conn.Close() })
	commits := map[time.Time][]*pb.Write{}
	for line := range bytes.Lines(w.file("records.jsonl")) {
		var record pb.Document
		w.must(protojson.Unmarshal(line, &record))
		at := record.GetUpdateTime().AsTime()
		commits[at] = append(commits[at], &pb.Write{Operation: &pb.Write_Update{Update: &pb.Document{Name: record.GetName(), Fields: record.GetFields()}}})
	}
	for at, writes := range commits {
		database, path, _ := strings.Cut(writes[0].GetUpdate().GetName(), "/documents/")
		// A commit takes its time from its second reading of the clock.
		steps = append(steps, timedStep{at.Add(-time.Microsecond), func() {
			reply, err := pb.NewFirestoreClient(conn).Commit(w.t.Context(), &pb.CommitRequest{Database: database, Writes: writes})
			w.must(err)
			if stored := reply.GetCommitTime().AsTime(); strings.HasPrefix(path, "desired/") && !stored.Equal(at) {
				w.t.Fatalf("%s was stored at %v, want %v", path, stored, at)
			}
		}})
	}
	return steps
}

// deliverOldEntries publishes each audit entry that the earlier build received.
func (w *upgraded) deliverOldEntries() {
	for entry := range bytes.Lines(w.file("entries.jsonl")) {
		w.PublishAudit(entry)
	}
}

// shown asks this build's command line. A command prints what it can even if a damaged record makes it fail.
func (w *upgraded) shown() shown {
	return readShown(func(into any, args ...string) {
		_, stdout, stderr := w.commandLine(w.t.Context(), unhindered, "", append(args, "-o", "json")...)
		if err := json.Unmarshal([]byte(stdout), into); err != nil {
			w.t.Fatalf("holdfast %v: %v\n%s", args, err, stderr)
		}
	})
}
