package decide

import (
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

var (
	// queued is the obstacle of a write that only waits for one of ours to end.
	queued  = obstacle{state: state.Updating, passes: true}
	overCap = obstacle{state: state.Parked, reason: "the fleet's cap on writes was reached", passes: true}
)

// enforce writes what it may of m's differences, and returns the obstacle to each, by path.
func (p *pass) enforce(m *state.Status, desired *resource.Desired) map[string]obstacle {
	obstacles := map[string]obstacle{}
	var ready []state.Difference
	for _, d := range m.Differences {
		if p.ourWriteCarries(m, d.Path) {
			obstacles[d.Path] = queued
		} else if obstacles[d.Path] = p.obstacleTo(m, desired, d); !obstacles[d.Path].blocks() {
			ready = append(ready, d)
		}
	}
	setAside := func(why obstacle, which func(state.Difference) bool) {
		ready = slices.DeleteFunc(ready, func(d state.Difference) bool {
			if why.blocks() && which(d) {
				obstacles[d.Path] = why
				return true
			}
			return false
		})
	}
	all := func(state.Difference) bool { return true }
	if p.reading(m).live.Phase == cloud.Stopped {
		setAside(obstacle{state: state.Waiting, reason: "it is stopped"}, func(d state.Difference) bool { return !m.DiffTarget().Starts(d.Change) })
	}
	if len(ready) > 0 {
		setAside(p.turn(m), all)
	}
	ordinary := func(d state.Difference) bool { return d.Safeguard == "" }
	if slices.ContainsFunc(ready, ordinary) {
		setAside(p.backupInTheWay(), ordinary)
	}
	if len(ready) > 0 {
		write, values := p.nextCall(m, desired, ready)
		setAside(p.send(m, write, audit.Update, values), all)
	}
	return obstacles
}

// turn lets one write at a time be in flight in a family.
func (p *pass) turn(m *state.Status) obstacle {
	if p.control().Pending() != nil {
		return queued
	}
	return p.busy(m)
}

// nextCall picks the one call to make now. Safeguards go first and by themselves, so that nothing refused holds them up.
func (p *pass) nextCall(m *state.Status, desired *resource.Desired, ready []state.Difference) (Write, map[string]string) {
	in := p.input(m, desired)
	fields := slices.DeleteFunc(slices.Clone(ready), func(d state.Difference) bool { return d.Path == passwordPath })
	if len(fields) == 0 {
		version, _ := ready[0].Desired.(string)
		return Write{Ref: m.Ref, Call: diff.PasswordUpdate(in), Secret: version}, map[string]string{passwordPath: state.Canonical(version)}
	}
	first := slices.IndexFunc(fields, func(d state.Difference) bool { return d.Safeguard != "" && attemptFor(m, d).Alone })
	if first < 0 {
		first = slices.IndexFunc(fields, func(d state.Difference) bool { return attemptFor(m, d).Alone })
	}
	var changes []diff.Change
	for _, d := range fields {
		if first < 0 || d.Path == fields[first].Path || m.DiffTarget().Together(d.Path, fields[first].Path) {
			changes = append(changes, d.Change)
		}
	}
	call := diff.Calls(in, changes)[0]
	values := map[string]string{}
	for _, path := range call.Paths {
		values[path] = state.Canonical(differenceAt(m, path).Desired)
	}
	return Write{Ref: m.Ref, Call: call}, values
}

// send stores the intent and counts it against the bounds. The call itself follows the commit.
func (p *pass) send(m *state.Status, write Write, verb audit.Verb, values map[string]string) obstacle {
	if p.Need != 0 {
		return queued
	}
	if p.facts.Fleet == nil {
		p.Need |= NeedFleet
		return queued
	}
	if p.capped(m.Ref) {
		return overCap
	}
	for path, value := range sortedPairs(values) {
		attempt := attemptAt(m, path, value)
		attempt.Writes = append(attempt.Writes, p.now)
		if d := differenceAt(m, path); d != nil && attempt.Rivals == nil {
			attempt.Rivals = d.By
		}
	}
	intent := state.Intent{Ref: m.Ref, At: p.now, Verb: verb, Method: write.Call.Method, Values: values, Secret: write.Secret}
	if live := p.reading(m).live; live != nil {
		intent.Before = digest(live.Raw)
		// The API knows it by this name, whatever the document calls it.
		write.Ref = live.Ref
	}
	control := p.control()
	for i := range control.Intents {
		// These are settled, and kept only to know their echoes.
		control.Intents[i].Values = nil
	}
	control.Intents = latest(append(control.Intents, intent), maxIntents)
	control.Lease = &state.Lease{Token: "intent", Expires: p.now.Add(LeaseLength).Truncate(time.Second)}
	p.Write = &write
	return queued
}

// create makes a declared resource that has never existed, if its document allows that.
func (p *pass) create(m *state.Status, desired *resource.Desired) obstacle {
	value := p.documentsDigest(m)
	attempt := findAttempt(m, createPath, value)
	switch {
	case p.ourWriteCarries(m, createPath):
		return queued
	case attempt != nil && attempt.Parked != "":
		return obstacle{state: state.Parked, reason: attempt.Detail}
	case m.Seen:
		return obstacle{state: state.Drifted, reason: "it has been seen before, so Holdfast will not create it"}
	case !slices.Contains(desired.Allow, resource.AllowCreate):
		return obstacle{state: state.Waiting, reason: "its document does not allow creation"}
	}
	if stop := p.forbidden(m, desired); stop.blocks() {
		return stop
	}
	write := Write{Ref: m.Ref, Call: diff.Creation(p.input(m, desired))}
	if desired.PasswordSecret != "" {
		var usable bool
		if write.Secret, usable = p.secret(m, desired.PasswordSecret); !usable {
			return obstacle{state: state.Waiting, reason: "its password secret cannot be used", passes: true}
		}
	} else if needsPassword(desired) {
		write.Secret = RandomPassword
	}
	if stop := p.creationTurn(m); stop.blocks() {
		return stop
	}
	return p.send(m, write, audit.Create, map[string]string{createPath: value})
}

func (p *pass) creationTurn(m *state.Status) obstacle {
	control := p.control()
	switch {
	case !m.IsRoot():
		if stop := p.turn(m); stop.blocks() {
			return stop
		}
		return p.backupInTheWay()
	case control.Pending() != nil:
		return queued
	case !p.reached(control.NoWriteBefore):
		p.lookAt(control.NoWriteBefore)
		return until("Google asked for the write to be tried later")
	}
	return obstacle{}
}
