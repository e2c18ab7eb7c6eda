package functions_test

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/sandbox"
	"github.com/holdfast/holdfast/internal/sandbox/scene"
	"github.com/holdfast/holdfast/internal/test/emulated"
)

// updateOf is a Pub/Sub message with the first entry of an update.
func updateOf(instance string) string {
	entry := fmt.Sprintf(`{"logName": "projects/acme-prod/logs/cloudaudit.googleapis.com%%2Factivity", "insertId": %[1]q,
		"timestamp": %[2]q, "operation": {"id": %[1]q, "first": true}, "protoPayload": {"serviceName": "cloudsql.googleapis.com",
		"methodName": "cloudsql.instances.update", "resourceName": "projects/acme-prod/instances/%[1]s"}}`, instance, time.Now().Format(time.RFC3339))
	return `{"data": "` + base64.StdEncoding.EncodeToString([]byte(entry)) + `"}`
}

func TestTheDeployedOnAuditEvent(t *testing.T) {
	if testing.Short() {
		t.Skip("-short leaves out builds of binaries")
	}
	must := func(t *testing.T, err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	binary := filepath.Join(t.TempDir(), "function")
	if output, err := exec.Command("go", "build", "-buildvcs=false", "-o", binary, "../internal/test/bench/function").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	world, err := scene.Start(t.Context(), sandbox.Options{})
	must(t, err)
	defer world.Close()
	env := world.FunctionEnv()
	env["FUNCTION_TARGET"] = "OnAuditEvent"
	function, err := emulated.StartFunction(t.Context(), binary, env)
	must(t, err)
	defer function.Stop()

	const atOnce, pubsub = 32, "google.cloud.pubsub.topic.v1.messagePublished"
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: atOnce}, Timeout: time.Minute}
	binaryMode := http.Header{"Ce-Specversion": {"1.0"}, "Ce-Id": {"1"}, "Ce-Source": {"//test"}, "Ce-Type": {pubsub}, "Content-Type": {"application/json"}}
	post := func(header http.Header, body string, want int) error {
		request, _ := http.NewRequest(http.MethodPost, "http://"+function.Addr, strings.NewReader(body))
		request.Header = header.Clone()
		reply, err := client.Do(request)
		if err != nil {
			return err
		}
		defer reply.Body.Close()
		if reply.StatusCode != want {
			return fmt.Errorf("it answered %s to %.80s, want %d", reply.Status, body, want)
		}
		return nil
	}
	recorded := func(t *testing.T) int {
		rows, err := world.Records.History(t.Context(), resource.Ref{}, 0)
		must(t, err)
		return len(rows)
	}

	t.Run("takes every form that the framework does", func(t *testing.T) {
		const about = `"eventId": "1", "timestamp": "2026-01-05T10:00:00Z", "resource": "projects/p/topics/t", "eventType": `
		before := recorded(t)
		for i, form := range []struct {
			header http.Header
			body   string
		}{
			{binaryMode, `{"message": %s}`},
			{http.Header{"Content-Type": {"application/cloudevents+json"}}, `{"specversion": "1.0", "id": "1", "source": "//test", "type": "` + pubsub + `", "data": {"message": %s}}`},
			{http.Header{}, `{"subscription": "projects/p/subscriptions/s", "message": %s}`},
			{http.Header{}, `{"context": {` + about + `"google.pubsub.topic.publish"}, "data": %s}`},
			{http.Header{}, `{` + about + `"providers/cloud.pubsub/eventTypes/topic.publish", "data": %s}`},
		} {
			must(t, post(form.header, fmt.Sprintf(form.body, updateOf(fmt.Sprint("form-", i))), http.StatusOK))
			if recorded(t) != before+i+1 {
				t.Fatalf("nothing was recorded for %s", form.body)
			}
		}
		must(t, post(binaryMode, "{broken", http.StatusOK))
		must(t, post(http.Header{}, `{"other": 1}`, http.StatusBadRequest))
	})

	t.Run("asks again for what it could not store", func(t *testing.T) {
		world.Store.SetFault(func(string) error { return status.Error(codes.PermissionDenied, "outage") })
		defer world.Store.SetFault(nil)
		must(t, post(binaryMode, `{"message": `+updateOf("refused")+`}`, http.StatusInternalServerError))
	})

	t.Run("loses none of thousands that overlap", func(t *testing.T) {
		const events = 4000
		before := recorded(t)
		var posts errgroup.Group
		posts.SetLimit(atOnce)
		for i := range events {
			posts.Go(func() error {
				return post(binaryMode, `{"message": `+updateOf(fmt.Sprint("db-", i))+`}`, http.StatusOK)
			})
		}
		must(t, posts.Wait())
		if got := recorded(t) - before; got != events {
			t.Errorf("%d of %d were recorded", got, events)
		}
	})
}
