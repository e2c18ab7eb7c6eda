package sqlclient

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/google/gcp"
)

func TestAListWithAnyWarningProvesNoAbsence(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/v1/projects/acme/instances" {
			w.WriteHeader(http.StatusForbidden)
		}
		fmt.Fprint(w, `{"warnings": [{"code": "INTERNAL_STATE_FAILURE"}]}`)
	}))
	defer server.Close()
	service := must(New(t.Context(), gcp.Endpoint{URL: server.URL, Identity: self}, true))
	if _, err := service.Get(t.Context(), orders); cloud.FaultOf(err) != cloud.Uncertain {
		t.Errorf("got %v", err)
	}
}

func TestADeletionOnTheFirstPageIsKeptWhenTheSecondFails(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Has("pageToken") {
			http.Error(w, "{}", http.StatusTooManyRequests)
			return
		}
		fmt.Fprint(w, `{"nextPageToken": "2", "items": [{"name": "op-1", "operationType": "DELETE", "targetId": "orders", "status": "DONE",
			"insertTime": "2027-01-04T12:00:00Z", "endTime": "2027-01-04T12:01:00Z"}]}`)
	}))
	defer server.Close()
	service := must(New(t.Context(), gcp.Endpoint{URL: server.URL, Identity: self}, true))
	found, err := service.Deletions(t.Context(), "acme", time.Date(2027, 1, 4, 0, 0, 0, 0, time.UTC))
	if err == nil || found.Complete || len(found.Operations) != 1 || found.Operations[0].Ref != orders {
		t.Errorf("got %+v, %v", found, err)
	}
	if operations, err := service.Operations(t.Context(), orders); err == nil || operations != nil {
		t.Errorf("part of an instance's history was returned: %v, %v", operations, err)
	}
}

func TestAListOfBackupsGivesTheLatestReasonForBeingPartial(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Has("pageToken") {
			fmt.Fprint(w, `{"warnings": [{"message": "asia-east1 is unreachable"}]}`)
			return
		}
		fmt.Fprint(w, `{"nextPageToken": "2", "backups": [{"instance": "orders", "type": "FINAL", "state": "RUNNING"}]}`)
	}))
	defer server.Close()
	service := must(New(t.Context(), gcp.Endpoint{URL: server.URL, Identity: self}, true))
	if found := must(service.RetainedBackups(t.Context(), orders)); found.Partial != "the list is partial: asia-east1 is unreachable" {
		t.Errorf("got %q", found.Partial)
	}
}
