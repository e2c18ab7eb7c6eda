package diff

import (
	"slices"

	"github.com/holdfast/holdfast/internal/core/schema"
)

// Calls returns the requests that make the given changes, in order; immutable changes are left out.
// Each is built on in.Live, so only the first may be sent before the resource is read again.
func Calls(in Input, changes []Change) []Call {
	wanted := map[string]bool{}
	for _, change := range changes {
		wanted[change.Path] = change.Effect != Immutable
	}
	root := rootField(in)
	calls := make([]Call, len(root.in.Rules.steps))
	for i, step := range root.in.Rules.steps {
		calls[i] = Call{Method: step.method, Body: map[string]any{}}
	}
	root.walk(func(f field) {
		if i := f.in.Rules.stepFor(f); wanted[f.path] && i >= 0 {
			schema.Set(calls[i].Body, f.keys, f.outgoing())
			calls[i].Paths = append(calls[i].Paths, f.path)
		}
	})
	var needed []Call
	for i, call := range calls {
		step := root.in.Rules.steps[i]
		if len(call.Paths) == 0 {
			continue
		}
		if step.interim != nil {
			if first := step.interim(in, call.Body); first != nil {
				needed = append(needed, Call{Method: call.Method, Body: step.request(in, first), Paths: call.Paths, Interim: true})
			}
		}
		call.Body = step.request(in, call.Body)
		needed = append(needed, call)
	}
	return needed
}

// Together reports whether changes to two paths must travel in one call.
func (t Target) Together(a, b string) bool {
	return a == b || slices.ContainsFunc(rootField(Input{Target: t}).in.Rules.together, func(group paths) bool { return group.cover(a) && group.cover(b) })
}

// Starts reports whether a change starts a stopped resource, which accepts no other.
func (t Target) Starts(change Change) bool {
	return rootField(Input{Target: t}).in.Rules.starts.cover(change.Path) && change.Effect == InPlace
}

// Creation returns the request that creates the resource, with no password. Its Method is empty if the kind has none.
func Creation(in Input) Call {
	root := rootField(in)
	create := root.in.Rules.creation
	if create.method == "" {
		return Call{}
	}
	return Call{Method: create.method, Body: create.request(in, object(root.outgoing())), Paths: []string{}}
}

// outgoing returns a copy of the desired value as the API wants it sent whole.
func (f field) outgoing() any {
	switch {
	case f.desired == nil:
		return nil
	case f.hasMembers():
		members := map[string]any{}
		for key := range object(f.desired) {
			child := f.member(key)
			if child.desired != nil && child.schema != nil && child.schema.Access != schema.OutputOnly && child.schema.Access != schema.Secret {
				members[key] = child.outgoing()
			}
		}
		return members
	}
	value := f.desired
	if f.schema.Type == schema.List {
		value = f.outgoingEntries()
	}
	for _, row := range f.in.Rules.spellings {
		if row.sent && slices.Contains(row.paths, f.path) && !f.inList {
			value = row.respell(f, value)
		}
	}
	return value
}

// outgoingEntries keeps what the document leaves unnamed in an entry that stays, since the API replaces a list whole.
func (f field) outgoingEntries() []any {
	owners := f.pairs()
	entries := make([]any, len(list(f.desired)))
	for d, desired := range list(f.desired) {
		entry := f.entry(desired, nil)
		entries[d] = entry.outgoing()
		if l := slices.Index(owners, d); l >= 0 {
			entries[d] = overlay(entry.settable(list(f.live)[l]), entries[d])
		}
	}
	return entries
}
