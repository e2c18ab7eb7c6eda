package resource

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
)

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = instance + "spec:\n  settings:\n    tier: small\n    userLabels: {team: é}\n"
	utf16 := func(order unicode.Endianness) string {
		text, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(clean)
		if err != nil {
			t.Fatal(err)
		}
		return text
	}
	want := readOne(t, clean).Fields
	for name, text := range map[string]string{
		"BOM":             "\ufeff" + clean,
		"CRLF":            strings.ReplaceAll(clean, "\n", "\r\n"),
		"UTF-16LE":        utf16(unicode.LittleEndian),
		"UTF-16BE":        utf16(unicode.BigEndian),
		"empty documents": "---\n# nothing\n---\n" + clean + "---\n",
		"merge keys":      instance + "spec:\n  settings:\n    tier: small\n    <<: [{tier: big, userLabels: &l {team: é}}, {userLabels: {a: b}}, {userLabels: *l}]\n",
		"flow style":      "{kind: sqlinstance, project: p, name: i, spec: {settings: {tier: small, userLabels: {team: é}}}}",
		"JSON with tabs":  "[{\n\t\"kind\": \"SQLInstance\", \"project\": \"p\", \"name\": \"i\",\n\t\"spec\": {\"settings\": {\"tier\": \"small\", \"userLabels\": {\"team\": \"\\u00e9\"}}}}]\n",
	} {
		t.Run(name, func(t *testing.T) {
			if d := cmp.Diff(want, readOne(t, text).Fields); d != "" {
				t.Error(d)
			}
		})
	}
}

func TestParseRefuses(t *testing.T) {
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 10; i++ {
		bomb += fmt.Sprintf("a%d: &a%d [%s]\n", i, i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 10))
	}
	for _, tc := range []struct{ name, text, want string }{
		{"f.yaml", "a: 1\nb: 2\na: 3\n", "f.yaml:3: a: is given twice, first on line 1"},
		{"f.json", "{\"a\": 1,\n\"a\": 2}", "f.json:2: a: is given twice, first on line 1"},
		{"f.json", "{\"a\": 1,\n\"b\": 2\n\"c\": 3}", "f.json:3: is not valid JSON"},
		{"f.json", "{\"a\": 1,\nb: 2}", "f.json:2: is not valid JSON"},
		{"f.json", "{\"a\": [1", "f.json:1: is not valid JSON"},
		{"f.yaml", "a:\n  b: 1\n\tc: 2\n", "f.yaml:3: is indented with a tab"},
		{"f.yaml", "a:\n\tb: 1\n", "f.yaml:2: is indented with a tab"},
		{"f.yaml", "{\n\t\"a\": 1,\n\t\"b\": \"x\\/y\"\n}\n", "f.yaml:3: is JSON that YAML cannot read: give the file the extension .json"},
		{"f.yaml", `{"a": "\ud83d\ude80"}`, "f.yaml:1: is JSON that YAML cannot read"},
		{"f.yaml", "a: 1\nb: {{ name }}\n", "f.yaml:2: a key must be plain text"},
		{"f.yaml", "a: 1\n<<: 2\n", "f.yaml:2: << takes a mapping"},
		{"f.yaml", "a: 1\nb: caf\xe9", "f.yaml:2: is not UTF-8"},
		{"f.yaml", "a\x00:\x00 \x001\x00", "UTF-16 with no byte order mark"},
		{"f.yaml", "# note\na:\u00a01\nb: 2\n", "f.yaml:2: has a no-break"},
		{"f.yaml", "a: 1\nb:\u00a02\nc: 3\n", "f.yaml:2: has a no-break"},
		{"f.yaml", "a:\u00a0\n  b: 1\n", "f.yaml:1: has a no-break"},
		{"f.yaml", "a:\n  b:\u202f1\n", "f.yaml:2: has a no-break"},
		{"f.yaml", "a:\n-\u00a0b\n", "f.yaml:2: has a no-break"},
		{"f.yaml", "a: \u00a0b\n", "f.yaml:1: has a no-break"},
		{"f.yaml", "a\u00a0: 1\n", "f.yaml:1: has a no-break"},
		{"f.yaml", "a:\n\u00a0\u00a0b: 1\n", "f.yaml:2: has a no-break"},
		{"f.yaml", "a: {b:\u00a01}\n", "f.yaml:1: has a no-break"},
		{"f.json", "{\n\"a\":\u00a01}", "f.json:2: has a no-break"},
		{"f.json", "// note\n{\"a\": 1}", "f.json:1: has a // or /* comment"},
		{"f.json", "{\"a\": 1,\n  /* note */\n\"b\": 2}", "f.json:2: has a // or /* comment"},
		{"-", "{\n\"a\": 1 // note\n}", "-:2: has a // or /* comment"},
		{"f.json", "{\"a\": 1}\n// note", "f.json:2: has a // or /* comment"},
		{"f.yaml", "a: 1\n// note\nb: 2\n", "f.yaml:2: has a // or /* comment"},
		{"f.yaml", "```yaml\na: 1\n```\n", "f.yaml:1: has a Markdown fence"},
		{"f.yaml", strings.Repeat("- a\n", 500_001), "f.yaml:500001: has more than the limit of 500000 entries"},
		{"f.yaml", "[" + strings.Repeat("a,", 500_001) + "]", "more than the limit of 500000 entries"},
		{"f.json", "[" + strings.Repeat("1,", 1_000_000) + "1]", "more than the limit of 1000000 values"},
		{"f.yaml", "a: &a [*a]", "deeper than the limit"},
		{"f.json", strings.Repeat("[", 1000), "deeper than the limit"},
		{"f.yaml", bomb, "aliases expand past the limit"},
		{"f.yaml", strings.Repeat("#", MaxFileSize+1), "larger than the limit"},
	} {
		if testing.Short() && len(tc.text) > 1<<19 {
			continue
		}
		_, err := Parse(tc.name, []byte(tc.text))
		wantError(t, err, tc.want)
	}
}

func TestValidYAMLThatOpensLikeJSON(t *testing.T) {
	for name, text := range map[string]string{
		"f.yaml": "{\"a\": b} # note\n",
		"f.json": "{\"a\": 1}\n---\n{\"a\": 2}\n",
		"-":      "[{a: b}]",
	} {
		if _, err := Parse(name, []byte(text)); err != nil {
			t.Error(err)
		}
	}
}

func TestTrailingCommasInJSON(t *testing.T) {
	got, err := ReadObject("f.json", []byte(`{"a": ["\",]",], }`))
	if d := cmp.Diff(map[string]any{"a": []any{`",]`}}, got); err != nil || d != "" {
		t.Error(err, d)
	}
}

func TestReadObject(t *testing.T) {
	got, err := ReadObject("f", []byte("size: '10'\nday: 7\nat: 2027-01-01T00:00:00Z\nflags: [on, true, null]\n"))
	want := map[string]any{"size": "10", "day": 7.0, "at": "2027-01-01T00:00:00Z", "flags": []any{"on", true, nil}}
	if d := cmp.Diff(want, got); err != nil || d != "" {
		t.Error(err, d)
	}
	for _, text := range []string{"", "[]", "{} {}", "a: 1\n---\nb: 2"} {
		_, err := ReadObject("f", []byte(text))
		wantError(t, err, "f: must hold exactly one")
	}
}

func TestOddCharactersAreKeptWithinText(t *testing.T) {
	got, err := ReadObject("f", []byte("a: Note:\u00a0b\u00a0\nb: '\u00a0'\nc: |\n  // d:\u00a0e\nd: {e: f // g}\n"))
	want := map[string]any{"a": "Note:\u00a0b\u00a0", "b": "\u00a0", "c": "// d:\u00a0e\n", "d": map[string]any{"e": "f // g"}}
	if d := cmp.Diff(want, got); err != nil || d != "" {
		t.Error(err, d)
	}
}
