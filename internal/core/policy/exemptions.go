package policy

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/core/resource"
)

func unknownRules(e *resource.Exemption, p *resource.Policy) []string {
	return slices.DeleteFunc(slices.Clone(e.Rules), p.HasRule)
}

// problem says why an exemption covers less than it seems to, or is empty.
func (s Set) problem(e *resource.Exemption) string {
	p, known := s.Named(e.Policy), []string{}
	if p == nil {
		for _, other := range s.Policies {
			known = append(known, other.Name)
		}
		return fmt.Sprintf("there is no policy %s to be exempt from%s", e.Policy, among(known))
	}
	for _, rule := range p.Rules {
		known = append(known, rule.Name)
	}
	if unknown := unknownRules(e, p); len(unknown) > 0 {
		return fmt.Sprintf("the policy %s has no rule %s%s", p.Name, strings.Join(unknown, " or "), among(known))
	}
	return ""
}

func among(names []string) string {
	const most = 10
	if len(names) == 0 || len(names) > most {
		return ""
	}
	return " (there is " + strings.Join(names, ", ") + ")"
}

// StrayExemptions describes the exemptions in force that name a rule which this policy lacks.
func (s Set) StrayExemptions(policy string, now time.Time) (strays []string) {
	for _, e := range s.exemptions {
		inForce := e.Policy == policy && now.Before(e.Until)
		if inForce && s.Named(policy) != nil && s.problem(e) != "" {
			strays = append(strays, e.Resource+": "+s.problem(e))
		}
	}
	return strays
}

// IdleExemptions warns of each exemption among the documents that has no effect. complete says that s has every policy there is.
func (s Set) IdleExemptions(documents []resource.Document, complete bool, now time.Time) (warnings []string) {
	for _, doc := range documents {
		switch e := doc.Exemption; {
		case e == nil:
		case !now.Before(e.Until):
			warnings = append(warnings, fmt.Sprintf("%s: this exemption ended at %s, so it does nothing", doc.Source, e.Until.UTC().Format(time.RFC3339)))
		case (complete || s.Named(e.Policy) != nil) && s.problem(e) != "":
			warnings = append(warnings, doc.Source+": "+s.problem(e))
		}
	}
	return warnings
}

// CheckExemptions refuses a change of the documents that would leave an exemption in force with no policy or rule of that name.
// An exemption that was already in that state, and is not edited, is accepted.
func CheckExemptions(before, after []resource.Document, now time.Time) (err error) {
	was, is := Among(before), Among(after)
	for _, doc := range after {
		e := doc.Exemption
		if e == nil || !now.Before(e.Until) || is.problem(e) == "" {
			continue
		}
		unedited := slices.ContainsFunc(was.exemptions, func(stored *resource.Exemption) bool {
			sameScope := stored.Policy == e.Policy && stored.Resource == e.Resource && slices.Equal(stored.Rules, e.Rules)
			return sameScope && stored.Until.Equal(e.Until) && stored.Reason == e.Reason
		})
		switch {
		case !unedited:
			err = errors.Join(err, fmt.Errorf("%s: %s", doc.Source, is.problem(e)))
		case was.covered(e) == 0 && is.covered(e) > 0:
			err = errors.Join(err, fmt.Errorf("the exemption of %s from an earlier policy of this name is still in force, and %s: edit or remove it", e.Resource, is.problem(e)))
		case was.covered(e) > is.covered(e):
			err = errors.Join(err, fmt.Errorf("the exemption of %s, in force until %s, would no longer apply, since %s: edit or remove it too",
				e.Resource, e.Until.UTC().Format(time.RFC3339), is.problem(e)))
		}
	}
	return err
}

// covered counts the names in an exemption that exist: its policy's, and its rules'.
func (s Set) covered(e *resource.Exemption) int {
	p := s.Named(e.Policy)
	if p == nil {
		return 0
	}
	return 1 + len(e.Rules) - len(unknownRules(e, p))
}
