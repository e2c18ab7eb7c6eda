package kms

import (
	"regexp"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/resource"
)

// KeyVersion is the kind of dependency that a customer-managed key is.
const KeyVersion resource.Kind = "KeyVersion"

// The states of a version that matter here.
const (
	Enabled          = "ENABLED"
	Disabled         = "DISABLED"
	DestroyScheduled = "DESTROY_SCHEDULED"
	Destroyed        = "DESTROYED"
)

// VersionsPath joins a key's name to a version's id.
const VersionsPath = "/cryptoKeyVersions/"

// Rules say that a key is read hourly, with all its versions.
var Rules = cloud.DependencyRules{
	Kind: KeyVersion, Hourly: true, Words: words,
	Whole: func(name string) string {
		key, _, _ := strings.Cut(name, VersionsPath)
		return key
	},
}

// plainName keeps a name from an API or an entry from being read as a flag or as another path.
var plainName = regexp.MustCompile(`^projects/[a-z0-9][a-z0-9.:-]*/locations/[a-z0-9-]+/keyRings/[\w-]+/cryptoKeys/[\w-]+(/cryptoKeyVersions/[0-9]+)?$`)

// Need returns the first of the names that is a key's or a version's, or the zero Need.
func Need(names ...string) cloud.Need {
	for _, name := range names {
		if found := longName.FindString(name); plainName.MatchString(found) {
			return cloud.Need{Kind: KeyVersion, Name: found}
		}
	}
	return cloud.Need{}
}

func words(c cloud.Condition) cloud.LossWords {
	key, version, _ := parse(c.Name)
	gcloud := func(args ...string) string {
		where := []string{"--key=" + key.Ref.Name, "--keyring=" + key.Ref.Parents, "--location=" + key.Ref.Location, "--project=" + key.Ref.Project}
		return "gcloud kms keys versions " + shellescape.QuoteCommand(append(args, where...))
	}
	subject := "Version " + version + " of the key " + key.Full
	w := cloud.LossWords{
		Impact: "What it encrypts is suspended or cannot be decrypted, and its backups cannot be restored. Rotation does not re-encrypt them.",
		Gone:   "The data and the backups that this version encrypted are lost.",
	}
	switch {
	case version == "" || c.State == "":
		w.Event, w.Command = "The key "+key.Full+" cannot be used", gcloud("list")
		w.Undo = "The command lists its versions. Restore and enable any that is not enabled. If all are, give the service agent its role on the key again."
	case c.State == Disabled:
		w.Event, w.Command = subject+" was disabled", gcloud("enable", version)
		w.Impact += " Google documents that an instance is deleted after 90 days of suspension."
		w.Undo = "The command enables it. Resources take up to 10 minutes to resume."
	case c.State == DestroyScheduled:
		w.Event, w.Command = subject+" was scheduled for destruction", gcloud("restore", version)+" && "+gcloud("enable", version)
		w.Undo = "The command restores it, which leaves it disabled, and then enables it. Resources take up to 10 minutes to resume."
	default:
		w.Event = subject + " was destroyed"
	}
	return w
}

// Audit reads the entries on key versions, which are logged in the key's own project.
var Audit = audit.Source{Service: "cloudkms.googleapis.com", Methods: versionMethods, Read: readEntry, FieldNames: "cryptoKeyVersion"}

var versionMethods = regexp.MustCompile(`(Update|Destroy|Restore)CryptoKeyVersion$`)

func readEntry(e *audit.LogEntry, op *audit.Operation) error {
	method := versionMethods.FindString(e.Method)
	if method == "" {
		return audit.ErrIgnored
	}
	need := Need(e.Payload.Text("resourceName"), e.Request.Text("name"), e.Request.Text("cryptoKeyVersion", "name"))
	*op = audit.Operation{Method: method, Verb: audit.Update, Hint: audit.HintTouches, Ref: resource.Ref{Kind: KeyVersion, Project: need.Holder(), Name: need.Name}}
	if need.Name == "" {
		return audit.Malformed("it names no key version")
	}
	// Some exports give an enum as its number.
	switch asked := e.Request.Text("cryptoKeyVersion", "state"); {
	case method == "DestroyCryptoKeyVersion":
		op.Hint, op.Fields = audit.HintLoses, DestroyScheduled
	case asked == Disabled || asked == "2":
		op.Hint, op.Fields = audit.HintLoses, Disabled
	case asked == Enabled || asked == "1":
		op.Hint, op.Fields = audit.HintRegains, Enabled
	}
	return nil
}
