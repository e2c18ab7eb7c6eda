package restore

import (
	"fmt"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/schema"
	"github.com/holdfast/holdfast/internal/core/state"
)

// handOver lists what is left to a person. A run may change the target, so it is called again afterwards.
func (j *job) handOver() {
	j.ByHand = []Step{}
	for _, user := range j.needPasswords {
		j.userByHand(user, "Set the password of %s. It is created with one that nobody knows.", "set-password", "--prompt-for-password")
	}
	switch {
	case j.isDatabase():
		j.databaseByHand()
	case j.way.Has(cloud.Replica):
	case j.holdsData():
		j.instanceByHand()
	case j.Ref.IsRoot():
		j.byHand("Fetch its credentials: the endpoint and the certificate authority are new.",
			"container", "clusters", "get-credentials", j.Ref.Name, "--location="+j.Ref.Location)
		fallthrough
	default:
		j.byHand(j.Ref.Kind.Definition().NotRebuilt)
	}
	j.terraformByHand()
}

// byHand adds what is left to a person, with gcloud's arguments if one command does it.
func (j *job) byHand(what string, gcloud ...string) {
	step := Step{What: what}
	if gcloud != nil {
		step.Command = "gcloud " + shellescape.QuoteCommand(append(gcloud, "--project="+j.Ref.Project))
	}
	j.ByHand = append(j.ByHand, step)
}

// byHandOn is byHand for a command that holds a name that somebody chose. The command is left out if gcloud would take that for a flag or a list.
func (j *job) byHandOn(name, what string, gcloud ...string) {
	if strings.HasPrefix(name, "-") || strings.HasPrefix(name, "^") || strings.Contains(name, ",") {
		what, gcloud = what+" gcloud would misread its name, so use Google's console.", nil
	}
	j.byHand(what, gcloud...)
}

func (j *job) userByHand(user resource.Ref, what, verb string, flags ...string) {
	args := append([]string{"sql", "users", verb, user.Name, "--instance=" + user.Instance}, flags...)
	if user.Host != "" {
		args = append(args, "--host="+user.Host)
	}
	j.byHandOn(user.Name, fmt.Sprintf(what, user), args...)
}

func (j *job) terraformByHand() {
	if j.To.IsZero() && j.State == nil {
		j.byHand("If Terraform manages it, run this with --terraform STATE before the next apply, for the blocks that hand it back. Any other controller must adopt it too.")
	}
}

func (j *job) instanceByHand() {
	for _, user := range j.inCopy {
		j.userByHand(j.moved(user), "Delete the user %s if the copy holds it, unless you know it: the caller that deleted the instance had just added it.", "delete")
	}
	if config := j.configs[j.Ref]; config != nil && schema.Get(config, j.Ref.Kind.Definition().Protection) != true {
		j.byHand("Switch deletion protection on, if it should be: it was off in the last good configuration.", "sql", "instances", "patch", j.target.Name, "--deletion-protection")
	}
	clients := "Point its clients at the new address and connection name."
	if j.target == j.Ref {
		clients = "Point the clients that connect by address at the new one."
	}
	j.byHand(clients, "sql", "instances", "describe", j.target.Name, "--format=value(connectionName,ipAddresses)")
	for _, doc := range j.family.Documents {
		if hold := doc.Hold; hold != nil && hold.Deletion && doc.Target == j.target && hold.Until.After(j.planned) {
			j.ByHand = append(j.ByHand, Step{
				What:    "Take back the announcement of its deletion, which stands until " + state.When(hold.Until) + " and may silence the next one.",
				Command: shellescape.QuoteCommand([]string{"holdfast", "release", j.target.String()}),
			})
		}
	}
	if j.declared {
		j.byHand("Add its documents to your files, or apply --prune will remove them. holdfast export prints them.")
	}
	if !j.To.IsZero() {
		j.byHand(fmt.Sprintf("Decide what becomes of %s, which runs on unchanged with its replicas and has the writes since.", j.Ref))
	}
}

func (j *job) databaseByHand() {
	if len(j.Reverted) > 0 && j.way.Root != nil {
		j.ByHand = append(j.ByHand, Step{
			What:    j.Ref.Root().String() + " itself still has the changes that the copy is spared. Undo them, and check its users.",
			Command: shellescape.QuoteCommand([]string{"holdfast", "explain", j.Ref.Root().String()}),
		})
	}
	if !j.Recovered && (j.Via == "" || j.way.Root == nil || j.occupied) {
		j.transferByHand()
	}
	j.byHand("Delete " + j.Target + " when it is no longer needed. Announce that first, with holdfast expect-deletion.")
}

func (j *job) transferByHand() {
	format, file := j.dumpFormat(), j.dumpFile()
	if j.Via == "" && j.way.Root != nil {
		j.ByHand = append(j.ByHand, Step{What: "Put it back into " + j.Ref.Root().String() + ", through a bucket of yours. Or take the steps below.", Command: j.command(anyBucket)})
	}
	if j.Via == "" || j.way.Root == nil {
		j.byHandOn(j.Ref.Name, "Export the database to a bucket that both instances' service accounts may use.",
			"sql", "export", format.word, j.target.Name, file, "--database="+j.Ref.Name)
	}
	load := []string{"sql", "import", format.word, j.Ref.Instance, file, "--database=" + j.Ref.Name}
	switch {
	case j.way.Root == nil:
		j.byHand("Import it where it is wanted: its instance is gone too.")
	case j.occupied:
		j.byHandOn(j.Ref.Name, "Somebody else has made "+j.Ref.String()+" again. "+format.overwrites, load...)
	case format.createsDatabase:
		j.byHandOn(j.Ref.Name, "Import it.", load...)
	default:
		j.byHandOn(j.Ref.Name, "Create it again, empty.", "sql", "databases", "create", j.Ref.Name, "--instance="+j.Ref.Instance)
		j.byHandOn(j.Ref.Name, "Import it.", load...)
	}
	if alert := j.way.Deleted.Deletion.Alert; alert != "" {
		j.ByHand = append(j.ByHand, Step{What: "Its alert stays open until then. If you import it yourself, close that.", Command: shellescape.QuoteCommand([]string{"holdfast", "alerts", "resolve", alert})})
	}
}
