package deployed

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/cli/command"
	"github.com/holdfast/holdfast/internal/cli/connect"
	"github.com/holdfast/holdfast/internal/core/decide/enforce"
	"github.com/holdfast/holdfast/internal/core/humantext"
	"github.com/holdfast/holdfast/internal/core/policy"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/tools/terminal"
)

type releaseResult struct {
	resource.Ref
	Resource     string    `json:"resource"`
	Known        bool      `json:"known"`
	HoldsRemoved int       `json:"holdsRemoved"`
	StillHeld    []holdRow `json:"stillHeld"`
	// Closed has the alerts that the release resolved.
	Closed []alertRow `json:"closed"`
}

func (a *app) releaseCommand() *cobra.Command {
	var plan string
	cmd := a.WithHome(&cobra.Command{
		Use:   "release REF|policy/NAME|--plan PLAN",
		Short: "End a resource's holds, and let it be written again",
		Long: `End the holds on REF, an announced deletion included. Fields that were parked are tried again, and
writes that a restore or a new instance under the old name had stopped go on. It lists the alerts that it closes. --plan only takes back what expect-deletion --plan announced.
policy/NAME lets that policy's rollout go on to its end, at maxResourcesPerHour. Its next edit stops again.`,
		Example: "  holdfast release sql/acme-prod/orders\n  holdfast release policy/prod-databases",
		RunE: func(cmd *cobra.Command, args []string) error {
			if name, isPolicy := strings.CutPrefix(args[0], "policy/"); isPolicy {
				return a.Connect(cmd.Context(), func(ctx context.Context, d connect.Deployment) error { return a.releasePolicy(ctx, d, name) })
			}
			if _, err := resource.ParseRef(args[0]); err != nil {
				return fmt.Errorf("%w; a policy is policy/NAME", err)
			}
			return a.ConnectWithRef(a.release)(cmd, args)
		},
	})
	cmd.Flags().StringVar(&plan, "plan", "", "take back the announced deletions of this Terraform `PLAN`")
	orPlan(cmd, &plan, func(ctx context.Context) error { return a.releasePlan(ctx, plan) })
	return cmd
}

func (a *app) release(ctx context.Context, d connect.Deployment, ref resource.Ref) error {
	wereOpen, err := d.OpenAlerts(ctx, ref)
	if err := state.IgnoreUnreadable(err); err != nil {
		return err
	}
	if err := d.Engine().RevokeAnnouncements(ctx, ref); err != nil {
		return err
	}
	// The holds are removed last. Otherwise the release could resolve the warning about risky changes that were made under them.
	if err := d.Engine().Release(ctx, ref); err != nil {
		return err
	}
	closed, err := closedSince(ctx, d, ref, wereOpen)
	if err != nil {
		return err
	}
	removed, err := d.RemoveHolds(ctx, ref)
	if err != nil {
		return err
	}
	stored, err := d.Family(ctx, ref)
	if err != nil {
		return err
	}
	result := releaseResult{ref, ref.String(), stored.Knows(ref), removed, holdsOn(stored, ref, d.Now), command.OrEmpty(command.Each(closed, newAlertRow))}
	if !result.Known {
		a.Warnf("Holdfast knows no %s; check the name against holdfast status", ref)
	}
	return a.Emit(result, func() {
		a.Out.Linef("Removed %s from %s.", humantext.Count(removed, "hold", "holds"), ref)
		for _, alert := range closed {
			a.Out.Linef("Closed: %s", headline(alert))
		}
		root := stored.Status(ref.Root())
		rootStopped := root != nil && (root.Suspended != "" || len(root.Control.Quarantined) > 0)
		if rootStopped && !ref.IsRoot() {
			a.Out.Styledf(terminal.Yellow, "Writes to all of %s are still stopped. To let them go on: holdfast release %[1]s", root.Ref)
		} else if result.Known {
			a.Out.Linef("Whatever was parked or stopped is cleared, and Holdfast looks at it again within a minute.")
		}
		if m := stored.Status(ref); m != nil && strings.Contains(m.Reason, enforce.RolloutStopped) {
			a.Out.Styledf(terminal.Yellow, "It still waits: %s", m.Reason)
		}
		if m := stored.Status(ref); m != nil && len(m.Risks) > 0 {
			a.Out.Styledf(terminal.Yellow, "A risky change still stands: see holdfast alerts. Put it back or, to accept it, release it again.")
		}
		for _, hold := range result.StillHeld {
			a.Out.Styledf(terminal.Yellow, "Another hold still applies: %s", hold.sentence())
		}
	})
}

// closedSince returns those of the alerts on ref that are resolved by now.
func closedSince(ctx context.Context, d connect.Deployment, ref resource.Ref, wereOpen []*state.Alert) ([]*state.Alert, error) {
	alerts, err := d.Alerts(ctx, ref)
	keys := state.KeysOf(wereOpen)
	return slices.DeleteFunc(alerts, func(alert *state.Alert) bool { return !alert.Resolved || !slices.Contains(keys, alert.Key) }), state.IgnoreUnreadable(err)
}

type policyRelease struct {
	Policy string `json:"policy"`
	// WasStopped and Written say how far the policy's rollout had got.
	WasStopped bool `json:"wasStopped"`
	Written    int  `json:"written"`
}

func (a *app) releasePolicy(ctx context.Context, d connect.Deployment, name string) error {
	documents, err := d.Policies(ctx)
	if err != nil {
		return err
	}
	p := policy.Among(documents).Named(name)
	if p == nil {
		return fmt.Errorf("no valid policy %q is stored: check the name against holdfast export", name)
	}
	before, err := d.Engine().ReleasePolicy(ctx, p)
	if err != nil {
		return err
	}
	if p.Mode != resource.Enforce {
		a.Warnf("the policy %s only observes, so it writes nothing; an edit to enforce will need a release of its own", name)
	}
	return a.Emit(policyRelease{name, before.Stopped, before.Written}, func() {
		a.Out.Linef("The rollout of %s has written %s, and will now go on to its end, at maxResourcesPerHour.", name, humantext.Count(before.Written, "resource", "resources"))
	})
}
