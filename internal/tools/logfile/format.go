package logfile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"regexp"

	"github.com/holdfast/holdfast/internal/core/audit"
)

// format is one of the ways in which an export stores its entries.
//
// The decoders of JSON, YAML and CSV cannot resume at the entry after a syntax error, and cannot limit an entry's size.
// So split finds only the boundaries of entries, and a library parses each entry alone, on any core.
type format struct {
	split func(*bufio.Reader, emitFunc) error
	// toJSON is nil if an entry is JSON already. It must be safe for concurrent use.
	toJSON func(raw []byte) ([]byte, error)
}

// emitFunc receives an entry's bytes, which are valid only during the call, and the line on which the entry begins.
type emitFunc func(raw []byte, line int)

var (
	operationTable = regexp.MustCompile(`(?m)^NAME +TYPE +(INSERTED_AT +)?START +END\b`)
	messageTable   = regexp.MustCompile(`(?m)^[│|] +DATA +[│|] +MESSAGE_ID\b`)
	jsonStart      = regexp.MustCompile(`(?m)^[\[{][\s{]*"`)
	yamlField      = regexp.MustCompile(`(?m)^[ -]*["']?(protoPayload|insertId|logName|operationType|messageId|ackId|` + listFields + `)["']?:(\s|$)`)
)

var errOperationTable = fmt.Errorf("%w: this table of operations names no project, instance or user; list them with: "+
	"gcloud sql operations list --instance=INSTANCE --limit=unlimited --format=json", ErrNotExport)

// detectFormat returns the format of the file that starts with head.
func detectFormat(head []byte) (format, error) {
	head = bytes.TrimSpace(head)
	switch {
	case isJSONLines(head):
		return format{split: splitLines}, nil
	case len(head) == 0, head[0] == '[', head[0] == '{':
		return format{split: splitJSON}, nil
	case operationTable.Match(head):
		return format{}, errOperationTable
	case messageTable.Match(head):
		return format{split: splitMessageTable, toJSON: firstCell}, nil
	}
	if table := findTable(head); table != nil {
		return format{split: table.split, toJSON: table.toJSON}, nil
	}
	switch {
	case jsonStart.Match(head):
		// The text before the JSON counts as a malformed entry.
		return format{split: splitJSON}, nil
	case yamlField.Match(head):
		return format{split: splitYAML, toJSON: yamlToJSON}, nil
	}
	return format{}, notExportError(head)
}

// isJSONLines reports whether the first or second line is a whole entry. The first line may be corrupt.
func isJSONLines(head []byte) bool {
	first, rest, _ := bytes.Cut(head, []byte("\n"))
	second, _, _ := bytes.Cut(rest, []byte("\n"))
	return !bytes.HasPrefix(first, []byte("[")) && (isEntry(first) || isEntry(second))
}

func isEntry(line []byte) bool {
	_, err := decode(line, nil)
	return err == nil || errors.Is(err, audit.ErrIgnored)
}
