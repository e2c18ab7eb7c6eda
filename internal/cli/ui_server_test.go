package cli_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/sandbox/platform"
	"github.com/holdfast/holdfast/internal/service/cloudsql"
)

// busyStore has many instances, and a longer history than any page asks for.
type busyStore struct {
	statuses []*state.Status
	alerts   []*state.Alert
	err      error
}

func instance(i int) resource.Ref {
	return resource.Ref{Kind: cloudsql.Instance, Project: "acme", Name: fmt.Sprint("db-", i)}
}

func newBusyStore(instances int) *busyStore {
	s := &busyStore{}
	for i := range instances {
		s.statuses = append(s.statuses, &state.Status{Ref: instance(i), State: state.InSync})
	}
	return s
}

func (s *busyStore) Statuses(context.Context, resource.Ref) ([]*state.Status, error) {
	return s.statuses, s.err
}

func (s *busyStore) Alerts(context.Context, resource.Ref) ([]*state.Alert, error) { return nil, nil }

func (s *busyStore) CurrentAlerts(context.Context, int) ([]*state.Alert, error) { return s.alerts, nil }

func (s *busyStore) Allowances(context.Context, time.Time, bool) ([]state.Allowance, error) {
	return nil, nil
}

func (s *busyStore) Search(_ context.Context, search state.Search) (rows []*state.Operation, err error) {
	limit := search.Limit
	if search == (state.Search{}) {
		return nil, errors.New("an unbounded read")
	}
	if limit == 0 {
		limit = 9000
	}
	for i := -limit; i < 0; i++ {
		rows = append(rows, &state.Operation{Operation: audit.Operation{Ref: instance(0), Verb: audit.Update, Time: start.Add(time.Duration(i) * time.Minute)}})
	}
	return rows, nil
}

func atStart() time.Time { return start }

// fetch expects a status and parts of the body. A header is a name and a value.
func fetch(t *testing.T, method, url string, header [2]string, wantCode int, wantParts ...string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, url, nil)
	must(t, err)
	if header[0] == "Host" {
		request.Host = header[1]
	} else if header[0] != "" {
		request.Header.Set(header[0], header[1])
	}
	response, err := http.DefaultClient.Do(request)
	must(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	must(t, err)
	if response.StatusCode != wantCode || !strings.HasPrefix(response.Header.Get("Content-Security-Policy"), "default-src 'none'") {
		t.Errorf("%s %s %v: got %s %v, want %d and a policy", method, url, header, response.Status, response.Header, wantCode)
	}
	for _, part := range wantParts {
		if !strings.Contains(string(body), part) {
			t.Errorf("%s %s: no %q", method, url, part)
		}
	}
}

func get(t *testing.T, url string, wantCode int, wantParts ...string) {
	t.Helper()
	fetch(t, http.MethodGet, url, [2]string{}, wantCode, wantParts...)
}

func TestOnlyALocalGetIsAnswered(t *testing.T) {
	url := serve(t, newBusyStore(1), atStart)
	for host, code := range map[string]int{
		"localhost:8080": 200, "[::1]:1": 200, "127.0.0.1": 200, "example.com": 403, "localhost.example.com": 403, "127.0.0.1.example.com:80": 403,
	} {
		fetch(t, http.MethodGet, url, [2]string{"Host", host}, code)
	}
	fetch(t, http.MethodGet, url, [2]string{"Sec-Fetch-Site", "cross-site"}, 403)
	fetch(t, http.MethodPost, url, [2]string{}, 405, "read-only")
	get(t, url+"/other", 404)
	get(t, url+"/?resource=<b>", 404, "No such resource", "&lt;b&gt;")
}

func TestAFailedReadIsNotAnEmptyFleet(t *testing.T) {
	get(t, serve(t, &busyStore{err: errors.New("no answer")}, atStart), 503, "Firestore cannot be read", "no answer")

	damaged := newBusyStore(2)
	damaged.err = errors.New("status/x is damaged")
	get(t, serve(t, damaged, atStart), 200, "status/x is damaged", "db-1")

	get(t, newWorld(t).url, 200, "No open alerts", "No resources are known yet")
}

func TestHistoryIsBoundedUntilAskedFor(t *testing.T) {
	url := serve(t, newBusyStore(5000), atStart)
	get(t, url, 200, "5,000 resources", "History here begins at 2027-01-03 02:40:00")
	get(t, url+"/?resource=sql/acme/db-0", 200, "2,000 × update", "history=all")
	get(t, url+"/?resource=sql/acme/db-0&history=all", 200, "9,000 × update")
	get(t, url+"/?view=changes", 200, "500 × update", "before=2027-01-04T03%3A40%3A00.000000001Z")
}

func TestADeletionWithNoAuditEntryIsOnTheTimeline(t *testing.T) {
	w := newWorld(t)
	w.sql(developer, "POST", "acme/instances", "{name: orders, region: europe-west1, databaseVersion: POSTGRES_15, settings: {tier: db-g1-small}}")
	w.wait(70)
	must(t, w.box.SetFaults(platform.Faults{DropEvents: 1}))
	w.sql(developer, "DELETE", "acme/instances/orders", "")
	w.wait(130)
	get(t, w.url+"/?resource=sql/acme/orders", 200, `<tr class="deleted">`, "<title>unexpected-deletion: ")
}
