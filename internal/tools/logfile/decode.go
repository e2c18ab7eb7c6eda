package logfile

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"strings"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/spelling"
	"github.com/holdfast/holdfast/internal/service/cloudsql"
)

// errNoEntry marks valid input that holds no entry, such as an empty page of results or a repeated header.
var errNoEntry = errors.New("there is no entry here")

// decode reads a log entry, a Pub/Sub message that holds one, or one of Cloud SQL's own operations.
func decode(raw []byte, toJSON func([]byte) ([]byte, error)) (entry audit.Entry, err error) {
	if len(raw) > audit.MaxEntrySize {
		return entry, audit.ErrTooLarge
	}
	if toJSON != nil {
		raw, err = toJSON(raw)
		if err != nil {
			return entry, err
		}
	}
	entry, err = audit.ParseEntry(raw)
	if errors.Is(err, audit.ErrMalformed) && !json.Valid(raw) {
		return entry, cmp.Or(explainSyntaxError(raw, " \t"), err)
	}
	if !errors.Is(err, audit.ErrNotEntry) {
		return entry, err
	}
	var other struct {
		cloudsql.Operation
		envelope
	}
	switch {
	case json.Unmarshal(raw, &other) != nil:
		return entry, err
	case other.OperationType != "":
		return other.Entry()
	case other.data() != "":
		return decodeMessage(other.data())
	case isEmptyPage(raw):
		return entry, errNoEntry
	}
	return entry, err
}

// isEmptyPage reports whether raw is an API response without a list. Google's APIs omit a list that is empty.
func isEmptyPage(raw []byte) bool {
	var fields map[string]any
	err := json.Unmarshal(raw, &fields)
	delete(fields, "nextPageToken")
	if fields["kind"] == "sql#operationsList" {
		delete(fields, "kind")
	}
	return err == nil && fields != nil && len(fields) == 0
}

// explainSyntaxError names the cause of a syntax error, if it is a common one. It ignores the characters of indent at the start of a line.
func explainSyntaxError(raw []byte, indent string) error {
	for line := range strings.Lines(string(raw)) {
		if cause := cmp.Or(spelling.NotText(line), spelling.Slip(strings.TrimLeft(line, indent))); cause != "" {
			return malformed("it %s", cause)
		}
	}
	return nil
}

// envelope is a Pub/Sub message: bare, as pushed or pulled (under message), or in a CloudEvent (under data).
type envelope struct {
	Message *envelope `json:"message"`
	Data    any       `json:"data"`
}

func (e envelope) data() string {
	if e.Message != nil {
		e = *e.Message
	}
	if event, nested := e.Data.(map[string]any); nested {
		message, _ := event["message"].(map[string]any)
		e.Data = message["data"]
	}
	data, _ := e.Data.(string)
	return data
}

// toStandardBase64 is needed because gcloud prints URL-safe base64, and the API prints standard base64.
var toStandardBase64 = strings.NewReplacer("-", "+", "_", "/", "=", "")

func decodeMessage(data string) (audit.Entry, error) {
	raw, err := base64.RawStdEncoding.DecodeString(toStandardBase64.Replace(data))
	if err != nil {
		return audit.Entry{}, malformed("its Pub/Sub data is not base64")
	}
	return audit.ParseEntry(raw)
}

// splitMessageTable reads the boxed table that gcloud pubsub subscriptions pull prints by default.
func splitMessageTable(r *bufio.Reader, emit emitFunc) error {
	return eachLine(r, func(line []byte, number int) {
		row := bytes.TrimLeft(line, "│|")
		// A row that starts with an empty cell only continues the list of attributes.
		hasData := len(row) < len(line) && len(row) > 2 && row[1] != ' '
		if hasData && !messageTable.Match(line) {
			emit(row, number)
		}
	})
}

func firstCell(row []byte) ([]byte, error) {
	var data json.RawMessage
	if json.NewDecoder(bytes.NewReader(row)).Decode(&data) != nil {
		return nil, malformed("its DATA is not valid JSON")
	}
	return data, nil
}
