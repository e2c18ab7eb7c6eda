// Package enforce decides the writes. It checks each difference against the preconditions and rate limits, picks at most one call for
// the family and stores its intent, follows that intent until a read has verified it, and reports the differences that remain.
package enforce

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/decide/draft"
	"github.com/holdfast/holdfast/internal/core/decide/drift"
	"github.com/holdfast/holdfast/internal/core/decide/facts"
	"github.com/holdfast/holdfast/internal/core/decide/password"
	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/schema"
	"github.com/holdfast/holdfast/internal/core/state"
)

// precedence orders the states that differences can put a resource in.
var precedence = []state.State{state.Updating, state.Parked, state.Blocked, state.Waiting, state.Drifted, state.InSync}

// Differences writes those of m's differences that nothing blocks, reports the rest, and sets m's state.
func Differences(d *draft.Draft, m *state.Status, desired *resource.Desired) {
	blockers := writeReady(d, m, desired)
	overall := apartFromDifferences(d, m)
	for i, f := range m.Differences {
		blocker := blockers[f.Path]
		m.Differences[i].Wait = blocker.Reason
		if slices.Index(precedence, blocker.State) < slices.Index(precedence, overall.State) {
			overall = Blocker{State: blocker.State, Reason: f.Path + ": " + cmp.Or(blocker.Reason, "being written")}
		}
	}
	if overall.State == state.InSync {
		overall = Compliance(m)
	}
	m.State, m.Reason = overall.State, overall.Reason
	reportDrift(d, m, blockers)
	reportBlocked(d, m)
	reportParked(d, m)
}

// Compliance returns the state of a resource that has no difference and waits for nothing.
func Compliance(m *state.Status) Blocker {
	broken := state.Find(m.Violations, func(v state.Violation) bool { return !v.Exempt })
	if broken == nil {
		return Blocker{State: state.InSync}
	}
	reason := "it breaks the policy " + broken.Policy
	if broken.Left != "" {
		reason += ", and is not repaired: " + broken.Left
	}
	return leftDrifted(reason)
}

func apartFromDifferences(d *draft.Draft, m *state.Status) Blocker {
	_, badSecret := m.Open[password.AlertKey(m)]
	switch intent := d.Control().Pending(); {
	case intent != nil && intent.Ref == m.Ref:
		return Blocker{State: state.Updating, Reason: intent.Method + " is in flight"}
	case d.Suspension(m) != "":
		return suspended(d.Suspension(m))
	case badSecret:
		return waiting("its password secret cannot be used")
	}
	return Blocker{State: state.InSync}
}

// writeReady decides the call for the differences that nothing blocks, and returns each difference's blocker, by path.
func writeReady(d *draft.Draft, m *state.Status, desired *resource.Desired) map[string]Blocker {
	blockers := map[string]Blocker{}
	var ready []state.Difference
	for _, f := range m.Differences {
		if d.Control().IsWriting(m.Ref, f.Path) {
			blockers[f.Path] = queued
			continue
		}
		blockers[f.Path] = blockerFor(d, m, desired, f)
		if !blockers[f.Path].blocks() {
			ready = append(ready, f)
		}
	}
	setAside := func(why Blocker, which func(state.Difference) bool) {
		ready = slices.DeleteFunc(ready, func(f state.Difference) bool {
			if why.blocks() && which(f) {
				blockers[f.Path] = why
				return true
			}
			return false
		})
	}
	all := func(state.Difference) bool { return true }
	if d.Reading(m).Live.Phase == cloud.Stopped {
		setAside(Blocker{State: state.Waiting, Reason: "it is stopped"}, func(f state.Difference) bool { return !m.DiffTarget().Starts(f.Change) })
	}
	for _, p := range rollingOut(d.Policies.Policies, m, ready) {
		setAside(rolloutStopped(d, p), func(f state.Difference) bool { return isBacklog(m, p, f) })
	}
	if len(ready) > 0 {
		setAside(busy(d, m), all)
	}
	ordinary := func(f state.Difference) bool { return f.Safeguard == "" }
	if slices.ContainsFunc(ready, ordinary) {
		setAside(backupInTheWay(d), ordinary)
	}
	if len(ready) > 0 {
		write, values := nextCall(m, drift.Input(d, m, desired), ready)
		setAside(storeIntent(d, m, write, audit.Update, values), all)
	}
	return blockers
}

// nextCall picks the one call to make now. After a refusal, fields are written one at a time, safeguards first, so that no other field delays them.
func nextCall(m *state.Status, in diff.Input, ready []state.Difference) (draft.Write, map[string]string) {
	fields := slices.DeleteFunc(slices.Clone(ready), func(f state.Difference) bool { return f.Path == password.Path })
	if len(fields) == 0 {
		version, _ := ready[0].Desired.(string)
		return draft.Write{Ref: m.Ref, Call: diff.PasswordUpdate(in), Secret: version}, map[string]string{password.Path: state.Canonical(version)}
	}
	first := slices.IndexFunc(fields, func(f state.Difference) bool { return f.Safeguard != "" && attemptFor(m, f).Alone })
	if first < 0 {
		first = slices.IndexFunc(fields, func(f state.Difference) bool { return attemptFor(m, f).Alone })
	}
	var changes []diff.Change
	for _, f := range fields {
		if first < 0 || in.Together(f.Path, fields[first].Path) {
			changes = append(changes, f.Change)
		}
	}
	call := diff.Calls(in, changes)[0]
	values := map[string]string{}
	for _, path := range call.Paths {
		values[path] = m.Difference(path).DesiredKey()
	}
	return draft.Write{Ref: m.Ref, Call: call}, values
}

// storeIntent stores the intent and counts it against the rate limits. The call itself follows the commit.
func storeIntent(d *draft.Draft, m *state.Status, write draft.Write, verb audit.Verb, values map[string]string) Blocker {
	switch {
	case d.Need != 0:
		return queued
	case d.Fleet == nil:
		d.Need |= facts.NeedFleet
		return queued
	case d.Fleet.Newer:
		return leftDrifted("a newer Holdfast wrote the fleet's record, so writes cannot be counted")
	case capped(d, m):
		return overCap
	}
	written := slices.DeleteFunc(slices.Clone(m.Differences), func(f state.Difference) bool { return values[f.Path] == "" })
	countRollouts(d.Fleet, d.Policies.Policies, m, written)
	for _, path := range slices.Sorted(maps.Keys(values)) {
		countAttempt(d, m, path, values[path])
	}
	intent := state.Intent{Ref: m.Ref, At: d.Now, Verb: verb, Method: write.Call.Method, Values: values, Secret: write.Secret, Interim: write.Call.Interim}
	if live := d.Reading(m).Live; live != nil {
		intent.Before, intent.ReadAt = state.DigestOf(live.Raw), d.Facts.ReadAt
		// The call must use the API's name for the resource, whatever the document calls it.
		write.Ref = live.Ref
	}
	control := d.Control()
	for i := range control.Intents {
		// The earlier intents are settled, and are kept only to recognise their audit entries.
		control.Intents[i].Values = nil
	}
	control.Intents = state.Latest(append(control.Intents, intent), maxIntents)
	control.Lease = &state.Lease{Token: "intent", Expires: d.Now.Add(state.LeaseLength).Truncate(time.Second)}
	d.Write = &write
	return queued
}

// Create decides the call that creates a declared resource that has never existed, if its document allows that.
func Create(d *draft.Draft, m *state.Status, desired *resource.Desired) Blocker {
	value, required := d.DocumentsDigest(m), m.Kind.Definition().Required
	switch attempt := findAttempt(m, CreatePath, value); {
	case d.Control().IsWriting(m.Ref, CreatePath):
		return queued
	case attempt != nil && attempt.Parked != "":
		return Blocker{State: state.Parked, Reason: attempt.Detail}
	case m.Seen:
		return leftDrifted("it has been seen before, so Holdfast will not create it")
	case !slices.Contains(desired.Allow, resource.AllowCreate):
		return Blocker{State: state.Waiting, Reason: "its document does not allow creation"}
	case m.DiffTarget().CreatesExposure(desired.Spec) && !slices.Contains(desired.Allow, resource.AllowWeaken):
		return needsAllow(", since it would be open to the internet", resource.AllowWeaken)
	case required != "" && schema.Get(desired.Spec, required) == nil:
		return Blocker{State: state.Blocked, Reason: "its document has no " + required + ", without which Google would refuse it"}
	}
	if blocker := forbidden(d, m, desired.Preconditions); blocker.blocks() {
		return blocker
	}
	write := draft.Write{Ref: m.Ref, Call: diff.Creation(drift.Input(d, m, desired)), Secret: password.Default(desired)}
	if desired.PasswordSecret != "" {
		version, usable := password.Resolve(d, m, desired.PasswordSecret)
		if !usable {
			return waiting("its password secret cannot be used")
		}
		write.Secret = version
	}
	blocker := busy(d, m)
	if !blocker.blocks() && !m.IsRoot() {
		blocker = backupInTheWay(d)
	}
	if blocker.blocks() {
		return blocker
	}
	return storeIntent(d, m, write, audit.Create, map[string]string{CreatePath: value})
}
