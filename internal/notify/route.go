package notify

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/core/state"
)

// Type is the protocol that a receiver speaks.
type Type string

// The types of receiver.
const (
	Slack     Type = "slack"
	PagerDuty Type = "pagerduty"
	Webhook   Type = "webhook"
)

// Route is one configured receiver, and the alerts that go to it. It holds no secret.
type Route struct {
	Name string `json:"name"`
	Type Type   `json:"type"`
	// Secret names the Secret Manager version that holds its URL or key.
	Secret      string         `json:"secret"`
	MinSeverity state.Severity `json:"minSeverity,omitempty"`
	// Projects are globs; with none, every project matches.
	Projects []string `json:"projects,omitempty"`
}

// Routes is a deployment's list of receivers.
type Routes []Route

var (
	severities    = []state.Severity{state.Info, state.Warning, state.Critical}
	receiverName  = regexp.MustCompile(`^[A-Za-z][\w-]{0,62}$`)
	secretVersion = regexp.MustCompile(`^projects/\w[\w.:-]*/secrets/[\w-]+/versions/[\w-]+$`)
)

// ParseRoutes reads a JSON array of receivers, and names every one that is wrong. Empty text is an empty list.
func ParseRoutes(text string) (Routes, error) {
	if strings.TrimSpace(text) == "" {
		return nil, nil
	}
	var items []json.RawMessage
	if err := json.Unmarshal([]byte(text), &items); err != nil {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			return nil, fmt.Errorf("not valid JSON at byte %d: %w", syntax.Offset, err)
		}
		return nil, errors.New(`write a JSON array, such as [{"name": …, "type": …, "secret": …}]`)
	}
	var routes Routes
	var problems []error
	for i, item := range items {
		route, err := parseRoute(item)
		if err == nil && slices.ContainsFunc(routes, func(other Route) bool { return other.Name == route.Name }) {
			err = fmt.Errorf("the name %q is used twice", route.Name)
		}
		if err != nil {
			problems = append(problems, fmt.Errorf("receiver %d: %w", i+1, err))
		}
		routes = append(routes, route)
	}
	if len(problems) > 0 {
		return nil, errors.Join(problems...)
	}
	return routes, nil
}

// parseRoute quotes no value that it refuses, since that may be a URL or key pasted in the wrong place.
func parseRoute(item json.RawMessage) (Route, error) {
	var route Route
	decoder := json.NewDecoder(bytes.NewReader(item))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&route); err != nil {
		return route, fmt.Errorf("%w (it takes the strings name, type, secret and minSeverity, and the list projects)", err)
	}
	route.MinSeverity = cmp.Or(route.MinSeverity, route.Type.defaultSeverity())
	switch {
	case !receiverName.MatchString(route.Name):
		return route, errors.New("name must be a letter followed by at most 62 letters, digits, - or _")
	case route.Name == Log{}.Name():
		return route, errors.New(`the name "log" belongs to the built-in receiver`)
	case !slices.Contains([]Type{Slack, PagerDuty, Webhook}, route.Type):
		return route, errors.New("type must be slack, pagerduty or webhook")
	case !secretVersion.MatchString(route.Secret):
		return route, errors.New("secret must name a Secret Manager version, as projects/PROJECT/secrets/NAME/versions/latest")
	case !slices.Contains(severities, route.MinSeverity):
		return route, errors.New("minSeverity must be info, warning or critical")
	}
	for i, glob := range route.Projects {
		if _, err := path.Match(glob, ""); err != nil || glob == "" || strings.Contains(glob, "/") {
			return route, fmt.Errorf("projects[%d] must be a project id, or a glob such as *-prod", i)
		}
	}
	return route, nil
}

func (t Type) defaultSeverity() state.Severity {
	if t == PagerDuty {
		return state.Critical
	}
	return state.Warning
}

// Wants reports whether the alert goes to this receiver.
func (r Route) Wants(alert state.Content) bool {
	return r.admits(alert) && (alert.Project == "" || len(r.Projects) == 0 || slices.ContainsFunc(r.Projects, func(glob string) bool {
		matched, err := path.Match(glob, alert.Project)
		return matched && err == nil
	}))
}

func (r Route) admits(alert state.Content) bool {
	if alert.Notice {
		return r.Type != PagerDuty && r.MinSeverity != state.Critical
	}
	// The mass deletion's own alert sums these up. A channel for some projects still hears each of its own.
	if r.Type == Slack && len(r.Projects) == 0 && isSummedUp(alert) {
		return false
	}
	return slices.Index(severities, alert.Severity) >= slices.Index(severities, r.MinSeverity)
}
