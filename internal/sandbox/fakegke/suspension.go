package fakegke

import (
	"net/http"

	"github.com/holdfast/holdfast/internal/sandbox/fakeapi"
	"github.com/holdfast/holdfast/internal/sandbox/fakeapi/tree"
)

// refusal is the answer to any call in a project that is deleted, has the API disabled, or has no billing.
func (s *Server) refusal(project string) error {
	err := s.Dependencies.Refusal(project, "container.googleapis.com")
	if err == nil && s.Dependencies.Unbilled(project) {
		return fakeapi.Reasonf(http.StatusForbidden, "BILLING_DISABLED", "This API method requires billing to be enabled on project %s.", project)
	}
	return err
}

// keyCondition is the code of a cluster whose Secrets cannot be decrypted, or "". They are taken to be under the key's primary version.
func (s *Server) keyCondition(cl *cluster) string {
	switch version := s.Dependencies.State(tree.Text(cl.doc, "databaseEncryption.keyName")); {
	case s.Dependencies.State(version) == "DESTROYED":
		return "CLOUD_KMS_KEY_DESTROYED"
	case s.Dependencies.KeyLost(version):
		return "CLOUD_KMS_KEY_ERROR"
	}
	return ""
}

// followKeys degrades at once each cluster that has lost its key, and later repairs each that has it back.
func (s *Server) followKeys() {
	for _, clusters := range s.clusters {
		for _, cl := range clusters {
			s.followKey(cl)
		}
	}
}

func (s *Server) followKey(cl *cluster) {
	if code := s.keyCondition(cl); code != "" {
		cl.keyLost, cl.doc["status"] = true, "DEGRADED"
		cl.doc["conditions"] = []any{object{"code": code, "message": "The cluster's Cloud KMS key cannot be used."}}
	} else if cl.keyLost {
		s.Schedule(s.Now().Add(fakeapi.ResumeTakes), func() {
			if cl.keyLost && s.keyCondition(cl) == "" {
				cl.keyLost = false
				setStatus(cl.doc, running, "")
			}
		})
	}
}
