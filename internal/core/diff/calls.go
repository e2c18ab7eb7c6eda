package diff

import (
	"maps"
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
	steps := in.rules().Steps
	calls := make([]Call, len(steps))
	for i, step := range steps {
		calls[i] = Call{Method: step.Method, Body: map[string]any{}}
	}
	RootField(in).Walk(func(f Field) {
		if i := f.In.Rules.stepFor(f); wanted[f.Path] && i >= 0 {
			schema.Set(calls[i].Body, f.Keys, f.Outgoing())
			calls[i].Paths = append(calls[i].Paths, f.Path)
		}
	})
	var needed []Call
	for i, call := range calls {
		step := steps[i]
		if len(call.Paths) == 0 {
			continue
		}
		if step.Interim != nil {
			if first := step.Interim(in, call.Body); first != nil {
				needed = append(needed, Call{Method: call.Method, Body: step.Request(in, first), Paths: call.Paths, Interim: true})
			}
		}
		call.Body = step.Request(in, call.Body)
		needed = append(needed, call)
	}
	return needed
}

// Together reports whether changes to two paths must be sent in one call.
func (t Target) Together(a, b string) bool {
	return a == b || slices.ContainsFunc(t.rules().Together, func(group Paths) bool { return group.Cover(a) && group.Cover(b) })
}

// Starts reports whether a change starts a stopped resource, which accepts no other change.
func (t Target) Starts(change Change) bool {
	return t.rules().Starts.Cover(change.Path) && change.Effect == InPlace
}

// Creation returns the request that creates the resource, with no password. Its Method is empty if the kind has none.
func Creation(in Input) Call {
	create := in.rules().Creation
	if create.Method == "" {
		return Call{}
	}
	return Call{Method: create.Method, Body: create.Request(in, Object(RootField(in).Outgoing())), Paths: []string{}}
}

// PasswordUpdate returns a request that changes nothing, for the caller to add a password to.
func PasswordUpdate(in Input) Call { return in.Rules.PasswordUpdate(in) }

// Outgoing returns a copy of the desired value as the API wants it sent whole.
func (f Field) Outgoing() any {
	switch {
	case f.Desired == nil:
		return nil
	case f.hasMembers():
		members := map[string]any{}
		for key := range Object(f.Desired) {
			child := f.Member(key)
			sendable := child.Schema != nil && child.Schema.Access != schema.OutputOnly && child.Schema.Access != schema.Secret
			if child.Desired != nil && sendable {
				members[key] = child.Outgoing()
			}
		}
		return members
	}
	value := f.Desired
	if f.Schema.Type == schema.List {
		value = f.OutgoingEntries()
	}
	for _, row := range f.In.Rules.Normalisations {
		if row.Sent && slices.Contains(row.Paths, f.Path) && !f.inList {
			value = row.Normalise(f, value)
		}
	}
	return value
}

// OutgoingEntries returns the list to send. An entry that stays keeps the fields that the document does not name, since the API replaces a list whole.
func (f Field) OutgoingEntries() []any {
	owners := f.Pairs()
	entries := make([]any, len(List(f.Desired)))
	for d, desired := range List(f.Desired) {
		entry := f.entry(desired, nil)
		entries[d] = entry.Outgoing()
		if l := slices.Index(owners, d); l >= 0 {
			entries[d] = Overlay(entry.Settable(List(f.Live)[l]), entries[d])
		}
	}
	return entries
}

// FieldAt is the field as it was read, without what the rest of the read implies.
func FieldAt(in Input, path string) Field {
	return Field{In: &in, Schema: in.Schema, Desired: in.Spec, Live: in.Live}.At(path)
}

// Whole returns the live value at path with the changes made to it, for a call that may reset what it leaves out.
func Whole(in Input, changed map[string]any, path string) any {
	f := FieldAt(in, path)
	live := f.Settable(f.Live)
	if changes := schema.Get(changed, path); changes != nil {
		return f.apply(live, changes)
	}
	return live
}

// apply returns live with the changes made. Null removes a key.
func (f Field) apply(live, changes any) any {
	if !f.hasMembers() {
		return changes
	}
	members := map[string]any{}
	maps.Copy(members, Object(live))
	if live == nil {
		maps.Copy(members, f.In.Rules.Blanks[f.Path])
	}
	for key, change := range Object(changes) {
		if change == nil {
			delete(members, key)
			continue
		}
		child := f.Member(key)
		members[key] = child.apply(members[key], change)
		for _, conflicting := range child.conflicts(change) {
			if IsZero(Object(f.Desired)[conflicting]) {
				delete(members, conflicting)
			}
		}
	}
	return members
}

// conflicts returns the neighbouring fields that must be removed once f has the value.
func (f Field) conflicts(value any) (conflicting []string) {
	for _, row := range f.In.Rules.Exclusions {
		if slices.Contains(row.Paths, f.Path) && (row.Value == value || row.Value == nil) {
			conflicting = append(conflicting, row.Drops...)
		}
	}
	holds := func(group []string) bool { return slices.Contains(group, f.Keys[len(f.Keys)-1]) }
	for _, groups := range f.In.Rules.Alternatives {
		if !f.keyed && !IsZero(value) && slices.ContainsFunc(groups, holds) {
			conflicting = append(conflicting, slices.Concat(slices.DeleteFunc(slices.Clone(groups), holds)...)...)
		}
	}
	return conflicting
}
