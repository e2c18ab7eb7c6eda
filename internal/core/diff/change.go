// Package diff compares a declared resource with a live one by meaning, and plans the calls that close the gap.
package diff

import "github.com/holdfast/holdfast/internal/core/schema"

// Effect is what writing a change does to the resource.
type Effect string

// The effects.
const (
	InPlace   Effect = "in-place"
	Restart   Effect = "restart"
	Upgrade   Effect = "upgrade"
	Immutable Effect = "immutable"
)

// Safeguard marks a change that makes the resource safer, and so waits for less.
type Safeguard string

// The safeguards.
const (
	RestoresProtection Safeguard = "restores-protection"
	ClosesNetwork      Safeguard = "closes-network"
	ClosesInternet     Safeguard = "closes-internet"
)

// SkipsGrace reports whether the change is too urgent to give a person time to undo their own.
func (s Safeguard) SkipsGrace() bool { return s == RestoresProtection || s == ClosesInternet }

// Target is the resource that is compared: its kind's schema and rules, and the names that requests carry.
// With no rules, fields are compared by type alone.
type Target struct {
	Schema                        *schema.Field
	Rules                         *Rules
	Project, Instance, Name, Host string
}

// Input is one comparison. Spec, Live and Parent are JSON in the REST API's shape.
type Input struct {
	Target
	Spec map[string]any
	Live map[string]any
	// Parent is the live instance of a database or user, or the cluster of a pool; nil if unknown.
	Parent map[string]any
	// RestartFlags says, per database flag, whether changing it restarts the instance.
	// A flag that it lacks is assumed to.
	RestartFlags map[string]bool
}

// Change is one managed field that differs.
type Change struct {
	Path    string `json:"path"`
	Desired any    `json:"desired"`
	Live    any    `json:"live"`
	Effect  Effect `json:"effect"`
	Harm
	// Advice says what a person can do about an immutable difference, or should know before a restart.
	Advice    string    `json:"advice,omitempty"`
	Safeguard Safeguard `json:"-"`
	// NeedsFlags is set when Effect is only assumed because Input.RestartFlags was nil.
	NeedsFlags bool `json:"-"`
}

// AssumedRestart is the advice on a change for which no rule gives an effect.
const AssumedRestart = "A restart is assumed: Google does not say that this change is free of downtime."

// RestartIsAssumed reports whether the change counts as a restart only for want of knowing better.
func (c Change) RestartIsAssumed() bool { return c.Advice == AssumedRestart }

// Call is one API request.
type Call struct {
	// Method is the API's name for it, such as instances.patch.
	Method string         `json:"method"`
	Body   map[string]any `json:"body"`
	// Paths are the changes that it carries.
	Paths []string `json:"paths"`
	// Interim is set if it only prepares for the call that makes those changes.
	Interim bool `json:"interim,omitempty"`
}
