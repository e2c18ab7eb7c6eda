package platform

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"cloud.google.com/go/firestore/apiv1/firestorepb"
	"github.com/cloudevents/sdk-go/v2/event"
	"github.com/google/uuid"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"github.com/holdfast/holdfast/internal/sandbox/fakeapi"
	"github.com/holdfast/holdfast/internal/sandbox/fakestore"
)

const (
	watchedCollection = "desired"
	location          = "us-central1"
)

// triggerOnChange is the trigger on desired/{id}.
func (c *Cloud) triggerOnChange(change fakestore.Change) {
	// projects/P/databases/D/documents/COLLECTION/ID
	parts := strings.Split(change.Name, "/")
	if len(parts) != 7 || parts[5] != watchedCollection {
		return
	}
	document := headerSafe(watchedCollection + "/" + parts[6])
	authType, authID := c.authContext(change)
	e := event.New()
	e.SetID(uuid.NewSHA1(uuid.NameSpaceURL, []byte(change.Name+change.Time.String())).String())
	e.SetTime(change.Time)
	e.SetType("google.cloud.firestore.document.v1.written.withAuthContext")
	e.SetSource("//firestore.googleapis.com/" + strings.Join(parts[:4], "/"))
	e.SetSubject("documents/" + document)
	e.SetDataSchema("https://github.com/googleapis/google-cloudevents/blob/main/proto/google/events/cloud/firestore/v1/data.proto")
	e.SetDataContentType("application/protobuf")
	for name, value := range map[string]string{
		"project": parts[1], "database": parts[3], "namespace": "(default)", "location": location,
		"document": document, "authtype": authType, "authid": authID,
	} {
		e.SetExtension(name, value)
	}
	e.DataEncoded = documentEventData(change)
	c.queue.add(onDesiredChange, e, origin(change.Metered))
}

// authContext takes a bearer token that looks like an e-mail address as the writer, as the REST services do.
func (c *Cloud) authContext(change fakestore.Change) (authType, authID string) {
	switch {
	case change.Metered:
		authID = c.self
	case strings.Contains(change.Caller, "@"):
		authID = change.Caller
	default:
		authID = fakeapi.DefaultPrincipal
	}
	if strings.HasSuffix(authID, ".gserviceaccount.com") {
		return "service_account", authID
	}
	return "unknown", authID
}

// headerSafe percent-encodes all but visible ASCII. How Eventarc spells such
// ids is not documented, so a function should take the name from the body.
func headerSafe(text string) string {
	var out strings.Builder
	for _, b := range []byte(text) {
		if b <= ' ' || b > '~' {
			fmt.Fprintf(&out, "%%%02X", b)
		} else {
			out.WriteByte(b)
		}
	}
	return out.String()
}

// documentEventData encodes google.events.cloud.firestore.v1.DocumentEventData,
// whose parts are laid out like Firestore's own messages.
func documentEventData(change fakestore.Change) []byte {
	const value, oldValue, updateMask = 1, 2, 3
	var data []byte
	if change.New != nil {
		data = appendMessage(data, value, change.New)
	}
	if change.Old != nil {
		data = appendMessage(data, oldValue, change.Old)
	}
	if change.New != nil && change.Old != nil {
		changed := changedPaths("", change.Old.GetFields(), change.New.GetFields())
		data = appendMessage(data, updateMask, &firestorepb.DocumentMask{FieldPaths: changed})
	}
	return data
}

func appendMessage(data []byte, field protowire.Number, m proto.Message) []byte {
	encoded, _ := proto.MarshalOptions{Deterministic: true}.Marshal(m) // it came off the wire, so it encodes
	return protowire.AppendBytes(protowire.AppendTag(data, field, protowire.BytesType), encoded)
}

var (
	plainField   = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
	fieldEscaper = strings.NewReplacer(`\`, `\\`, "`", "\\`")
)

func changedPaths(prefix string, before, after map[string]*firestorepb.Value) []string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	slices.Sort(names)
	var paths []string
	for _, name := range slices.Compact(names) {
		was, is := before[name], after[name]
		if !plainField.MatchString(name) {
			name = "`" + fieldEscaper.Replace(name) + "`"
		}
		if was.GetMapValue() != nil && is.GetMapValue() != nil {
			paths = append(paths, changedPaths(prefix+name+".", was.GetMapValue().GetFields(), is.GetMapValue().GetFields())...)
		} else if !proto.Equal(was, is) {
			paths = append(paths, prefix+name)
		}
	}
	return paths
}
