package sqlrestore

import (
	"fmt"
	"slices"

	"al.essio.dev/pkg/shellescape"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/decide/deletion"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/schema"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/service/cloudsql"
	"github.com/holdfast/holdfast/internal/tools/restore"
)

// ListManualSteps lists what is left to a person.
func (j *job) ListManualSteps() {
	if j.InDoubt() {
		j.checkCopyByHand()
	}
	for _, user := range j.withUnknownPasswords() {
		j.userByHand(user, "Set the password of %s. It is created with one that nobody knows.", "set-password", "--prompt-for-password")
	}
	switch {
	case j.Ref.Kind == cloudsql.User:
		j.AddManualStep(j.Ref.Kind.Definition().NotRebuilt, "")
	case j.Ref.Kind == cloudsql.Database:
		j.databaseByHand()
	case !j.Loss.Has(cloud.Replica):
		j.instanceByHand()
	}
}

func (j *job) checkCopyByHand() {
	what := "Check that " + j.Into.String() + " has the lost data, and take the steps below only if it does."
	if !j.best.Restores() {
		j.AddManualStep(what, "")
		return
	}
	j.AddManualStep(what+" Or take the best route, "+string(j.best.Route)+".", j.CommandFor("", "", j.Via))
}

func (j *job) userByHand(user resource.Ref, what, verb string, flags ...string) {
	args := append([]string{"sql", "users", verb, user.Name, "--instance=" + user.Instance}, flags...)
	if user.Host != "" {
		args = append(args, "--host="+user.Host)
	}
	j.AddGcloudStepFor(user.Name, fmt.Sprintf(what, user), args...)
}

func (j *job) instanceByHand() {
	for _, user := range j.InCopy {
		j.userByHand(user.Under(j.Into), "Delete the user %s if the copy holds it, unless you know it: the caller that deleted the instance had just added it.", "delete")
	}
	if config := j.Configs[j.Ref]; config != nil && schema.Get(config, j.Ref.Kind.Definition().Protection) != true {
		j.AddGcloudStep("Switch deletion protection on, if it should be: it was off in the last good configuration.", "sql", "instances", "patch", j.Into.Name, "--deletion-protection")
	}
	if schema.Get(j.Configs[j.Ref], "settings.activationPolicy") == "NEVER" {
		j.AddGcloudStep("Stop it, if it should be: it was stopped in the last good configuration, and comes back running.", "sql", "instances", "patch", j.Into.Name, "--activation-policy=never")
	}
	clients := "Point its clients at the new address and connection name."
	if j.Into == j.Ref {
		clients = "Point the clients that connect by address at the new one."
	}
	j.AddGcloudStep(clients, "sql", "instances", "describe", j.Into.Name, "--format=value(connectionName,ipAddresses)")
	if !j.To.IsZero() {
		j.AddManualStep(fmt.Sprintf("Decide what becomes of %s, which runs on unchanged with its replicas and has the writes since.", j.Ref), "")
	}
	if j.InDoubt() {
		j.resolveByHand("keep the copy in its place")
	}
}

func (j *job) databaseByHand() {
	if len(j.Reverted) > 0 && j.Loss.Root != nil && j.Destination == j.Ref {
		j.AddManualStep(j.Ref.Root().String()+" itself still has the changes that the copy is spared. Undo them, and check its users.",
			shellescape.QuoteCommand([]string{"holdfast", "explain", j.Ref.Root().String()}))
	}
	canImport := j.Via != "" && j.canExport() && !j.occupied
	if !j.Recovered && !canImport {
		j.transferByHand()
	}
	for m, generation := range deletion.Deleted(j.Family) {
		isOpenDrop := m.Ref == j.Ref.Root().Child(j.Ref.Kind, "") && generation.Deletion.AlertOpen
		if isOpenDrop && j.Loss.Deleted.Deletion.WithParent {
			j.AddManualStep("A database was dropped at "+state.When(generation.Deletion.Latest)+", and which one is unknown. If it was this one, close that alert once it is back.",
				restore.ResolveCommand(generation.Deletion.Alert))
		}
	}
	j.AddManualStep("Delete "+j.Target+" when it is no longer needed. Announce that first, with holdfast expect-deletion.", "")
}

// canExport reports whether --via would take the database out of the copy.
func (j *job) canExport() bool { return j.Loss.Root != nil && !j.InDoubt() }

func (j *job) transferByHand() {
	format, file := j.dumpFormat(), j.dumpFile()
	if j.Via == "" && j.canExport() {
		j.AddManualStep("Put it back into "+j.Destination.Root().String()+", through a bucket of yours. Or take the steps below.", j.CommandVia(anyBucket))
	}
	if j.Via == "" || !j.canExport() {
		j.AddGcloudStepFor(j.Ref.Name, "Export the database to a bucket that both instances' service accounts may use.",
			"sql", "export", format.word, j.Into.Name, file, "--database="+j.Ref.Name)
	}
	load := []string{"sql", "import", format.word, j.Destination.Instance, file, "--database=" + j.Ref.Name}
	switch {
	case j.Loss.Root == nil:
		j.AddManualStep("Import it where it is wanted, unless you bring its instance back first.", "")
	case j.occupied:
		j.AddGcloudStepFor(j.Ref.Name, j.Destination.String()+" exists again, and may hold data. "+format.overwrites, load...)
	case format.createsDatabase || j.Loss.Live != nil:
		j.AddGcloudStepFor(j.Ref.Name, "Import it.", load...)
	default:
		j.AddGcloudStepFor(j.Ref.Name, "Create it again, empty.", "sql", "databases", "create", j.Ref.Name, "--instance="+j.Destination.Instance)
		j.AddGcloudStepFor(j.Ref.Name, "Import it.", load...)
	}
	j.resolveByHand("import it yourself")
}

// resolveByHand says how to close the alert that this run leaves open. condition completes "If you …".
func (j *job) resolveByHand(condition string) {
	switch alert := j.StoredAlert(); {
	case j.Loss.Deleted.Deletion.Alert == "" || slices.Contains(j.Resolved, alert):
	case alert == "":
		j.AddManualStep("Its alert has not been raised yet. If you "+condition+", find the alert's key in this list and close it with --only.", "holdfast alerts resolve")
	default:
		j.AddManualStep("Its alert stays open. If you "+condition+", close that.", restore.ResolveCommand(alert))
	}
}
