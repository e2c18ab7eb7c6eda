// Package secrets reads Secret Manager.
package secrets

import (
	"context"
	"hash/crc32"
	"regexp"

	secretmanager "cloud.google.com/go/secretmanager/apiv1"
	"cloud.google.com/go/secretmanager/apiv1/secretmanagerpb"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/google/gcp"
)

const versionPath = "/v1/projects/{project}/secrets/{secret}/versions/{version}"

var versionName = regexp.MustCompile(`^projects/\w[\w.:-]*/secrets/[\w-]+/versions/[\w-]+$`)

// errBadName does not quote the name, which may be a secret pasted in the wrong place.
var errBadName = gcp.Failure(cloud.Refused, "a secret must be named as projects/PROJECT/secrets/NAME/versions/VERSION")

// AllowedCalls are the only HTTP calls that a Client can make.
var AllowedCalls = []gcp.AllowedCall{
	gcp.Read("versions.get", versionPath, "secretmanager.versions.get"),
	gcp.Read("versions.access", versionPath+":access", "secretmanager.versions.access"),
}

// Client implements cloud.Secrets.
type Client struct{ api *secretmanager.Client }

var _ cloud.Secrets = (*Client)(nil)

// New returns a Client. It makes no call.
func New(ctx context.Context, endpoint gcp.Endpoint) (*Client, error) {
	api, _, err := gcp.Open(ctx, endpoint, gcp.API{URL: "https://secretmanager.googleapis.com", AllowedCalls: AllowedCalls}, secretmanager.NewRESTClient)
	if err != nil {
		return nil, err
	}
	// The default is to sleep and retry for up to a minute.
	api.CallOptions.GetSecretVersion, api.CallOptions.AccessSecretVersion = nil, nil
	return &Client{api: api}, nil
}

// Version resolves a name such as …/versions/latest, without reading the secret.
func (c *Client) Version(ctx context.Context, name string) (cloud.SecretVersion, error) {
	if !versionName.MatchString(name) {
		return cloud.SecretVersion{}, errBadName
	}
	version, err := c.api.GetSecretVersion(ctx, &secretmanagerpb.GetSecretVersionRequest{Name: name})
	if err != nil {
		return cloud.SecretVersion{}, gcp.Classify(err)
	}
	return cloud.SecretVersion{Name: version.GetName(), Enabled: version.GetState() == secretmanagerpb.SecretVersion_ENABLED}, nil
}

// Access returns the bytes of a version, exactly as stored.
func (c *Client) Access(ctx context.Context, version string) (string, error) {
	if !versionName.MatchString(version) {
		return "", errBadName
	}
	reply, err := c.api.AccessSecretVersion(ctx, &secretmanagerpb.AccessSecretVersionRequest{Name: version})
	if err != nil {
		return "", gcp.Classify(err)
	}
	if !passesChecksum(reply.GetPayload()) {
		return "", &cloud.Error{Fault: cloud.Uncertain, Message: version + " arrived corrupt: its data is missing or fails its checksum"}
	}
	return string(reply.GetPayload().GetData()), nil
}

func passesChecksum(payload *secretmanagerpb.SecretPayload) bool {
	if payload == nil {
		return false
	}
	return payload.DataCrc32C == nil || payload.GetDataCrc32C() == int64(crc32.Checksum(payload.GetData(), crc32.MakeTable(crc32.Castagnoli)))
}
