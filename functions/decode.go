package functions

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/url"
	"strings"
	"time"

	"github.com/cloudevents/sdk-go/v2/event"
	"google.golang.org/protobuf/proto"

	"github.com/googleapis/google-cloudevents-go/cloud/firestoredata"

	"github.com/holdfast/holdfast/internal/core/reconcile"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/google/store"
)

const (
	pubsubEventType    = "google.cloud.pubsub.topic.v1.messagePublished"
	firestoreEventType = "google.cloud.firestore.document.v1."
)

type message struct {
	Data        []byte    `json:"data"`
	PublishTime time.Time `json:"publishTime"`
}

func decodeMessage(e event.Event) (message, error) {
	if e.Type() != pubsubEventType {
		return message{}, wrongType(e)
	}
	var body struct {
		Message *message `json:"message"`
	}
	if json.Unmarshal(e.Data(), &body) != nil || body.Message == nil {
		return message{}, errors.New("the body is not a Pub/Sub message")
	}
	return *body.Message, nil
}

// decodeDesiredChange needs only the document's id. The body adds what the document used to name, which is gone from the store.
func decodeDesiredChange(e event.Event) (change reconcile.DesiredChange, err error) {
	if !strings.HasPrefix(e.Type(), firestoreEventType) {
		return change, wrongType(e)
	}
	var body firestoredata.DocumentEventData
	if proto.Unmarshal(e.Data(), &body) != nil {
		body.Reset() // the subject still names the document
	}
	value, old := body.GetValue(), body.GetOldValue()
	// The body has the name as it is, and the subject has it escaped.
	name := cmp.Or(value.GetName(), old.GetName())
	if name == "" {
		name, _ = url.PathUnescape(e.Subject())
	}
	_, id, _ := strings.Cut(name, "documents/"+store.DesiredCollection+"/")
	if id == "" || strings.Contains(id, "/") {
		return change, errors.New("the event is not about a document in " + store.DesiredCollection + "/")
	}
	editor, _ := e.Extensions()["authid"].(string)
	removed := value == nil && old != nil
	change = reconcile.DesiredChange{ID: id, Edit: state.Edit{By: editor, At: e.Time().UTC(), Removed: removed}}
	for _, document := range []*firestoredata.Document{old, value} {
		if document != nil {
			change.Versions = append(change.Versions, resource.Decode(id, e.Time(), textFields(document.GetFields())))
		}
	}
	return change, nil
}

// textFields keeps the strings and maps, which is all that names a resource.
func textFields(fields map[string]*firestoredata.Value) map[string]any {
	plain := map[string]any{}
	for key, value := range fields {
		switch typed := value.GetValueType().(type) {
		case *firestoredata.Value_StringValue:
			plain[key] = typed.StringValue
		case *firestoredata.Value_MapValue:
			plain[key] = textFields(typed.MapValue.GetFields())
		}
	}
	return plain
}
