package decide

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// The actions of a Forecast, beyond those of a diff.
const (
	ActionCreate  = "create"
	ActionMissing = "missing"
	ActionUnknown = "unknown"
)

// Forecast is what Holdfast would do about one declared resource.
type Forecast struct {
	resource.Ref
	Action string `json:"action"`
	// Reason is about the whole resource: why it is unknown, missing or left alone, or what its creation waits for.
	Reason     string             `json:"reason,omitempty"`
	Changes    []ForecastChange   `json:"changes"`
	Requests   []Request          `json:"requests"`
	Warnings   []string           `json:"warnings,omitempty"`
	Equivalent []diff.Equivalence `json:"-"`
}

// ForecastChange is a difference and, unless it would be written straight away, why not.
type ForecastChange struct {
	diff.Change
	Wait string `json:"wait,omitempty"`
}

// Request is a call that would be made. Its body never holds a password.
type Request struct {
	diff.Call
	// PasswordFrom is the secret version that would supply one, or RandomPassword.
	PasswordFrom string `json:"passwordFrom,omitempty"`
	Waits        bool   `json:"waits"`
}

// Preview makes a Pass on a copy of the family, and tells what it decided for each of the declared refs.
// While the Result has a Need, there are no forecasts.
func Preview(family *state.Family, facts *Facts, env Env, now time.Time, refs []resource.Ref) ([]Forecast, Result) {
	trial := family.Clone()
	result := Pass(trial, facts, env, now)
	if result.Need != 0 {
		return nil, result
	}
	// Absorbing the same read again changes no status, and pairs each with what was read of it.
	p := &pass{judge: newJudge(trial, env, now), facts: facts, readings: map[*state.Status]*reading{}}
	p.absorb()
	forecasts := make([]Forecast, len(refs))
	for i, ref := range refs {
		f := &forecasts[i]
		*f = Forecast{Ref: ref, Changes: []ForecastChange{}, Requests: []Request{}}
		p.forecast(f, p.member(ref))
		if result.Failure != nil && f.Action != ActionUnknown {
			f.Warnings = append(f.Warnings, "not everything could be read: "+result.Failure.Error())
		}
	}
	return forecasts, result
}

func (p *pass) forecast(f *Forecast, m *state.Status) {
	desired, problem := p.desired(m)
	switch found := p.reading(m); {
	case desired == nil:
		f.Action, f.Reason = ActionUnknown, problem
		return
	case found.unknown != "":
		f.Action, f.Reason = ActionUnknown, found.unknown
	case m.Tombstone() != nil:
		f.Action, f.Reason = ActionMissing, "Holdfast never recreates a resource: "+m.Reason
	case found.absent:
		p.forecastCreation(f, m, desired)
	case found.live == nil:
		f.Action, f.Reason = ActionUnknown, "its parent is not ready"
	default:
		p.forecastChanges(f, m, desired)
	}
	if secret := p.facts.Secrets[desired.PasswordSecret]; secret.Err != nil {
		f.Warnings = append(f.Warnings, fmt.Sprintf("%s cannot be read, so the plan is made without it: %v", desired.PasswordSecret, secret.Err))
	} else if secret.Tried && !secret.Value.Enabled {
		f.Warnings = append(f.Warnings, secret.Value.Name+" is disabled or destroyed, so no password would be written")
	}
}

func (p *pass) forecastCreation(f *Forecast, m *state.Status, desired *resource.Desired) {
	f.Action, f.Reason = ActionMissing, m.Reason
	if end, _ := p.heldUntil(m); !end.IsZero() {
		f.Reason = "it is held until " + when(end)
		return
	}
	orphan := !m.IsRoot() && p.reading(p.root()).absent
	if orphan && !p.ourWriteCarries(p.root(), createPath) {
		return
	}
	stop := p.create(m, desired)
	if f.Reason = stop.reason; !stop.passes {
		return
	}
	in := p.input(m, desired)
	if orphan {
		f.Reason = cmp.Or(f.Reason, "its parent is created first")
		if parent, _ := p.desired(p.root()); parent != nil {
			in.Parent = parent.Spec
		}
	}
	secret := cmp.Or(p.facts.Secrets[desired.PasswordSecret].Value.Name, desired.PasswordSecret)
	if secret == "" && needsPassword(desired) {
		secret = RandomPassword
	}
	f.Action, f.Requests = ActionCreate, []Request{{Call: diff.Creation(in), PasswordFrom: secret, Waits: f.Reason != ""}}
}

func (p *pass) forecastChanges(f *Forecast, m *state.Status, desired *resource.Desired) {
	in := p.input(m, desired)
	compared := diff.Compare(in)
	f.Action, f.Equivalent = compared.Action, compared.Equivalent
	if judged := p.comparable(m) && m.State != state.Held; !judged {
		f.Reason = fmt.Sprintf("%s: %s", m.State, m.Reason)
	}
	for _, d := range m.Differences {
		f.Changes = append(f.Changes, ForecastChange{d.Change, cmp.Or(f.Reason, d.Wait)})
	}
	if !p.comparable(m) {
		// The stored differences are those of an earlier read.
		f.Changes = f.Changes[:0]
		for _, change := range compared.Changes {
			f.Changes = append(f.Changes, ForecastChange{change, f.Reason})
		}
	}
	if f.Action == diff.ActionNone && len(f.Changes) > 0 {
		f.Action = diff.ActionPatch
	}
	f.Requests = append(f.Requests, slices.Concat(requests(in, f.Changes, false), requests(in, f.Changes, true))...)
}

// requests returns the calls that carry the changes which wait, or those which do not. A password goes last.
func requests(in diff.Input, changes []ForecastChange, waits bool) []Request {
	var fields []diff.Change
	var calls, password []Request
	for _, change := range changes {
		switch {
		case (change.Wait != "") != waits:
		case change.Path == passwordPath:
			version, _ := change.Desired.(string)
			password = []Request{{Call: diff.PasswordUpdate(in), PasswordFrom: version, Waits: waits}}
		default:
			fields = append(fields, change.Change)
		}
	}
	for _, call := range diff.Calls(in, fields) {
		calls = append(calls, Request{Call: call, Waits: waits})
	}
	return append(calls, password...)
}
