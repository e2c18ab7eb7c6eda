// Package configaudit alerts when an edit of the Config, a Hold, a Policy or an Exemption reduces monitoring or enforcement.
// Only the two versions of the document decide that, so that no edit can silence its own alert.
package configaudit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/core/alert"
	"github.com/holdfast/holdfast/internal/core/decide/declared"
	"github.com/holdfast/holdfast/internal/core/decide/draft"
	"github.com/holdfast/holdfast/internal/core/humantext"
	"github.com/holdfast/holdfast/internal/core/importance"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// longestQuietHold is the longest hold that gets only a notice.
const longestQuietHold = 7 * state.Day

// Reductions describes each way in which an edit reduces monitoring or enforcement. An absent document is the zero Document.
func Reductions(before, after resource.Document, at time.Time) (reductions []string) {
	if before.Subject() != after.Subject() && before.Kind != "" && after.Kind != "" {
		return slices.Concat(Reductions(before, resource.Document{}, at), Reductions(resource.Document{}, after, at))
	}
	configRemoved := before.Config != nil && after.Kind == "" && !after.MaybeConfig
	extendsExemption := after.Exemption != nil && (before.Exemption == nil || after.Exemption.Until.After(before.Exemption.Until))
	switch {
	case after.Config != nil || configRemoved:
		defaults := new(resource.DefaultConfig())
		return config(cmp.Or(before.Config, defaults), cmp.Or(after.Config, defaults))
	case before.Policy != nil && after.Policy == nil && before.Policy.Critical:
		return []string{"the policy " + before.PolicyName + " no longer applies, so what only it made critical will no longer page"}
	case before.Policy != nil && after.Policy == nil:
		return []string{"the policy " + before.PolicyName + " no longer applies"}
	case before.Policy != nil:
		return policy(before.Policy, after.Policy)
	case after.Hold != nil && after.Hold.Until.After(at):
		return hold(cmp.Or(before.Hold, &resource.Hold{}), after.Hold)
	case extendsExemption && after.Exemption.Until.After(at):
		e := after.Exemption
		return []string{fmt.Sprintf("%s is exempt from %s of the policy %s until %s (%s)",
			e.Resource, cmp.Or(strings.Join(e.Rules, ", "), "every rule"), e.Policy, state.When(e.Until), e.Reason)}
	}
	return nil
}

// addGained adds a sentence on the items that only the second list has.
func addGained(found *humantext.Sentences, before, after []string, format string) {
	more := slices.DeleteFunc(slices.Clone(after), func(item string) bool { return slices.Contains(before, item) })
	found.Add(len(more) > 0, format, strings.Join(more, ", "))
}

func config(before, after *resource.Config) (found humantext.Sentences) {
	addGained(&found, after.Critical, before.Critical, "critical no longer has %s")
	addGained(&found, before.Ephemeral, after.Ephemeral, "ephemeral now has %s")
	addGained(&found, before.Normal, after.Normal, "normal now has %s")
	addGained(&found, routines(before), routines(after), "routine now has %s")
	addGained(&found, before.ManagedBy, after.ManagedBy, "managedBy now has %s")
	found.Add(after.Paused && !before.Paused, "every write is paused")
	found.Add(after.Grace > before.Grace, "grace went from %s to %s", before.Grace, after.Grace)
	found.Add(after.MaxResourcesPerHour < before.MaxResourcesPerHour, "maxResourcesPerHour went from %d to %d", before.MaxResourcesPerHour, after.MaxResourcesPerHour)
	return found
}

func routines(c *resource.Config) (pairs []string) {
	for _, routine := range c.Routine {
		for _, pattern := range routine.Resources {
			for _, principal := range routine.By {
				pairs = append(pairs, pattern+" by "+principal)
			}
		}
	}
	return pairs
}

func policy(before, after *resource.Policy) (found humantext.Sentences) {
	was, is := before.Select, after.Select
	dropsPattern := slices.ContainsFunc(was.Resources, func(pattern string) bool { return !slices.Contains(is.Resources, pattern) })
	fewerResources := is.Resources != nil && (was.Resources == nil || dropsPattern)
	narrower := was.Kind != is.Kind || fewerResources
	for key, value := range is.Labels {
		narrower = narrower || was.Labels[key] != value
	}
	found.Add(narrower, "it may select less: select went from %s to %s", state.Canonical(was.Fields()), state.Canonical(is.Fields()))
	found.Add(before.Critical && !after.Critical, "its alerts are no longer critical")
	for _, rule := range before.Rules {
		found.Add(!slices.ContainsFunc(after.Rules, func(other resource.Rule) bool { return implies(other, rule) }),
			"the rule %s is gone or changed, by which %s must %s", rule.Name, rule.Path, rule.Requirement())
	}
	if before.Mode == resource.Enforce {
		found.Add(after.Mode != resource.Enforce, "it no longer enforces")
		found.Add(slices.ContainsFunc(before.Allow, func(p resource.Permission) bool { return !slices.Contains(after.Allow, p) }), "it allows less")
		addGained(&found, before.ManagedBy, after.ManagedBy, "managedBy now has %s")
	}
	return found
}

// implies reports whether whatever meets the newer rule is sure to meet the older rule.
func implies(newer, older resource.Rule) bool {
	appliesAsWidely := newer.When == nil || state.Canonical(newer.When) == state.Canonical(older.When)
	if newer.Path != older.Path || newer.Op != older.Op || !appliesAsWidely {
		return false
	}
	stricter := newer.Op == resource.AtLeast && newer.Bound() > older.Bound() || newer.Op == resource.AtMost && newer.Bound() < older.Bound()
	return stricter || state.Canonical(newer.Value) == state.Canonical(older.Value)
}

func hold(before, after *resource.Hold) (found humantext.Sentences) {
	what, why := "is held", ""
	if after.Deletion {
		what = "is expected to be deleted by " + cmp.Or(strings.Join(after.By, " or "), "anyone") + ", and held,"
	} else if len(after.By) > 0 {
		what = "is held, with no alert on risky changes by " + strings.Join(after.By, " or ") + ","
	}
	newCaller := slices.ContainsFunc(after.By, func(caller string) bool { return !declared.Lists(before.By, caller) })
	if after.Reason != "" {
		why = " (" + after.Reason + ")"
	}
	// Storing an announcement again makes it valid for another deletion, even if it now ends sooner or names fewer callers.
	found.Add(after.Deletion || newCaller || after.Until.After(before.Until), "%s %s until %s%s", after.Resource, what, state.When(after.Until), why)
	return found
}

// Held is what is known of the resource that a hold names.
type Held struct {
	// Unknown is set if the name has been neither seen nor declared.
	Unknown bool
	// Primary is set for a cluster, and for an instance that is not known to be a replica.
	Primary    bool
	Importance importance.Level
}

// Weigh works out from its family what is known of the resource at ref.
func Weigh(family *state.Family, ref resource.Ref, now time.Time) Held {
	d := draft.New(family, now)
	m := d.Member(ref)
	return Held{
		Unknown:    !slices.ContainsFunc(family.Members, func(m *state.Status) bool { return m.Tracked() && m.Names(m.Ref, ref) }),
		Primary:    m.IsRoot() && (m.Live == nil || m.Live.Role == ""),
		Importance: d.Importance(m).Level,
	}
}

// Report raises guard-changed, if the edit calls for it. held is zero unless the edit stores a hold.
func Report(id string, before, after resource.Document, edit state.Edit, held Held) []alert.Change {
	finding := alert.MonitoringReduced{Kind: cmp.Or(before.Kind, after.Kind), Reductions: Reductions(before, after, edit.At), At: edit.At, Unknown: held.Unknown}
	if len(finding.Reductions) == 0 {
		return nil
	}
	a := alert.Alert{Key: alert.Key(state.GuardChanged, "desired/"+id+"@"+edit.At.UTC().Format(time.RFC3339Nano)), Type: state.GuardChanged, Severity: state.Warning}
	a.Principal, a.Ref = edit.By, resource.Ref{Kind: finding.Kind, Name: cmp.Or(before.PolicyName, after.PolicyName)}
	if after.Hold != nil && (before.Kind == "" || before.Kind == resource.KindHold) {
		a.Ref, a.Importance, finding.Until = after.Target, held.Importance, after.Hold.Until
		finding.Hold = after.Hold
		a.NotPaged = "a hold or an announcement changes nothing in the resource"
		announcesCritical := after.Hold.Deletion && held.Primary && held.Importance == importance.Critical
		if !announcesCritical && after.Hold.Until.Sub(edit.At) <= longestQuietHold+time.Minute {
			a.Severity = state.Info
		}
	}
	if after.Exemption != nil && finding.Kind == resource.KindExemption {
		finding.Until = after.Exemption.Until
	}
	a.Key, a.Finding = a.Key+"/"+state.DigestOf(finding.Reductions)[:8], finding
	return []alert.Change{{Key: a.Key, Alert: &a, Once: true, Replaced: replaced(before)}}
}

// NewPatterns returns the patterns that an edit adds to the Config or an Exemption.
func NewPatterns(before, after resource.Document) []string {
	return slices.DeleteFunc(patterns(after), func(pattern string) bool { return slices.Contains(patterns(before), pattern) })
}

func patterns(doc resource.Document) (all []string) {
	if doc.Exemption != nil {
		return []string{doc.Exemption.Resource}
	}
	if c := doc.Config; c != nil {
		all = slices.Concat(c.Critical, c.Ephemeral, c.Normal)
		for _, routine := range c.Routine {
			all = append(all, routine.Resources...)
		}
	}
	return all
}

// CriticalToKeep returns, after an edit, the critical patterns of the last Config that was valid and unique.
// configs are the documents that are, or may be meant as, the Config.
func CriticalToKeep(kept []string, before resource.Document, configs []resource.Document) []string {
	switch {
	case len(configs) == 0:
		return nil
	case len(configs) == 1 && configs[0].Config != nil:
		return configs[0].Critical
	}
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(kept, before.Critical))))
}
