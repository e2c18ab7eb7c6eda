//go:build bench

package bench

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"testing"
	"time"

	"cloud.google.com/go/firestore"
	pubsub "cloud.google.com/go/pubsub/v2/apiv1"
	"cloud.google.com/go/pubsub/v2/apiv1/pubsubpb"
	"github.com/cloudevents/sdk-go/v2/event"
	"google.golang.org/api/option"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/holdfast/holdfast/internal/sandbox/platform"
)

// floor is the least that a function can do to keep an entry and tell of it: one commit and one publish.
type floor struct {
	store  *firestore.Client
	topics *pubsub.TopicAdminClient
}

func (f floor) handle(ctx context.Context, e event.Event) error {
	var body envelope
	if err := json.Unmarshal(e.Data(), &body); err != nil {
		return err
	}
	if _, err := f.store.Collection("floor").Doc(e.ID()).Set(ctx, object{"body": body.Message.Data}); err != nil {
		return err
	}
	_, err := f.topics.Publish(ctx, &pubsubpb.PublishRequest{
		Topic: "projects/" + platform.Project + "/topics/" + platform.TopicAlerts, Messages: []*pubsubpb.PubsubMessage{{Data: body.Message.Data}},
	})
	return err
}

// roundTrips are added to each Firestore and Pub/Sub call. With none, a figure measures only CPU.
var roundTrips = []time.Duration{0, 5 * time.Millisecond}

func network(roundTrip time.Duration) string {
	if roundTrip == 0 {
		return "loopback"
	}
	return fmt.Sprintf("%d ms added to each call", roundTrip.Milliseconds())
}

// pair returns OnAuditEvent and the floor, the same distance from Firestore and Pub/Sub.
func (w *world) pair(roundTrip time.Duration) (ours, theirs handler) {
	storeAt, storeConn := w.dial(w.FirestoreMetered, roundTrip)
	topicsAt, topicsConn := w.dial(w.PubSub, roundTrip)
	store, storeErr := firestore.NewClient(w.ctx, platform.Project, storeConn)
	topics, topicsErr := pubsub.NewTopicAdminClient(w.ctx, topicsConn)
	must(w.b, errors.Join(storeErr, topicsErr))
	return w.newApp(map[string]string{"FIRESTORE_EMULATOR_HOST": storeAt, "PUBSUB_EMULATOR_HOST": topicsAt}).OnAuditEvent, floor{store, topics}.handle
}

// dial returns the address that is roundTrip away from server, and a connection to it.
func (w *world) dial(server string, roundTrip time.Duration) (string, option.ClientOption) {
	if roundTrip > 0 {
		server = newDelayed(w.b, server, roundTrip).Addr().String()
	}
	conn, err := grpc.NewClient("passthrough:///"+server, grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithNoProxy())
	must(w.b, err)
	w.b.Cleanup(func() { conn.Close() })
	return server, option.WithGRPCConn(conn)
}

// atEachDistance runs a benchmark once for each of the roundTrips.
func atEachDistance(b *testing.B, run func(*testing.B, time.Duration)) {
	for _, roundTrip := range roundTrips {
		b.Run(roundTrip.String(), func(b *testing.B) { run(b, roundTrip) })
	}
}
