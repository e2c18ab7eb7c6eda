package fakesecrets_test

import (
	"errors"
	"hash/crc32"
	"net/http/httptest"
	"regexp"
	"testing"
	"time"

	secretmanager "cloud.google.com/go/secretmanager/apiv1"
	pb "cloud.google.com/go/secretmanager/apiv1/secretmanagerpb"
	"google.golang.org/api/googleapi"
	"google.golang.org/api/option"

	"github.com/holdfast/holdfast/internal/sandbox/fakeapi"
	"github.com/holdfast/holdfast/internal/sandbox/fakesecrets"
)

const (
	secret = "projects/acme/secrets/db"
	latest = secret + "/versions/latest"
)

func start(t *testing.T) (*fakesecrets.Server, *secretmanager.Client) {
	server := fakesecrets.New(fakeapi.Options{Now: func() time.Time { return time.Unix(1e9, 0) }})
	wire := httptest.NewServer(server)
	t.Cleanup(wire.Close)
	return server, must(secretmanager.NewRESTClient(t.Context(), option.WithEndpoint(wire.URL), option.WithHTTPClient(wire.Client())))
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func status(_ any, err error) int {
	if e, ok := errors.AsType[*googleapi.Error](err); ok {
		return e.Code
	}
	return 0
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAVersionIsNamedByProjectNumberAndReadBackWithItsChecksum(t *testing.T) {
	_, client := start(t)
	ctx := t.Context()
	create := &pb.CreateSecretRequest{Parent: "projects/acme", SecretId: "db", Secret: &pb.Secret{}}
	must(client.CreateSecret(ctx, create))
	equal(t, status(client.CreateSecret(ctx, create)), 409)
	equal(t, status(client.GetSecretVersion(ctx, &pb.GetSecretVersionRequest{Name: latest})), 404)

	payload := &pb.SecretPayload{Data: []byte("one"), DataCrc32C: new(int64(1))}
	add := &pb.AddSecretVersionRequest{Parent: secret, Payload: payload}
	equal(t, status(client.AddSecretVersion(ctx, add)), 400)
	*payload.DataCrc32C = int64(crc32.Checksum(payload.Data, crc32.MakeTable(crc32.Castagnoli)))
	name := must(client.AddSecretVersion(ctx, add)).GetName()
	if !regexp.MustCompile(`^projects/\d+/secrets/db/versions/1$`).MatchString(name) {
		t.Errorf("the version is named %s", name)
	}
	got := must(client.AccessSecretVersion(ctx, &pb.AccessSecretVersionRequest{Name: name})).GetPayload()
	equal(t, string(got.GetData()), "one")
	equal(t, got.GetDataCrc32C(), payload.GetDataCrc32C())
}

func TestLatestIsTheNewestWhateverItsState(t *testing.T) {
	server, client := start(t)
	ctx, access := t.Context(), &pb.AccessSecretVersionRequest{Name: latest}
	server.Add("acme", "db", "one")
	second := server.Add("acme", "db", "two")
	server.Disable(second)
	got := must(client.GetSecretVersion(ctx, &pb.GetSecretVersionRequest{Name: latest}))
	equal(t, got.GetName(), second)
	equal(t, got.GetState(), pb.SecretVersion_DISABLED)
	equal(t, status(client.AccessSecretVersion(ctx, access)), 400)

	enable := &pb.EnableSecretVersionRequest{Name: second}
	must(client.EnableSecretVersion(ctx, enable))
	equal(t, string(must(client.AccessSecretVersion(ctx, access)).GetPayload().GetData()), "two")
	equal(t, must(client.DisableSecretVersion(ctx, &pb.DisableSecretVersionRequest{Name: second})).GetState(), pb.SecretVersion_DISABLED)
	must(client.DestroySecretVersion(ctx, &pb.DestroySecretVersionRequest{Name: second}))
	equal(t, status(client.EnableSecretVersion(ctx, enable)), 400)
}
