// Package importance says how much is at stake in a resource. Every alert's severity follows from it, with nothing configured.
package importance

import (
	"cmp"
	"slices"
	"strings"
)

// Level is how important a resource is.
type Level string

// The levels.
const (
	Critical  Level = "critical"
	Normal    Level = "normal"
	Ephemeral Level = "ephemeral"
)

// Importance is a level, with the reason for it as a clause, such as "its label env is dev".
type Importance struct {
	Level  Level  `json:"importance,omitempty"`
	Reason string `json:"importanceReason,omitempty"`
}

// Facts are what one resource's importance depends on. For a child, a pattern matches only if it is written down to the child's own level.
type Facts struct {
	Declared, HasDeclaredChild bool
	// Policy names a critical policy that selects the resource. Replaces names the critical resource in whose place it was recovered.
	Policy, Replaces string

	MatchesCritical, MatchesEphemeral, MatchesNormal bool

	// Parent is set for a child. Labels and Project are set for an instance or cluster.
	Parent  *Facts
	Labels  map[string]string
	Project string
}

// Importance applies the first rule that matches.
func (f Facts) Importance() Importance {
	switch reason := f.marked(); {
	case reason != "":
		return Importance{Critical, reason}
	case f.MatchesEphemeral:
		return Importance{Ephemeral, "it matches the Config's ephemeral"}
	case f.MatchesNormal:
		return Importance{Normal, "it matches the Config's normal"}
	case f.Parent != nil:
		parent := f.Parent.Importance()
		return Importance{parent.Level, "its parent is " + string(parent.Level) + " (" + parent.Reason + ")"}
	}
	said, where := Says(f.Labels, f.Project)
	if said == NonProduction {
		return Importance{Normal, where}
	}
	if said == Unstated {
		where = "nothing says that it is not production"
	}
	return Importance{Critical, where}
}

// Marked reports whether people have made the resource, or its parent, critical on purpose.
func (f Facts) Marked() bool { return f.marked() != "" || f.Parent != nil && f.Parent.Marked() }

// Pinned reports whether the resource is critical whatever the Config's patterns say.
func (f Facts) Pinned() bool {
	return f.Declared || f.HasDeclaredChild || cmp.Or(f.Policy, f.Replaces) != ""
}

func (f Facts) marked() (reason string) {
	switch {
	case f.Declared:
		return "it is or was declared"
	case f.HasDeclaredChild:
		return "it has a declared child"
	case f.MatchesCritical:
		return "it matches the Config's critical"
	case f.Policy != "":
		return "the critical policy " + f.Policy + " selects it"
	case f.Replaces != "":
		return "it was recovered in place of " + f.Replaces
	}
	return ""
}

// Environment is what a resource's labels or project id say that it is.
type Environment string

// The environments. A resource that says neither production nor non-production is Unstated.
const (
	Unstated      Environment = ""
	Production    Environment = "production"
	NonProduction Environment = "non-production"
)

var (
	productionWords = strings.Fields("prod production prd live")
	otherWords      = strings.Fields("dev development test testing qa uat stage staging stg preview sandbox nonprod non-prod preprod pre-prod")
	// joinWords keeps the second half of a word with a hyphen from being read as production.
	joinWords = strings.NewReplacer("-non-prod-", "-nonprod-", "-pre-prod-", "-preprod-")
)

// Says returns a resource's environment, and where that is stated. A label overrides the project's id, even if its value is not recognised.
func Says(labels map[string]string, project string) (_ Environment, where string) {
	said := Unstated
	for _, key := range []string{"env", "environment"} {
		value, labelled := labels[key]
		environment := environmentOf(strings.ToLower(value))
		overrides := environment == Production && said != Production
		if labelled && (where == "" || overrides) {
			said, where = environment, "its label "+key+" is "+value
		}
	}
	if where != "" {
		return said, where
	}
	// A domain-scoped id has its domain before a colon.
	id := project[strings.LastIndex(project, ":")+1:]
	for word := range strings.SplitSeq(joinWords.Replace(joinWords.Replace("-"+id+"-")), "-") {
		if environment := environmentOf(word); environment != Unstated && said != Production {
			said, where = environment, "its project is "+project
		}
	}
	return said, where
}

func environmentOf(word string) Environment {
	switch {
	case slices.Contains(productionWords, word):
		return Production
	case slices.Contains(otherWords, word):
		return NonProduction
	}
	return Unstated
}
