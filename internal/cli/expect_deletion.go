package cli

import (
	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/core/resource"
)

func (a *app) expectDeletionCommand() *cobra.Command {
	hold := &resource.Hold{Deletion: true}
	cmd := &cobra.Command{
		Use:   "expect-deletion REF --for LENGTH",
		Short: "Announce one deletion, so that it raises no alert",
		Long: `Announce one deletion of REF. It also holds the resource, so deletion protection is not put back.
Run it before the deletion begins: it does not cover one that has begun.`,
		Example: `  holdfast expect-deletion sql/acme-prod/orders --for 2h --by terraform@acme-ci.iam.gserviceaccount.com`,
	}
	cmd.Flags().StringSliceVar(&hold.By, "by", nil, "expect it only from this `EMAIL` (repeatable)")
	return a.storesHold(hold, cmd)
}
