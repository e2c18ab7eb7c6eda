package sqlrestore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/resource"
)

// dumpFormat is how an engine moves one database.
type dumpFormat struct {
	// word is gcloud's name for the format. The API's name is the same word in capitals.
	word, suffix string
	// createsDatabase is set if an import creates the database itself, and so needs it to be absent.
	createsDatabase bool
	overwrites      string
}

func (j *job) dumpFormat() dumpFormat {
	config := j.Configs[j.Ref.Root()]
	if j.Loss.Root != nil {
		config = j.Loss.Root.Raw
	}
	if strings.HasPrefix(diff.Text(config["databaseVersion"]), "SQLSERVER") {
		return dumpFormat{"bak", ".bak", true, "Rename or drop that one, and then import this."}
	}
	return dumpFormat{"sql", ".sql.gz", false, "Import this into it only if what it holds may be overwritten."}
}

// dumpFile is named after the copy, which no other loss shares unless --as says so.
func (j *job) dumpFile() string {
	name := j.Into.Name
	if !j.isNumbered(j.Into) {
		name += "-" + j.numbered()[0].Name
	}
	return strings.TrimRight(cmp.Or(j.Via, anyBucket), "/") + "/" + name + j.dumpFormat().suffix
}

// isDump reports whether dumpFile gives this file for any copy and bucket.
func (j *job) isDump(file string) bool {
	name := strings.TrimSuffix(path.Base(file), j.dumpFormat().suffix)
	names := j.numbered()
	return strings.HasSuffix(name, "-"+names[0].Name) || slices.ContainsFunc(names, func(copied resource.Ref) bool { return copied.Name == name })
}

func (j *job) export(ctx context.Context) error {
	file := j.dumpFile()
	if j.Checkpoint.Exported == file {
		return nil
	}
	if err := cmp.Or(j.askForGrant(ctx, j.Into, "roles/storage.objectAdmin"), j.askForGrant(ctx, j.Destination.Root(), "roles/storage.objectViewer")); err != nil {
		return err
	}
	return untilSent(j.exportOnce)(ctx)
}

func (j *job) exportOnce(ctx context.Context) error {
	file := j.dumpFile()
	// An export to a file that exists fails, so an earlier export whose answer was lost must be found.
	exports, err := j.Service().(exportLister).Exports(ctx, j.Into)
	if err != nil {
		return fmt.Errorf("cannot tell whether %s has been exported: %w", j.Ref, err)
	}
	// The list also has the exports of a deleted copy that had the same name, and perhaps other data.
	isOfThisCopy := func(op audit.Operation) bool { return op.File == file && !op.Refused() && !op.Time.Before(j.Created) }
	if i := slices.IndexFunc(exports, isOfThisCopy); i >= 0 {
		_, err = j.Follow(ctx, exports[i])
	} else {
		err = j.exportTo(ctx, file)
	}
	if err != nil {
		return err
	}
	j.Checkpoint.Exported = file
	return j.SaveCheckpoint(ctx)
}

type exportLister interface {
	Exports(ctx context.Context, instance resource.Ref) ([]audit.Operation, error)
}

func (j *job) exportTo(ctx context.Context, file string) error {
	body := map[string]any{"exportContext": map[string]any{"uri": file, "fileType": strings.ToUpper(j.dumpFormat().word), "databases": []any{j.Ref.Name}}}
	err := j.transfer(ctx, cloud.Write{Ref: j.Into, Call: diff.Call{Method: "instances.export", Body: body}})
	if cloud.FaultOf(err) == cloud.Refused {
		return fmt.Errorf("%w. If %s exists already, give --via another folder", err, file)
	}
	return err
}

// askForGrant prints the command that lets an instance use the bucket. The copy's service account is known only once the copy exists.
func (j *job) askForGrant(ctx context.Context, instance resource.Ref, role string) error {
	live, err := j.Service().Get(ctx, instance)
	if err != nil {
		return fmt.Errorf("cannot read %s: %w", instance, err)
	}
	bucket, _, _ := strings.Cut(strings.TrimPrefix(j.Via, "gs://"), "/")
	account, _ := live.Raw["serviceAccountEmailAddress"].(string)
	j.Progressf("%s needs this grant, unless it has it: %s", instance.Name,
		shellescape.QuoteCommand([]string{"gcloud", "storage", "buckets", "add-iam-policy-binding", "gs://" + bucket, "--member=serviceAccount:" + account, "--role=" + role}))
	return nil
}

// errNotSent means that a transfer has had to wait. Another run may have made it meanwhile, so its step starts again.
var errNotSent = errors.New("the call was not made")

// untilSent repeats a step for as long as its transfer has to wait.
func untilSent(step func(context.Context) error) func(context.Context) error {
	return func(ctx context.Context) error {
		for {
			if err := step(ctx); !errors.Is(err, errNotSent) {
				return err
			}
		}
	}
}

// transfer sends an export or an import, or waits if the instance is busy or the bucket refuses it.
func (j *job) transfer(ctx context.Context, write cloud.Write) error {
	sent, err := j.Send(ctx, write)
	if cloud.FaultOf(err) == cloud.Denied && strings.Contains(err.Error(), "bucket") {
		j.Progressf("Waiting until %s may use the bucket. Check that it exists, and make the grant above in another terminal.", write.Ref.Name)
		sent, err = false, j.Wait(ctx)
	}
	if !sent && err == nil {
		return errNotSent
	}
	return err
}
