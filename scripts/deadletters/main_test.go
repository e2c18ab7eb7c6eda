package main

import (
	"strings"
	"testing"

	"cloud.google.com/go/pubsub/v2/apiv1/pubsubpb"
	"cloud.google.com/go/pubsub/v2/pstest"
	"github.com/google/go-cmp/cmp"
)

func TestDeadLettersGoBackUnchangedAndNoneIsLost(t *testing.T) {
	if testing.Short() {
		t.Skip("-short leaves out the wait for an empty subscription")
	}
	server := pstest.NewServerWithAddress("127.0.0.1:0")
	defer server.Close()
	t.Setenv("PUBSUB_EMULATOR_HOST", server.Addr)
	for topic, subscription := range map[string]string{"holdfast-dead-letters": "holdfast-dead-letters", "transport": "eventarc-sub"} {
		topic = "projects/p/topics/" + topic
		if _, err := server.GServer.CreateTopic(t.Context(), &pubsubpb.Topic{Name: topic}); err != nil {
			t.Fatal(err)
		}
		if _, err := server.GServer.CreateSubscription(t.Context(), &pubsubpb.Subscription{
			Name: "projects/p/subscriptions/" + subscription, Topic: topic, AckDeadlineSeconds: 120,
		}); err != nil {
			t.Fatal(err)
		}
	}
	const dead, body = "projects/p/topics/holdfast-dead-letters", "\x00\xffhunter2"
	server.Publish(dead, []byte(body), map[string]string{sourceAttribute: "eventarc-sub", "ce-subject": "documents/desired/a", "googclient_x": "1"})
	orphan := server.Publish(dead, []byte("{}"), map[string]string{sourceAttribute: "removed-sub"})

	var out strings.Builder
	if err := run(t.Context(), "p", false, &out); err != nil || !strings.HasSuffix(out.String(), "0 sent again, 2 waiting\n") {
		t.Fatalf("listing: %v\n%s", err, &out)
	}
	err := run(t.Context(), "p", true, &out)
	if err == nil || !strings.Contains(err.Error(), orphan+" is kept") || !strings.HasSuffix(out.String(), "1 sent again, 1 waiting\n") {
		t.Fatalf("sending: %v\n%s", err, &out)
	}
	if strings.Contains(out.String(), "hunter2") {
		t.Errorf("a body was shown:\n%s", &out)
	}
	messages := server.Messages()
	if len(messages) != 3 || messages[0].Acks != 1 || messages[1].Acks != 0 {
		t.Fatalf("want the first letter acknowledged, the second kept, and one new message: %+v", messages)
	}
	resent := messages[2]
	if resent.Topic != "projects/p/topics/transport" || string(resent.Data) != body ||
		!cmp.Equal(resent.Attributes, map[string]string{"ce-subject": "documents/desired/a"}) {
		t.Errorf("sent again as %+v", resent)
	}
}
