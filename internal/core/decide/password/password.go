// Package password decides when a user's password differs. A password cannot be read back, so what is compared is the name of
// the secret version last written. It also reports secrets that cannot be used, and notes those that the sweep should check.
package password

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/core/alert"
	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/decide/draft"
	"github.com/holdfast/holdfast/internal/core/decide/facts"
	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

const (
	// Path stands for the password among a resource's differences.
	Path = "password"
	// Random stands for a password that nobody knows.
	Random = "random"
	// maxWatched limits the secrets in the root's record. The rest are checked with the daily list of children.
	maxWatched = 500
)

// Default is the password of a new resource whose document names no secret: a built-in user gets a random one rather than none.
func Default(desired *resource.Desired) string {
	if kind, _ := desired.Spec["type"].(string); desired.Kind.Definition().Account && (kind == "" || strings.HasPrefix(kind, "BUILT_IN")) {
		return Random
	}
	return ""
}

// Throwaway turns random text into a password that meets any policy on character classes.
func Throwaway(random string) string { return random + "-aZ9" }

// SecretState is what a sweep compares to notice that a secret has changed. It is empty if the secret's state is unknown for now.
func SecretState(found facts.Fetched[cloud.SecretVersion]) string {
	switch {
	case !found.Tried || found.Retryable():
		return ""
	case found.Err != nil:
		return string(cloud.FaultOf(found.Err))
	}
	return fmt.Sprintf("%s enabled=%t", found.Value.Name, found.Value.Enabled)
}

// AlertKey is the key of the alert on m's secret.
func AlertKey(m *state.Status) string { return alert.Key(state.InvalidDesired, m.String()+"/secret") }

// Resolve returns the version that a secret's name refers to, and alerts if the version cannot be used. usable is also false while it is unknown.
func Resolve(d *draft.Draft, m *state.Status, name string) (version string, usable bool) {
	found := d.Facts.Secrets[name]
	finding := alert.UnusableSecret{Name: found.Value.Name}
	switch {
	case SecretState(found) == "":
		// The document was stored after the read, or Secret Manager is failing.
		d.Reconcile = d.Reconcile || !found.Tried
		d.Fail(found.Err)
		return "", false
	case found.Err != nil:
		finding = alert.UnusableSecret{Name: name, Error: found.Err.Error()}
	case found.Value.Enabled:
		d.End(m, alert.Resolve(AlertKey(m), "the secret can be used again"))
		return found.Value.Name, true
	}
	a := alert.On(m.Ref, state.InvalidDesired, finding)
	a.Key = AlertKey(m)
	d.Open(m, a)
	return found.Value.Name, false
}

// Compare returns the difference in m's password, if there is one.
func Compare(d *draft.Draft, m *state.Status, desired *resource.Desired) []state.Difference {
	if !desired.KeepsPassword() {
		if m.Password != nil && m.Password.Version != Random {
			m.Password = nil
		}
		d.End(m, alert.Resolve(AlertKey(m), "the secret is no longer used"))
		return nil
	}
	version, usable := Resolve(d, m, desired.PasswordSecret)
	if m.Password == nil && version != "" {
		m.Password = &state.Password{Version: version}
	}
	if m.Password == nil {
		return nil
	}
	if !usable {
		version = m.Password.Version
	}
	field := state.Difference{
		Change: diff.Change{Path: Path, Desired: version, Live: m.Password.Version, Effect: diff.InPlace},
		Since:  d.Now, Cause: state.ByDocument,
	}
	switch {
	case version != m.Password.Version:
	case m.Password.ChangedBy != "":
		field.Live, field.Cause, field.By = "set by someone else", state.ByPerson, []string{m.Password.ChangedBy}
	case wasUndone(d, m):
		field.Live = "as it was in the restored backup"
	default:
		return nil
	}
	if earlier := m.Difference(Path); earlier != nil && earlier.Desired == field.Desired {
		field.Since = earlier.Since
	}
	return []state.Difference{field}
}

// wasUndone reports whether a restore has brought m back as it was, or may have been, before Holdfast wrote its password.
func wasUndone(d *draft.Draft, m *state.Status) bool {
	restore, written := d.Control().Restore, m.Password.WrittenAt
	if restore == nil || !restore.At.After(written) || !restore.DataAsOf.Before(written) {
		return false
	}
	// Someone may have set the password since, and only the list of operations shows that if there was no audit entry.
	d.WantOperations()
	if slices.ContainsFunc(d.Suspects(m, restore.At, d.Now), func(op audit.Operation) bool { return op.Kind == m.Kind }) {
		m.Password.WrittenAt = time.Time{}
		return false
	}
	return d.Facts.Operations.OK()
}

// ChangedBy assumes that an update with no visible effect set the password. It reports whether Holdfast manages that password.
func ChangedBy(d *draft.Draft, op audit.Operation) bool {
	for _, m := range d.Family.Members {
		desired, _ := d.Desired(m)
		managed := desired != nil && m.Password != nil && desired.KeepsPassword()
		if !managed || !m.Names(m.Ref, op.Ref) {
			continue
		}
		m.Password.ChangedBy, m.Password.WrittenAt = cmp.Or(op.Principal, "someone unknown"), time.Time{}
		if m.Difference(Path) == nil {
			m.Differences = append(m.Differences, Compare(d, m, desired)...)
		}
		return true
	}
	return false
}

// Watched returns the states of the secrets in use, for the sweep to check without reading every document.
// A secret that could not be read keeps its earlier state.
func Watched(secrets map[string]facts.Fetched[cloud.SecretVersion], earlier map[string]string) map[string]string {
	names, watched := slices.Sorted(maps.Keys(secrets)), map[string]string{}
	for _, name := range names[:min(len(names), maxWatched)] {
		watched[name] = cmp.Or(SecretState(secrets[name]), earlier[name])
	}
	return watched
}
