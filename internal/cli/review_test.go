package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// terraformPlan saves a plan that has one change to an instance, with these members.
func terraformPlan(t *testing.T, change string) string {
	return savedText(t, `{"format_version": "1.2", "planned_values": {}, "resource_changes": [
		{"address": "google_sql_database_instance.a[\"@team `+"`x`"+`\"]", "mode": "managed", "type": "google_sql_database_instance", "change": {`+change+`}}]}`)
}

func savedText(t *testing.T, text string) string {
	file := filepath.Join(t.TempDir(), "plan.json")
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return file
}

func TestReview(t *testing.T) {
	sh := shell{T: t}
	instance := func(settings string) string {
		return `{"project": "acme", "name": "orders", "database_version": "POSTGRES_16", "encryption_key_name": "planted", "settings": [{` + settings + `}]}`
	}
	networks := func(value string) string {
		return `"ip_configuration": [{"ipv4_enabled": true, "authorized_networks": [{"name": "planted", "value": "` + value + `"}]}]`
	}
	update := func(before, after, more string) string {
		return terraformPlan(t, `"actions": ["update"], "before": `+instance(before)+`, "after": `+instance(after)+more)
	}
	const backups = `"backup_configuration": [{"enabled": true}]`
	sh.run(2, "review", update(backups, `"backup_configuration": [{"enabled": false}]`, "")).prints("would be weakened", "switched off its backups", "from true to false")
	sh.run(2, "review", update(backups, "", `, "after_unknown": {"settings": [{"backup_configuration": true}]}`)).
		prints("Not checked: if this were applied, the alert might be that someone switched off its backups", "weakens 0. 1 resource is not checked")
	resize := update(`"tier": "small"`, `"tier": "large"`, "")
	sh.run(0, "review -o json", resize).prints("[]")
	sh.run(2, "review --downtime", resize).prints("would be disrupted", `from "small" to "large", which restarts it`)
	sh.run(2, "review", update(networks("192.0.2.1"), networks("0.0.0.0/0"), "")).prints("opened it to the internet", "0.0.0.0/0")
	sh.run(2, "review -o json", update(networks("192.0.2.1"), networks("0.0.0.0/0"), `, "after_sensitive": {"settings": [{"ip_configuration": [{"authorized_networks": [{"name": true}]}]}]}`)).
		prints(`"weaken"`, "(sensitive)").omits("planted")
	const stopped, dev = `"activation_policy": "NEVER"`, `"user_labels": {"env": "dev"}`
	sh.run(2, "review", update("", stopped, "")).prints("stopped it")
	sh.run(0, "review -o json", update(dev, dev+", "+stopped, "")).prints("[]")

	replace := terraformPlan(t, `"actions": ["delete", "create"], "before": `+instance("")+`, "after": `+instance("")+
		`, "replace_paths": [["encryption_key_name"], ["region"]], "before_sensitive": {"encryption_key_name": true}, "after_unknown": {"region": true}`)
	sh.run(2, "review -o markdown", replace).prints("### `sql/acme/orders` would be replaced", "`` google_sql_database_instance.a[\"@team `x`\"] ``", "known after apply").omits("planted")

	sh.run(0, "review -o markdown", savedText(t, `{"format_version": "1.2", "planned_values": {}, "complete": false}`)).prints("### Warning", "not complete")
	sh.run(1, "review", terraformPlan(t, `"actions": ["destroy"], "before": `+instance(""))).warns(`"destroy"`)
	sh.run(1, "scan --from", t.TempDir()).warns("has no files")

	for text, words := range map[string]string{
		"": "empty", "PK\x03\x04": "saved plan", `{"@level": "info"}` + "\n{}": "the log of", `{"format_version": "1.0", "values": {}}`: "may be state",
		`{"format_version": "1.2", "errored": true}`: "partial", `{"format_version": "2.0", "planned_values": {}}`: "newer",
	} {
		sh.run(1, "review", savedText(t, text)).warns(words)
	}
	sh.run(1, "review", terraformPlan(t, `"actions": ["delete"], "before": `+strings.Replace(instance(""), `"project": "acme", `, "", 1))).
		warns("cannot tell which resource", "it names no project").omits("--project")
}

func TestReviewNotesWhatAPlanWouldUndo(t *testing.T) {
	sh := shell{T: t}
	change := func(before, after string) string {
		const instance = `{"project": "acme", "name": "orders", "settings": [{"tier": %q}]}`
		return fmt.Sprintf(`[{"address": "a", "type": "google_sql_database_instance", "change": {"actions": ["update"], "before": `+instance+`, "after": `+instance+`}}]`, before, after)
	}
	plan := savedText(t, `{"format_version": "1.2", "planned_values": {}, "resource_drift": `+change("small", "@large")+`, "resource_changes": `+change("@large", "small")+"}")
	sh.run(0, "review", plan).prints("outside Terraform", `settings.0.tier goes from "@large" to "small"`)
	sh.run(0, "review -o markdown", plan).prints("### Note", "`\"@large\"`")
	sh.run(0, "review -o json", plan).prints("[]").warns("outside Terraform", "@large")
}

func TestReviewShowsAListByItsDifferingEntries(t *testing.T) {
	sh := shell{T: t}
	plan := terraformPlan(t, `"actions": ["delete", "create"], "replace_paths": [["list"]],
		"before": {"project": "acme", "name": "orders", "list": ["kept", "old"]}, "after": {"list": ["new", "kept"]}`)
	sh.run(2, "review", plan).prints(`list loses "old" and gains "new", which forces it`).omits("kept")
}
