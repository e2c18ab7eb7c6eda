package importer

import (
	"strings"
	"testing"

	"github.com/holdfast/holdfast/internal/documents/docfile"
)

func TestBothFormsOfStateGiveOneAddress(t *testing.T) {
	const values = `{"project": "p", "instance": "i", "name": "app", "host": "10.0.0.1"}`
	for _, text := range []string{
		`{"version": 4, "resources": [{"module": "module.db[0]", "type": "google_sql_user", "name": "u", "instances": [{"index_key": "${a}", "attributes": ` + values + `}]}]}`,
		`{"format_version": "1.0", "values": {"root_module": {"child_modules": [{"resources": [
			{"address": "module.db[0].google_sql_user.u[\"$${a}\"]", "type": "google_sql_user", "values": ` + values + `}]}]}}}`,
	} {
		got, err := ReadState(docfile.File{Name: "state", Data: []byte(text)})
		if err != nil || len(got) != 1 || got[0].Address != `module.db[0].google_sql_user.u["$${a}"]` || got[0].Ref.String() != "sql/p/i/users/app/hosts/10.0.0.1" {
			t.Errorf("%s gave %+v, %v", text, got, err)
		}
	}
}

func TestWhatIsNoStateIsRefusedWithItsCause(t *testing.T) {
	for text, want := range map[string]string{
		"":                        "is empty",
		"PK\x03\x04":              "saved plan",
		"kind: SQLInstance":       "is not Terraform state",
		`{"version": 4, "resourc`: "cannot be read as Terraform state",
		`{"version": 3, "terraform_version": "0.11.0"}`:                                                 "version 4",
		`{"format_version": "1.2", "planned_values": {}}`:                                               "is a Terraform plan",
		`{"version": 4, "resources": [{"type": "google_sql_user", "name": "u\n}", "instances": [{}]}]}`: "is no address",
		`{"version": 4, "resources": [{"type": "google_sql_user", "name": "u", "instances": [{}]}]}`:    "lacks its name",
	} {
		if _, err := ReadState(docfile.File{Name: "state", Data: []byte(text)}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %q", text, err, want)
		}
	}
}
