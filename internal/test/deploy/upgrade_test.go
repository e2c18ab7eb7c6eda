package deploy

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// planMocked plans a new deployment, and reaches nothing.
const planMocked = `
mock_provider "google" {
  source = "./tests/mocks"
}

variables {
  source_archive = "data/functions.json"
  %s
}

run "plan" {
  command = plan
}
`

// leastVariables leaves all that it can to the defaults, which a deployment that relies on them must keep.
const leastVariables = `
project = "sandbox"
region = "europe-west1"
projects = ["acme-prod"]
notification_emails = ["oncall@example.com"]
`

// everyVariable sets all that the first release had.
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

// resources has attributes by address.
type resources map[string]map[string]any

// testdata/released.json has what the released module made that holds data or an identity, with the attributes whose change would replace it.
// Add to it when a release makes more. An address may change only together with a moved block.
func TestAnUpgradeReplacesNothing(t *testing.T) {
	requireTerraform(t)
	text, err := os.ReadFile("testdata/released.json")
	must(t, err)
	var released map[string]resources
	must(t, json.Unmarshal(text, &released))
	dir := t.TempDir()
	must(t, copyModule(dir))
	_, err = output(root, "scripts/offline", "terraform", "-chdir="+dir, "init", "-backend=false")
	must(t, err)
	for name, variables := range map[string]string{"least": leastVariables, "all": everyVariable} {
		if len(released[name]) == 0 {
			t.Fatalf("nothing is listed for %s", name)
		}
		file := filepath.Join("tests", name+".tftest.hcl")
		must(t, os.WriteFile(filepath.Join(dir, file), fmt.Appendf(nil, planMocked, variables), 0o600))
		lines, err := output(root, "scripts/offline", "terraform", "-chdir="+dir, "test", "-json", "-verbose", "-filter="+file)
		must(t, err)
		planned := plannedResources(t, lines)
		for address, attributes := range released[name] {
			for attribute, was := range attributes {
				if now := planned[address][attribute]; !cmp.Equal(was, now) {
					t.Errorf("%s: %s would be replaced or removed: its %s was %v, and is %v", name, address, attribute, was, now)
				}
			}
		}
	}
}

func plannedResources(t *testing.T, lines []byte) resources {
	planned := resources{}
	for line := range bytes.Lines(lines) {
		var message struct {
			Plan struct {
				Changes []struct {
					Address string
					Change  struct{ After map[string]any }
				} `json:"resource_changes"`
			} `json:"test_plan"`
		}
		must(t, json.Unmarshal(line, &message))
		for _, resource := range message.Plan.Changes {
			planned[resource.Address] = resource.Change.After
		}
	}
	return planned
}
