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
		good + `}`:                                              "JSON array",
		`[` + good + `}] planted`:                               "not valid JSON at byte",
		`[` + good + `}, ` + good + `}]`:                        `receiver 2: the name "a" is used twice`,
		`[` + good + `, "url": "planted"}]`:                     `unknown field "url"`,
		`[` + good + `, "minSeverity": "planted"}]`:             "minSeverity must be",
		`[` + good + `, "projects": ["a", "["]}]`:               "projects[1]",
		`[` + good + `, "projects": ["sql/*"]}]`:                "projects[0]",
		`[null]`:                                                "name must be",
		`[{"name": "log"}]`:                                     "built-in",
		`[{"name": "a", "type": "mail"}]`:                       "type must be",
		`[{"name": "a", "type": "slack", "secret": "planted"}]`: "Secret Manager version",
	} {
		if _, err := ParseRoutes(text); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "planted") {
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
		routes, err := ParseRoutes(`[{"name": "a", ` + secretField + `, ` + fields + `}]`)
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, alert := range alerts {
			if routes[0].Wants(alert) {
				got = append(got, alert.Key)
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s gets %v, want %s", fields, got, want)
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
