package logfile

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
)

// listFields hold the lists in the responses of Cloud Logging, Pub/Sub and the services that list their operations.
var (
	listFields   = []string{"entries", "items", "receivedMessages"}
	anyListField = strings.Join(listFields, "|")
)

// readFunc queues every entry of a file in one format.
type readFunc func(*lineReader, *queue) error

// formats has the line that identifies each format. Where two patterns match, the first applies.
var formats = []struct {
	start *regexp.Regexp
	read  readFunc
}{
	{regexp.MustCompile(`^\[\s*([{\]]|$)`), readJSON},
	{regexp.MustCompile(`^\{[^{\[]*"(` + anyListField + `)"\s*:\s*\[`), readJSON},
	{emptyPage, readJSON},
	// The object ends on its first line, or is corrupt and is not continued on the next.
	{regexp.MustCompile(`^\{.*(\}\s*\n|\n\s*\{|\s*$)`), readJSONLines},
	{regexp.MustCompile(`^\{`), readJSON},
	{regexp.MustCompile(`^(---|[ -]*["']?(protoPayload|insertId|logName|operationType|messageId|ackId|` + anyListField + `)["']?:)\s`), readYAML},
	{csvHeader, readCSV},
	{messageHeader, readMessageTable},
	{regexp.MustCompile(`^NAME +TYPE +(INSERTED_AT +)?START +END\b`), refuseOperationTable},
}

// formatOf goes by the first line that identifies a format, since a title or a warning may precede that line.
func formatOf(head []byte) (readFunc, error) {
	head = bytes.TrimSpace(head)
	if len(head) == 0 {
		return readJSON, nil
	}
	for rest := head; len(rest) > 0; _, rest, _ = bytes.Cut(rest, []byte("\n")) {
		rest = bytes.TrimSpace(rest)
		for _, format := range formats {
			if format.start.Match(rest) {
				return format.read, nil
			}
		}
	}
	return nil, notExportError(head)
}

func refuseOperationTable(*lineReader, *queue) error {
	return fmt.Errorf("%w: this table of operations names no project, instance or user; list them with: "+
		"gcloud sql operations list --instance=INSTANCE --limit=unlimited --format=json", ErrNotExport)
}
