package logfile_test

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/tools/logfile"
)

func deletion(name string) object {
	return object{
		"insertId": name, "timestamp": "2027-01-04T12:00:00Z", "resource": object{"labels": object{"database_id": "acme:" + name}},
		"protoPayload": object{"methodName": "cloudsql.instances.delete", "request": object{"items": []any{object{"text": `}]"{\`}}}},
	}
}

// scan returns the instance names in an export, with ! for a malformed entry, and the errors.
func scan(t *testing.T, r io.Reader) (names, damage string) {
	t.Helper()
	err := logfile.Scan("log", r, func(e *logfile.Entry) {
		if errors.Is(e.Err, audit.ErrMalformed) {
			names, damage = names+"!", fmt.Sprintln(damage, e.Location, e.Err)
		}
		names += e.Operation.Name
	})
	if err != nil {
		t.Fatal(err)
	}
	return names, damage
}

func TestDamageCostsOneEntry(t *testing.T) {
	all := []object{deletion("a"), deletion("b"), deletion("c")}
	a, b, c := compact(all[0]), compact(all[1]), compact(all[2])
	array, indented, table := compact(all), pretty(all), asCSV(all, ',')
	huge, deep := strings.Repeat("x", audit.MaxEntrySize), strings.Repeat("[", 50_000)
	inYAML := func(text string) string { return documents(all[:1]) + "---\n" + text + "\n" + documents(all[2:]) }
	bomb := "l0: &l0 [x, x]"
	for i := range 60 {
		bomb += fmt.Sprintf("\nl%d: &l%[1]d [*l%d, *l%[2]d]", i+1, i)
	}
	packed := gzipped(lines(all))
	for name, test := range map[string]struct{ text, want, damage string }{
		"empty":                    {" \n", "", ""},
		"empty array":              {"[]\n", "", ""},
		"empty reply":              {"{}\n", "", ""},
		"empty pages":              {`{"nextPageToken":"x"}` + "\n" + `{"entries":[]}` + "\n" + `{"kind":"sql#operationsList"}`, "", ""},
		"empty YAML list":          {"entries: []\n", "", ""},
		"mixed line ends":          {a + "\r\n" + b + "\r" + b[:90] + "\n" + c, "ab!c", "log:3 (entry 3)"},
		"two cut lines":            {a[:90] + "\n" + b[:90] + "\n" + c, "!!c", "log:2 (entry 2)"},
		"lines joined by cat":      {"\uFEFF" + a + "\r\n\r\n" + b + "\n\uFEFF" + c, "abc", ""},
		"arrays joined by cat":     {indented + "\uFEFF" + indented, "abcabc", ""},
		"arrays with no line end":  {"\uFEFF" + array + "\uFEFF" + array, "abcabc", ""},
		"YAML pages joined by cat": {"entries: []\n" + asYAML(object{"entries": all[:1]}) + asYAML(object{"entries": all[1:]}), "abc", ""},
		"a warning above YAML":     {"WARNING: note: this\ngoes on\n" + documents(all), "!abc", "log:1 (entry 1)"},
		"array with no indent":     {strings.ReplaceAll(indented, "  ", ""), "abc", ""},
		"many batches":             {strings.Repeat(indented, 2000), strings.Repeat("abc", 2000), ""},
		"a cut line":               {"\n" + a + "\n\n" + b[:90] + "\n" + c, "a!c", "log:4 (entry 2)"},
		"lines that open values":   {"[INFO] start\n" + a + "\n{\n[{\n" + c, "!a!!c", "log:4 (entry 4)"},
		"text between arrays":      {array + " done\n" + array + array, "abc!abcabc", "log:1 (entry 4)"},
		"an array on a long line":  {compact(slices.Repeat(all, 500)) + array, strings.Repeat("abc", 501), ""},
		"a bad item in YAML":       {strings.Replace(asYAML(all), "insertId: b", "insertId: 'b", 1), "a!c", "log:11 (entry 2)"},
		"a cut first line":         {a[90:] + "\n" + b, "!b", "log:1 (entry 1)"},
		"only a cut line":          {a[:90], "!", "not valid JSON"},
		"a huge line":              {`{"x":"` + huge + "\"}\n" + c, "!c", "larger than 2 MiB"},
		"a huge element":           {"[" + a + `,{"x":"` + huge + `"},` + c + "]", "a!c", "larger than 2 MiB"},
		"a deep line":              {a + "\n" + deep + "\n" + c, "a!c", "300 levels"},
		"elements of other types":  {"[" + a + `,7,"x",` + c + "]", "a!!c", "log:1 (entry 3)"},
		"an array cut in an entry": {array[:len(array)-50], "ab!", ""},
		"an array cut after one":   {"[" + a + ",", "a!", ""},
		"a reply cut after one":    {`{"entries":[` + a, "a!", ""},
		"a bad envelope":           {a + "\n" + `{"message":{"data":"%"}}`, "a!", "base64"},
		"an operation of nothing":  {a + "\n" + `{"operationType":"DELETE"}`, "a!", "targetId"},
		"bad YAML":                 {inYAML("insertId: 'b"), "a!c", "log:13 (entry 2)"},
		"a comment":                {a + "\n// note\n" + c, "a!c", "// or /* comment"},
		"a no-break space":         {inYAML("insertId:\u00a0b\nlogName: c"), "a!c", "no-break"},
		"a tab in YAML":            {inYAML("resource:\n\ttype: b"), "a!c", "indented with a tab"},
		"Latin-1 in YAML":          {inYAML("insertId: caf\xe9"), "a!c", "not UTF-8"},
		"a lost YAML separator":    {inYAML(asYAML(all[1]) + asYAML(all[1])), "a!c", "--- missing"},
		"an alias bomb":            {inYAML(bomb), "a!c", "larger than 2 MiB"},
		"an alias cycle":           {inYAML("x: &x [*x]"), "a!c", "300 levels"},
		"deep YAML":                {inYAML("x: " + deep), "a!c", "300 levels"},
		"huge YAML":                {inYAML("x: " + huge), "a!c", "larger than 2 MiB"},
		"a stray quote in CSV":     {strings.Replace(table, "\nb,", "\n\"b,", 1), "a!c", "log:3 (entry 2)"},
		"a lost cell":              {strings.Replace(table, "\nb,", "\n", 1), "a!c", "4 cells"},
		"a huge cell":              {strings.Replace(table, "\nb,", "\n"+huge+",", 1), "a!c", "larger than 2 MiB"},
		"a gzip cut between":       {packed + packed[:10], "abc!", "cut short"},
		"a gzip cut in an entry":   {gzipped(a+"\n"+b[:90]) + packed[:10], "a!", "log:2 (entry 2) malformed audit entry: the gzip is cut short"},
		"a gzip of only a header":  {packed[:5], "!", "cut short"},
		"a wrong checksum":         {packed[:len(packed)-8] + "12345678", "abc!", "corrupt"},
		"a gzip bomb":              {packed + strings.Repeat(gzipped(huge), 5000), "abc!", "expands over"},
	} {
		t.Run(name, func(t *testing.T) {
			if got, damage := scan(t, iotest.HalfReader(strings.NewReader(test.text))); got != test.want || !strings.Contains(damage, test.damage) {
				t.Errorf("got %q, want %q with %q in:\n%s", got, test.want, test.damage, damage)
			}
		})
	}
}

func TestAFaultThatHidesTheNextEntryIsAnError(t *testing.T) {
	all := []object{deletion("a"), deletion("b"), deletion("c")}
	first, endless := "["+compact(all[0])+",\n", strings.Repeat("x", 17<<20)
	table := "insertId,timestamp,protoPayload.methodName,resource.labels.database_id\na,2027-01-04T12:00:00Z,cloudsql.instances.delete,acme:a\n"
	for name, test := range map[string]struct{ text, read, cause string }{
		"a lost quote":         {strings.Replace(pretty(all), `acme:b"`, `acme:b`, 1), "a", "line 35: malformed audit entry: it is not valid JSON"},
		"a lost brace":         {strings.Replace(pretty(all), "\n  },\n  {\n    \"insertId\": \"c", "\n  {\n    \"insertId\": \"c", 1), "a", "line 39: malformed audit entry: it is not valid JSON"},
		"a comment":            {first + "// note\n{}]", "a", "line 2: malformed audit entry: it has a // or /* comment"},
		"endless nesting":      {first + strings.Repeat("[", 1<<20), "a", "300 levels"},
		"an endless string":    {first + `{"x":"` + endless, "a", "larger than 2 MiB"},
		"an open quote in CSV": {table + "\n\"b,,,\nc,,,\n", "a", "line 4: malformed audit entry: it is not valid CSV"},
		"an endless cell":      {table + endless, "a", "line 3: malformed audit entry: it is larger than 2 MiB"},
	} {
		t.Run(name, func(t *testing.T) {
			read, last := "", logfile.Entry{}
			err := logfile.Scan("log", strings.NewReader(test.text), func(e *logfile.Entry) { read, last = read+e.Operation.Name, *e })
			if last.Err == nil || last.Location.Index != 2 {
				t.Errorf("the last entry is %s, with the error %v", last.Location, last.Err)
			}
			if read != test.read || !errors.Is(err, logfile.ErrIncomplete) || !strings.Contains(err.Error(), test.cause) {
				t.Errorf("read %q, want %q; the error is %v, want %q", read, test.read, err, test.cause)
			}
		})
	}
}

func TestAnotherFileGetsTheCommandThatExportsALog(t *testing.T) {
	for text, want := range map[string]string{
		"{\n  // note\n  \"a\": 1\n}\n":      logfile.Command,
		"hello\n":                            logfile.Command,
		"\x89PNG\r\n\x1a\n\x00":              logfile.Command,
		"{\x00}\x00\n\x00":                   "UTF-16 with no byte order mark",
		"[section]\nkey = 1\n":               logfile.Command,
		"name,tier\norders,small\n":          logfile.Command,
		"kind: SQLInstance\nname: orders\n":  logfile.Command,
		pretty([]object{{"name": "orders"}}): logfile.Command,
		gzipped(`{"name": "orders"}`):        logfile.Command,
		"NAME  TYPE  START  END  ERROR\n":    "gcloud sql operations list --instance",
	} {
		err := logfile.Scan("notes", strings.NewReader(text), func(*logfile.Entry) {})
		if !errors.Is(err, logfile.ErrNotExport) || !strings.HasPrefix(err.Error(), "notes: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

func TestAFailureToReadIsNoDamage(t *testing.T) {
	many := strings.Repeat(compact(deletion("a"))+"\n", 2000)
	for _, start := range []string{"", many, "[" + strings.ReplaceAll(many, "\n", ",\n"), gzipped(many)} {
		r := io.MultiReader(strings.NewReader(start), iotest.ErrReader(io.ErrClosedPipe))
		if err := logfile.Scan("log", r, func(*logfile.Entry) {}); !errors.Is(err, io.ErrClosedPipe) {
			t.Errorf("got %v", err)
		}
	}
}

func FuzzScanIgnoresChunking(f *testing.F) {
	entries, _ := history()
	for _, text := range []string{pretty(object{"entries": entries[:2]}), documents(entries[:2]), asCSV(entries[:2], ',')} {
		f.Add(text, uint16(700))
	}
	// Only text past the first 64 KiB reaches a decoder in pieces.
	f.Fuzz(func(t *testing.T, text string, before uint16) {
		text = strings.Repeat("\n", 64<<10-int(before)) + text
		read := func(r io.Reader) (out string) {
			err := logfile.Scan("log", r, func(e *logfile.Entry) { out += fmt.Sprintln(e.Location, e.Operation.Key(), e.Err) })
			return fmt.Sprint(out, err)
		}
		if whole, bytewise := read(strings.NewReader(text)), read(iotest.OneByteReader(strings.NewReader(text))); whole != bytewise {
			t.Errorf("whole:\n%s\nbyte by byte:\n%s", whole, bytewise)
		}
	})
}
