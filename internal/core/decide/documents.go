package decide

import (
	"fmt"
	"time"

	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// Edited notes a change to a document about ref, and asks for a look unless the last one already saw it.
func Edited(family *state.Family, ref resource.Ref, isHold bool, edit state.Edit, now time.Time) Result {
	j := newJudge(family, Env{}, now)
	if !isHold {
		m := j.member(ref)
		if m.Edit == nil || edit.At.After(m.Edit.At) {
			m.Edit = &edit
		}
		_, problem := j.desired(m)
		if m.Declared && problem == "" && m.State != state.Invalid && m.DocumentsDigest != "" && m.DocumentsDigest == j.documentsDigest(m) {
			j.Look = j.control().Dirty && !InBurst(j.control())
			return j.Result
		}
	}
	MarkDirty(j.control(), now)
	j.Look = !InBurst(j.control())
	return j.Result
}

// Unwatched raises or resolves the alert on an invalid document that the queries of no family find, so that no status can speak for it.
func Stray(id string, doc *resource.Document, found bool) Result {
	var result Result
	key := fmt.Sprintf("%s/desired/%s", state.InvalidDesired, id)
	if doc == nil || doc.Err == nil || found {
		result.resolve(key, "the document was corrected or removed")
		return result
	}
	consequence := "is invalid and names no resource, so it has no effect"
	if doc.MaybeConfig {
		consequence = "is invalid and may be meant as the Config, so Holdfast writes nothing anywhere"
	} else if doc.Target.Root() != (resource.Ref{}) {
		consequence = "is invalid, so it has no effect on " + doc.Target.String()
	}
	result.raise(state.Content{
		Key: key, Type: state.InvalidDesired, Severity: state.Warning, Ref: resource.Ref{Kind: doc.Kind, Name: id},
		Summary: documentName(*doc) + " " + consequence, Details: []string{doc.Err.Error()},
	})
	return result
}

// Configs raises or resolves the alert on the fleet's Config. fleet is the family of no resource.
func Configs(fleet *state.Family) Result {
	var result Result
	key := fmt.Sprintf("%s/config", state.InvalidDesired)
	problem := newPolicy(fleet.Documents).configProblem
	if problem == "" {
		result.resolve(key, "the Config was corrected")
		return result
	}
	result.raise(state.Content{
		Key: key, Type: state.InvalidDesired, Severity: state.Warning, Ref: resource.Ref{Kind: resource.KindConfig},
		Summary: "The Config cannot be read, so Holdfast writes nothing anywhere", Details: []string{problem},
	})
	return result
}

// bindDocuments gives every declared resource a status, and notices documents that have gone.
func (j *judge) bindDocuments() {
	for _, doc := range j.declarations {
		m := j.member(doc.Target)
		if len(j.documentsOf(m)) == 1 {
			m.Ref = doc.Target
		}
	}
	for _, hold := range j.holds {
		if hold.Err != nil {
			j.member(hold.Target)
		}
	}
	for _, m := range j.family.Members {
		declared := len(j.documentsOf(m)) > 0
		switch {
		case declared:
			m.WasDeclared = true
			j.close(m, state.DesiredRemoved, "the resource is declared again")
		case m.Declared:
			j.undeclare(m)
		}
		m.Declared = declared
	}
}

func (j *judge) undeclare(m *state.Status) {
	m.DocumentsDigest, m.Differences, m.Attempts, m.Password = "", nil, nil, nil
	if m.Tombstone() != nil {
		return
	}
	event := state.Event{At: j.now, What: "its document was removed"}
	if m.Edit != nil && m.Edit.Removed {
		event.At, event.By = m.Edit.At, m.Edit.By
	}
	note(m, event)
	alert := about(m, state.DesiredRemoved, state.Warning, "The document for %s was removed%s", m.Ref, by(event.By))
	alert.Principal = event.By
	alert.Details = []string{"The resource itself is left alone, and its deletion would still page."}
	alert.Command = command("release", m.String())
	j.open(m, alert)
}

func note(m *state.Status, event state.Event) { m.Events = latest(append(m.Events, event), 10) }

// Release lets ref and its children be written again, and closes the alerts that were waiting for a person.
func Release(family *state.Family, ref resource.Ref, now time.Time) Result {
	j := newJudge(family, Env{}, now)
	if len(family.Members) == 0 {
		return j.Result
	}
	for _, m := range family.Members {
		if m.Root() != ref && !m.Names(m.Ref, ref) {
			continue
		}
		m.Attempts, m.Halted = nil, ""
		if m.Password != nil {
			m.Password.ChangedBy = ""
		}
		for _, kind := range []state.AlertType{state.Restored, state.DesiredRemoved, state.ProtectionRemoved, state.Fight, state.NotConverging} {
			j.close(m, kind, "released")
		}
	}
	control := j.control()
	control.WriteFailures, control.NoWriteBefore = 0, time.Time{}
	MarkDirty(control, now)
	return j.Result
}
