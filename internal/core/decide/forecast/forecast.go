// Package forecast is the dry run behind holdfast plan and holdfast recover: what a reconcile would do, and how a resource could be recovered.
package forecast

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/decide"
	"github.com/holdfast/holdfast/internal/core/decide/comply"
	"github.com/holdfast/holdfast/internal/core/decide/draft"
	"github.com/holdfast/holdfast/internal/core/decide/drift"
	"github.com/holdfast/holdfast/internal/core/decide/enforce"
	"github.com/holdfast/holdfast/internal/core/decide/facts"
	"github.com/holdfast/holdfast/internal/core/decide/observe"
	"github.com/holdfast/holdfast/internal/core/decide/password"
	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/policy"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// The actions of a Forecast, beyond those of a diff.
const (
	ActionCreate  = "create"
	ActionMissing = "missing"
	ActionUnknown = "unknown"
	// ActionViolation is for a resource that breaks a policy, and for which there is no repair.
	ActionViolation = "violation"
)

// Forecast is what Holdfast would do about one declared or selected resource.
type Forecast struct {
	resource.Ref
	Action string `json:"action"`
	// Reason is about the whole resource: why it is unknown, missing or left alone, or what its creation waits for.
	Reason     string             `json:"reason,omitempty"`
	Changes    []Change           `json:"changes"`
	Requests   []Request          `json:"requests"`
	Violations []policy.Violation `json:"violations,omitempty"`
	// Policies names the policies that select the resource.
	Policies   []string           `json:"policies,omitempty"`
	Warnings   []string           `json:"warnings,omitempty"`
	Equivalent []diff.Equivalence `json:"-"`
}

// Change is a difference. Wait says why it would not be written straight away.
type Change struct {
	diff.Change
	Wait string `json:"wait,omitempty"`
	// Policies names the policies that ask for the change, if no document does.
	Policies []string `json:"policies,omitempty"`
}

// Request is a call that would be made. Its body never holds a password.
type Request struct {
	diff.Call
	// PasswordFrom is the secret version that would supply the password, or password.Random.
	PasswordFrom string `json:"passwordFrom,omitempty"`
	Waits        bool   `json:"waits"`
}

// Of reconciles the family, and returns a forecast for each of the declared refs and each member that one of the policies selects.
// There are no forecasts while the Result has a Need. Its Failure is a failed read that may have changed them.
func Of(family *state.Family, read *facts.Facts, env facts.Env, now time.Time, refs []resource.Ref, policies []string) ([]Forecast, decide.Result) {
	result := decide.Reconcile(family, read, env, now)
	if result.Need != 0 {
		return nil, result
	}
	// Observing the same read again changes no status, but pairs each status with its Reading.
	d := draft.AfterRead(result.Family, read, env, now)
	d.Fleet = result.Fleet
	observe.Read(d)
	refs = slices.Clone(refs)
	for _, m := range d.Family.Members {
		comply.Evaluate(d, m)
		declared := slices.ContainsFunc(refs, func(ref resource.Ref) bool { return m.Names(m.Ref, ref) })
		if !declared && slices.ContainsFunc(m.Policies, func(name string) bool { return slices.Contains(policies, name) }) {
			refs = append(refs, m.Ref)
		}
	}
	forecasts := make([]Forecast, len(refs))
	for i, ref := range refs {
		f := &forecasts[i]
		*f = Forecast{Ref: ref, Changes: []Change{}, Requests: []Request{}}
		fill(d, f, d.Member(ref))
		if result.Failure != nil && f.Action != ActionUnknown {
			f.Warnings = append(f.Warnings, "not everything could be read: "+result.Failure.Error())
		}
	}
	result.Failure = unread(d, refs, policies)
	return forecasts, result
}

// unread returns the first failed read that concerns the refs or the policies.
func unread(d *draft.Draft, refs []resource.Ref, policies []string) error {
	failures := []error{d.Facts.Options.Err}
	selectsChildren := func(p *resource.Policy) bool {
		return slices.Contains(policies, p.Name) && p.SelectsChildrenOf(d.Family.Root.Kind)
	}
	if slices.ContainsFunc(d.Policies.Policies, selectsChildren) {
		failures = append(failures, d.Facts.Children.Err)
	}
	// A resource that does not exist may have neither list.
	for _, err := range []error{d.Facts.Operations.Err, d.Facts.Backups.Err} {
		if cloud.FaultOf(err).Retryable() {
			failures = append(failures, err)
		}
	}
	for _, ref := range refs {
		desired := d.Wanted(d.Member(ref))
		if desired == nil || desired.Mode != resource.Enforce {
			continue
		}
		if err := d.Facts.Secrets[desired.PasswordSecret].Err; cloud.FaultOf(err) != cloud.NotFound {
			failures = append(failures, err)
		}
	}
	return cmp.Or(failures...)
}

func fill(d *draft.Draft, f *Forecast, m *state.Status) {
	desired := d.Wanted(m)
	_, problem := d.Desired(m)
	f.Policies = m.Policies
	found := d.Reading(m)
	unlistable := found.Unknown != "" && d.ChildrenUnlistable() && !m.IsRoot()
	switch {
	case desired == nil:
		f.Action, f.Reason = ActionUnknown, problem
		return
	case unlistable && desired.Spec == nil && !desired.KeepsPassword():
		f.Action, f.Reason = diff.ActionNone, found.Unknown+", and it has nothing to compare"
	case found.Unknown != "":
		f.Action, f.Reason = ActionUnknown, found.Unknown
	case m.Deletion() != nil:
		f.Action, f.Reason = ActionMissing, "Holdfast never recreates a resource: "+m.Reason
	case found.Absent:
		fillCreation(d, f, m, desired)
	case found.Live == nil:
		f.Action, f.Reason = ActionUnknown, "its parent is not ready"
	default:
		fillChanges(d, f, m, desired)
	}
	if secret := d.Facts.Secrets[desired.PasswordSecret]; secret.Err != nil {
		f.Warnings = append(f.Warnings, fmt.Sprintf("%s cannot be read, so the plan is made without it: %v", desired.PasswordSecret, secret.Err))
	} else if secret.Tried && !secret.Value.Enabled {
		f.Warnings = append(f.Warnings, secret.Value.Name+" is disabled or destroyed, so no password would be written")
	}
}

func fillCreation(d *draft.Draft, f *Forecast, m *state.Status, desired *resource.Desired) {
	f.Action, f.Reason = ActionMissing, m.Reason
	if end, _ := enforce.HeldUntil(d, m); !end.IsZero() {
		f.Reason = "it is held until " + state.When(end)
		return
	}
	orphan := !m.IsRoot() && d.Reading(d.Root()).Absent
	if orphan && !d.Control().IsWriting(d.Family.Root, enforce.CreatePath) {
		return
	}
	blocker := enforce.Create(d, m, desired)
	f.Reason = blocker.Reason
	if !blocker.Temporary {
		return
	}
	in := drift.Input(d, m, desired)
	if orphan {
		f.Reason = cmp.Or(f.Reason, "its parent is created first")
		if parent, _ := d.Desired(d.Root()); parent != nil {
			in.Parent = parent.Spec
		}
	}
	secret := cmp.Or(d.Facts.Secrets[desired.PasswordSecret].Value.Name, desired.PasswordSecret, password.Default(desired))
	f.Action, f.Requests = ActionCreate, []Request{{Call: diff.Creation(in), PasswordFrom: secret, Waits: f.Reason != ""}}
}

func fillChanges(d *draft.Draft, f *Forecast, m *state.Status, desired *resource.Desired) {
	in := drift.Input(d, m, desired)
	compared := diff.Compare(in)
	f.Action, f.Equivalent = compared.Action, compared.Equivalent
	if !d.Comparable(m) || m.State == state.Held {
		f.Reason = fmt.Sprintf("%s: %s", m.State, m.Reason)
	}
	if d.Comparable(m) {
		for _, field := range m.Differences {
			f.Changes = append(f.Changes, Change{field.Change, cmp.Or(f.Reason, field.Wait), field.Policies})
		}
	} else {
		// The stored differences come from an earlier read, so this read's are used instead.
		for _, change := range compared.Changes {
			f.Changes = append(f.Changes, Change{Change: change, Wait: f.Reason})
		}
	}
	if f.Action == diff.ActionNone && len(f.Changes) > 0 {
		f.Action = diff.ActionPatch
	}
	for _, v := range m.Violations {
		f.Violations = append(f.Violations, v.Violation)
		if f.Action == diff.ActionNone && !v.Exempt {
			f.Action = ActionViolation
		}
	}
	f.Requests = append(f.Requests, slices.Concat(requests(in, f.Changes, false), requests(in, f.Changes, true))...)
}

// requests returns the calls for the changes that must wait or, if waits is false, for the other changes. A password goes last.
func requests(in diff.Input, changes []Change, waits bool) []Request {
	var fields []diff.Change
	var calls, last []Request
	for _, change := range changes {
		switch {
		case (change.Wait != "") != waits:
		case change.Path == password.Path:
			version, _ := change.Desired.(string)
			last = []Request{{Call: diff.PasswordUpdate(in), PasswordFrom: version, Waits: waits}}
		default:
			fields = append(fields, change.Change)
		}
	}
	for _, call := range diff.Calls(in, fields) {
		calls = append(calls, Request{Call: call, Waits: waits})
	}
	return append(calls, last...)
}
