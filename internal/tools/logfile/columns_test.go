package logfile

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// A field that audit starts to read would be lost from every CSV file if compoundNames lacked it.
func TestEveryFieldThatAuditReadsKeepsItsName(t *testing.T) {
	lookup := regexp.MustCompile(`\.(?:at|text|time|flag|list|number)\([^)]*\)|addressFields = .*`)
	sources, _ := filepath.Glob("../../core/audit/*.go")
	found := 0
	for _, source := range sources {
		code, err := os.ReadFile(source)
		if err != nil {
			t.Fatal(err)
		}
		calls := strings.Join(lookup.FindAllString(string(code), -1), "")
		for _, name := range regexp.MustCompile(`"(\w+)"`).FindAllStringSubmatch(calls, -1) {
			if found++; fieldName(strings.ToUpper(name[1])) != name[1] {
				t.Errorf("%s reads %s: add it to compoundNames", source, name[1])
			}
		}
	}
	if found == 0 {
		t.Error("found no field in audit's source")
	}
}
