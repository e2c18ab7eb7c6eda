package state

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/service/gke"
)

func clusterWith(labels map[string]any) *Status {
	return &Status{Ref: resource.Ref{Kind: gke.Cluster}, Live: &Observed{Config: map[string]any{"resourceLabels": labels}}}
}

func TestLabelsAloneAreNoNews(t *testing.T) {
	var now time.Time
	content := Content{Key: "k", Type: Drift, Summary: "it differs"}
	var alert Alert
	alert.Raise(content, now)
	for _, team := range []string{"payments", "search"} {
		content.Labels = map[string]string{"team": team}
		if alert.Raise(content, now) {
			t.Errorf("the label team=%s made revision %d", team, alert.Revision)
		}
	}
	content.Summary = "it differs more"
	if !alert.Raise(content, now) || alert.Labels["team"] != "search" {
		t.Errorf("real news has the labels %v", alert.Labels)
	}
}

func TestADeletionKeepsItsLabelsWhenItsNameIsUsedAgain(t *testing.T) {
	var alert Alert
	for _, team := range []string{"payments", "search"} {
		alert.Raise(Content{Key: "k", Type: UnexpectedDeletion, Summary: team, Labels: map[string]string{"team": team}}, time.Time{})
	}
	if alert.Revision != 2 || alert.Labels["team"] != "payments" {
		t.Errorf("revision %d has the labels %v", alert.Revision, alert.Labels)
	}
}

func TestALostLabelLastsADayWhateverElseChanges(t *testing.T) {
	now, status := time.Date(2027, 1, 4, 12, 0, 0, 0, time.UTC), clusterWith(nil)
	for i := range 200 {
		status.KeepLostLabels(map[string]string{"release": fmt.Sprint(i)}, now)
	}
	status.KeepLostLabels(map[string]string{"team": "payments"}, now)
	for i := range 200 {
		status.KeepLostLabels(map[string]string{fmt.Sprint("key", i): ""}, now)
	}
	if got := status.FormerLabels(now.Add(Day - time.Second))["team"]; !slices.Equal(got, []string{"payments"}) || len(status.LostLabels) != maxFormerLabels {
		t.Errorf("the former teams are %v, among %d labels", got, len(status.LostLabels))
	}
	if got := status.FormerLabels(now.Add(Day)); len(got) > 0 {
		t.Errorf("a day later there are still %v", got)
	}
}

func TestLabelsAreBoundedAndLeaveOutLeases(t *testing.T) {
	stored := map[string]any{"cnrm-lease-expiration": "1"}
	for i := range 100 {
		stored[fmt.Sprint("key", i)] = "value"
	}
	if labels := clusterWith(stored).Labels(); len(labels) != maxLabels || labels["cnrm-lease-expiration"] != "" {
		t.Errorf("got %v", labels)
	}
}
