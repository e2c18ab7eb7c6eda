package logfile

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"regexp"
	"strings"

	"github.com/valyala/fastjson"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/humantext"
)

// errNoEntry marks valid input that holds no entry.
var errNoEntry = errors.New("there is no entry here")

// emptyPage matches an API response without a list. Google's APIs omit a list that is empty.
var emptyPage = regexp.MustCompile(`^\s*\{(\s*"(kind"\s*:\s*"\w+#\w+List|nextPageToken"\s*:\s*"[^"]*)"\s*,?)*\s*\}`)

// decode reads a log entry, a Pub/Sub message that holds one, or an operation that a service has listed.
func decode(raw []byte, entry *audit.Entry) error {
	err := entry.Parse(raw)
	switch {
	case errors.Is(err, audit.ErrNotEntry):
		for _, path := range messagePaths {
			if data := fastjson.GetString(raw, path...); data != "" {
				return decodeMessage(data, entry)
			}
		}
		if emptyPage.Match(raw) {
			return errNoEntry
		}
		*entry, err = audit.ParseListed(raw)
	case errors.Is(err, audit.ErrMalformed) && !json.Valid(raw):
		return cmp.Or(explainSyntaxError(raw, " \t"), err)
	}
	return err
}

// explainSyntaxError names the cause of a syntax error, if it is a common one. It ignores the characters of indent at the start of a line.
func explainSyntaxError(raw []byte, indent string) error {
	for line := range strings.Lines(string(raw)) {
		if cause := cmp.Or(humantext.NotText(line), humantext.SyntaxError(strings.TrimLeft(line, indent))); cause != "" {
			return audit.Malformed("it %s", cause)
		}
	}
	return nil
}

// messagePaths lead to the data of a Pub/Sub message: as pushed or pulled, in a CloudEvent, or bare.
var messagePaths = [][]string{{"message", "data"}, {"data", "message", "data"}, {"data"}}

// toStandardBase64 is needed because gcloud prints URL-safe base64, and the API prints standard base64.
var toStandardBase64 = strings.NewReplacer("-", "+", "_", "/", "=", "")

func decodeMessage(data string, entry *audit.Entry) error {
	raw, err := base64.RawStdEncoding.DecodeString(toStandardBase64.Replace(data))
	if err != nil {
		return audit.Malformed("its Pub/Sub data is not base64")
	}
	return entry.Parse(raw)
}

var messageHeader = regexp.MustCompile(`^[│|] +DATA +[│|] +MESSAGE_ID\b`)

// readMessageTable reads the boxed table that gcloud pubsub subscriptions pull prints by default.
func readMessageTable(r *lineReader, q *queue) error {
	for r.more() {
		line := r.line()
		row := bytes.TrimLeft(line, "│|")
		// A row that starts with an empty cell only continues the list of attributes.
		hasData := len(row) < len(line) && len(row) > 2 && row[1] != ' '
		if hasData && !messageHeader.Match(line) {
			q.add(r.number, row, firstCell)
		}
	}
	return nil
}

func firstCell(row []byte) ([]byte, error) {
	var data json.RawMessage
	if json.NewDecoder(bytes.NewReader(row)).Decode(&data) != nil {
		return nil, audit.Malformed("its DATA is not valid JSON")
	}
	return data, nil
}
