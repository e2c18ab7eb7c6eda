package decide

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// policy is what people have written about a family.
type policy struct {
	config resource.Config
	// configProblem is set if the Config cannot be trusted; it might have said "paused".
	configProblem string
	declarations  []resource.Document
	holds         []resource.Document
}

func newPolicy(documents []resource.Document) policy {
	p := policy{config: resource.DefaultConfig()}
	var configs []resource.Document
	for _, doc := range documents {
		switch doc.Kind {
		case resource.KindConfig:
			configs = append(configs, doc)
		case resource.KindHold:
			p.holds = append(p.holds, doc)
		default:
			p.declarations = append(p.declarations, doc)
		}
	}
	if p.configProblem = problemWith(configs); p.configProblem == "" && len(configs) == 1 {
		p.config = *configs[0].Config
		return p
	}
	// Of the Configs in doubt, only what makes alerts louder is believed.
	for _, doc := range configs {
		if doc.Config != nil {
			p.config.Critical = append(p.config.Critical, doc.Config.Critical...)
		}
	}
	return p
}

// problemWith says what is wrong with the documents on one subject, if anything.
func problemWith(documents []resource.Document) string {
	var names []string
	for _, doc := range documents {
		if doc.Err != nil {
			return fmt.Sprintf("%s is invalid: %v", documentName(doc), doc.Err)
		}
		names = append(names, documentName(doc))
	}
	if len(names) > 1 {
		return strings.Join(names, " and ") + " are about the same thing; remove all but one"
	}
	return ""
}

func documentName(doc resource.Document) string { return "desired/" + doc.ID }

func (p policy) documentsOf(m *state.Status) []resource.Document {
	var own []resource.Document
	for _, doc := range p.declarations {
		if m.Names(m.Ref, doc.Target) {
			own = append(own, doc)
		}
	}
	return own
}

// desired returns what is declared for m, or why that cannot be told. An undeclared resource has neither.
func (p policy) desired(m *state.Status) (*resource.Desired, string) {
	own := p.documentsOf(m)
	if problem := problemWith(own); problem != "" {
		return nil, problem
	}
	for _, hold := range p.holds {
		if hold.Err != nil && m.Names(m.Ref, hold.Target) {
			return nil, problemWith([]resource.Document{hold})
		}
	}
	if len(own) == 0 {
		return nil, ""
	}
	return own[0].Desired, ""
}

func (p policy) documentsDigest(m *state.Status) string {
	var fields []map[string]any
	for _, doc := range p.documentsOf(m) {
		fields = append(fields, doc.Fields)
	}
	if fields == nil {
		return ""
	}
	return digest(fields)
}

// holdsOn returns the valid holds on m or its parent that have not run out at the given time, its own first.
func (p policy) holdsOn(m *state.Status, at time.Time) []resource.Document {
	var own, inherited []resource.Document
	for _, doc := range p.holds {
		switch {
		case doc.Hold == nil || !at.Before(doc.Hold.Until):
		case m.Names(m.Ref, doc.Target):
			own = append(own, doc)
		case doc.Target == m.Root():
			inherited = append(inherited, doc)
		}
	}
	return append(own, inherited...)
}

// holdID tells a hold that was stored again from the one it replaced.
func holdID(doc resource.Document) string {
	return doc.ID + doc.Source + "@" + doc.StoredAt.UTC().Format(time.RFC3339Nano)
}

func (p policy) storedAfter(hold string, at time.Time) bool {
	return slices.ContainsFunc(p.holds, func(doc resource.Document) bool { return holdID(doc) == hold && doc.StoredAt.After(at) })
}

func (p policy) isHoldOn(hold string, ref resource.Ref) bool {
	return slices.ContainsFunc(p.holds, func(doc resource.Document) bool { return holdID(doc) == hold && doc.Target == ref })
}

// ephemeral reports whether m may come and go. A document or a critical pattern overrules that.
func (p policy) ephemeral(m *state.Status) bool {
	return !m.WasDeclared && m.Matches(p.config.Ephemeral) && !m.Matches(p.config.Critical)
}

func listed(principals []string, principal string) bool {
	return slices.ContainsFunc(principals, func(p string) bool { return strings.EqualFold(p, principal) })
}
