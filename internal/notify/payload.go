// Package notify turns alerts into messages, and sends them to receivers.
package notify

import (
	"time"

	"github.com/holdfast/holdfast/internal/core/state"
)

// PayloadVersion changes only if a field is removed or changes its meaning.
const PayloadVersion = 1

// runbook links to what to do about a type of alert.
func runbook(kind state.AlertType) string {
	return "https://github.com/holdfast/holdfast/blob/main/docs/runbook.md#" + string(kind)
}

// Payload is an alert as other programs get it: on the alerts topic, at a webhook, and from the command line.
type Payload struct {
	Version int `json:"version"`
	state.Content
	// Details has the impact, recovery and next step, and then the Background, so that a program which shows only these lines misses nothing.
	Details []string `json:"details,omitempty"`
	// Background is the Content's own details, for a program that lays out the other fields itself.
	Background []string  `json:"background,omitempty"`
	Resource   string    `json:"resource,omitempty"`
	Revision   int       `json:"revision"`
	Time       time.Time `json:"time"`
	Updated    time.Time `json:"updated"`
	Resolution string    `json:"resolution,omitempty"`
	ResolvedBy string    `json:"resolvedBy,omitempty"`
	// Expired marks a warning that resolved itself, with nobody having dealt with it.
	Expired bool `json:"expired,omitempty"`
	// Superseded marks an alert that was resolved although nothing was put right.
	Superseded bool   `json:"superseded,omitempty"`
	Runbook    string `json:"runbook"`
}

// NewPayload leaves out what concerns only the outbox.
func NewPayload(alert state.Alert) Payload {
	alert.Incident = alert.IncidentKey()
	content := Current(alert.Content)
	return Payload{
		Details: append(leadLines(content), content.Details...), Background: content.Details,
		ResolvedBy: alert.ResolvedBy, Expired: alert.Expired(), Superseded: alert.Superseded,
		Version: PayloadVersion, Content: content, Resource: alert.String(), Revision: alert.Revision,
		Time: alert.Time.UTC(), Updated: alert.Updated.UTC(), Resolution: alert.Resolution, Runbook: runbook(alert.Type),
	}
}

// Current returns what an alert says. Once it is resolved, that leaves out the advice, and all that was only true while its condition held.
func Current(c state.Content) state.Content {
	if !c.Resolved || c.Notice {
		return c
	}
	c.Next, c.Deadline = "", time.Time{}
	reportsLoss := c.Deletion != nil || c.Recovery != nil
	if !reportsLoss {
		c.Impact, c.RecoveryNote = "", ""
	}
	return c
}
