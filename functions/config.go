package functions

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/google/bus"
	"github.com/holdfast/holdfast/internal/google/gcp"
	"github.com/holdfast/holdfast/internal/google/store"
	"github.com/holdfast/holdfast/internal/notify"
	"github.com/holdfast/holdfast/internal/service/clients"
)

// Config is a deployment's settings.
type Config struct {
	Store  store.Location
	Topics bus.Topics
	// Self is the service account that reads and writes resources.
	Self string
	Sink string
	// The sweep covers Projects, and every project under Parent, which is a folder or organisation.
	Projects []string
	Parent   string
	// KeyProjects have a sink for their keys alone.
	KeyProjects []string
	// Writable has the projects in which each kind may be written; "*" stands for all.
	Writable resource.Writable
	// NoProbe stops the daily check that each project's audit entries arrive.
	NoProbe bool
	// Receivers get the alerts that pass their filters. The log gets every alert.
	Receivers    notify.Filters
	PagerDutyURL string

	// Services has the endpoint of each watched service and dependency, by the name of its environment variable.
	Services                       map[string]gcp.Endpoint
	SecretManager, ResourceManager gcp.Endpoint
}

// ConfigFromEnv reads the settings, and names every one that is missing or wrong.
func ConfigFromEnv(getenv func(string) string) (Config, error) {
	var problems []error
	required := func(name, meaning string) string {
		if getenv(name) == "" {
			problems = append(problems, fmt.Errorf("%s is not set: it names %s", name, meaning))
		}
		return getenv(name)
	}
	list := func(name string) []string {
		return strings.FieldsFunc(getenv(name), func(r rune) bool { return r == ',' || r == ' ' })
	}
	project := required("HOLDFAST_PROJECT", "the project that Holdfast is deployed in")
	self := required("HOLDFAST_SELF", "the service account that reads and writes resources")
	endpoint := func(name string) gcp.Endpoint { return gcp.Endpoint{URL: getenv(name), Identity: self} }
	config := Config{
		Store: store.Location{Project: project, Database: getenv("HOLDFAST_DATABASE"), Emulator: getenv("FIRESTORE_EMULATOR_HOST"), Indexed: true},
		Topics: bus.Topics{
			Project: project, Emulator: getenv("PUBSUB_EMULATOR_HOST"),
			Tick:   cmp.Or(getenv("HOLDFAST_TICK_TOPIC"), "holdfast-tick"),
			Alerts: cmp.Or(getenv("HOLDFAST_ALERTS_TOPIC"), "holdfast-alerts"),
		},
		Self: self, Sink: cmp.Or(getenv("HOLDFAST_SINK"), "holdfast"),
		Projects: list("HOLDFAST_PROJECTS"), Parent: getenv("HOLDFAST_PARENT"), KeyProjects: list("HOLDFAST_KEY_PROJECTS"),
		Writable: resource.OptedIn(list), NoProbe: getenv("HOLDFAST_PROBE") == "off",
		PagerDutyURL:  cmp.Or(getenv("HOLDFAST_PAGERDUTY_URL"), notify.DefaultPagerDutyURL),
		Services:      clients.Endpoints(endpoint),
		SecretManager: endpoint("HOLDFAST_SECRETMANAGER_ENDPOINT"), ResourceManager: endpoint("HOLDFAST_RESOURCEMANAGER_ENDPOINT"),
	}
	isFolderOrOrganisation := strings.HasPrefix(config.Parent, "folders/") || strings.HasPrefix(config.Parent, "organizations/")
	switch {
	case config.Parent == "" && len(config.Projects) == 0:
		problems = append(problems, errors.New("nothing is watched: set HOLDFAST_PROJECTS or HOLDFAST_PARENT"))
	case config.Parent != "" && !isFolderOrOrganisation:
		problems = append(problems, fmt.Errorf("HOLDFAST_PARENT is %q: write folders/NUMBER or organizations/NUMBER", config.Parent))
	}
	if probe := getenv("HOLDFAST_PROBE"); !slices.Contains([]string{"", "on", "off"}, probe) {
		problems = append(problems, fmt.Errorf("HOLDFAST_PROBE is %q: write on or off", probe))
	}
	var err error
	config.Store.HistoryDays, err = historyDays(getenv("HOLDFAST_HISTORY_DAYS"))
	if err != nil {
		problems = append(problems, err)
	}
	config.Receivers, err = notify.ParseFilters(getenv("HOLDFAST_RECEIVERS"))
	if err != nil {
		problems = append(problems, fmt.Errorf("HOLDFAST_RECEIVERS: %w", err))
	}
	if err := notify.CheckURL(config.PagerDutyURL); err != nil {
		problems = append(problems, fmt.Errorf("HOLDFAST_PAGERDUTY_URL: %w", err))
	}
	return config, errors.Join(problems...)
}

// maxHistoryDays is a century, which keeps every expiry within the range of a time.Duration.
const maxHistoryDays = 36500

func historyDays(setting string) (int, error) {
	if setting == "" {
		return state.DefaultHistoryDays, nil
	}
	days, err := strconv.Atoi(setting)
	if err != nil || days < 1 || days > maxHistoryDays {
		return 0, fmt.Errorf("HOLDFAST_HISTORY_DAYS is %q: write a whole number of days from 1 to %d", setting, maxHistoryDays)
	}
	return days, nil
}
