package restore

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/state"
)

// Outcome says where the resource stands after a run.
func (p *Plan) Outcome() string {
	switch j := p.job; {
	case p.Error != "" && p.Recovered:
		return p.Label() + " is back, but " + p.Error
	case p.Error != "":
		return p.Label() + " is not back: " + p.Error
	case p.Recovered && !j.To.IsZero():
		return fmt.Sprintf("%s as of %s is in %s.", p.Resource, state.When(p.RestoresTo), p.Target)
	case p.Recovered && j.IsDatabase() && j.Destination != j.Ref:
		return fmt.Sprintf("%s is back, in %s.", p.Label(), j.Destination.Root())
	case p.Recovered && (j.IsDatabase() || cmp.Or(p.Target, p.Resource) == p.Resource):
		return p.Label() + " is back."
	case p.Recovered:
		return fmt.Sprintf("%s is back, in %s.", p.Label(), p.Target)
	case p.Route == cloud.NoRoute && j.Loss.Has(cloud.Replica):
		return p.Label() + " is not back. " + p.Summary
	case p.Route == cloud.NoRoute:
		return p.Label() + " cannot be restored."
	case p.Route == cloud.Vault:
		return p.Label() + " is not back: one of the backups in its vault must be chosen."
	case j.InDoubt():
		return fmt.Sprintf("%s does not count as back. The copy is in %s, and may not have the lost data.", p.Label(), p.Target)
	case j.Loss.Deleted != nil && j.Loss.Deleted.Deletion.RecoveredAs != "":
		return fmt.Sprintf("Another copy of %s is in %s.", p.Label(), p.Target)
	}
	return fmt.Sprintf("%s is not back yet. Its data is in %s.", p.Label(), p.Target)
}

// NeedsPerson reports whether the plan's Error is a decision that is left to a person, and not a failure.
func (p *Plan) NeedsPerson() bool { return p.job.needsPerson }

// FellShort reports whether a run that did not fail left undone what it was asked for: its copy is in doubt, or --via imported nothing.
func (p *Plan) FellShort() bool {
	return p.InDoubt() || p.job.IsDatabase() && p.job.Via != "" && !p.Recovered
}

// Label is the resource's REF, with the time of this deletion if the incident has another under that name.
func (p *Plan) Label() string {
	j := p.job
	isAnother := func(g state.Generation) bool {
		return g.Deletion != nil && g.Deletion.Alert != j.Alert && slices.Contains(j.Incident, g.Deletion.Alert)
	}
	if j.Loss.Deleted == nil || !slices.ContainsFunc(j.Loss.Status.Generations, isAnother) {
		return p.Resource
	}
	return fmt.Sprintf("%s (deleted at %s)", p.Resource, state.When(j.LostAt()))
}

// Unfinished says what a run that ended early has left behind. It is empty if the run created nothing.
func (p *Plan) Unfinished() string {
	if p.Recovered || p.job.Checkpoint.At.IsZero() {
		return ""
	}
	left := p.job.Checkpoint.Target.String() + " is not finished"
	if p.job.Checkpoint.Operation == "" && !p.job.Started {
		left = p.job.Checkpoint.Target.String() + " may not have been created. If it was, it is not finished"
	}
	if p.job.holdsData() && !p.job.reinstated {
		left += ", and may be as open as the lost one was"
	}
	if !p.job.Checkpoint.CreatedAt.IsZero() {
		left += ". " + p.job.Destination.String() + " may exist again without its data. Keep clients from writing to it, and go on soon"
	}
	return left + "."
}

// Notes returns what the plan's row in a table of plans does not show.
func (p *Plan) Notes() []string {
	j, notes := p.job, slices.Clone(p.Warnings)
	// The table already shows when the route expires.
	notes = slices.DeleteFunc(notes, func(note string) bool { return strings.Contains(note, state.When(p.Until)) })
	switch {
	case p.Error != "":
		return []string{p.Error}
	case len(p.Steps) == 0 && !p.Recovered:
		notes = append(notes, p.Summary)
	case len(p.Steps) > 0 && j.IsDatabase() && j.Via == "":
		notes = append(notes, "Without --via, it is only copied to a new instance, and does not count as back.")
	}
	for _, r := range j.Replicas {
		if r.Ref != j.Ref {
			notes = append(notes, "The replica "+r.String()+" is created again.")
		}
	}
	return notes
}
