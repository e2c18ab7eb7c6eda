package gcp

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"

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
	request, err := http.NewRequestWithContext(ctx, c.api.AllowedCalls[i].Method, c.base.JoinPath(c.api.AllowedCalls[i].Path).String(), bytes.NewReader(body))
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
