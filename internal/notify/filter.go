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
	"unicode"
	"unicode/utf8"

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

// defaultSeverities has the minSeverity of each type of receiver, where the receiver sets none.
var defaultSeverities = map[Type]state.Severity{Slack: state.Warning, PagerDuty: state.Critical, Webhook: state.Warning}

// Filter is one receiver's settings, with the filter that selects its alerts. It holds no secret.
type Filter struct {
	Name string `json:"name"`
	Type Type   `json:"type"`
	// Secret names the Secret Manager version that holds the receiver's URL or key.
	Secret      string         `json:"secret"`
	MinSeverity state.Severity `json:"minSeverity,omitempty"`
	// URL is where a PagerDuty receiver's events go, if not to the deployment's usual address.
	URL string `json:"url,omitempty"`
	// Projects are globs; with none, every project matches.
	Projects []string `json:"projects,omitempty"`
	// Labels has, for each label that a resource must have, the values that it may have.
	Labels map[string][]string `json:"labels,omitempty"`

	// general are the filters of the receivers of the same type that select by no label.
	general Filters
}

// Filters has the filter of each of a deployment's receivers.
type Filters []Filter

var (
	severities    = []state.Severity{state.Info, state.Warning, state.Critical}
	receiverName  = regexp.MustCompile(`^[A-Za-z][\w-]{0,62}$`)
	secretVersion = regexp.MustCompile(`^projects/\w[\w.:-]*/secrets/[\w-]+/versions/[\w-]+$`)
)

// ParseFilters reads a JSON array of receivers, and names every receiver that is invalid. Empty text is an empty list.
func ParseFilters(text string) (Filters, error) {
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
	var filters Filters
	var problems []error
	for i, item := range items {
		filter, err := parseFilter(item)
		if err == nil && slices.ContainsFunc(filters, func(other Filter) bool { return other.Name == filter.Name }) {
			err = fmt.Errorf("the name %q is used twice", filter.Name)
		}
		if err != nil {
			problems = append(problems, fmt.Errorf("receiver %d: %w", i+1, err))
		}
		filters = append(filters, filter)
	}
	if len(problems) > 0 {
		return nil, errors.Join(problems...)
	}
	for i, filter := range filters {
		filters[i].general = slices.DeleteFunc(slices.Clone(filters), func(other Filter) bool { return other.Type != filter.Type || len(other.Labels) > 0 })
	}
	return filters, nil
}

// parseFilter quotes no value that it refuses, since that may be a URL or key pasted in the wrong place.
func parseFilter(item json.RawMessage) (Filter, error) {
	var filter Filter
	decoder := json.NewDecoder(bytes.NewReader(item))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&filter); err != nil {
		return filter, fmt.Errorf("%w (it takes the strings name, type, secret, minSeverity and url, the list projects, and labels, which has a list for each key)", err)
	}
	filter.MinSeverity = cmp.Or(filter.MinSeverity, defaultSeverities[filter.Type])
	switch {
	case !receiverName.MatchString(filter.Name):
		return filter, errors.New("name must be a letter followed by at most 62 letters, digits, - or _")
	case filter.Name == Log{}.Name():
		return filter, errors.New(`the name "log" belongs to the built-in receiver`)
	case defaultSeverities[filter.Type] == "":
		return filter, errors.New("type must be slack, pagerduty or webhook")
	case !secretVersion.MatchString(filter.Secret):
		return filter, errors.New("secret must name a Secret Manager version, as projects/PROJECT/secrets/NAME/versions/latest")
	case !slices.Contains(severities, filter.MinSeverity):
		return filter, errors.New("minSeverity must be info, warning or critical")
	case filter.URL != "" && filter.Type != PagerDuty:
		return filter, errors.New("url is only for pagerduty: any other receiver's URL is a secret, and belongs in its secret")
	case filter.URL != "" && CheckURL(filter.URL) != nil:
		return filter, fmt.Errorf("url: %w", CheckURL(filter.URL))
	}
	for i, glob := range filter.Projects {
		if _, err := path.Match(glob, ""); err != nil || glob == "" || strings.Contains(glob, "/") {
			return filter, fmt.Errorf("projects[%d] must be a project id, or a glob such as *-prod", i)
		}
	}
	return filter, CheckLabels(filter.Labels)
}

// CheckLabels refuses labels that no resource could have, since a receiver that filters by them would never receive an alert.
func CheckLabels(labels map[string][]string) error {
	for key, values := range labels {
		if !isLabelKey(key) {
			return errors.New("a key in labels must be a lowercase letter followed by at most 62 lowercase letters, digits, - or _")
		}
		if len(values) == 0 || slices.ContainsFunc(values, func(value string) bool { return !isLabelValue(value) }) {
			return errors.New("each key in labels needs one or more values, each of at most 63 lowercase letters, digits, - or _")
		}
	}
	return nil
}

const maxLabelLength = 63

// isLabelValue follows Google's rule for labels. A regular expression for it would take 4 MB and several milliseconds of every cold start.
func isLabelValue(text string) bool {
	isForbidden := func(r rune) bool { return !unicode.In(r, unicode.Ll, unicode.Lo, unicode.N) && r != '_' && r != '-' }
	return utf8.RuneCountInString(text) <= maxLabelLength && !strings.ContainsFunc(text, isForbidden)
}

func isLabelKey(text string) bool {
	first, _ := utf8.DecodeRuneInString(text)
	return unicode.In(first, unicode.Ll, unicode.Lo) && isLabelValue(text)
}

// Wants reports whether the alert goes to this receiver.
func (f Filter) Wants(alert state.Content) bool {
	anyProject := alert.Project == "" || len(f.Projects) == 0
	matchesProject := anyProject || slices.ContainsFunc(f.Projects, func(glob string) bool {
		matched, err := path.Match(glob, alert.Project)
		return matched && err == nil
	})
	return matchesProject && f.matchesSeverity(alert) && f.matchesLabels(alert)
}

// anyWants reports whether any of the receivers gets the alert, if only in the summary of its incident.
func (filters Filters) anyWants(alert state.Content) bool {
	alert.Incident = ""
	return slices.ContainsFunc(filters, func(f Filter) bool { return f.Wants(alert) })
}

func (f Filter) matchesLabels(alert state.Content) bool {
	if len(f.Labels) > 0 && alert.Labels == nil {
		// The labels are unknown, so the alert may concern any team. Every team gets it only if no general receiver would.
		return !f.general.anyWants(alert)
	}
	for key, wanted := range f.Labels {
		isWanted := func(value string) bool { return slices.Contains(wanted, value) }
		value, has := alert.Labels[key]
		current := has && isWanted(value)
		if !current && !slices.ContainsFunc(alert.FormerLabels[key], isWanted) {
			return false
		}
	}
	return true
}

func (f Filter) matchesSeverity(alert state.Content) bool {
	if alert.Notice {
		return f.Type != PagerDuty && f.MinSeverity != state.Critical
	}
	// The mass deletion's own alert summarises these alerts. A channel that filters by project or label still gets each alert that it selects.
	if f.Type == Slack && len(f.Projects)+len(f.Labels) == 0 && alert.InMassSummary() {
		return false
	}
	return slices.Index(severities, alert.Severity) >= slices.Index(severities, f.MinSeverity)
}
