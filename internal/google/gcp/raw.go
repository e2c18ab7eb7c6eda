package gcp

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"slices"
	"time"

	"google.golang.org/api/googleapi"

	"github.com/holdfast/holdfast/internal/core/cloud"
)

// Request is a use of the allowed call that has this name.
type Request struct {
	Name string
	// Names fill the placeholders of the call's path.
	Names map[string]string
	Query url.Values
	Body  map[string]any
}

// Send puts exactly the request's body on the wire, where the generated structs would drop false, 0, "", [] and null.
func (c *Client) Send(ctx context.Context, call Request, reply any) error {
	i := slices.IndexFunc(c.api.AllowedCalls, func(allowed AllowedCall) bool { return allowed.Name == call.Name })
	body, err := json.Marshal(call.Body)
	if i < 0 || err != nil {
		return Failure(cloud.Refused, "%q is not a call that Holdfast can make", call.Name)
	}
	allowed := c.api.AllowedCalls[i]
	if allowed.Method == http.MethodGet {
		body = nil
	}
	request, err := http.NewRequestWithContext(ctx, allowed.Method, c.base.JoinPath(allowed.Path).String(), bytes.NewReader(body))
	if err != nil {
		return err
	}
	googleapi.Expand(request.URL, call.Names)
	request.URL.RawQuery = call.Query.Encode()
	request.Header.Set("Content-Type", "application/json")
	response, err := c.http.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if err := googleapi.CheckResponse(response); err != nil {
		return err
	}
	return json.NewDecoder(response.Body).Decode(reply)
}

type recordingKey struct{}

// generatedCall is a call C of a generated client, whose reply is a T.
type generatedCall[C, T any] interface {
	Context(context.Context) C
	Do(...googleapi.CallOption) (T, error)
}

// Raw makes one call and also decodes its reply into raw. The generated structs cannot tell
// an absent field from a false one, and drop fields that are newer than they are.
func Raw[C generatedCall[C, T], T any](ctx context.Context, raw any, call C) (T, error) {
	var body bytes.Buffer
	reply, err := call.Context(context.WithValue(ctx, recordingKey{}, &body)).Do()
	if err != nil {
		return reply, err
	}
	return reply, json.NewDecoder(&body).Decode(raw)
}

// recorder keeps a copy of the reply to a call made by Raw.
type recorder struct{ next http.RoundTripper }

func (r recorder) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := r.next.RoundTrip(request)
	if body, wanted := request.Context().Value(recordingKey{}).(*bytes.Buffer); wanted && err == nil {
		response.Body = struct {
			io.Reader
			io.Closer
		}{io.TeeReader(response.Body, body), response.Body}
	}
	return response, err
}

// Typed converts a value to T by way of JSON. A field of the wrong type is left out.
func Typed[T any](raw any) *T {
	typed := new(T)
	text, _ := json.Marshal(raw)
	_ = json.Unmarshal(text, typed)
	return typed
}

// ParseTime returns the zero time for a time that the API has not set yet.
func ParseTime(text string) time.Time {
	parsed, _ := time.Parse(time.RFC3339Nano, text)
	return parsed.UTC()
}
