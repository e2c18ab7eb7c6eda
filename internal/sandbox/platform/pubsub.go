package platform

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"sync"

	"cloud.google.com/go/pubsub/v2/apiv1/pubsubpb"
	"cloud.google.com/go/pubsub/v2/pstest"
	"github.com/cloudevents/sdk-go/v2/event"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/sandbox/fakeapi"
)

// triggers gives the function that each topic's messages are pushed to.
var triggers = map[string]string{
	topicName(TopicAudit):  onAuditEvent,
	topicName(TopicTick):   onTick,
	topicName(TopicAlerts): onAlert,
}

func topicName(id string) string { return "projects/" + Project + "/topics/" + id }

func subscriptionName(function string) string {
	return "projects/" + Project + "/subscriptions/eventarc-" + location + "-" + function
}

// Tick publishes the scheduler's message now.
func (c *Cloud) Tick() { c.broker.tick() }

func (b *broker) tick() { b.publishOwn(TopicTick, []byte("{}"), nil, fromOutside) }

// Published returns the most recent messages of TopicAlerts, TopicTick or TopicAudit, oldest first.
func (c *Cloud) Published(topic string) []pstest.Message {
	c.broker.mu.Lock()
	defer c.broker.mu.Unlock()
	return slices.Clone(c.broker.recent[topicName(topic)])
}

// broker is Google's pstest with the push delivery that it lacks.
//
// pstest keeps every message for ever, so it is given only those of a topic
// that someone pulls from. It stays on the real clock: on the sandbox's clock, an
// advance would expire messages before a subscriber could pull them.
type broker struct {
	*pstest.GServer
	server *pstest.Server
	clock  *clock
	queue  *queue
	// emulated, if set, carries the messages in place of pstest.
	emulated *emulatedBus

	mu     sync.Mutex
	lastID int64
	recent map[string][]pstest.Message
}

func newBroker(clock *clock, queue *queue) *broker {
	server := pstest.NewServerWithAddress("127.0.0.1:0")
	return &broker{GServer: &server.GServer, server: server, clock: clock, queue: queue, lastID: 1e16, recent: map[string][]pstest.Message{}}
}

func (b *broker) createTopics(ctx context.Context) error {
	for name := range triggers {
		if _, err := b.CreateTopic(ctx, &pubsubpb.Topic{Name: name}); err != nil {
			return fmt.Errorf("create %s: %w", name, err)
		}
	}
	return nil
}

func (b *broker) grpcServer() *grpc.Server {
	const maxRequestBytes = 10_000_000
	g := fakeapi.NewGRPCServer(maxRequestBytes)
	pubsubpb.RegisterPublisherServer(g, b)
	pubsubpb.RegisterSubscriberServer(g, b)
	return g
}

func (b *broker) close() { _ = b.server.Close() } // its Close never fails

// Publish takes the place of pstest's own.
func (b *broker) Publish(ctx context.Context, req *pubsubpb.PublishRequest) (*pubsubpb.PublishResponse, error) {
	return b.publish(ctx, req, fromFunction)
}

// publishOwn publishes for the sink or the scheduler.
func (b *broker) publishOwn(topic string, data []byte, attributes map[string]string, from origin) {
	req := &pubsubpb.PublishRequest{Topic: topicName(topic), Messages: []*pubsubpb.PubsubMessage{{Data: data, Attributes: attributes}}}
	// If the topic was deleted the message is lost, as in Google Cloud.
	if b.emulated != nil {
		b.emulated.publish(req)
		b.queue.signal()
		return
	}
	_, _ = b.publish(context.Background(), req, from)
}

func (b *broker) publish(ctx context.Context, req *pubsubpb.PublishRequest, from origin) (*pubsubpb.PublishResponse, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	reply, err := b.accept(ctx, req)
	_, triggered := triggers[req.GetTopic()]
	if err != nil || !triggered {
		return reply, err
	}
	for i, m := range req.GetMessages() {
		b.push(req.GetTopic(), reply.GetMessageIds()[i], m, from)
	}
	return reply, nil
}

// push hands a message to its topic's function. It needs the lock.
func (b *broker) push(topic, id string, m *pubsubpb.PubsubMessage, from origin) {
	message := pstest.Message{ID: id, Data: m.GetData(), Attributes: m.GetAttributes(), PublishTime: b.clock.now()}
	b.recent[topic] = state.Latest(append(b.recent[topic], message), maxRecent)
	b.queue.add(triggers[topic], messagePublished(topic, triggers[topic], message), from)
}

// accept checks the messages, gives them ids and hands them to any pull subscriptions.
func (b *broker) accept(ctx context.Context, req *pubsubpb.PublishRequest) (*pubsubpb.PublishResponse, error) {
	if _, err := b.GetTopic(ctx, &pubsubpb.GetTopicRequest{Topic: req.GetTopic()}); err != nil {
		return nil, err
	}
	for _, m := range req.GetMessages() {
		if len(m.GetData()) == 0 && len(m.GetAttributes()) == 0 {
			return nil, status.Error(codes.InvalidArgument, "a message must contain either non-empty data or at least one attribute")
		}
	}
	pulling, err := b.ListTopicSubscriptions(ctx, &pubsubpb.ListTopicSubscriptionsRequest{Topic: req.GetTopic()})
	if err != nil {
		return nil, err
	}
	if len(pulling.GetSubscriptions()) > 0 {
		return b.GServer.Publish(ctx, req)
	}
	reply := &pubsubpb.PublishResponse{}
	for range req.GetMessages() {
		b.lastID++
		reply.MessageIds = append(reply.MessageIds, strconv.FormatInt(b.lastID, 10))
	}
	return reply, nil
}

// messagePublished is Eventarc's event for a message, which has two fields in both camel case and snake case.
func messagePublished(topic, function string, m pstest.Message) event.Event {
	published := fakeapi.Timestamp(m.PublishTime)
	message := fakeapi.OmitEmpty(map[string]any{"messageId": m.ID, "message_id": m.ID, "publishTime": published, "publish_time": published, "data": m.Data})
	if len(m.Attributes) > 0 {
		message["attributes"] = m.Attributes
	}
	e := event.New()
	e.SetID(m.ID)
	e.SetTime(m.PublishTime)
	e.SetType("google.cloud.pubsub.topic.v1.messagePublished")
	e.SetSource("//pubsub.googleapis.com/" + topic)
	e.SetDataContentType(event.ApplicationJSON)
	e.DataEncoded = fakeapi.Marshal(map[string]any{
		"message":      message,
		"subscription": subscriptionName(function),
	})
	return e
}
