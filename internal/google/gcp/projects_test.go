package gcp

import (
	"fmt"
	"net/http"
	"slices"
	"testing"

	"github.com/holdfast/holdfast/internal/core/cloud"
)

func TestProjectsWalksFoldersAndPages(t *testing.T) {
	pages := map[string]string{
		"/v3/projects organizations/1":      `{"projects":[{"projectId":"c","state":"ACTIVE"}],"nextPageToken":" more"}`,
		"/v3/projects organizations/1 more": `{"projects":[{"projectId":"gone","state":"DELETE_REQUESTED"},{"projectId":"b","state":"ACTIVE"}]}`,
		"/v3/folders organizations/1":       `{"folders":[{"name":"folders/2","state":"ACTIVE"}]}`,
		"/v3/projects folders/2":            `{"projects":[{"projectId":"a","state":"ACTIVE"}]}`,
		"/v3/folders folders/2":             `{}`,
		"/v3/projects folders/3":            `{"projects":[{"projectId":"d","state":"ACTIVE"}]}`,
	}
	endpoint := Endpoint{URL: serve(t, func(w http.ResponseWriter, r *http.Request) {
		page, known := pages[r.URL.Path+" "+r.FormValue("parent")+r.FormValue("pageToken")]
		if !known {
			w.WriteHeader(http.StatusForbidden)
			page = `{"error":{"message":"No."}}`
		}
		fmt.Fprint(w, page)
	})}
	if got, err := Projects(t.Context(), endpoint, "organizations/1"); err != nil || !slices.Equal(got, []string{"a", "b", "c"}) {
		t.Errorf("got %q, %v", got, err)
	}
	for parent, want := range map[string]cloud.Fault{"folders/3": cloud.Denied, "acme": cloud.Refused} {
		if got, err := Projects(t.Context(), endpoint, parent); got != nil || cloud.FaultOf(err) != want {
			t.Errorf("%s: got %q, %v", parent, got, err)
		}
	}
}
