package logfile

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/documents/jsonstream"
)

const (
	// A spreadsheet may have changed the commas.
	delimiters    = ",;\t|"
	payloadColumn = `[ "]*(?i:proto[ _]*payload)(\.[^\n` + delimiters + `]*)?[ "]*`
)

// csvHeader matches a line of several cells, one of which names protoPayload or a field within it.
var csvHeader = regexp.MustCompile(`^(` + payloadColumn + `[` + delimiters + `]|.*[` + delimiters + `]` + payloadColumn + `([\n` + delimiters + `]|$))`)

// readCSV reads a file as Logs Explorer writes it: a column for each field, named by its dotted path. A title may precede the header.
func readCSV(r *lineReader, q *queue) error {
	for r.more() && !csvHeader.Match(r.unread) {
		r.line()
	}
	delimiter, headerLine := bytes.IndexAny(r.unread, delimiters), r.number
	if delimiter < 0 {
		return q.incomplete(headerLine, errNotCSV)
	}
	row := &io.LimitedReader{R: r, N: jsonstream.MaxRecordSize}
	reader := csv.NewReader(row)
	reader.Comma, reader.TrimLeadingSpace = rune(r.unread[delimiter]), r.unread[delimiter] != '\t'
	header, err := reader.Read()
	if err != nil {
		return q.incomplete(headerLine, errNotCSV)
	}
	paths := columnPaths(header)
	for r.more() {
		if r.unread[0] == '\n' {
			r.line()
			continue
		}
		line := r.number
		row.N = jsonstream.MaxRecordSize
		cells, err := reader.Read()
		switch {
		case row.N == 0:
			return q.incomplete(line, audit.ErrTooLarge)
		case err != nil && r.number > line:
			// A stray quote has taken the next rows for part of one cell.
			return q.incomplete(line, errNotCSV)
		case err != nil && !errors.Is(err, csv.ErrFieldCount):
			q.addError(line, errNotCSV)
		case isHeader(cells):
			// Each of several joined exports has its own columns.
			paths, headerLine, reader.FieldsPerRecord = columnPaths(cells), line, len(cells)
		case strings.TrimSpace(strings.Join(cells, "")) == "":
			// A spreadsheet adds empty rows.
		case err != nil:
			q.addError(line, audit.Malformed("it has %d cells, and the header on line %d has %d", len(cells), headerLine, len(paths)))
		default:
			q.add(line, rowToJSON(paths, cells), nil)
		}
	}
	return nil
}

var payloadName = regexp.MustCompile(`^` + payloadColumn + `$`)

// isHeader is false for a row with a cell that starts with a digit, as every entry's time does, so that no caller's text can pass for a header.
func isHeader(cells []string) bool {
	return !slices.ContainsFunc(cells, func(cell string) bool { return cell != "" && unicode.IsDigit(rune(cell[0])) }) && slices.ContainsFunc(cells, payloadName.MatchString)
}

func columnPaths(header []string) [][]string {
	paths := make([][]string, len(header))
	for i, name := range header {
		for _, part := range strings.SplitN(strings.TrimSpace(name), ".", audit.MaxDepth) {
			paths[i] = append(paths[i], fieldName(part))
		}
	}
	return paths
}

var errNotCSV = audit.Malformed("it is not valid CSV: a quote is missing or astray")

// rowToJSON leaves out empty cells. Where columns overlap, inner fields replace an outer cell, and otherwise the first cell applies.
func rowToJSON(paths [][]string, cells []string) []byte {
	entry := map[string]any{}
	for i, cell := range cells {
		cell = strings.TrimSpace(cell)
		if cell == "" {
			continue
		}
		var value any = cell
		if (cell[0] == '[' || cell[0] == '{') && json.Valid([]byte(cell)) {
			value = json.RawMessage(cell)
		}
		put(entry, paths[i], value)
	}
	raw, _ := json.Marshal(entry) // Text and valid JSON always encode.
	return raw
}

func put(object map[string]any, path []string, value any) {
	for ; len(path) > 1; path = path[1:] {
		if _, isObject := object[path[0]].(map[string]any); !isObject {
			object[path[0]] = map[string]any{}
		}
		object = object[path[0]].(map[string]any)
	}
	if object[path[0]] == nil {
		object[path[0]] = value
	}
}

var knownNames = sync.OnceValue(audit.FieldNames)

var wordBreaks = strings.NewReplacer(" ", "", "_", "")

func fold(name string) string { return strings.ToLower(wordBreaks.Replace(name)) }

// fieldName normalises one part of a column's name, so that METHODNAME, method_name and Method Name are methodName.
func fieldName(part string) string {
	folded, known := fold(part), knownNames()
	if i := slices.IndexFunc(known, func(name string) bool { return fold(name) == folded }); i >= 0 {
		return known[i]
	}
	if first, _ := utf8.DecodeRuneInString(part); unicode.IsLower(first) {
		return part
	}
	return strings.ToLower(part)
}
