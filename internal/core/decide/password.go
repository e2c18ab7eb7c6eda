package decide

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// A password cannot be read back, so what is compared is the name of the secret version last written.
const passwordPath = "password"

// RandomPassword stands for a password that nobody knows. A new user with no secret gets one rather than none.
const RandomPassword = "random"

// keepsPassword reports whether the document's secret goes on applying after creation.
func keepsPassword(desired *resource.Desired) bool {
	return desired.Kind == resource.SQLUser && desired.PasswordSecret != ""
}

func needsPassword(desired *resource.Desired) bool {
	kind, _ := desired.Spec["type"].(string)
	return desired.Kind == resource.SQLUser && (kind == "" || strings.HasPrefix(kind, "BUILT_IN"))
}

// SecretState is what a sweep compares to tell that a secret has moved on. It is empty if that cannot be told now.
func SecretState(found Fetched[cloud.SecretVersion]) string {
	switch {
	case !found.Tried || cloud.FaultOf(found.Err).Retryable():
		return ""
	case found.Err != nil:
		return string(cloud.FaultOf(found.Err))
	}
	return fmt.Sprintf("%s enabled=%t", found.Value.Name, found.Value.Enabled)
}

// secret resolves the document's secret, and reports it if it cannot be used. usable is false then, and while it is unknown.
func (p *pass) secret(m *state.Status, name string) (version string, usable bool) {
	found := p.facts.Secrets[name]
	if SecretState(found) == "" {
		// The document came after the read, or Secret Manager is failing.
		if p.Look = p.Look || !found.Tried; found.Tried {
			p.failed(found.Err)
		}
		return "", false
	}
	alert := about(m, state.InvalidDesired, state.Warning, "The password secret of %s cannot be used", m.Ref)
	alert.Key = secretKey(m)
	switch {
	case found.Err != nil:
		alert.Details = []string{fmt.Sprintf("%s cannot be read: %v", name, found.Err)}
	case !found.Value.Enabled:
		alert.Details = []string{found.Value.Name + " is disabled or destroyed. Enable it, or add a new version."}
	default:
		p.closeKey(m, alert.Key, "the secret can be used again")
		return found.Value.Name, true
	}
	p.open(m, alert)
	return found.Value.Name, false
}

func secretKey(m *state.Status) string {
	return fmt.Sprintf("%s/%s/secret", state.InvalidDesired, m.Ref)
}

func (p *pass) passwordDifference(m *state.Status, desired *resource.Desired) []state.Difference {
	if !keepsPassword(desired) {
		if m.Password != nil && m.Password.Version != RandomPassword {
			m.Password = nil
		}
		p.closeKey(m, secretKey(m), "the secret is no longer used")
		return nil
	}
	earlier := differenceAt(m, passwordPath)
	version, usable := p.secret(m, desired.PasswordSecret)
	if m.Password == nil && version != "" {
		m.Password = &state.Password{Version: version}
	}
	if m.Password == nil {
		return nil
	}
	if !usable {
		version = m.Password.Version
	}
	d := state.Difference{
		Change: diff.Change{Path: passwordPath, Desired: version, Live: m.Password.Version, Effect: diff.InPlace},
		Since:  p.now, Cause: state.ByDocument,
	}
	if version == m.Password.Version {
		if m.Password.ChangedBy == "" {
			return nil
		}
		d.Live, d.Cause, d.By = "set by someone else", state.ByPerson, []string{m.Password.ChangedBy}
	}
	if earlier != nil && earlier.Desired == d.Desired {
		d.Since = earlier.Since
	}
	return []state.Difference{d}
}

// passwordChanged takes an update of a user that changed nothing readable to have set its password.
func (p *pass) passwordChanged(op audit.Operation) bool {
	for _, m := range p.family.Members {
		desired, _ := p.desired(m)
		if desired == nil || m.Password == nil || !keepsPassword(desired) || !m.Names(m.Ref, op.Ref) {
			continue
		}
		m.Password.ChangedBy = cmp.Or(op.Principal, "someone unknown")
		if differenceAt(m, passwordPath) == nil {
			m.Differences = append(m.Differences, p.passwordDifference(m, desired)...)
		}
		return true
	}
	return false
}

// maxWatchedSecrets bounds the root's record. The rest are checked with the daily list of children.
const maxWatchedSecrets = 500

// watchSecrets notes the secrets in use, for the sweep to check without reading every document.
func (p *pass) watchSecrets() {
	control := p.control()
	before := control.Secrets
	control.Secrets = map[string]string{}
	for name, found := range sortedPairs(p.facts.Secrets) {
		if len(control.Secrets) < maxWatchedSecrets {
			control.Secrets[name] = cmp.Or(SecretState(found), before[name])
		}
	}
}
