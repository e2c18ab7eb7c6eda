package logfile

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"encoding/json"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/core/audit"
)

// table is a CSV file as Logs Explorer writes it: a column for each field, named by its dotted path.
type table struct {
	comma      rune
	headerLine int
	header     []string
	root       column
}

// column is a field of an entry. It has a cell of its own, or fields within it, or both.
type column struct {
	name   string
	cells  []int // A field has several cells if the header names it more than once.
	fields []*column
}

// findTable looks for the header, which a title may precede. A spreadsheet may have changed the commas.
func findTable(head []byte) *table {
	number := 0
	for line := range bytes.Lines(head) {
		number++
		if !strings.Contains(fold(string(line)), "protopayload") {
			continue
		}
		for _, comma := range ",;\t|" {
			t := &table{comma: comma, headerLine: number}
			if t.readHeader(line) {
				return t
			}
		}
	}
	return nil
}

func (t *table) readHeader(line []byte) bool {
	t.header = t.cells(line)
	for i, name := range t.header {
		t.root.place(strings.SplitN(name, ".", audit.MaxDepth), i)
	}
	return len(t.header) > 1 && slices.ContainsFunc(t.root.fields, func(c *column) bool { return c.name == "protoPayload" })
}

func (c *column) place(path []string, cell int) {
	if len(path) == 0 {
		c.cells = append(c.cells, cell)
		return
	}
	name := fieldName(path[0])
	i := slices.IndexFunc(c.fields, func(field *column) bool { return field.name == name })
	if i < 0 {
		i, c.fields = len(c.fields), append(c.fields, &column{name: name})
	}
	c.fields[i].place(path[1:], cell)
}

// cells returns nil for a row that is not valid CSV.
func (t *table) cells(row []byte) []string {
	reader := csv.NewReader(bytes.NewReader(row))
	reader.Comma, reader.TrimLeadingSpace = t.comma, t.comma != '\t'
	cells, err := reader.Read()
	if err != nil {
		return nil
	}
	for i, cell := range cells {
		cells[i] = strings.TrimSpace(cell)
	}
	return cells
}

// split joins lines while a quote is open. A line that is a whole row by itself shows that the quote was a stray one.
func (t *table) split(r *bufio.Reader, emit emitFunc) error {
	var row []byte
	rowLine, quoted, padding := 0, false, " \n"+string(t.comma)
	finish := func() {
		if len(bytes.Trim(row, padding)) > 0 {
			emit(row, rowLine)
		}
		row, quoted = row[:0], false
	}
	err := eachLine(r, func(line []byte, number int) {
		if number <= t.headerLine {
			return
		}
		if quoted && len(t.cells(line)) == len(t.header) {
			finish()
		}
		if !quoted {
			rowLine = number
		}
		row = appendBounded(row, line)
		if bytes.Count(line, []byte(`"`))%2 == 1 {
			quoted = !quoted
		}
		if !quoted {
			finish()
		}
	})
	finish()
	return err
}

func (t *table) toJSON(row []byte) ([]byte, error) {
	cells := t.cells(row)
	switch {
	case cells == nil:
		return nil, malformed("it is not valid CSV: a quote is missing or astray")
	case slices.Equal(cells, t.header), !slices.ContainsFunc(cells, func(cell string) bool { return cell != "" }):
		return nil, errNoEntry
	case len(cells) != len(t.header):
		return nil, malformed("it has %d cells, and the header on line %d has %d", len(cells), t.headerLine, len(t.header))
	}
	return t.root.appendValue(make([]byte, 0, 2*len(row)), cells), nil
}

// appendValue appends nothing for a field whose cells are all empty.
func (c *column) appendValue(out []byte, cells []string) []byte {
	start, separator := len(out), byte('{')
	for _, field := range c.fields {
		named := append(appendString(append(out, separator), field.name), ':')
		if filled := field.appendValue(named, cells); len(filled) > len(named) {
			out, separator = filled, ','
		}
	}
	if len(out) > start {
		return append(out, '}')
	}
	filled := slices.IndexFunc(c.cells, func(i int) bool { return cells[i] != "" })
	if filled < 0 {
		return out
	}
	cell := cells[c.cells[filled]]
	if (cell[0] == '[' || cell[0] == '{') && json.Valid([]byte(cell)) {
		return append(out, cell...)
	}
	return appendString(out, cell)
}
