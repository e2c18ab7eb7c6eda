package logfile

import (
	"bytes"
	"fmt"
	"regexp"
)

var (
	mentionsEntry  = regexp.MustCompile(`protoPayload|insertId|logName|sql#operation`)
	opensArray     = regexp.MustCompile(`^\[\s*([\[\]{"]|$)`)
	opensReply     = regexp.MustCompile(`^(\{[^\[{}]*\}\s*)*\{[^\[{]*"(` + listFields + `)"\s*:\s*\[`)
	operationTable = regexp.MustCompile(`(?m)^NAME +TYPE +(INSERTED_AT +)?START +END\b`)
	messageTable   = regexp.MustCompile(`(?m)^[│|] +DATA +[│|] +MESSAGE_ID\b`)
	yamlField      = regexp.MustCompile(`(?m)^[ -]*["']?(protoPayload|insertId|logName|operationType|messageId|ackId|` + listFields + `)["']?:(\s|$)`)
	jsonLine       = regexp.MustCompile(`(?m)^\{"`)
	jsonStart      = regexp.MustCompile(`(?m)^[\[{]`)
)

var errOperationTable = fmt.Errorf("%w: this table of operations names no project, instance or user; list them with: "+
	"gcloud sql operations list --instance=INSTANCE --limit=unlimited --format=json", ErrNotExport)

// recognise tells a file's form from how it begins.
func recognise(head []byte) (form, error) {
	head = bytes.TrimSpace(head)
	switch {
	case len(head) == 0, opensArray.Match(head), head[0] == '{' && (spansLines(head) || opensReply.Match(head)):
		return form{split: splitValues}, nil
	case head[0] == '{':
		return form{split: splitLines}, nil
	case operationTable.Match(head):
		return form{}, errOperationTable
	case messageTable.Match(head):
		return form{split: splitMessageTable, toJSON: firstCell}, nil
	}
	if table := findTable(head); table != nil {
		return form{split: table.split, toJSON: table.toJSON}, nil
	}
	// What is left of JSON has something before it: a damaged first line, or a warning that gcloud printed.
	switch {
	case yamlField.Match(head) && !bytes.Contains(head, []byte(`"insertId": "`)):
		return form{split: splitYAML, toJSON: yamlToJSON}, nil
	case jsonLine.Match(head):
		return form{split: splitLines}, nil
	case jsonStart.Match(head):
		return form{split: splitValues}, nil
	}
	return form{}, unknownForm(head)
}

// spansLines reports whether objects are laid out otherwise than one to a line.
func spansLines(head []byte) bool {
	first, rest, _ := bytes.Cut(head, []byte("\n"))
	first = bytes.TrimSpace(first)
	return len(first) == 1 || bytes.HasPrefix(bytes.TrimSpace(rest), []byte(`"`)) ||
		bytes.HasSuffix(first, []byte("},")) || bytes.Contains(first, []byte(`}{"`))
}
