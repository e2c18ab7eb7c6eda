package logfile

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// A field that audit starts to read would be lost from every CSV file if audit.FieldNames lacked it.
func TestEveryFieldThatAuditReadsKeepsItsName(t *testing.T) {
	lookup := regexp.MustCompile(`\.(?i:at|text|time|flag|list|number)\([^)]*\)|addressFields = .*`)
	sources, _ := filepath.Glob("../../core/audit/*.go")
	services, _ := filepath.Glob("../../service/*/audit*.go")
	sources = append(sources, services...)
	found := 0
	for _, source := range sources {
		code, err := os.ReadFile(source)
		if err != nil {
			t.Fatal(err)
		}
		calls := strings.Join(lookup.FindAllString(string(code), -1), "")
		for _, name := range regexp.MustCompile(`"(\w+)"`).FindAllStringSubmatch(calls, -1) {
			found++
			// A request's projectId is only ever left out, and so is project_id, the label that has the same words.
			if name[1] != "projectId" && fieldName(strings.ToUpper(name[1])) != name[1] {
				t.Errorf("%s reads %s: add it to its source's FieldNames", source, name[1])
			}
		}
	}
	if found == 0 {
		t.Error("found no field in audit's source")
	}
}

func TestAColumnInCamelCaseKeepsItsName(t *testing.T) {
	for part, want := range map[string]string{"desiredMasterVersion": "desiredMasterVersion", "Timestamp": "timestamp", "STATUS": "status", "methodname": "methodName"} {
		if got := fieldName(part); got != want {
			t.Errorf("%s is read as %s", part, got)
		}
	}
}
