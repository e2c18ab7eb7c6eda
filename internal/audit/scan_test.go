package audit

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

func deletion(name string) string {
	return string(sqlEntry("instances.delete", fields{databaseID: "acme:" + name, "p.request.notes": []any{fields{"text": `}]"{\`}}}))
}

func indented(text, indent string) string {
	var out bytes.Buffer
	if err := json.Indent(&out, []byte(text), "", indent); err != nil {
		panic(err)
	}
	return out.String()
}

func scanAll(t *testing.T, r io.Reader) (entries []Entry, names string) {
	t.Helper()
	err := Scan("log", r, func(e Entry) {
		entries = append(entries, e)
		if errors.Is(e.Err, ErrMalformed) {
			names += "!"
		}
		names += e.Operation.Name
	})
	if err != nil {
		t.Fatal(err)
	}
	return entries, names
}

func TestScanReadsEveryLayoutAndOutlivesDamage(t *testing.T) {
	a, b, c := deletion("a"), deletion("b"), deletion("c")
	array := "[" + a + "," + b + "," + c + "]"
	pretty := indented(array, "  ")
	huge := `{"insertId":"` + strings.Repeat("x", MaxEntrySize) + `"}`
	tests := map[string]struct{ text, want string }{
		"empty":                    {" \n", ""},
		"empty array":              {"[]\n", ""},
		"lines":                    {"\uFEFF" + a + "\r\n\r\n" + b + "\n\uFEFF" + c, "abc"},
		"array":                    {"\uFEFF" + array, "abc"},
		"indented array":           {pretty, "abc"},
		"array with no indent":     {indented(array, ""), "abc"},
		"two arrays":               {pretty + "\n" + pretty, "abcabc"},
		"many chunks":              {strings.Repeat(pretty, 100), strings.Repeat("abc", 100)},
		"indented objects":         {indented(a, "\t") + "\n" + indented(b, "\t"), "ab"},
		"a cut line":               {a + "\n" + b[:90] + "\n" + c, "a!c"},
		"a cut first line":         {a[90:] + "\n" + b, "!b"},
		"a huge line":              {a + "\n" + huge + "\n" + c, "a!c"},
		"a huge element":           {"[" + a + "," + huge + "," + c + "]", "a!c"},
		"elements of other types":  {"[" + a + `,7,"x",` + c + "]", "a!!c"},
		"a lost quote":             {strings.Replace(pretty, `acme:b"`, `acme:b`, 1), "a!c"},
		"a lost brace":             {strings.Replace(pretty, "\n  },", "", 1), "!bc"},
		"an array cut in an entry": {array[:len(array)-50], "ab!"},
		"an array cut after one":   {"[" + a + ",", "a!"},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			if _, got := scanAll(t, iotest.HalfReader(strings.NewReader(test.text))); got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

func TestScanLocatesEntriesAndKeysTheirCopies(t *testing.T) {
	first, end := string(sqlEntry("instances.delete")), string(sqlEntry("instances.delete", last, fields{"insertId": "insert-2"}))
	for _, text := range []string{"\n" + first + "\n" + first + "\n\n" + end, "[\n" + first + ",\n" + first + ",\n\n" + end + "]"} {
		entries, _ := scanAll(t, strings.NewReader(text))
		if got := entries[2].Location.String(); got != "log:5 (entry 3)" {
			t.Errorf("located at %s", got)
		}
		if entries[0].Key != entries[1].Key || entries[0].Key == entries[2].Key {
			t.Errorf("keys: %q, %q, %q", entries[0].Key, entries[1].Key, entries[2].Key)
		}
	}
}

func TestScanFailsOnAnotherFormatOrABrokenReader(t *testing.T) {
	if err := Scan("notes.txt", strings.NewReader("hello\n"), func(Entry) {}); !errors.Is(err, ErrNotExport) || !strings.HasPrefix(err.Error(), "notes.txt: ") {
		t.Errorf("got %v", err)
	}
	for _, start := range []string{"", "["} {
		r := io.MultiReader(strings.NewReader(start+strings.Repeat(deletion("a")+"\n", 200)), iotest.ErrReader(io.ErrClosedPipe))
		if err := Scan("log", r, func(Entry) {}); !errors.Is(err, io.ErrClosedPipe) {
			t.Errorf("got %v", err)
		}
	}
}

func FuzzSplitterIgnoresChunking(f *testing.F) {
	f.Add(indented("["+deletion("a")+",1]", " "))
	f.Fuzz(func(t *testing.T, text string) {
		pieces := func(r io.Reader) string {
			var out strings.Builder
			if err := splitValues(r, func(raw []byte, line int) { fmt.Fprintf(&out, "%d %q\n", line, raw) }); err != nil {
				t.Fatal(err)
			}
			return out.String()
		}
		if whole, bytewise := pieces(strings.NewReader(text)), pieces(iotest.OneByteReader(strings.NewReader(text))); whole != bytewise {
			t.Errorf("whole:\n%sbyte by byte:\n%s", whole, bytewise)
		}
	})
}

func BenchmarkScan(b *testing.B) {
	usual := fields{
		"p.@type": "type.googleapis.com/google.cloud.audit.AuditLog", "p.status": fields{}, "p.resourceName": "projects/acme/instances/orders",
		"p.requestMetadata":   fields{"callerIp": "192.0.2.1", "requestAttributes": fields{"time": "2027-01-04T12:00:00.123456Z", "auth": fields{}}},
		"p.authorizationInfo": []any{fields{"resource": "projects/acme/instances/orders", "permission": "cloudsql.users.update", "granted": true}},
		"p.request":           fields{"@type": "type.googleapis.com/google.cloud.sql.v1.SqlUsersUpdateRequest", "instance": "orders", "name": "app"},
		"severity":            "NOTICE", "receiveTimestamp": "2027-01-04T12:00:01.123456789Z", "resource.type": "cloudsql_database",
	}
	write, read := string(sqlEntry("users.update", usual)), string(sqlEntry("instances.connect", usual))
	for name, text := range map[string]string{
		"lines":   strings.Repeat(write+"\n", 1000),
		"ignored": strings.Repeat(read+"\n", 1000),
		"array":   indented("["+strings.Repeat(write+",", 999)+write+"]", "  "),
	} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			b.ReportAllocs()
			for b.Loop() {
				if err := Scan("log", strings.NewReader(text), func(Entry) {}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
