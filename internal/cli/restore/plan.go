// Package restore plans how to get a deleted resource back, and carries the plan out with the credentials of the person who asks.
// It never deletes, and never restores onto a name that exists.
package restore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/decide/forecast"
	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/reconcile"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/google/store"
	"github.com/holdfast/holdfast/internal/notify"
)

// Restorer recovers resources.
type Restorer struct {
	Services cloud.Services
	Secrets  cloud.Secrets
	// Connect runs work against the deployment's records, at its time. It is nil if no deployment is named.
	Connect func(ctx context.Context, work func(context.Context, *store.Store, time.Time) error) error
	Now     func(context.Context) (time.Time, error)
	// Wait pauses between two reads of something that takes minutes.
	Wait     func(context.Context) error
	Progress func(string)
}

// Request says what to recover.
type Request struct {
	Ref resource.Ref
	// Deleted asks about the last resource of that name to be deleted, although another has the name now.
	Deleted bool
	// As names the new instance, and Backup replaces the choice of route. Both are optional.
	As, Backup string
}

// Plan is how to get a resource back or, if it is not Deleted, what would be left of it.
type Plan struct {
	Resource   string      `json:"resource"`
	Deleted    bool        `json:"deleted"`
	Route      cloud.Route `json:"route"`
	RestoresTo time.Time   `json:"restoresTo,omitzero"`
	Target     string      `json:"target,omitempty"`
	Summary    string      `json:"summary"`
	Warnings   []string    `json:"warnings"`
	// Steps are what Run does, and ByHand what it cannot.
	Steps  []Step `json:"steps"`
	ByHand []Step `json:"byHand"`
	// Recovered is set once the steps have been carried out, and for a resource that exists because they were.
	Recovered bool `json:"recovered"`
	// Deleting is set while the deletion has not ended, and so what it leaves is not there yet.
	Deleting bool `json:"deleting,omitempty"`
}

// Step is one thing to do.
type Step struct {
	What    string `json:"what"`
	Command string `json:"command,omitempty"`
	// Request is the call that creates something. It never holds a password.
	Request *diff.Call `json:"request,omitempty"`

	run func(context.Context) error
}

// job is one recovery.
type job struct {
	Restorer
	Request
	*Plan
	way    forecast.Way
	family *state.Family
	target resource.Ref
	// started is set if the target exists, and is this recovery's.
	started bool
}

// Plan reads the resource and its backups afresh. It changes nothing.
func (r Restorer) Plan(ctx context.Context, request Request) (*Plan, error) {
	j := &job{Restorer: r, Request: request, Plan: &Plan{Resource: request.Ref.String(), Warnings: []string{}, Steps: []Step{}, ByHand: []Step{}}}
	if !j.Ref.Kind.HasStatus() {
		j.Route, j.Summary = cloud.NoRoute, "A deleted backup cannot be brought back."
		return j.Plan, nil
	}
	now, err := r.Now(ctx)
	if err = cmp.Or(err, j.load(ctx)); err != nil {
		return nil, err
	}
	if j.way, err = reconcile.WayBack(ctx, r.Services, j.family, j.Ref, request.Deleted, now); err != nil {
		return nil, err
	}
	j.Ref = j.way.Status.Ref
	switch deleted := j.way.Deleted; {
	case deleted == nil || !deleted.Deletion.Gone():
		err = j.foresee(now)
		earlier := j.way.Status.LastDeleted()
		j.Recovered = deleted == nil && earlier != nil && earlier.Deletion.RecoveredAs == j.Ref.String()
	case deleted.Deletion.RecoveredAs != "" && j.way.Status.Recovering == nil && j.Backup == "" && j.asksFor(deleted.Deletion.RecoveredAs):
		j.Plan.Deleted, j.Recovered, j.Target = true, true, deleted.Deletion.RecoveredAs
		j.Route, j.Summary = cmp.Or(j.way.Route, cloud.NoRoute), "It has been recovered as "+j.Target+". To restore it once more, give --as another name."
	default:
		j.Plan.Deleted = true
		err = j.plan(ctx)
	}
	return j.Plan, err
}

func (j *job) asksFor(target string) bool { return j.As == "" || j.As == path.Base(target) }

// load reads what is stored of the family, with the children that have been archived.
func (j *job) load(ctx context.Context) error {
	if j.family = (&state.Family{Root: j.Ref.Root()}); j.Connect == nil {
		return nil
	}
	return j.Connect(ctx, func(ctx context.Context, records *store.Store, _ time.Time) error {
		statuses, err := records.Statuses(ctx, j.Ref.Root())
		if err != nil && !errors.Is(err, state.ErrUnreadable) {
			return err
		}
		refs := []resource.Ref{j.Ref}
		for _, status := range statuses {
			refs = append(refs, status.Ref)
		}
		tx := records.Begin(ctx)
		if j.family, err = tx.Family(j.Ref.Root()); err == nil {
			_, err = tx.Recall(j.family, refs)
		}
		return err
	})
}

func (j *job) warnf(format string, args ...any) {
	j.Warnings = append(j.Warnings, fmt.Sprintf(format, args...))
}

// foresee is for a resource that is still there.
func (j *job) foresee(now time.Time) error {
	way := j.way
	if way.Route == "" {
		return fmt.Errorf("what would be left of %s cannot be told: %s", j.Ref, way.Error)
	}
	j.Route, j.RestoresTo = way.Route, way.RestoresTo
	j.Summary = "If it were deleted now, " + map[cloud.Route]string{
		cloud.FinalBackup: "a final backup would keep everything.",
		cloud.PointInTime: "a clone could bring back all but the last few minutes.",
		cloud.FromBackup:  fmt.Sprintf("a backup would bring back its data as of %s, and nothing later.", state.When(way.RestoresTo)),
		cloud.Vault:       "the backups in its Backup and DR vault would be left. Holdfast does not read them.",
		cloud.Rebuild:     "it could be built again from its configuration. " + notify.NotRebuilt(j.Ref),
		cloud.NoRoute:     "nothing would be left of it.",
	}[way.Route]
	switch kept := way.Root.Retention; {
	case way.Has(cloud.Replica):
		j.Summary = "It is a replica, with no data of its own, and could be created again from its primary."
	case way.Route == cloud.NoRoute && j.Ref.IsRoot():
		words, command := notify.Cure(j.Ref, kept)
		j.ByHand = append(j.ByHand, Step{What: words, Command: command})
	case way.Route == cloud.NoRoute:
		j.ByHand = append(j.ByHand, Step{What: "Take a backup, and switch on daily backups and point-in-time recovery.", Command: notify.BackUpCommand(j.Ref.Root())})
	case way.Route == cloud.FinalBackup && !kept.Retained:
		j.warnf("A final backup lacks any database that is dropped first, as Terraform does. Set retainBackupsOnDelete too, with daily backups.")
	}
	if j.Deleting = way.Deleted != nil; j.Deleting {
		j.Plan.Deleted = true
		j.Summary = strings.Replace(j.Summary, "If it were deleted now,", "It is still being deleted. By its settings,", 1)
		j.ByHand = j.ByHand[:0]
	} else if earlier := way.Status.LastDeleted(); earlier != nil && earlier.Deletion.RecoveredAs == "" {
		j.warnf("An earlier one of this name was deleted %s ago, at %s. For that one, pass --deleted.",
			now.Sub(earlier.Deletion.Operation.Time).Round(time.Minute), state.When(earlier.Deletion.Operation.Time))
	}
	return nil
}

// plan is for a deletion that has ended.
func (j *job) plan(ctx context.Context) error {
	way, deleted := &j.way.Recovery, j.way.Deleted.Deletion.Operation.Time
	holdsData := j.Ref.Kind.Definition().HoldsData
	if !holdsData && (j.Backup != "" || j.As != "") {
		return fmt.Errorf("%s is rebuilt under its old name, from its configuration: leave out --as and --backup", j.Ref)
	}
	if j.Backup != "" {
		if !backupName.MatchString(j.Backup) {
			return errors.New("--backup takes a backup's full name, as in projects/PROJECT/backups/UID or that of one in a vault")
		}
		*way = cloud.Recovery{Route: cloud.FromBackup, Backup: j.Backup}
	}
	if err := j.pickTarget(ctx); err != nil {
		return err
	}
	way.Target, way.Caveats = j.target.String(), slices.DeleteFunc(way.Caveats, func(c cloud.Caveat) bool { return c == cloud.TargetExists })
	j.Route, j.RestoresTo, j.Summary = way.Route, way.RestoresTo, notify.RouteSentence(j.Ref, deleted, *way)
	j.Warnings = append(j.Warnings, notify.Caveats(j.Ref, *way)...)
	for _, earlier := range j.way.Status.Generations {
		if r := earlier.Deletion; r != nil && r != j.way.Deleted.Deletion && r.OwesAlert() && r.Recovery != nil && r.Recovery.Restores() && holdsData {
			j.warnf("An earlier one of this name was deleted at %s. This plan is not for that one, whose alert offers: %s",
				state.When(r.Operation.Time), notify.RestoreCommand(j.Ref, *r.Recovery))
		}
	}
	if j.Backup != "" {
		j.Summary = "It is restored from the backup that you named. Holdfast has not checked what that holds."
	}
	switch {
	case j.started && !way.Restores() && holdsData:
		j.Route, j.Summary = cloud.FromBackup, "It has been restored already, and the rest of its recovery is left to do."
	case way.Route == "":
		return fmt.Errorf("what is left of %s cannot be told: %s", j.Ref, way.Error)
	case way.Route == cloud.Vault:
		j.ByHand = append(j.ByHand, Step{What: "List the vault's backups. Change --project if the vault is in another.", Command: notify.RestoreCommand(j.Ref, *way)})
		return nil
	case way.Route == cloud.NoRoute:
		if !way.Deadline.IsZero() {
			j.ByHand = append(j.ByHand, Step{What: "Ask Google's Customer Care to recover the instance, before " + state.When(way.Deadline) + ". That is not promised."})
		}
		return nil
	}
	j.Target = j.target.String()
	j.addSteps()
	return nil
}

var backupName = regexp.MustCompile(`^projects/[\w.:-]+/(locations/[\w-]+/backupVaults/[\w-]+/dataSources/[\w-]+/)?backups/[\w-]+$`)
