package command

import (
	"strings"
	"testing"
)

func TestOnlyYesIsAgreement(t *testing.T) {
	for answer, agreed := range map[string]bool{"yes\n": true, "YES\r\n": true, "y\n": false, "\nyes\n": false, "": false} {
		if err := readYes(strings.NewReader(answer), "nothing was done"); (err == nil) != agreed {
			t.Errorf("%q: %v", answer, err)
		}
	}
}
