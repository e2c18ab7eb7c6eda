package audit

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/valyala/fastjson"
)

// MaxEntrySize is the largest entry read, in bytes. Cloud Logging allows 512 KiB; the rest is room for indentation.
const MaxEntrySize = 2 << 20

// MaxDepth is the deepest nesting read.
const MaxDepth = fastjson.MaxDepth

var (
	// ErrIgnored marks a sound entry that changes nothing Holdfast watches.
	ErrIgnored = errors.New("the entry changes nothing that is watched")
	// ErrMalformed marks input that can never be read. It is wrapped with the cause, which never quotes the input.
	ErrMalformed = errors.New("malformed audit entry")
	// ErrTooLarge is the ErrMalformed of an entry past MaxEntrySize.
	ErrTooLarge = malformed(fmt.Sprintf("it is larger than %d MiB", MaxEntrySize>>20))
	// ErrNotEntry is the ErrMalformed of valid JSON that is something else.
	ErrNotEntry = malformed("it is not a log entry: it has no protoPayload, logName or insertId")
)

func malformed(cause string) error { return fmt.Errorf("%w: %s", ErrMalformed, cause) }

const (
	sqlService     = "cloudsql.googleapis.com"
	gkeService     = "container.googleapis.com"
	projectService = "cloudresourcemanager.googleapis.com"
	loggingService = "logging.googleapis.com"

	codePermissionDenied = 7
)

var parsers fastjson.ParserPool

// Parse reads one LogEntry in JSON. Its error wraps ErrIgnored or ErrMalformed. It is safe for concurrent use.
func Parse(entry []byte) (Operation, error) {
	parsed, err := ParseEntry(entry)
	return parsed.Operation, err
}

// Entry is an operation as one entry tells it.
type Entry struct {
	Operation Operation
	// InsertID is the same for copies of one entry.
	InsertID string
}

// ParseEntry is Parse for a caller that must recognise copies.
func ParseEntry(entry []byte) (Entry, error) {
	parser := parsers.Get()
	defer parsers.Put(parser)
	decoded, err := decode(parser, entry)
	if err != nil {
		return Entry{}, err
	}
	op, err := decoded.operation()
	return Entry{Operation: op, InsertID: decoded.root.text("insertId")}, err
}

// logEntry is a decoded LogEntry. It is valid until its parser is used again.
type logEntry struct {
	root, payload, labels, request, response value
	method                                   string
}

func decode(parser *fastjson.Parser, raw []byte) (logEntry, error) {
	if len(raw) > MaxEntrySize {
		return logEntry{}, ErrTooLarge
	}
	tree, err := parser.ParseBytes(raw)
	if err != nil {
		// The decoder's own message quotes the input.
		return logEntry{}, malformed(fmt.Sprintf("it is not valid JSON, or is nested over %d levels deep", MaxDepth))
	}
	root := value{tree}
	payload := root.at("protoPayload")
	switch {
	case payload.is(fastjson.TypeObject):
	case payload.exists():
		return logEntry{}, malformed("its protoPayload is not an object")
	case root.at("logName").exists() || root.at("insertId").exists():
		return logEntry{}, ErrIgnored
	default:
		return logEntry{}, ErrNotEntry
	}
	return logEntry{
		root: root, payload: payload, labels: root.at("resource", "labels"),
		request: payload.at("request"), response: payload.at("response"), method: payload.text("methodName"),
	}, nil
}

func (e logEntry) operation() (Operation, error) {
	op, err := e.call()
	if errors.Is(err, ErrIgnored) || e.repeatsAnother() {
		return Operation{}, ErrIgnored
	}
	op.Outcome, op.Error = e.outcome()
	if err != nil {
		// A call can be refused before it is told which resource it is about.
		if op.Refused() && op.Kind != "" && op.Name == "" && op.Root().Name == "" {
			return Operation{}, ErrIgnored
		}
		return Operation{}, err
	}
	if op.Time, op.End = e.times(op.Done()); op.Time.IsZero() {
		return Operation{}, malformed("it has no timestamp in RFC 3339 form")
	}
	op.ID = cmp.Or(e.operationID(), e.root.text("insertId"))
	if op.ID == "" {
		op.ID = op.Method + "-" + strconv.FormatInt(op.Time.UnixNano(), 10)
	}
	op.Actor = e.actor()
	op.System = op.System || e.root.contains("logName", "system_event") || isServiceAgent(op.Principal)
	if op.isProbe() {
		return op.Bounded(), ErrProbe
	}
	return op.Bounded(), nil
}

// call tells what was asked, and of which resource.
func (e logEntry) call() (Operation, error) {
	service := e.payload.text("serviceName")
	switch {
	case e.method == "" && (service == sqlService || service == gkeService):
		return Operation{}, malformed("it has no methodName")
	case service == sqlService, service == "" && strings.HasPrefix(e.method, "cloudsql."):
		return e.sqlCall()
	case service == gkeService, service == "" && strings.HasPrefix(e.method, "google.container."):
		return e.gkeCall()
	case service == projectService:
		return e.projectCall()
	case service == loggingService:
		return e.sinkCall()
	}
	return Operation{}, ErrIgnored
}

// repeatsAnother reports whether another entry tells of the same call: this one is a later part of a split entry,
// or what a service perimeter in dry-run mode would have done.
func (e logEntry) repeatsAnother() bool {
	return e.root.number("split", "index") > 0 || e.payload.at("metadata").flag("dryRun")
}

func (e logEntry) project() string {
	if project := e.labels.text("project_id"); project != "" {
		return project
	}
	return cmp.Or(member("projects", e.root.text("logName"), e.payload.text("resourceName")), e.request.text("project"))
}

// authorized lists the resources that permission was checked on, those for the method's own permission first.
func (e logEntry) authorized() []string {
	var own, others []string
	for _, check := range e.payload.list("authorizationInfo") {
		names := []string{check.text("resourceAttributes", "name"), check.text("resource")}
		if check.text("permission") == e.method {
			own = append(own, names...)
		} else {
			others = append(others, names...)
		}
	}
	return append(own, others...)
}

func (e logEntry) operationID() string {
	// The 2019 console gave a last entry an operation.id of its own, and the true one in the response.
	if id := cmp.Or(e.response.text("operationId"), e.root.text("operation", "id")); id != "" {
		return id
	}
	if e.response.at("operationType").exists() {
		return e.response.text("name")
	}
	return ""
}

func (e logEntry) outcome() (Outcome, string) {
	if code := e.payload.number("status", "code"); code != 0 {
		message := cmp.Or(e.payload.text("status", "message"), "code "+strconv.Itoa(code))
		if code == codePermissionDenied {
			return Denied, message
		}
		return Failed, message
	}
	switch window := e.payload.text("metadata", "windowStatus"); window {
	case "STATUS_FAILED", "STATUS_ATTEMPT_FAILED", "STATUS_SKIPPED":
		return Failed, cmp.Or(e.payload.text("metadata", "message"), window)
	}
	if failures := e.response.at("error").list("errors"); len(failures) > 0 {
		return Failed, cmp.Or(failures[0].text("message"), failures[0].text("code"))
	}
	marks, status := e.root.at("operation"), e.response.text("status")
	switch {
	case marks.flag("last") || status == "DONE":
		return Succeeded, ""
	case marks.flag("first") || marks.text("id") != "" || status == "PENDING" || status == "RUNNING":
		return Started, ""
	}
	return Succeeded, ""
}

func (e logEntry) times(done bool) (began, ended time.Time) {
	logged := e.root.time("timestamp")
	if !done && !logged.IsZero() {
		return logged, time.Time{}
	}
	requested := cmp.Or(e.payload.time("requestMetadata", "requestAttributes", "time"), e.payload.time("metadata", "backupStartTime"))
	if logged.IsZero() {
		logged = cmp.Or(e.root.time("receiveTimestamp"), requested)
	}
	began = logged
	if !requested.IsZero() && requested.Before(logged) {
		began = requested
	}
	if done {
		ended = logged
	}
	return began, ended
}
