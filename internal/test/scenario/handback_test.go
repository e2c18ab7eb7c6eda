package scenario

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

// One workspace holds every case of a loss, since each run of Terraform takes seconds.
func withAllToLose(t *testing.T) *workspace {
	w := newWorkspace(t, "terraform")
	config, err := os.ReadFile("testdata/handback.tf")
	w.must(err)
	w.write("main.tf", string(config))
	w.terraform("init")
	w.terraform("apply", "-auto-approve", "-parallelism=20")
	for _, name := range []string{"kept", "renamed", "keyed"} {
		w.sql(pipeline, http.MethodPost, "/"+name+"/backupRuns", "{}")
	}
	w.advance(10 * time.Minute)
	return w
}

func TestTerraformTakesBackWhatWasDeletedByHand(t *testing.T) {
	w := withAllToLose(t)
	for _, name := range []string{"kept", "renamed", "keyed"} {
		w.drop("/" + name)
	}
	w.gke(robot, http.MethodDelete, "/shop", "")
	w.advance(10 * time.Minute)
	// These stand for Terraform's empty replacements: the state's addresses lead to them, and the copies need new names.
	w.create("renamed", "")
	w.create("keyed", "")

	printed := w.handBack("terraform.tfstate")
	if !strings.Contains(printed, "Another sql/acme-prod/renamed exists") || !strings.Contains(printed, `name = "renamed-restored-`) {
		t.Errorf("nothing tells of the replacement, or of the new name:\n%s", printed)
	}
	w.follow(printed, true)
	w.wantNothingMadeOrDestroyed(6)
}

func TestTerraformTakesBackWhatItDestroyed(t *testing.T) {
	w := withAllToLose(t)
	w.terraform("destroy", "-auto-approve", "-parallelism=20")
	w.advance(10 * time.Minute)
	w.create("renamed", "")
	w.create("keyed", "")

	if said := w.recover(0, shopCluster, "--terraform", filepath.Join(w.dir, "terraform.tfstate")).Terraform; !strings.Contains(said, "terraform.tfstate.backup") {
		t.Errorf("with the empty state, it said:\n%s", said)
	}
	w.follow(w.handBack("terraform.tfstate.backup"), false)
	w.wantNothingMadeOrDestroyed(11)
}

// handBack recovers everything, and returns the blocks. The preview must have had the same.
func (w *workspace) handBack(state string) (printed string) {
	w.t.Helper()
	for _, ref := range []string{"sql/acme-prod/kept", "sql/acme-prod/renamed", "sql/acme-prod/keyed", shopCluster} {
		args := []string{ref, "--terraform", filepath.Join(w.dir, state)}
		preview := w.recover(0, args...).Terraform
		blocks := w.recover(0, append(args, "--run", "--yes")...).Terraform
		if preview != blocks {
			w.t.Errorf("the preview had:\n%s\nand the run:\n%s", preview, blocks)
		}
		printed += blocks
	}
	return printed
}

func (w *workspace) write(name, text string) {
	w.must(os.WriteFile(filepath.Join(w.dir, name), []byte(text), 0o600))
}

var (
	renaming   = regexp.MustCompile(`(?m)^# Rename (\w+)\.(\w+) to \w+\.(\w+),`)
	naming     = regexp.MustCompile(`(?m)^# In (\w+)\.(\w+)\S*, set: (name = .*)$`)
	adding     = regexp.MustCompile(`(?m)^# In (\w+)\.(\w+)\S*, .* add: (lifecycle .*)$`)
	forgetting = regexp.MustCompile(`(?m)^#   terraform state rm '(.*)'$`)
)

// follow pastes the blocks, and does what their comments say.
func (w *workspace) follow(printed string, inState bool) {
	w.t.Helper()
	if rm := []string{"state", "rm"}; inState {
		for _, m := range forgetting.FindAllStringSubmatch(printed, -1) {
			rm = append(rm, m[1])
		}
		w.terraform(rm...)
	}
	data, err := os.ReadFile(filepath.Join(w.dir, "main.tf"))
	w.must(err)
	config := string(data)
	opening := func(kind, label string) string { return `resource "` + kind + `" "` + label + `" {` }
	for _, m := range renaming.FindAllStringSubmatch(printed, -1) {
		config = strings.NewReplacer(opening(m[1], m[2]), opening(m[1], m[3]), m[1]+"."+m[2]+".", m[1]+"."+m[3]+".").Replace(config)
	}
	for _, m := range naming.FindAllStringSubmatch(printed, -1) {
		config = regexp.MustCompile(`(?s)(`+regexp.QuoteMeta(opening(m[1], m[2]))+`.*?)name += "\w+"`).ReplaceAllString(config, "${1}"+m[3])
	}
	for _, m := range adding.FindAllStringSubmatch(printed, -1) {
		config = strings.Replace(config, opening(m[1], m[2]), opening(m[1], m[2])+"\n"+m[3], 1)
	}
	w.write("main.tf", config)
	w.write("recovered.tf", printed)
}

func (w *workspace) wantNothingMadeOrDestroyed(wantImports int) {
	w.t.Helper()
	// The log of a JSON plan has each change, which saves a run of terraform show.
	imports, summaries := 0, 0
	for line := range strings.Lines(w.terraform("plan", "-json")) {
		var entry struct {
			Type    string
			Message string `json:"@message"`
			Change  struct{ Action string }
			Changes struct{ Add, Remove, Import int }
		}
		if !strings.HasPrefix(line, "{") {
			continue
		}
		w.must(json.Unmarshal([]byte(line), &entry))
		if entry.Type == "planned_change" && slices.Contains([]string{"create", "delete", "replace"}, entry.Change.Action) {
			w.t.Error(entry.Message)
		}
		if entry.Type == "change_summary" {
			if imports, summaries = entry.Changes.Import, summaries+1; entry.Changes.Add+entry.Changes.Remove > 0 {
				w.t.Error(entry.Message)
			}
		}
	}
	if summaries != 1 || imports != wantImports {
		w.t.Errorf("%d plans imported %d resources, want %d\n%s", summaries, imports, wantImports, w.terraform("plan"))
	}
}
