package replay_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/holdfast/holdfast/internal/notify"
	"github.com/holdfast/holdfast/internal/tools/replay"
)

func says(t *testing.T, findings replay.Findings, wanted, unwanted []string) {
	t.Helper()
	if len(findings.Alerts) != 1 {
		t.Fatalf("got the alerts %q, want one", alerts(findings))
	}
	text := findings.Alerts[0].Summary + " " + strings.Join(notify.NewPayload(*findings.Alerts[0]).Details, " ")
	for _, part := range wanted {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in: %s", part, text)
		}
	}
	for _, part := range unwanted {
		if strings.Contains(text, part) {
			t.Errorf("%q is in: %s", part, text)
		}
	}
}

func TestChurnInPassesOfSeveralCalls(t *testing.T) {
	var minutes []int
	for pass := range 7 {
		minutes = append(minutes, 20*pass, 20*pass+1, 20*pass+2)
	}
	says(t, judge(t, replay.Options{}, updates(robot, minutes...)...), []string{"21 needless writes", "every 20 minutes"}, nil)
	if got := alerts(judge(t, replay.Options{}, updates(robot, 0, 1, 20, 21, 300, 301, 320, 321, 700, 701, 730, 731)...)); got != "" {
		t.Errorf("passes that keep no pace raised %s", got)
	}
}

// clusterUpdates are ten minutes apart, and each sets one of these fields.
func clusterUpdates(fields ...string) (entries []string) {
	for i, field := range fields {
		entries = append(entries, fmt.Sprintf(`{"insertId":"%[1]d","timestamp":"2027-01-04T12:%[1]d0:00Z","operation":{"id":"op-%[1]d",%[2]s},`+
			`"logName":"projects/acme/logs/cloudaudit.googleapis.com%%2Factivity","protoPayload":{"serviceName":"container.googleapis.com",`+
			`"methodName":"google.container.v1.ClusterManager.UpdateCluster","resourceName":"projects/acme/locations/us-east1/clusters/apps",`+
			`"authenticationInfo":{"principalEmail":%[3]q},"request":{"name":"apps","update":{"desired%[4]s":{}}}}}`, i, both, robot, field))
	}
	return entries
}

func TestChurnOnAClusterNamesTheField(t *testing.T) {
	entries := clusterUpdates(slices.Repeat([]string{"AddonsConfig"}, 6)...)
	says(t, judge(t, replay.Options{}, entries...), []string{"updates of addonsConfig"}, []string{"empty", "backups"})
}

func TestOneApplyOfManyFieldsIsNoChurn(t *testing.T) {
	entries := clusterUpdates("AddonsConfig", "DnsConfig", "LoggingConfig", "MonitoringConfig", "Fleet", "CostManagementConfig")
	if got := alerts(judge(t, replay.Options{}, entries...)); got != "" {
		t.Errorf("updates that never repeat raised %s", got)
	}
}

func TestARoleGrantIsNoPasswordReset(t *testing.T) {
	var entries []string
	for i := range 6 {
		id := fmt.Sprint("grant-", i)
		entries = append(entries, entry(10*i, robot, "users.update", "orders", id, last, ""),
			entry(10*i, robot, "users.update", "orders", id, first, `,"request":{"name":"app","databaseRoles":["reader"]}`))
	}
	says(t, judge(t, replay.Options{}, entries...), []string{"role grants"}, []string{"password"})
}

func TestALastEntryAloneTellsWhenADeletionEnded(t *testing.T) {
	began, ended := entry(0, robot, "instances.delete", "orders", "op", first, ""), entry(6, robot, "instances.delete", "orders", "op", last, "")
	says(t, judge(t, replay.Options{}, ended), []string{"ended at 2027-01-04 12:06"}, []string{"began"})
	says(t, judge(t, replay.Options{}, ended, began), []string{"began at 2027-01-04 12:00"}, nil)
}

func TestChurnInPassesOfSlowCalls(t *testing.T) {
	hourly := func(principal string, offsets ...int) replay.Findings {
		var minutes []int
		for pass := range 7 {
			for _, offset := range offsets {
				minutes = append(minutes, 60*pass+offset)
			}
		}
		return judge(t, replay.Options{}, updates(principal, minutes...)...)
	}
	for _, offsets := range [][]int{{0, 4, 9}, {0, 1, 8}, {0, 7, 20}} {
		for _, principal := range []string{robot, person} {
			says(t, hourly(principal, offsets...), []string{"21 needless writes", "about every 6"}, nil)
		}
	}
	// A pipeline that is merely busy makes another number of calls each time.
	if got := alerts(judge(t, replay.Options{}, updates(robot, 0, 60, 64, 70, 75, 150, 200, 205, 209, 290, 350, 354, 360, 365, 440)...)); got != "" {
		t.Errorf("passes of any length raised %s", got)
	}
}

func TestAPauseDoesNotChangeThePaceOfChurn(t *testing.T) {
	var minutes []int
	for i := range 12 {
		minutes = append(minutes, 10*i, 20*24*60+10*i)
	}
	says(t, judge(t, replay.Options{}, updates(robot, minutes...)...), []string{"24 needless writes", "about every 10 minutes"}, nil)
}

func TestChurnsPaceIsTheUsualOneAndNotTheLatest(t *testing.T) {
	var minutes []int
	for i := range 100 {
		minutes = append(minutes, 10*i)
	}
	for i := range 14 {
		minutes = append(minutes, 1000+120*i)
	}
	says(t, judge(t, replay.Options{}, updates(robot, minutes...)...), []string{"about every 10 minutes"}, nil)
}
