package importance

import (
	"strings"
	"testing"
)

func TestWhatAResourceSays(t *testing.T) {
	for _, c := range []struct {
		project string
		labels  map[string]string
		want    Environment
	}{
		{"acme-prod", nil, Production},
		{"acme-dev-2", nil, NonProduction},
		{"acme-non-prod", nil, NonProduction},
		{"pre-prod-non-prod", nil, NonProduction},
		{"acme-test-live", nil, Production},
		{"prod-non-prod", nil, Production},
		{"acme-devices", nil, Unstated},
		{"dev-corp.example:billing", nil, Unstated},
		{"acme-prod", map[string]string{"env": "pre-prod"}, NonProduction},
		{"acme-dev", map[string]string{"environment": "prd"}, Production},
		{"acme-dev", map[string]string{"env": "blue"}, Unstated},
		{"acme-dev", map[string]string{"team": "prod"}, NonProduction},
	} {
		if got, _ := Says(c.labels, c.project); got != c.want {
			t.Errorf("%s with %v says %q, want %q", c.project, c.labels, got, c.want)
		}
	}
}

func TestTheFirstRuleThatFitsDecides(t *testing.T) {
	declared, dev := &Facts{Declared: true}, &Facts{Project: "acme-dev"}
	for name, c := range map[string]struct {
		facts  Facts
		want   Level
		reason string
		marked bool
	}{
		"declared":                {Facts{Declared: true, MatchesEphemeral: true}, Critical, "declared", true},
		"a declared child":        {Facts{HasDeclaredChild: true, MatchesNormal: true}, Critical, "child", true},
		"critical":                {Facts{MatchesCritical: true, Project: "acme-dev"}, Critical, "critical", true},
		"a policy":                {Facts{Policy: "vital", MatchesEphemeral: true}, Critical, "vital", true},
		"recovered":               {Facts{Replaces: "sql/p/orders", MatchesNormal: true}, Critical, "sql/p/orders", true},
		"ephemeral":               {Facts{MatchesEphemeral: true, MatchesNormal: true}, Ephemeral, "ephemeral", false},
		"normal":                  {Facts{MatchesNormal: true, Project: "acme-prod"}, Normal, "normal", false},
		"not production":          {*dev, Normal, "acme-dev", false},
		"production":              {Facts{Project: "acme-prod"}, Critical, "acme-prod", false},
		"anything else":           {Facts{Project: "acme"}, Critical, "nothing says", false},
		"a child inherits":        {Facts{Parent: declared}, Critical, "its parent", true},
		"a normal one's does too": {Facts{Parent: dev}, Normal, "acme-dev", false},
		"a child is lowered":      {Facts{Parent: declared, MatchesNormal: true}, Normal, "normal", true},
		"a child is raised":       {Facts{Parent: dev, MatchesCritical: true}, Critical, "critical", true},
	} {
		if got := c.facts.Importance(); got.Level != c.want || !strings.Contains(got.Reason, c.reason) || c.facts.Marked() != c.marked {
			t.Errorf("%s: got %+v, marked %t", name, got, c.facts.Marked())
		}
	}
}
