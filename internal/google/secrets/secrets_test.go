package secrets

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/google/gcp"
	"github.com/holdfast/holdfast/internal/sandbox/fakeapi"
	"github.com/holdfast/holdfast/internal/sandbox/fakesecrets"
)

const latest = "projects/acme/secrets/orders/versions/latest"

func connect(t *testing.T, handler http.Handler) *Client {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	client, err := New(t.Context(), gcp.Endpoint{URL: server.URL + "/", Identity: "holdfast@example.com"})
	if err != nil {
		t.Fatal(err)
	}
	return client
}

func TestAVersionFromCreationToDisabling(t *testing.T) {
	fake := fakesecrets.New(fakeapi.Options{Now: time.Now})
	client := connect(t, fake)
	if _, err := client.Version(t.Context(), latest); cloud.FaultOf(err) != cloud.NotFound {
		t.Errorf("before it exists: %v", err)
	}
	fake.Add("acme", "orders", "old")
	name := fake.Add("acme", "orders", " new\n")
	if got, err := client.Version(t.Context(), latest); got != (cloud.SecretVersion{Name: name, Enabled: true}) {
		t.Errorf("latest is %v, %v", got, err)
	}
	if got, err := client.Access(t.Context(), name); got != " new\n" {
		t.Errorf("read %q, %v", got, err)
	}
	fake.Disable(name)
	if got, err := client.Version(t.Context(), latest); got != (cloud.SecretVersion{Name: name}) {
		t.Errorf("once disabled, latest is %v, %v", got, err)
	}
}

func TestAFailedAccessIsNotRetriedAndQuotesNothing(t *testing.T) {
	for _, test := range []struct {
		name, reply   string
		status, calls int
		want          cloud.Fault
	}{
		{latest, `{"error":{"message":"Down."}}`, 503, 1, cloud.Uncertain},
		{latest, `{"payload":{"data":"hunter2A","dataCrc32c":"1"}}`, 200, 1, cloud.Uncertain},
		{latest, `{"payload":{"data":"hunter2!"}}`, 200, 1, cloud.Uncertain},
		{"hunter2", `{}`, 200, 0, cloud.Refused},
	} {
		calls := 0
		_, err := connect(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			calls++
			w.WriteHeader(test.status)
			fmt.Fprint(w, test.reply)
		})).Access(t.Context(), test.name)
		if cloud.FaultOf(err) != test.want || calls != test.calls || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v after %d calls", test.reply, err, calls)
		}
	}
}
