// Package fakekms is a local Cloud KMS, v1, with key rings, keys and the states of their versions. It encrypts nothing.
package fakekms

import (
	"cmp"
	"net/http"
	"path"
	"reflect"
	"strconv"
	"time"

	cloudkms "google.golang.org/api/cloudkms/v1"

	"github.com/holdfast/holdfast/internal/sandbox/fakeapi"
	"github.com/holdfast/holdfast/internal/sandbox/fakeapi/tree"
)

const (
	service   = "cloudkms.googleapis.com"
	onRings   = " v1/projects/*/locations/*/keyRings"
	onKey     = onRings + "/*/cryptoKeys/*"
	onVersion = onKey + "/cryptoKeyVersions/*"

	enabled, disabled, scheduled = "ENABLED", "DISABLED", "DESTROY_SCHEDULED"
)

// Server is the API, as an http.Handler. It is safe for concurrent use.
type Server struct {
	*fakeapi.Engine

	// The engine's lock guards the rest.
	rings map[string]bool
	keys  map[string]*key
}

type key struct {
	cloudkms.CryptoKey
	delay    time.Duration
	versions []*version
}

type version struct {
	cloudkms.CryptoKeyVersion
	destruction fakeapi.Event
}

// New returns a Server with no keys.
func New(o fakeapi.Options) *Server {
	s := &Server{Engine: fakeapi.NewEngine(o), rings: map[string]bool{}, keys: map[string]*key{}}
	s.Route(s.Routes())
	return s
}

// Routes are the calls that are served.
func (s *Server) Routes() []fakeapi.Route {
	write := func(pattern, method string, body any, serve func(*fakeapi.Call) (any, error)) fakeapi.Route {
		return fakeapi.Route{Pattern: pattern, Service: service, Method: method, Body: reflect.TypeOf(body), Serve: serve}
	}
	return []fakeapi.Route{
		{Pattern: "GET" + onKey, Serve: s.onKey(0, func(_ *fakeapi.Call, k *key) (any, error) { return &k.CryptoKey, nil })},
		{Pattern: "GET" + onKey + "/cryptoKeyVersions", Serve: s.onKey(1, list)},
		{Pattern: "GET" + onVersion, Serve: s.onVersion(func(*fakeapi.Call, *key, *version) error { return nil })},
		write("POST"+onRings, "CreateKeyRing", cloudkms.KeyRing{}, s.createRing),
		write("POST"+onRings+"/*/cryptoKeys", "CreateCryptoKey", cloudkms.CryptoKey{}, s.createKey),
		write("POST"+onKey+"/cryptoKeyVersions", "CreateCryptoKeyVersion", cloudkms.CryptoKeyVersion{},
			s.onKey(1, func(_ *fakeapi.Call, k *key) (any, error) { return &s.addVersion(k).CryptoKeyVersion, nil })),
		write("POST"+onKey+":updatePrimaryVersion", "UpdateCryptoKeyPrimaryVersion", cloudkms.UpdateCryptoKeyPrimaryVersionRequest{}, s.onKey(0, s.setPrimary)),
		write("PATCH"+onVersion, "UpdateCryptoKeyVersion", cloudkms.CryptoKeyVersion{}, s.onVersion(s.patch)),
		write("POST"+onVersion+":destroy", "DestroyCryptoKeyVersion", cloudkms.DestroyCryptoKeyVersionRequest{}, s.onVersion(s.destroy)),
		write("POST"+onVersion+":restore", "RestoreCryptoKeyVersion", cloudkms.RestoreCryptoKeyVersionRequest{}, s.onVersion(s.restore)),
	}
}

// onKey finds the key whose name is so many levels above the call's.
func (s *Server) onKey(above int, serve func(*fakeapi.Call, *key) (any, error)) func(*fakeapi.Call) (any, error) {
	return func(c *fakeapi.Call) (any, error) {
		name := c.Name
		for range above {
			name = path.Dir(name)
		}
		if err := s.Dependencies.Refusal(c.Project, service); err != nil {
			return nil, err
		}
		if s.keys[name] == nil {
			return nil, fakeapi.NotFoundf("CryptoKey %s not found.", name)
		}
		return serve(c, s.keys[name])
	}
}

func (s *Server) onVersion(change func(*fakeapi.Call, *key, *version) error) func(*fakeapi.Call) (any, error) {
	return s.onKey(2, func(c *fakeapi.Call, k *key) (any, error) {
		v, err := k.version(path.Base(c.Name))
		if err != nil {
			return nil, err
		}
		return &v.CryptoKeyVersion, change(c, k, v)
	})
}

func (k *key) version(id string) (*version, error) {
	if n, _ := strconv.Atoi(id); n >= 1 && n <= len(k.versions) {
		return k.versions[n-1], nil
	}
	return nil, fakeapi.NotFoundf("CryptoKeyVersion %s/cryptoKeyVersions/%s not found.", k.Name, id)
}

func list(_ *fakeapi.Call, k *key) (any, error) {
	page := &cloudkms.ListCryptoKeyVersionsResponse{TotalSize: int64(len(k.versions))}
	for _, v := range k.versions {
		page.CryptoKeyVersions = append(page.CryptoKeyVersions, &v.CryptoKeyVersion)
	}
	return page, nil
}

func (s *Server) newName(c *fakeapi.Call, parameter string) (string, error) {
	id := c.Query(parameter)
	c.Entry.ResourceName = c.Name + "/" + id
	if err := s.Dependencies.Refusal(c.Project, service); err != nil {
		return "", err
	}
	switch name := c.Entry.ResourceName; {
	case id == "":
		return "", fakeapi.Invalidf("%s is required.", parameter)
	case s.rings[name] || s.keys[name] != nil:
		return "", fakeapi.Statusf(http.StatusConflict, "ALREADY_EXISTS", "%s already exists.", name)
	default:
		return name, nil
	}
}

func (s *Server) createRing(c *fakeapi.Call) (any, error) {
	name, err := s.newName(c, "keyRingId")
	if err != nil {
		return nil, err
	}
	s.rings[name] = true
	return &cloudkms.KeyRing{Name: name, CreateTime: fakeapi.Timestamp(s.Now())}, nil
}

func (s *Server) createKey(c *fakeapi.Call) (any, error) {
	name, err := s.newName(c, "cryptoKeyId")
	delay, delayErr := time.ParseDuration(cmp.Or(tree.Text(c.Sent, "destroyScheduledDuration"), "720h"))
	switch {
	case err != nil:
		return nil, err
	case delayErr != nil || delay <= 0:
		return nil, fakeapi.Invalidf("destroyScheduledDuration must be a duration, such as 86400s.")
	case !s.rings[path.Dir(c.Name)]:
		return nil, fakeapi.NotFoundf("KeyRing %s not found.", path.Dir(c.Name))
	}
	k := &key{delay: delay, CryptoKey: cloudkms.CryptoKey{
		Name: name, Purpose: cmp.Or(tree.Text(c.Sent, "purpose"), "ENCRYPT_DECRYPT"), CreateTime: fakeapi.Timestamp(s.Now()),
		DestroyScheduledDuration: strconv.Itoa(int(delay.Seconds())) + "s",
	}}
	s.keys[name], k.Primary = k, &s.addVersion(k).CryptoKeyVersion
	s.Dependencies.Set(name, k.Primary.Name)
	return &k.CryptoKey, nil
}

func (s *Server) addVersion(k *key) *version {
	v := &version{}
	v.Name, v.CreateTime = k.Name+"/cryptoKeyVersions/"+strconv.Itoa(len(k.versions)+1), fakeapi.Timestamp(s.Now())
	v.Algorithm, v.ProtectionLevel, k.versions = "GOOGLE_SYMMETRIC_ENCRYPTION", "SOFTWARE", append(k.versions, v)
	s.setState(v, enabled)
	return v
}

func (s *Server) setPrimary(c *fakeapi.Call, k *key) (any, error) {
	v, err := k.version(tree.Text(c.Sent, "cryptoKeyVersionId"))
	if err != nil {
		return nil, err
	}
	k.Primary = &v.CryptoKeyVersion
	s.Dependencies.Set(k.Name, v.Name)
	return &k.CryptoKey, nil
}

func (s *Server) setState(v *version, state string) {
	v.State = state
	s.Dependencies.Set(v.Name, state)
}

func wrongState(v *version) error {
	return fakeapi.Statusf(http.StatusBadRequest, "FAILED_PRECONDITION", "%s is %s.", v.Name, v.State)
}

func (s *Server) patch(c *fakeapi.Call, _ *key, v *version) error {
	state := tree.Text(c.Sent, "state")
	c.Entry.Request = tree.Object{"cryptoKeyVersion": tree.Object{"name": v.Name, "state": state}, "updateMask": "state"}
	switch {
	case c.Query("updateMask") != "state" || state != enabled && state != disabled:
		return fakeapi.Invalidf("updateMask must be state, and state ENABLED or DISABLED.")
	case v.State != enabled && v.State != disabled:
		return wrongState(v)
	}
	s.setState(v, state)
	return nil
}

func (s *Server) destroy(_ *fakeapi.Call, k *key, v *version) error {
	if v.State != enabled && v.State != disabled {
		return wrongState(v)
	}
	at := s.Now().Add(k.delay).Truncate(time.Second)
	v.DestroyTime, v.destruction = fakeapi.Timestamp(at), s.Schedule(at, func() {
		v.DestroyTime, v.DestroyEventTime = "", fakeapi.Timestamp(at)
		s.setState(v, "DESTROYED")
	})
	s.setState(v, scheduled)
	return nil
}

func (s *Server) restore(_ *fakeapi.Call, _ *key, v *version) error {
	if v.State != scheduled {
		return wrongState(v)
	}
	s.Cancel(v.destruction)
	v.DestroyTime = ""
	s.setState(v, disabled)
	return nil
}
