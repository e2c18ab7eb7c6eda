package resource

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/core/diff"
)

// Kinds of document that declare no resource.
const (
	KindHold      Kind = "Hold"
	KindConfig    Kind = "Config"
	KindPolicy    Kind = "Policy"
	KindExemption Kind = "Exemption"
)

// Mode says whether Holdfast may write to a resource.
type Mode string

// The modes.
const (
	Observe Mode = "observe"
	Enforce Mode = "enforce"
)

// Permission is a disruptive action that a document can allow.
type Permission string

// The permissions.
const (
	AllowCreate     Permission = "create"
	AllowRestart    Permission = "restart"
	AllowUpgrade    Permission = "upgrade"
	AllowWeaken     Permission = "weaken"
	AllowDisconnect Permission = "disconnect"
)

// Permissions lists the permissions as text.
var Permissions = []string{string(AllowCreate), string(AllowRestart), string(AllowUpgrade), string(AllowWeaken), string(AllowDisconnect)}

// Lacks returns the permissions that a change needs, and that Allow does not give.
func (p Preconditions) Lacks(change diff.Change) (lacking []Permission) {
	needs := map[Permission]bool{
		AllowRestart: change.Effect == diff.Restart, AllowUpgrade: change.Effect == diff.Upgrade, AllowWeaken: change.Weakens, AllowDisconnect: change.Disconnects,
	}
	for _, name := range Permissions {
		if permission := Permission(name); needs[permission] && !slices.Contains(p.Allow, permission) {
			lacking = append(lacking, permission)
		}
	}
	return lacking
}

// FormatAllow formats permissions as a document has them.
func FormatAllow(permissions []Permission) string {
	return "allow: " + strings.ReplaceAll(fmt.Sprint(permissions), " ", ", ")
}

// Document is one entry of desired state. A valid document has exactly one of Desired, Hold, Config, Policy and Exemption.
// An invalid document has none of them, and has Err.
type Document struct {
	// ID and StoredAt are the Firestore id and update time; both are zero for a document read from a file.
	ID       string
	StoredAt time.Time
	// Source locates a document read from a file, as "file:line".
	Source string

	// Kind and Target are set whenever they can be read, even if the document is invalid.
	// Target is the resource declared or held.
	Kind   Kind
	Target Ref
	// PolicyName is likewise set whenever it can be read. It is a Policy's name, or the name of the policy that an Exemption is from.
	PolicyName string

	Desired   *Desired
	Hold      *Hold
	Config    *Config
	Policy    *Policy
	Exemption *Exemption

	// Fields is the valid document in the canonical form that is stored and exported.
	Fields   map[string]any
	Warnings []string
	Err      error
	// Critical has as many of a Config's critical patterns as can be read, even if the Config is invalid.
	Critical []string
	// MaybeConfig is set for a Config, and for a document of no known kind that may have been meant as the Config.
	MaybeConfig bool
}

// Subject is the same for two documents if one replaces the other.
// A hold and an announced deletion stand side by side, so that neither command undoes the other.
func (d Document) Subject() string {
	switch {
	case d.Kind == KindConfig:
		return "config"
	case d.Kind == KindPolicy:
		return "policy/" + d.PolicyName
	case d.Exemption != nil:
		return d.Exemption.subject()
	case d.Kind == KindExemption:
		return "exemption/" + d.PolicyName
	case d.Hold != nil && d.Hold.Deletion:
		return "expect-deletion/" + d.Target.String()
	case d.Kind == KindHold:
		return "hold/" + d.Target.String()
	}
	return d.Target.String()
}

// IsFleetWide reports whether the document is a Policy or an Exemption, which belong to no single family.
func (d Document) IsFleetWide() bool { return d.Kind == KindPolicy || d.Kind == KindExemption }

// Preconditions are the preconditions of a write: they say whether and when Holdfast may write.
type Preconditions struct {
	Mode      Mode
	Allow     []Permission
	Window    *Window
	ManagedBy []string
}

// Window is when restarts and upgrades may start.
type Window struct {
	// Days are the days on which the window opens; empty means every day.
	Days         []time.Weekday
	Hour, Minute int
	Length       time.Duration
	Zone         *time.Location
}

// Next returns now if the window is open, else the time it next opens. A nil window is always open.
func (w *Window) Next(now time.Time) time.Time {
	if w == nil {
		return now
	}
	year, month, today := now.In(w.Zone).Date()
	for day := today - 7; ; day++ {
		// Noon exists on every day, whatever daylight saving does to the opening hour.
		weekday := time.Date(year, month, day, 12, 0, 0, 0, w.Zone).Weekday()
		if len(w.Days) > 0 && !slices.Contains(w.Days, weekday) {
			continue
		}
		opens := w.opening(year, month, day)
		if opens.After(now) {
			return opens.UTC()
		}
		if now.Before(opens.Add(w.Length)) {
			return now
		}
	}
}

// opening moves a start that daylight saving skips forwards, where time.Date may move it either way.
func (w *Window) opening(year int, month time.Month, day int) time.Time {
	opens := time.Date(year, month, day, w.Hour, w.Minute, 0, 0, w.Zone)
	wanted := time.Date(year, month, day, w.Hour, w.Minute, 0, 0, time.UTC)
	got := time.Date(opens.Year(), opens.Month(), opens.Day(), opens.Hour(), opens.Minute(), 0, 0, time.UTC)
	return opens.Add(max(wanted.Sub(got), 0))
}

// Desired declares a resource. Only the fields that Spec names are managed.
type Desired struct {
	Ref
	Preconditions
	PasswordSecret string
	// Spec has the REST API's shape, with every value in the JSON type the API uses for it.
	Spec map[string]any
}

// Hold suspends writes and drift alerts for a resource and its children, and may announce one deletion.
type Hold struct {
	Resource Ref
	Until    time.Time
	Reason   string
	Deletion bool
	// By lists the callers from whom the deletion is expected. In a hold with no deletion, their risky changes are reported only once it has ended.
	By []string
}

// Config holds the settings of a whole fleet.
type Config struct {
	Paused              bool
	Grace               time.Duration
	MaxResourcesPerHour int
	Critical            []string
	Ephemeral           []string
	Normal              []string
	Routine             []Routine
	// ManagedBy is for every document and policy that names none.
	ManagedBy []string
}

// Routine describes deletions that are expected from some callers. It never covers a primary instance or a cluster.
type Routine struct{ Resources, By []string }

// DefaultConfig returns the settings of a fleet that has no Config document.
func DefaultConfig() Config {
	return Config{Grace: 15 * time.Minute, MaxResourcesPerHour: 25}
}
