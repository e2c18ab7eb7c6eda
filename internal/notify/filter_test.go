package notify

import (
	"strings"
	"testing"

	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

const secretField = `"secret": "projects/p/secrets/s/versions/latest"`

func TestABadListOfReceiversNamesTheCauseAndNoSecret(t *testing.T) {
	good := `{"name": "a", "type": "slack", ` + secretField
	for text, want := range map[string]string{
		good + `}`:                                          "JSON array",
		`[` + good + `}] planted`:                           "not valid JSON at byte",
		`[` + good + `}, ` + good + `}]`:                    `receiver 2: the name "a" is used twice`,
		`[` + good + `, "url": "planted"}]`:                 "belongs in its secret",
		`[` + good + `, "key": "planted"}]`:                 `unknown field "key"`,
		`[` + good + `, "minSeverity": "planted"}]`:         "minSeverity must be",
		`[` + good + `, "projects": ["a", "["]}]`:           "projects[1]",
		`[` + good + `, "projects": ["sql/*"]}]`:            "projects[0]",
		`[` + good + `, "labels": {"team": "planted"}}]`:    "a list for each key",
		`[` + good + `, "labels": {"team": []}}]`:           "one or more values",
		`[` + good + `, "labels": {"team": ["planted/"]}}]`: "lowercase",
		`[` + good + `, "labels": {"planted/": ["a"]}}]`:    "a key in labels",
		`[null]`:                          "name must be",
		`[{"name": "log"}]`:               "built-in",
		`[{"name": "a", "type": "mail"}]`: "type must be",
		`[{"name": "a", "type": "slack", "secret": "planted"}]`: "Secret Manager version",
	} {
		if _, err := ParseFilters(text); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "planted") {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestRouting(t *testing.T) {
	alerts := []state.Content{
		{Key: "digest", Severity: state.Info, Notice: true, Resolved: true},
		{Key: "info", Severity: state.Info, Ref: resource.Ref{Project: "a-prod"}},
		{Key: "dev", Severity: state.Warning, Ref: resource.Ref{Project: "a-dev"}},
		{Key: "fleet", Severity: state.Warning},
		{Key: "critical", Severity: state.Critical, Ref: resource.Ref{Project: "a-prod"}},
	}
	for fields, want := range map[string]string{
		`"type": "slack"`:                              "digest dev fleet critical",
		`"type": "slack", "projects": ["*-prod"]`:      "digest fleet critical",
		`"type": "webhook", "minSeverity": "critical"`: "critical",
		`"type": "pagerduty"`:                          "critical",
		`"type": "pagerduty", "minSeverity": "info"`:   "info dev fleet critical",
	} {
		filters, err := ParseFilters(`[{"name": "a", ` + secretField + `, ` + fields + `}]`)
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, alert := range alerts {
			if filters[0].Wants(alert) {
				got = append(got, alert.Key)
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s gets %v, want %s", fields, got, want)
		}
	}
}

func TestRoutingByLabels(t *testing.T) {
	filters, err := ParseFilters(`[
		{"name": "owner", "type": "pagerduty", ` + secretField + `, "labels": {"team": ["payments", "billing"], "tier": ["1"]}},
		{"name": "central", "type": "pagerduty", ` + secretField + `, "projects": ["*-prod"]},
		{"name": "chat", "type": "slack", ` + secretField + `}]`)
	if err != nil {
		t.Fatal(err)
	}
	type labels = map[string]string
	for name, test := range map[string]struct {
		alert state.Content
		want  bool
	}{
		"every key matches":                    {state.Content{Labels: labels{"team": "billing", "tier": "1", "env": "prod"}}, true},
		"one key is missing":                   {state.Content{Labels: labels{"team": "billing"}}, false},
		"it is another team's":                 {state.Content{Labels: labels{"team": "search", "tier": "1"}}, false},
		"it was theirs":                        {state.Content{Labels: labels{"tier": "1"}, FormerLabels: map[string][]string{"team": {"payments"}}}, true},
		"it has none":                          {state.Content{Labels: labels{}, Ref: resource.Ref{Project: "a-dev"}}, false},
		"unknown, and the central pager hears": {state.Content{Ref: resource.Ref{Project: "a-prod"}}, false},
		"unknown, and only chat hears":         {state.Content{Ref: resource.Ref{Project: "a-dev"}}, true},
	} {
		test.alert.Severity = state.Critical
		if got := filters[0].Wants(test.alert); got != test.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestPlainHTTPIsForLoopbackOnly(t *testing.T) {
	for address, want := range map[string]bool{
		"https://example.com/x": true, "http://127.0.0.1:1/x": true, "http://[::1]/": true, "http://localhost/": true,
		"http://example.com/x": false, "http://127.0.0.1.example.com/": false, "http://localhost@example.com/": false,
		"ftp://127.0.0.1/": false, "example.com/x": false, "https://example.com/\n": false, "": false,
	} {
		if err := CheckURL(address); (err == nil) != want {
			t.Errorf("%q: %v", address, err)
		}
	}
}

func TestLabelsFollowGooglesRule(t *testing.T) {
	for text, want := range map[string]struct{ key, value bool }{
		"team-2_a": {true, true}, "équipe": {true, true}, "チ一ム": {true, true}, strings.Repeat("é", 63): {true, true},
		"": {false, true}, "2nd": {false, true}, "_a": {false, true},
		"Team": {}, "a b": {}, "a\n": {}, "a\xff": {}, strings.Repeat("a", 64): {},
	} {
		if key, value := isLabelKey(text), isLabelValue(text); key != want.key || value != want.value {
			t.Errorf("%q: as a key %t, as a value %t", text, key, value)
		}
	}
}
