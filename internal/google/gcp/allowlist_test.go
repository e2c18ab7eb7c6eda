package gcp

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	"github.com/holdfast/holdfast/internal/core/cloud"
)

var thingRoutes = []AllowedCall{
	{Method: http.MethodGet, Path: "/v1/projects/{project}/things/{thing}"},
	{Method: http.MethodPost, Path: "/v1/projects/{project}/things/{thing}:poke", Write: true},
	{Method: http.MethodDelete, Path: "/v1/projects/{project}/things/{thing}", Write: true},
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func TestOnlyListedCallsLeaveTheProcess(t *testing.T) {
	var arrived []string
	record := func(w http.ResponseWriter, r *http.Request) {
		arrived = append(arrived, r.Header.Get("Authorization"))
		if r.URL.Query().Has("moved") {
			http.Redirect(w, r, r.URL.Path, http.StatusTemporaryRedirect)
		}
	}
	base, other := serve(t, record), serve(t, record)
	things := base + "/v1/projects/example.com:acme/things/"
	tests := map[string]struct {
		method, url, header string
		readOnly            bool
		want                cloud.Fault
	}{
		"a read":                 {method: "GET", url: things + "a", readOnly: true},
		"a write":                {method: "POST", url: things + "a:poke"},
		"a redirect, unfollowed": {method: "GET", url: things + "a?moved"},
		"a write when read-only": {method: "POST", url: things + "a:poke", readOnly: true, want: cloud.Denied},
		"a listed delete":        {method: "DELETE", url: things + "a", want: cloud.Refused},
		"another method":         {method: "PUT", url: things + "a", want: cloud.Refused},
		"another verb":           {method: "GET", url: things + "a%3Apoke", want: cloud.Refused},
		"no name":                {method: "GET", url: things, want: cloud.Refused},
		"a dot segment":          {method: "GET", url: things + "%2E%2E", want: cloud.Refused},
		"an escaped slash":       {method: "GET", url: base + "/v1/projects/acme%2Fthings/a", want: cloud.Refused},
		"an override header":     {method: "POST", url: things + "a:poke", header: "X-HTTP-Method-Override", want: cloud.Refused},
		"an override parameter":  {method: "POST", url: things + "a:poke?%24httpMethod=DELETE", want: cloud.Refused},
		"another server":         {method: "GET", url: other + "/v1/projects/acme/things/a", want: cloud.Refused},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			arrived = nil
			client, err := Endpoint{URL: base, Identity: "dev@example.com"}.Connect(t.Context(), API{AllowedCalls: thingRoutes, ReadOnly: test.readOnly})
			if err != nil {
				t.Fatal(err)
			}
			request := httptest.NewRequest(test.method, test.url, nil)
			request.RequestURI = ""
			if test.header != "" {
				request.Header.Set(test.header, http.MethodDelete)
			}
			response, err := client.http.Do(request)
			var wantArrived []string
			if err == nil {
				response.Body.Close()
				wantArrived = []string{"Bearer dev@example.com"}
			}
			if cloud.FaultOf(Classify(err)) != test.want || !slices.Equal(arrived, wantArrived) {
				t.Errorf("got %v, and the server saw %q", err, arrived)
			}
		})
	}
}

func TestASandboxMustBeOnLoopback(t *testing.T) {
	for url, want := range map[string]bool{
		"http://127.0.0.1:1/": true, "http://[::1]:1": true, "http://localhost:1/sql": true,
		"http://sandbox.invalid/": false, "http://127.0.0.1.invalid/": false, "http://user@127.0.0.1/": false, "127.0.0.1:1": false,
	} {
		if _, err := (Endpoint{URL: url}).base(API{}); (err == nil) != want {
			t.Errorf("%s: got %v", url, err)
		}
	}
}
