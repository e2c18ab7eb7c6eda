package functions

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/url"
	"strings"
	"time"

	"github.com/cloudevents/sdk-go/v2/event"
	"github.com/googleapis/google-cloudevents-go/cloud/firestoredata"
	"google.golang.org/protobuf/proto"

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
	if old != nil {
		change.Before = resource.Decode(id, storedAt(old, e.Time()), plainFields(old.GetFields()))
	}
	if value != nil {
		change.After = resource.Decode(id, storedAt(value, e.Time()), plainFields(value.GetFields()))
	}
	return change, nil
}

// storedAt is when a version of a document was written or, if the event does not say, the event's own time.
func storedAt(version *firestoredata.Document, told time.Time) time.Time {
	if version.GetUpdateTime() == nil {
		return told
	}
	return version.GetUpdateTime().AsTime()
}

// plainFields gives an event's values the types that Firestore's client would.
func plainFields(fields map[string]*firestoredata.Value) map[string]any {
	members := map[string]any{}
	for key, value := range fields {
		members[key] = plain(value)
	}
	return members
}

func plain(value *firestoredata.Value) any {
	switch typed := value.GetValueType().(type) {
	case *firestoredata.Value_StringValue:
		return typed.StringValue
	case *firestoredata.Value_BooleanValue:
		return typed.BooleanValue
	case *firestoredata.Value_IntegerValue:
		return typed.IntegerValue
	case *firestoredata.Value_DoubleValue:
		return typed.DoubleValue
	case *firestoredata.Value_TimestampValue:
		return typed.TimestampValue.AsTime()
	case *firestoredata.Value_MapValue:
		return plainFields(typed.MapValue.GetFields())
	case *firestoredata.Value_ArrayValue:
		items := []any{}
		for _, item := range typed.ArrayValue.GetValues() {
			items = append(items, plain(item))
		}
		return items
	}
	return nil
}
