// Package declared answers what people's documents say about a family: what each member should be, which holds cover it, and the
// fleet's Config. It also reports the invalid documents that belong to no resource's status.
package declared

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/core/alert"
	"github.com/holdfast/holdfast/internal/core/policy"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/core/timeline"
)

// Documents are one family's documents, sorted by purpose.
type Documents struct {
	Config resource.Config
	// ConfigProblem is set if the Config cannot be trusted. Writes then stop, since the Config may have been meant to pause them.
	ConfigProblem string
	Declarations  []resource.Document
	Holds         []resource.Document
	Policies      policy.Set
	// Rules are the Config's patterns that are active, or recently were.
	Rules []state.Rule
}

// Sort divides a family's stored documents by purpose.
func Sort(documents []resource.Document, kept state.ConfigHistory) Documents {
	d := Documents{Config: resource.DefaultConfig(), Policies: policy.Among(documents), Rules: kept.Rules}
	var configs []resource.Document
	for _, doc := range documents {
		switch doc.Kind {
		case resource.KindConfig:
			configs = append(configs, doc)
		case resource.KindHold:
			d.Holds = append(d.Holds, doc)
		case resource.KindPolicy, resource.KindExemption:
		default:
			d.Declarations = append(d.Declarations, doc)
		}
	}
	d.ConfigProblem = problemWith(configs...)
	if d.ConfigProblem == "" && len(configs) == 1 {
		d.Config = *configs[0].Config
		d.Rules = state.WithRules(kept.Rules, &d.Config, configs[0].StoredAt, time.Time{})
		return d
	}
	// From invalid or duplicate Configs only the critical patterns are used, since those can only make alerts louder.
	d.Config.Critical = slices.Clone(kept.Critical)
	for _, doc := range configs {
		d.Config.Critical = append(d.Config.Critical, doc.Critical...)
	}
	return d
}

// problemWith says what is wrong with the documents on one subject, if anything.
func problemWith(documents ...resource.Document) string {
	var names []string
	for _, doc := range documents {
		if doc.Err != nil {
			return fmt.Sprintf("desired/%s is invalid: %v", doc.ID, doc.Err)
		}
		names = append(names, "desired/"+doc.ID)
	}
	if len(names) > 1 {
		return strings.Join(names, " and ") + " are about the same thing; remove all but one"
	}
	return ""
}

// Declaring returns the documents that declare m, under any of its names.
func (d *Documents) Declaring(m *state.Status) (own []resource.Document) {
	for _, doc := range d.Declarations {
		if m.Names(m.Ref, doc.Target) {
			own = append(own, doc)
		}
	}
	return own
}

// Desired returns what is declared for m, or the problem with its documents. An undeclared resource has neither.
func (d *Documents) Desired(m *state.Status) (*resource.Desired, string) {
	own := d.Declaring(m)
	if problem := problemWith(own...); problem != "" {
		return nil, problem
	}
	for _, hold := range d.Holds {
		if hold.Err != nil && m.Names(m.Ref, hold.Target) {
			return nil, problemWith(hold)
		}
	}
	if len(own) == 0 {
		return nil, ""
	}
	return own[0].Desired, ""
}

// DocumentsDigest changes whenever the documents that declare m do.
func (d *Documents) DocumentsDigest(m *state.Status) string {
	fields := state.Map(d.Declaring(m), func(doc resource.Document) map[string]any { return doc.Fields })
	if fields == nil {
		return ""
	}
	return state.DigestOf(fields)
}

// HoldsOn returns the valid holds on m or its parent that have not expired at the given time. The holds on m itself come first.
func (d *Documents) HoldsOn(m *state.Status, at time.Time) []resource.Document {
	var own, inherited []resource.Document
	for _, doc := range d.Holds {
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

// HoldID identifies one stored version of a hold, so that a hold which is stored again counts as new.
func HoldID(doc resource.Document) string {
	return doc.ID + doc.Source + "@" + doc.StoredAt.UTC().Format(time.RFC3339Nano)
}

// Announcement returns the excuse that a hold with a deletion gives to the resource that it names.
func Announcement(doc resource.Document) timeline.Excuse {
	return timeline.Excuse{Basis: timeline.Announced, ID: HoldID(doc), By: doc.Hold.By, From: doc.StoredAt, Until: doc.Hold.Until}
}

// Used reports whether a deletion of m has used up a hold's announcement, as one by an unknown caller does too. m may be nil.
// The hold has ended if the announced deletion has certainly happened, and m's name has been used again.
func Used(doc resource.Document, m *state.Status) (used, ended bool) {
	if m == nil || doc.Hold == nil || !doc.Hold.Deletion {
		return false, false
	}
	for i, generation := range m.Generations {
		switch r := generation.Deletion; {
		case r == nil:
		case r.Expected() && r.Excuse.Basis == timeline.Announced && r.Excuse.ID == HoldID(doc):
			return true, i < len(m.Generations)-1
		case !r.Expected() && r.MayHaveUsed(Announcement(doc)):
			used = true
		}
	}
	return used, false
}

// Lists reports whether a document's list of principals includes this principal.
func Lists(principals []string, principal string) bool {
	return slices.ContainsFunc(principals, func(p string) bool { return strings.EqualFold(p, principal) })
}

// ReportUnattached raises or resolves the alert on an invalid document that no family's query finds. doc is nil once the document is removed.
func ReportUnattached(id string, doc *resource.Document, found bool) alert.Change {
	key := alert.Key(state.InvalidDesired, "desired/"+id)
	if doc == nil || doc.Err == nil || found {
		return alert.Resolve(key, "the document was corrected or removed")
	}
	return invalid(key, resource.Ref{Kind: doc.Kind, Name: id}, alert.UnattachedDocument(*doc))
}

// ReportConfig raises or resolves the alert on the fleet's Config.
func ReportConfig(configs []resource.Document) alert.Change {
	key, problem := alert.Key(state.InvalidDesired, "config"), Sort(configs, state.ConfigHistory{}).ConfigProblem
	if problem == "" {
		return alert.Resolve(key, "the Config was corrected")
	}
	return invalid(key, resource.Ref{Kind: resource.KindConfig}, alert.InvalidConfig{Problem: problem})
}

func invalid(key string, ref resource.Ref, finding alert.Finding) alert.Change {
	return alert.Raise(alert.Alert{Key: key, Type: state.InvalidDesired, Severity: state.Warning, Ref: ref, Finding: finding})
}
