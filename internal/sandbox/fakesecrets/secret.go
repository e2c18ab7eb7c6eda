package fakesecrets

import (
	"fmt"
	"hash/crc32"
	"net/http"
	"strconv"
	"strings"
	"time"

	pb "cloud.google.com/go/secretmanager/apiv1/secretmanagerpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/holdfast/holdfast/internal/sandbox/fakeapi"
)

const (
	enabled   = pb.SecretVersion_ENABLED
	disabled  = pb.SecretVersion_DISABLED
	destroyed = pb.SecretVersion_DESTROYED
)

type secret struct {
	*pb.Secret
	versions []*version // version n is at n-1
}

type version struct {
	*pb.SecretVersion
	data []byte
}

// secretName takes a project's id or its number; ids start with a letter.
func secretName(project, id string) string {
	if strings.Trim(project, "0123456789") != "" {
		project = fakeapi.ProjectNumber(project)
	}
	return "projects/" + project + "/secrets/" + id
}

func checksum(data []byte) int64 {
	return int64(crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli)))
}

func (s *Server) create(name string, meta *pb.Secret) {
	meta.Name, meta.CreateTime = name, timestamppb.New(s.now())
	s.secrets[name] = &secret{Secret: meta}
}

func (s *Server) secret(project, id string) (*secret, error) {
	name := secretName(project, id)
	if found := s.secrets[name]; found != nil {
		return found, nil
	}
	return nil, fakeapi.NotFoundf("Secret [%s] not found.", name)
}

// version resolves "latest" to the newest version created, whatever its state.
func (s *Server) version(project, secretID, id string) (*version, error) {
	parent, err := s.secret(project, secretID)
	if err != nil {
		return nil, err
	}
	n := len(parent.versions)
	if id != "latest" {
		n, err = strconv.Atoi(id)
		if err != nil {
			return nil, fakeapi.Invalidf("The version %q is neither a number nor \"latest\".", id)
		}
	}
	if n < 1 || n > len(parent.versions) {
		return nil, fakeapi.NotFoundf("Secret Version [%s/versions/%s] not found.", parent.GetName(), id)
	}
	return parent.versions[n-1], nil
}

func (s *secret) add(data []byte, now time.Time) *pb.SecretVersion {
	meta := &pb.SecretVersion{
		Name:       fmt.Sprintf("%s/versions/%d", s.GetName(), len(s.versions)+1),
		CreateTime: timestamppb.New(now),
		State:      enabled,
	}
	s.versions = append(s.versions, &version{meta, data})
	return meta
}

func (v *version) moveTo(state pb.SecretVersion_State, now time.Time) error {
	if v.State == destroyed {
		return v.wrongState()
	}
	v.State = state
	if state == destroyed {
		v.data, v.DestroyTime = nil, timestamppb.New(now)
	}
	return nil
}

func (v *version) wrongState() error {
	return fakeapi.Statusf(http.StatusBadRequest, "FAILED_PRECONDITION", "Secret Version [%s] is in %s state.", v.GetName(), v.State)
}
