package fakesecrets

import (
	"cmp"
	"net/http"
	"regexp"
	"strings"

	pb "cloud.google.com/go/secretmanager/apiv1/secretmanagerpb"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/holdfast/holdfast/internal/sandbox/fakeapi"
)

const maxPayload = 64 << 10

var secretID = regexp.MustCompile(`^[\w-]+$`)

var transitions = map[string]pb.SecretVersion_State{"enable": enabled, "disable": disabled, "destroy": destroyed}

func (s *Server) createSecret(r *http.Request, body []byte) (proto.Message, error) {
	id := cmp.Or(r.URL.Query().Get("secretId"), r.URL.Query().Get("secret_id"))
	if !secretID.MatchString(id) || len(id) > 255 {
		return nil, fakeapi.Invalidf("secretId must be 1 to 255 letters, digits, hyphens or underscores.")
	}
	meta := &pb.Secret{}
	if len(body) > 0 {
		if err := protojson.Unmarshal(body, meta); err != nil {
			return nil, fakeapi.Invalidf("Invalid JSON payload received: %v", err)
		}
	}
	name := secretName(r.PathValue("project"), id)
	if s.secrets[name] != nil {
		return nil, fakeapi.Statusf(http.StatusConflict, "ALREADY_EXISTS", "Secret [%s] already exists.", name)
	}
	s.create(name, meta)
	return meta, nil
}

func (s *Server) secretCall(r *http.Request, body []byte) (proto.Message, error) {
	id, verb, _ := strings.Cut(r.PathValue("secret"), ":")
	found, err := s.secret(r.PathValue("project"), id)
	switch {
	case err != nil:
		return nil, err
	case r.Method == http.MethodGet && verb == "":
		return found.Secret, nil
	case r.Method == http.MethodPost && verb == "addVersion":
		return s.addVersion(found, body)
	}
	return nil, fakeapi.Unserved(r)
}

func (s *Server) addVersion(to *secret, body []byte) (proto.Message, error) {
	var request pb.AddSecretVersionRequest
	// The decoder's own error would quote the payload.
	if protojson.Unmarshal(body, &request) != nil || len(request.GetPayload().GetData()) == 0 {
		return nil, fakeapi.Invalidf(`The body must be {"payload": {"data": BASE64}}, and the data not empty.`)
	}
	data, sum := request.Payload.Data, request.Payload.DataCrc32C
	if len(data) > maxPayload {
		return nil, fakeapi.Invalidf("The payload is over %d bytes.", maxPayload)
	}
	if sum != nil && *sum != checksum(data) {
		return nil, fakeapi.Invalidf("dataCrc32c does not match the payload.")
	}
	meta := to.add(data, s.now())
	meta.ClientSpecifiedPayloadChecksum = sum != nil
	return meta, nil
}

func (s *Server) versionCall(r *http.Request, _ []byte) (proto.Message, error) {
	id, verb, _ := strings.Cut(r.PathValue("version"), ":")
	v, err := s.version(r.PathValue("project"), r.PathValue("secret"), id)
	state, isTransition := transitions[verb]
	switch {
	case err != nil:
		return nil, err
	case r.Method == http.MethodGet && verb == "":
		return v.SecretVersion, nil
	case r.Method == http.MethodGet && verb == "access":
		if v.State != enabled {
			return nil, v.wrongState()
		}
		payload := &pb.SecretPayload{Data: v.data, DataCrc32C: new(checksum(v.data))}
		return &pb.AccessSecretVersionResponse{Name: v.GetName(), Payload: payload}, nil
	case r.Method == http.MethodPost && isTransition:
		return v.SecretVersion, v.moveTo(state, s.now())
	}
	return nil, fakeapi.Unserved(r)
}
