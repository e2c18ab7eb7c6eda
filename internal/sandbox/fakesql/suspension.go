package fakesql

import (
	"slices"

	"github.com/holdfast/holdfast/internal/sandbox/fakeapi"
	"github.com/holdfast/holdfast/internal/sandbox/fakeapi/tree"
)

const (
	keyPath     = "diskEncryptionConfiguration.kmsKeyName"
	versionPath = "diskEncryptionStatus.kmsKeyVersionName"
)

// encrypt gives a new instance its key's primary version, which rotation never changes.
func (s *Server) encrypt(doc object) error {
	version := s.Dependencies.State(tree.Text(doc, keyPath))
	if version != "" {
		doc["diskEncryptionStatus"] = object{"kind": "sql#diskEncryptionStatus", "kmsKeyVersionName": version}
	}
	return s.checkKey(doc)
}

func (s *Server) checkKey(doc object) error {
	if version := tree.Text(doc, versionPath); s.Dependencies.KeyLost(version) {
		return invalid("The Cloud KMS key version %s is not enabled.", version)
	}
	return nil
}

// encryption returns a field of the instance as it was when the backup began.
func (b *backup) encryption(path string) string {
	if b.source == nil {
		return ""
	}
	return tree.Text(tree.Parse(b.source), path)
}

func (s *Server) suspensionReasons(in *instance) (reasons []string) {
	if s.Dependencies.Unbilled(in.project.id) {
		reasons = append(reasons, "BILLING_ISSUE")
	}
	if s.checkKey(tree.Parse(in.doc)) != nil {
		reasons = append(reasons, "KMS_KEY_ISSUE")
	}
	return reasons
}

// followDependencies suspends at once each instance that has lost its billing or key, and later resumes each that has both back.
func (s *Server) followDependencies() {
	for _, id := range tree.Keys(s.projects) {
		for _, name := range tree.Keys(s.projects[id].instances) {
			s.follow(s.projects[id].instances[name])
		}
	}
}

func (s *Server) follow(in *instance) {
	doc, reasons := tree.Parse(in.doc), s.suspensionReasons(in)
	switch {
	case len(reasons) > 0 && slices.Contains([]string{runnable, "SUSPENDED"}, in.state):
		doc["state"], doc["suspensionReason"] = "SUSPENDED", reasons
		s.store(in, doc)
	case doc["suspensionReason"] != nil:
		s.Schedule(s.Now().Add(fakeapi.ResumeTakes), func() {
			if doc := tree.Parse(in.doc); in.exists() && doc["suspensionReason"] != nil && len(s.suspensionReasons(in)) == 0 {
				delete(doc, "suspensionReason")
				doc["state"] = runnable
				s.store(in, doc)
			}
		})
	}
}
