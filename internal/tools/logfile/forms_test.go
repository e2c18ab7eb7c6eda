package logfile_test

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"

	"github.com/holdfast/holdfast/internal/tools/replay"
)

type object = map[string]any

const robot = "ci@acme.iam.gserviceaccount.com"

// history is seven password resets, a deletion that fails and one that does not, as audit entries and as Cloud SQL lists them.
func history() (entries, operations []object) {
	for i := range 9 {
		method, kind, instance := "users.update", "UPDATE_USER", "orders"
		if i >= 7 {
			method, kind, instance = "instances.delete", "DELETE", fmt.Sprint("ledger-", i)
		}
		id, began := fmt.Sprint("0123e", i), time.Date(2027, 1, 4, 12, 10*i, 0, 500, time.UTC)
		times := map[string]string{"first": began.Format(time.RFC3339Nano), "last": began.Add(time.Minute).Format(time.RFC3339Nano)}
		operation := object{
			"kind": "sql#operation", "name": id, "operationType": kind, "status": "DONE", "user": robot,
			"insertTime": times["first"], "endTime": times["last"], "targetId": instance, "targetProject": "acme",
		}
		for _, part := range []string{"first", "last"} {
			payload := object{
				"serviceName": "cloudsql.googleapis.com", "methodName": "cloudsql." + method, "authenticationInfo": object{"principalEmail": robot},
				"authorizationInfo": []any{object{"resource": "projects/acme/instances/" + instance, "note": "~~~???>>> │ é"}},
			}
			if i == 7 && part == "last" {
				const why = "It is \"protected\",\n---\n- für immer"
				payload["status"], operation["error"] = object{"code": 9, "message": why}, object{"errors": []any{object{"message": why}}}
			}
			entries = append(entries, object{
				"insertId": id + part, "timestamp": times[part], "logName": "projects/acme/logs/cloudaudit.googleapis.com%2Factivity",
				"operation": object{"id": id, part: true}, "protoPayload": payload,
			})
		}
		operations = append(operations, operation)
	}
	return entries, operations
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func compact(value any) string { return string(must(json.Marshal(value))) }
func pretty(value any) string  { return string(must(json.MarshalIndent(value, "", "  "))) + "\n" }
func asYAML(value any) string  { return string(must(yaml.Marshal(value))) }

func joined(items []object, encode func(object) string) (text string) {
	for _, item := range items {
		text += encode(item)
	}
	return text
}

func lines(items []object) string {
	return joined(items, func(item object) string { return compact(item) + "\n" })
}

func documents(items []object) string {
	return joined(items, func(item object) string { return "---\n" + asYAML(item) })
}

func flatten(prefix string, value any, cells map[string]string) {
	switch value := value.(type) {
	case object:
		for key, field := range value {
			flatten(prefix+"."+key, field, cells)
		}
	case string:
		cells[prefix[1:]] = value
	default:
		cells[prefix[1:]] = compact(value)
	}
}

func asCSV(items []object, comma rune) string {
	all := map[string]string{}
	for _, item := range items {
		flatten("", item, all)
	}
	rows := [][]string{slices.Sorted(maps.Keys(all))}
	for _, item := range items {
		cells, row := map[string]string{}, []string(nil)
		flatten("", item, cells)
		for _, name := range rows[0] {
			row = append(row, cells[name])
		}
		rows = append(rows, row)
	}
	var text strings.Builder
	writer := csv.NewWriter(&text)
	writer.Comma = comma
	return must(&text, writer.WriteAll(rows)).String()
}

func messages(entries []object, encoding *base64.Encoding) (wrapped []object) {
	for _, entry := range entries {
		wrapped = append(wrapped, object{"ackId": "a", "message": object{"data": encoding.EncodeToString([]byte(compact(entry))), "messageId": "1"}})
	}
	return wrapped
}

func inParts(entries []object) (parts []object) {
	for _, entry := range entries {
		for index := range 2 {
			part := maps.Clone(entry)
			part["insertId"], part["split"] = fmt.Sprint(entry["insertId"], ".", index), object{"uid": "u", "index": index, "totalSplits": 2}
			parts = append(parts, part)
		}
	}
	return parts
}

func gzipped(text string) string {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	must(writer.Write([]byte(text)))
	return must(&packed, writer.Close()).String()
}

func utf16(text string, order unicode.Endianness) string {
	return must(unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text))
}

func TestOneLogInEveryFormGivesTheSameFindings(t *testing.T) {
	entries, operations := history()
	backwards := slices.Clone(entries)
	slices.Reverse(backwards)
	pushed, pulled := messages(entries, base64.StdEncoding), messages(entries, base64.URLEncoding)
	pages := []object{{"entries": entries[:5], "nextPageToken": "x"}, {"nextPageToken": "y"}, {"entries": entries[5:]}, {}}
	header, rows, _ := strings.Cut(asCSV(entries, ','), "\n")
	forms := map[string]string{
		"array":                 compact(entries),
		"indented array":        pretty(backwards),
		"after a warning":       "WARNING: impersonating\n" + pretty(entries),
		"indented objects":      joined(entries, func(entry object) string { return pretty(entry) }),
		"duplicates":            lines(backwards) + lines(entries),
		"split entries":         lines(inParts(entries)),
		"a reply":               pretty(object{"entries": entries}),
		"pages":                 lines(pages),
		"an array of pages":     pretty(pages),
		"YAML":                  documents(backwards),
		"YAML, times unquoted":  strings.NewReplacer(`"2027-01-04T`, "2027-01-04 ", `Z"`, "+00:00").Replace(documents(entries)),
		"a YAML list":           asYAML(entries),
		"YAML pages":            documents(pages),
		"CSV":                   asCSV(entries, ','),
		"CSV from a sheet":      "Audit log;;\n\n" + strings.ReplaceAll(asCSV(entries, ';'), "true", "TRUE") + ";;;\n",
		"CSV in capitals":       strings.ToUpper(header) + "\n" + rows,
		"CSV in words":          regexp.MustCompile(`[A-Z]`).ReplaceAllString(header, " $0") + "\n" + rows,
		"offsets, no colon":     strings.ReplaceAll(lines(entries), `Z"`, `+0000"`),
		"operations, offsets":   strings.ReplaceAll(lines(operations), `Z"`, `+0000"`),
		"two CSV files":         asCSV(entries, '\t') + asCSV(entries, '\t'),
		"CSVs of other columns": asCSV(entries[:1], ',') + asCSV(entries[1:], ','),
		"push bodies":           lines(pushed),
		"CloudEvents":           joined(pushed, func(body object) string { return compact(object{"data": body}) + "\n" }),
		"pulled, JSON":          pretty(pulled),
		"pulled, YAML":          documents(pulled),
		"pulled by REST":        pretty(object{"receivedMessages": pushed}),
		"pulled, table":         "┌──┐\n│   DATA   │ MESSAGE_ID │\n├──┤\n" + joined(entries, func(e object) string { return "│ " + compact(e) + " │ 1 │\n│    │ a=b │\n" }),
		"operations, JSON":      pretty(operations),
		"operations, YAML":      documents(operations),
		"operations by REST":    `{"kind": "sql#operationsList", "items": ` + pretty(operations) + "}",
		"operations and audits": lines(operations) + lines(entries),
	}
	encodings := map[string]func(string) string{
		"plain":          func(text string) string { return text },
		"BOM, CRLF":      func(text string) string { return "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n") },
		"CR":             func(text string) string { return strings.ReplaceAll(text, "\n", "\r") },
		"UTF-16BE":       func(text string) string { return utf16(text, unicode.BigEndian) },
		"gzip of UTF-16": func(text string) string { return gzipped(utf16(text, unicode.LittleEndian)) },
		"two gzips":      func(text string) string { return gzipped(text[:100]) + gzipped(text[100:]) },
	}
	want := classify(t, lines(entries))
	if len(want.Operations) != 9 || len(want.Alerts) != 3 || want.Churned != 7 {
		t.Fatalf("the log itself gives %+v", want)
	}
	for form, text := range forms {
		for encoding, encode := range encodings {
			t.Run(form+"/"+encoding, func(t *testing.T) {
				got := classify(t, encode(text))
				if wantDamage := strings.Count(text, "WARNING"); got.Malformed != wantDamage {
					t.Errorf("damage: %v", got.MalformedEntries)
				}
				if got.Counts, got.MalformedEntries = want.Counts, nil; compact(got) != compact(want) {
					t.Error(cmp.Diff(want, got))
				}
			})
		}
	}
}

func classify(t *testing.T, text string) replay.Findings {
	t.Helper()
	log := replay.New(replay.Options{})
	if err := log.Read("log", strings.NewReader(text)); err != nil {
		t.Fatal(err)
	}
	return log.Classify()
}
