package restore

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/decide/password"
	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/schema"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/notify"
)

const (
	restoreMethod = "instances.restoreBackup"
	cloneMethod   = "instances.clone"
)

func (j *job) addSteps() {
	switch kind := j.Ref.Kind.Definition(); {
	case !kind.HoldsData:
		j.addRebuild()
	case j.Ref.IsRoot():
		j.addRestore()
		j.add("Put back the settings that differ from its last configuration.", j.reinstate)
		j.add("Create the users that it had, if the copy lacks any.", j.addUsers)
		j.add("Declare it and its children as the old ones were.", j.declare)
		j.instanceByHand()
	default:
		j.addRestore()
		j.add("Check that it holds the database "+j.Ref.Name+".", j.findDatabase)
		j.databaseByHand()
	}
	j.add("Resolve the alert.", j.finish)
}

// add adds a step that only this command can take.
func (j *job) add(what string, run func(context.Context) error) {
	args := []string{"holdfast", "recover", j.Ref.String(), "--run"}
	if j.way.Live != nil {
		args = append(args, "--deleted")
	}
	for _, flag := range [][2]string{{"--as", j.As}, {"--backup", j.Backup}} {
		if flag[1] != "" {
			args = append(args, flag[:]...)
		}
	}
	j.Steps = append(j.Steps, Step{What: what, Command: shellescape.QuoteCommand(args), run: run})
}

// addCreation adds the step that makes the target, or waits for it if that has begun.
func (j *job) addCreation(what string, write cloud.Write) {
	if j.started {
		j.add("Wait for "+j.target.String()+", which has been started.", func(ctx context.Context) error { return j.await(ctx, j.target) })
		return
	}
	j.add(what, func(ctx context.Context) error { return j.create(ctx, write) })
	step := &j.Steps[len(j.Steps)-1]
	step.Request, step.Command = &write.Call, cmp.Or(notify.RestoreCommand(j.Ref, j.way.Recovery), step.Command)
}

func (j *job) addRestore() {
	way := j.way.Recovery
	if way.Route != cloud.PointInTime {
		field := "backup"
		if strings.Contains(way.Backup, "/backupVaults/") {
			field = "backupdrBackup"
		}
		call := diff.Call{Method: restoreMethod, Body: map[string]any{field: way.Backup}, Paths: []string{}}
		j.addCreation("Restore the backup to the new instance "+j.Target+".", cloud.Write{Ref: j.target, Call: call})
		return
	}
	clone := map[string]any{"destinationInstanceName": j.target.Name, "pointInTime": way.RestoresTo.Format(time.RFC3339)}
	if !way.SourceDeleted.IsZero() {
		clone["sourceInstanceDeletionTime"] = way.SourceDeleted.Format(time.RFC3339Nano)
	}
	call := diff.Call{Method: cloneMethod, Body: map[string]any{"cloneContext": clone}, Paths: []string{}}
	j.addCreation(fmt.Sprintf("Clone %s as of %s to the new instance %s.", j.Ref.Root(), state.When(way.RestoresTo), j.Target), cloud.Write{Ref: j.Ref.Root(), Call: call})
}

func (j *job) config() map[string]any { return j.way.Status.LastConfig(j.way.Deleted) }

func (j *job) addRebuild() {
	what, spec := "Create "+j.Target+" from its last configuration.", j.Ref.DiffTarget().Rebuilt(j.config())
	var pools []any
	var names []string
	for _, child := range j.way.Children {
		config := child.LastConfig(child.Deleted)
		if config == nil {
			j.warnf("%s was never read, and is left out.", child.Ref)
			continue
		}
		pool := child.DiffTarget().Rebuilt(config)
		pool["name"] = child.Name
		pools, names = append(pools, pool), append(names, child.Name)
	}
	if pools != nil {
		spec["nodePools"], what = pools, fmt.Sprintf("Create %s from its last configuration, with the pools %s.", j.Target, strings.Join(names, ", "))
	}
	j.addCreation(what, creation(j.Ref, spec, j.way.Root))
	switch {
	case j.Ref.IsRoot():
		j.add("Put back the settings that differ from its last configuration.", j.reinstate)
		j.warnf("It gets the newest patch of its minor version, and so do its pools.")
		j.byHand("Fetch its credentials: the endpoint and the certificate authority are new.",
			"container", "clusters", "get-credentials", j.Ref.Name, "--location="+j.Ref.Location)
	case !j.Ref.Kind.Definition().Account:
		j.warnf("It gets its control plane's version. If it autoscaled, it starts at its least size.")
	case j.secretOf(j.Ref) == password.Random:
		j.passwordByHand(j.Ref)
	}
	j.byHand(notify.NotRebuilt(j.Ref))
	j.terraformByHand()
}

func creation(ref resource.Ref, spec map[string]any, root *cloud.Resource) cloud.Write {
	in := diff.Input{Target: ref.DiffTarget(), Spec: spec}
	if !ref.IsRoot() {
		in.Parent = root.Raw
	}
	return cloud.Write{Ref: ref, Call: diff.Creation(in)}
}

// byHand adds what is left to a person, with gcloud's arguments if one command does it.
func (j *job) byHand(what string, gcloud ...string) {
	step := Step{What: what}
	if gcloud != nil {
		step.Command = "gcloud " + shellescape.QuoteCommand(append(gcloud, "--project="+j.Ref.Project))
	}
	j.ByHand = append(j.ByHand, step)
}

func (j *job) passwordByHand(user resource.Ref) {
	args := []string{"sql", "users", "set-password", user.Name, "--instance=" + user.Instance, "--prompt-for-password"}
	if user.Host != "" {
		args = append(args, "--host="+user.Host)
	}
	j.byHand("Set the password of "+user.String()+". It is created with one that nobody knows.", args...)
}

func (j *job) terraformByHand() {
	j.byHand("If Terraform or a controller manages it, run terraform import or its like before that makes an empty one.")
}

func (j *job) instanceByHand() {
	if j.config() == nil {
		j.warnf("Its last configuration is not known, so check the new instance's flags, backups and maintenance settings yourself.")
	} else if protection := j.Ref.Kind.Definition().Protection; schema.Get(j.config(), protection) != true {
		j.byHand("Make sure that deletion protection is on: it was off in the last configuration.", "sql", "instances", "patch", j.target.Name, "--deletion-protection")
	}
	j.byHand("Point its clients at the new address and connection name.",
		"sql", "instances", "describe", j.target.Name, "--format=value(connectionName,ipAddresses)")
	j.byHand("Create its replicas again, if it had any.")
	j.terraformByHand()
}

func (j *job) databaseByHand() {
	file := "gs://BUCKET/" + j.target.Name + ".sql.gz"
	j.byHand("Export the database to a bucket that both instances' service accounts may use.",
		"sql", "export", "sql", j.target.Name, file, "--database="+j.Ref.Name)
	if j.way.Root == nil {
		j.byHand("Import it where it is wanted: its instance is gone too.")
	} else {
		j.byHand("Create it again, empty.", "sql", "databases", "create", j.Ref.Name, "--instance="+j.Ref.Instance)
		j.byHand("Import it.", "sql", "import", "sql", j.Ref.Instance, file, "--database="+j.Ref.Name)
	}
	j.byHand("Delete " + j.Target + " when it is no longer needed. Announce that first, with holdfast expect-deletion.")
}
