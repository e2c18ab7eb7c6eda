package deploy

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/holdfast/holdfast/internal/test/released"
)

// upgrade applies the earlier module with a mocked provider. The real provider then plans over that state, since only it knows
// which changes replace a resource. It reads nothing. The mock leaves out the provider's defaults, so the earlier module's own plan is the baseline.
const upgrade = `
mock_provider "google" {
  alias  = "mocked"
  source = "./tests/mocks"
}
provider "google" {}

variables {
  source_archive = "data/functions.json"
  %s
}

run "released" {
  state_key = "deployment"
  providers = { google = google.mocked }
  module { source = "./released" }
}

run "baseline" {
  module { source = "./released" }
` + planOnly + `
run "upgrade" {
` + planOnly

const planOnly = `
  state_key = "deployment"
  providers = { google = google }
  command   = plan
  plan_options { refresh = false }
  override_data {
    target = data.google_project.home
    values = { number = "123456" }
  }
  override_data {
    target = data.google_project_iam_policy.current
    values = { policy_data = "{}" }
  }
  override_data {
    target = data.google_folder_iam_policy.current
    values = { policy_data = "{}" }
  }
}
`

// everyVariable sets all that the earlier release had.
const everyVariable = `
project = "sandbox"
region = "europe-west1"
database = "holdfast"
database_location = "eur3"
projects = ["acme-prod"]
parent = "folders/22"
organization = "1"
writes = { sql = ["acme-prod"], passwords = ["acme-prod"], gke = ["acme-prod"] }
password_secrets = ["projects/acme-prod/secrets/orders"]
data_access_logs = true
receivers = { pager = { type = "pagerduty", min_severity = "critical", projects = ["*-prod"] } }
notification_emails = ["oncall@example.com"]
notification_channels = ["projects/sandbox/notificationChannels/1"]
max_instances = 5
`

func TestAnUpgradeReplacesNothing(t *testing.T) {
	requireTerraform(t)
	earlier, dir := released.Checkout(t, released.FormatOne), t.TempDir()
	example, err := os.ReadFile(earlier + "/infra/terraform.tfvars.example")
	must(t, err)
	must(t, copyModule(dir))
	must(t, os.CopyFS(dir+"/released", os.DirFS(earlier+"/infra")))
	settings := map[string]string{"example": string(example), "all": everyVariable}
	for name, variables := range settings {
		must(t, os.WriteFile(filepath.Join(dir, "tests", name+".tftest.hcl"), fmt.Appendf(nil, upgrade, variables), 0o600))
	}
	_, err = output(root, "scripts/offline", "terraform", "-chdir="+dir, "init", "-backend=false")
	must(t, err)
	for name := range settings {
		lines, err := output(root, "scripts/offline", "terraform", "-chdir="+dir, "test", "-json", "-verbose", "-filter=tests/"+name+".tftest.hcl")
		must(t, err)
		baseline, planned := changes(t, lines, "baseline"), changes(t, lines, "upgrade")
		for _, address := range []string{"google_firestore_database.store", "google_pubsub_subscription.dead_letters", `google_secret_manager_secret.receiver["pager"]`} {
			if actions := planned[address].Actions; actions == nil || slices.Contains(actions, "delete") {
				t.Errorf("%s: the plan for %s is %v", name, address, actions)
			}
		}
		for address, got := range planned {
			if slices.Contains(got.Actions, "delete") && !cmp.Equal(got, baseline[address]) {
				t.Errorf("%s: the plan for %s is %v", name, address, got)
			}
		}
	}
}

type change struct {
	Actions []string
	Because [][]any `json:"replace_paths"`
}

// changes returns what one run plans, by address.
func changes(t *testing.T, lines []byte, run string) map[string]change {
	planned := map[string]change{}
	for line := range bytes.Lines(lines) {
		var message struct {
			Run  string `json:"@testrun"`
			Plan struct {
				Changes []struct {
					Address string
					Change  change
				} `json:"resource_changes"`
			} `json:"test_plan"`
		}
		must(t, json.Unmarshal(line, &message))
		for _, resource := range message.Plan.Changes {
			if message.Run == run {
				planned[resource.Address] = resource.Change
			}
		}
	}
	return planned
}
