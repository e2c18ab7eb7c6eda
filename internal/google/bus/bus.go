// Package bus publishes Holdfast's tasks and alerts to Pub/Sub.
package bus

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"time"

	pubsub "cloud.google.com/go/pubsub/v2/apiv1"
	"cloud.google.com/go/pubsub/v2/apiv1/pubsubpb"
	"google.golang.org/api/option"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/holdfast/holdfast/internal/core/reconcile"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/notify"
)

// Topics says where to publish.
type Topics struct {
	Project, Tick, Alerts string
	// Emulator is the host and port of a local server. No credentials are looked up for it.
	Emulator string
}

// Bus publishes synchronously, since a function has no CPU once it has answered.
type Bus struct {
	client *pubsub.TopicAdminClient
	topics Topics
}

// Open connects lazily.
func Open(ctx context.Context, topics Topics) (*Bus, error) {
	var options []option.ClientOption
	if topics.Emulator != "" {
		conn, err := grpc.NewClient("passthrough:///"+topics.Emulator, grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithNoProxy())
		if err != nil {
			return nil, fmt.Errorf("connect to Pub/Sub at %s: %w", topics.Emulator, err)
		}
		options = append(options, option.WithGRPCConn(conn))
	}
	client, err := pubsub.NewTopicAdminClient(ctx, options...)
	if err != nil {
		return nil, fmt.Errorf("connect to Pub/Sub: %w", err)
	}
	return &Bus{client: client, topics: topics}, nil
}

// Close ends the connection.
func (b *Bus) Close() error { return b.client.Close() }

// PublishTasks sends each task to an invocation of its own.
func (b *Bus) PublishTasks(ctx context.Context, tasks []reconcile.Task) error {
	messages := make([]*pubsubpb.PubsubMessage, len(tasks))
	for i, task := range tasks {
		data, err := json.Marshal(task)
		if err != nil {
			return err
		}
		messages[i] = &pubsubpb.PubsubMessage{Data: data}
	}
	return b.publish(ctx, b.topics.Tick, messages)
}

// PublishAlerts sends alerts to the alerts topic, with attributes that a subscription can filter on.
func (b *Bus) PublishAlerts(ctx context.Context, alerts []*state.Alert) error {
	messages := make([]*pubsubpb.PubsubMessage, len(alerts))
	for i, alert := range alerts {
		data, err := json.Marshal(notify.NewPayload(*alert))
		if err != nil {
			return err
		}
		messages[i] = &pubsubpb.PubsubMessage{Data: data, Attributes: map[string]string{
			"version": strconv.Itoa(notify.PayloadVersion), "type": string(alert.Type), "severity": string(alert.Severity),
			"project": alert.Project, "resolved": strconv.FormatBool(alert.Resolved), "repeat": strconv.FormatBool(alert.Received >= alert.Revision),
		}}
	}
	return b.publish(ctx, b.topics.Alerts, messages)
}

const (
	// batchSize keeps a request of large messages under Pub/Sub's 10 MB.
	batchSize      = 100
	publishTimeout = 20 * time.Second
)

func (b *Bus) publish(ctx context.Context, topic string, messages []*pubsubpb.PubsubMessage) error {
	ctx, cancel := context.WithTimeout(ctx, publishTimeout)
	defer cancel()
	for batch := range slices.Chunk(messages, batchSize) {
		request := &pubsubpb.PublishRequest{Topic: "projects/" + b.topics.Project + "/topics/" + topic, Messages: batch}
		if _, err := b.client.Publish(ctx, request); err != nil {
			return fmt.Errorf("publish to %s: %w", topic, err)
		}
	}
	return nil
}
