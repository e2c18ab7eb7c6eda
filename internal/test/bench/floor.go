package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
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

// pair is OnAuditEvent and the floor, the same distance from Firestore and Pub/Sub.
type pair struct {
	holdfast, floor handler
	open            []io.Closer
}

func (w *world) withPair(ctx context.Context, roundTrip time.Duration, use func(*pair) error) error {
	p := &pair{}
	err := p.connect(ctx, w, roundTrip)
	if err == nil {
		err = use(p)
	}
	for _, part := range slices.Backward(p.open) {
		err = errors.Join(err, part.Close())
	}
	return err
}

func (p *pair) connect(ctx context.Context, w *world, roundTrip time.Duration) error {
	storeAt, storeConn, err := p.dial(w.FirestoreMetered, roundTrip)
	if err != nil {
		return err
	}
	topicsAt, topicsConn, err := p.dial(w.PubSub, roundTrip)
	if err != nil {
		return err
	}
	var f floor
	if f.store, err = firestore.NewClient(ctx, platform.Project, storeConn); err != nil {
		return err
	}
	if f.topics, err = pubsub.NewTopicAdminClient(ctx, topicsConn); err != nil {
		return err
	}
	app, err := w.NewApp(ctx, map[string]string{"FIRESTORE_EMULATOR_HOST": storeAt, "PUBSUB_EMULATOR_HOST": topicsAt}, nil)
	if err != nil {
		return err
	}
	p.holdfast, p.floor, p.open = app.OnAuditEvent, f.handle, append(p.open, app)
	return nil
}

// dial returns the address that is roundTrip away from server, and a connection to it.
func (p *pair) dial(server string, roundTrip time.Duration) (string, option.ClientOption, error) {
	if roundTrip > 0 {
		proxy, err := newDelayed(server, roundTrip)
		if err != nil {
			return "", nil, err
		}
		server, p.open = proxy.Addr().String(), append(p.open, proxy)
	}
	conn, err := grpc.NewClient("passthrough:///"+server, grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithNoProxy())
	if err != nil {
		return "", nil, err
	}
	p.open = append(p.open, conn)
	return server, option.WithGRPCConn(conn), nil
}
