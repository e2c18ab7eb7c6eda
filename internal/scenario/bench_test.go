package scenario

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/cloudevents/sdk-go/v2/event"

	"github.com/holdfast/holdfast/internal/sandbox"
)

// BenchmarkOnAuditEvent sends the first entries of updates to a hundred instances, one at a time.
func BenchmarkOnAuditEvent(b *testing.B) {
	box, err := sandbox.Start(b.Context(), sandbox.Options{ManualClock: true})
	if err != nil {
		b.Fatal(err)
	}
	defer box.Close()
	for i := 0; b.Loop(); i++ {
		entry := fmt.Appendf(nil, `{"insertId":"%d","timestamp":"2027-01-04T12:00:00Z","operation":{"id":"op-%[1]d","first":true},
			"resource":{"labels":{"project_id":"acme-prod","database_id":"acme-prod:db%d"}},"protoPayload":{"serviceName":"cloudsql.googleapis.com",
			"methodName":"cloudsql.instances.update","authenticationInfo":{"principalEmail":%q}}}`, i, i%100, robot)
		body, _ := json.Marshal(object{"message": object{"data": entry}})
		e := event.New()
		e.SetType("google.cloud.pubsub.topic.v1.messagePublished")
		e.DataEncoded = body
		if err := box.App.OnAuditEvent(b.Context(), e); err != nil {
			b.Fatal(err)
		}
	}
	if box.Stats().StoreWrites < b.N {
		b.Fatal("the entries were not recorded")
	}
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "entries/s")
}
