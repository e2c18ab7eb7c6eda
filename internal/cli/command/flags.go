package command

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/core/humantext"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// Moment is a flag's time, date, or length of time before now.
type Moment struct {
	At     time.Time
	IsDate bool
	ago    Length
}

// Set implements pflag.Value.
func (m *Moment) Set(text string) error {
	text, *m = strings.TrimSpace(text), Moment{}
	if date, err := time.Parse(time.DateOnly, text); err == nil {
		m.At, m.IsDate = date, true
	} else if at, ok := humantext.Time(text); ok {
		m.At = at
	} else if m.ago.Set(text) != nil {
		return errors.New("must be a date such as 2027-03-02, a time with its zone such as 2027-03-02T08:00:00Z, or a length such as 7d")
	}
	return nil
}

func (*Moment) String() string { return "" }

// Type implements pflag.Value.
func (*Moment) Type() string { return "WHEN" }

// Start returns the time, or the start of the date. It is zero if the flag was not given.
func (m *Moment) Start(now time.Time) time.Time {
	if m.ago > 0 {
		return now.Add(-time.Duration(m.ago))
	}
	return m.At
}

// End returns the time, or the end of the date.
func (m *Moment) End(now time.Time) time.Time {
	if m.IsDate {
		return m.At.Add(state.Day)
	}
	return m.Start(now)
}

// Length is a flag's duration, which may begin with days.
type Length time.Duration

var leadingDays = regexp.MustCompile(`^(\d{1,4}(?:\.\d+)?)d`)

// Set implements pflag.Value.
func (l *Length) Set(text string) error {
	if match := leadingDays.FindStringSubmatch(text); match != nil {
		days, _ := strconv.ParseFloat(match[1], 64) // The pattern matches only a number.
		text = strconv.FormatFloat(days*24, 'f', -1, 64) + "h" + text[len(match[0]):]
	}
	duration, err := time.ParseDuration(text)
	if err != nil || duration < time.Second {
		return errors.New("must be a length of time, such as 90m, 4h or 2d")
	}
	*l = Length(duration)
	return nil
}

func (l *Length) String() string {
	if *l == 0 {
		return ""
	}
	return time.Duration(*l).String()
}

// Type implements pflag.Value.
func (*Length) Type() string { return "LENGTH" }

// WithProjects gives a command the --project flag.
func WithProjects(cmd *cobra.Command, projects *[]string) {
	cmd.Flags().StringSliceVar(projects, "project", nil, "a `PROJECT` to read; repeat the flag, or separate several with commas")
}

// ProjectIDs checks and sorts the projects that were named.
func ProjectIDs(projects []string) ([]string, error) {
	if len(projects) == 0 {
		return nil, errors.New("no project is named: pass --project, as in --project acme-prod")
	}
	return slices.Compact(slices.Sorted(slices.Values(projects))), CheckProjects(projects)
}

// CheckProjects refuses whatever is not a project's id.
func CheckProjects(projects []string) error {
	for _, project := range projects {
		if !resource.IsProjectID(project) {
			return fmt.Errorf("%q is not a project's id, such as acme-prod", project)
		}
	}
	return nil
}
