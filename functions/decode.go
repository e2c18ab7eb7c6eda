package functions

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/url"
	"strings"
	"time"

	"cloud.google.com/go/firestore/apiv1/firestorepb"
	"github.com/cloudevents/sdk-go/v2/event"
	"google.golang.org/protobuf/encoding/protowire"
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

// Fields of the protobuf message DocumentEventData. Each holds a Document, laid out as in Firestore's own API.
const (
	valueField    protowire.Number = 1
	oldValueField protowire.Number = 2
)

// decodeDesiredChange needs only the document's id. The body adds what the document used to name, which is gone from the store.
func decodeDesiredChange(e event.Event) (change reconcile.DesiredChange, err error) {
	if !strings.HasPrefix(e.Type(), firestoreEventType) {
		return change, wrongType(e)
	}
	documents := decodeDocuments(e.Data())
	// The body has the name as it is, and the subject has it escaped.
	name := cmp.Or(documents[valueField].GetName(), documents[oldValueField].GetName())
	if name == "" {
		name, _ = url.PathUnescape(e.Subject())
	}
	_, id, _ := strings.Cut(name, "documents/"+store.DesiredCollection+"/")
	if id == "" || strings.Contains(id, "/") {
		return change, errors.New("the event is not about a document in " + store.DesiredCollection + "/")
	}
	editor, _ := e.Extensions()["authid"].(string)
	removed := documents[valueField] == nil && documents[oldValueField] != nil
	change = reconcile.DesiredChange{ID: id, Edit: state.Edit{By: editor, At: e.Time().UTC(), Removed: removed}}
	for _, number := range []protowire.Number{oldValueField, valueField} {
		if document := documents[number]; document != nil {
			change.Versions = append(change.Versions, resource.Decode(id, e.Time(), textFields(document.GetFields())))
		}
	}
	return change, nil
}

func decodeDocuments(body []byte) map[protowire.Number]*firestorepb.Document {
	documents := map[protowire.Number]*firestorepb.Document{}
	for len(body) > 0 {
		number, kind, length := protowire.ConsumeField(body)
		if length < 0 {
			break
		}
		if kind == protowire.BytesType && (number == valueField || number == oldValueField) {
			content, _ := protowire.ConsumeBytes(body[protowire.SizeTag(number):])
			if document := new(firestorepb.Document); proto.Unmarshal(content, document) == nil {
				documents[number] = document
			}
		}
		body = body[length:]
	}
	return documents
}

// textFields keeps the strings and maps, which is all that names a resource.
func textFields(fields map[string]*firestorepb.Value) map[string]any {
	plain := map[string]any{}
	for key, value := range fields {
		switch typed := value.GetValueType().(type) {
		case *firestorepb.Value_StringValue:
			plain[key] = typed.StringValue
		case *firestorepb.Value_MapValue:
			plain[key] = textFields(typed.MapValue.GetFields())
		}
	}
	return plain
}
