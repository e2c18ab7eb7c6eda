package audit

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/valyala/fastjson"
)

// MaxEntrySize is the largest entry read, in bytes. Cloud Logging allows 512 KiB; the rest is room for indentation.
const MaxEntrySize = 2 << 20

// MaxDepth is the deepest nesting read.
const MaxDepth = fastjson.MaxDepth

var (
	// ErrIgnored marks a valid entry that changes nothing Holdfast watches.
	ErrIgnored = errors.New("the entry changes nothing that is watched")
	// ErrMalformed marks input that can never be read. It is wrapped with the cause, which never quotes the input.
	ErrMalformed = errors.New("malformed audit entry")
	// ErrTooLarge is the ErrMalformed of an entry past MaxEntrySize.
	ErrTooLarge = Malformed("it is larger than %d MiB", MaxEntrySize>>20)
	// ErrNotEntry is the ErrMalformed of valid JSON that is something else.
	ErrNotEntry = Malformed("it is not a log entry: it has no protoPayload, logName or insertId")
)

// Malformed returns an ErrMalformed with this cause, which must not quote the input.
func Malformed(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrMalformed, fmt.Sprintf(format, args...))
}

const (
	loggingService = "logging.googleapis.com"

	codePermissionDenied = 7
)

type parser struct {
	fastjson.Parser
	recent recentTexts
	entry  LogEntry
}

var parsers = sync.Pool{New: func() any { return new(parser) }}

// Parse reads one LogEntry in JSON. Its error wraps ErrIgnored or ErrMalformed. It is safe for concurrent use.
func Parse(raw []byte) (Operation, error) {
	var entry Entry
	err := entry.Parse(raw)
	return entry.Operation, err
}

// Entry is an operation as a single audit entry describes it.
type Entry struct {
	Operation Operation
	// InsertID is the same for copies of one entry.
	InsertID string
}

// Parse is the function Parse for a caller that reads many entries. It fills an empty entry in place, because copying an Operation takes
// as long as reading several of its fields.
func (entry *Entry) Parse(raw []byte) error {
	parser := parsers.Get().(*parser)
	defer parsers.Put(parser)
	decoded, err := parser.decode(raw)
	if err != nil {
		return err
	}
	entry.InsertID = decoded.Root.Text("insertId")
	err = decoded.read(&entry.Operation, entry.InsertID)
	if err != nil && !errors.Is(err, ErrProbe) {
		entry.Operation = Operation{}
	}
	return err
}

// LogEntry is a decoded LogEntry. It is valid until its parser is used again.
type LogEntry struct {
	Root, Payload, Labels, Request, Response, Metadata Value
	caller, operation                                  Value
	Method                                             string
}

func (p *parser) decode(raw []byte) (*LogEntry, error) {
	if len(raw) > MaxEntrySize {
		return nil, ErrTooLarge
	}
	tree, err := p.ParseBytes(raw)
	if err != nil {
		// The decoder's own message quotes the input.
		return nil, Malformed("it is not valid JSON, or is nested over %d levels deep", MaxDepth)
	}
	root := Value{tree, &p.recent}
	payload := root.At("protoPayload")
	switch {
	case payload.is(fastjson.TypeObject):
	case payload.Exists():
		return nil, Malformed("its protoPayload is not an object")
	case root.At("logName").Exists() || root.At("insertId").Exists():
		return nil, ErrIgnored
	default:
		return nil, ErrNotEntry
	}
	p.entry = LogEntry{
		Root: root, Payload: payload, Labels: root.At("resource", "labels"), Method: payload.Text("methodName"),
		Request: payload.At("request"), Response: payload.At("response"),
		Metadata: payload.At("metadata"), caller: payload.At("requestMetadata"), operation: root.At("operation"),
	}
	return &p.entry, nil
}

func (e *LogEntry) read(op *Operation, insertID string) error {
	err := e.call(op)
	if errors.Is(err, ErrIgnored) || e.repeatsAnother() {
		return ErrIgnored
	}
	op.Outcome, op.Error = e.outcome(op)
	if e.markProbe(op) {
		op.Bound()
		return ErrProbe
	}
	if err != nil {
		// A call can be refused before its resource is determined, and its entry then names none.
		unnamed := op.Kind != "" && op.Name == "" && op.Root().Name == ""
		if op.Refused() && unnamed {
			return ErrIgnored
		}
		return err
	}
	op.Time, op.End = e.times(op)
	if op.Time.IsZero() {
		return Malformed("it has no timestamp in RFC 3339 form")
	}
	op.ID = cmp.Or(e.operationID(), insertID)
	if op.ID == "" {
		op.ID = op.Method + "-" + strconv.FormatInt(op.Time.UnixNano(), 10)
	}
	op.Actor = e.actor()
	op.System = op.System || bytes.HasSuffix(e.Root.json.GetStringBytes("logName"), []byte("system_event")) || IsServiceAgent(op.Principal)
	op.Bound()
	return nil
}

// call fills in what was asked, and of which resource.
func (e *LogEntry) call(op *Operation) error {
	service := e.Payload.Text("serviceName")
	for i := range sources {
		switch source := &sources[i]; {
		case service == source.Service && e.Method == "":
			return Malformed("it has no methodName")
		case service == source.Service, service == "" && source.MethodPrefix != "" && strings.HasPrefix(e.Method, source.MethodPrefix):
			return source.Read(e, op)
		}
	}
	if service == loggingService {
		return e.sinkCall(op)
	}
	return ErrIgnored
}

// repeatsAnother reports whether another entry covers the same call. That is so if e is a later part of a split entry,
// or records what a service perimeter in dry-run mode would have done.
func (e *LogEntry) repeatsAnother() bool {
	return e.Root.number("split", "index") > 0 || e.Metadata.Flag("dryRun")
}

// Project is the project that the call was made in.
func (e *LogEntry) Project() string {
	if project := e.Labels.Text("project_id"); project != "" {
		return project
	}
	return cmp.Or(Member("projects", e.Root.Text("logName"), e.Payload.Text("resourceName")), e.Request.Text("project"))
}

// Authorized lists the resources that permissions were checked on, starting with the checks of the method's own permission.
func (e *LogEntry) Authorized() []string {
	var own, others []string
	for _, check := range e.Payload.list("authorizationInfo") {
		names := []string{check.Text("resourceAttributes", "name"), check.Text("resource")}
		if check.Text("permission") == e.Method {
			own = append(own, names...)
		} else {
			others = append(others, names...)
		}
	}
	return append(own, others...)
}

func (e *LogEntry) operationID() string {
	// In 2019 the console gave a last entry an operation.id of its own, and put the real id in the response.
	if id := cmp.Or(e.Response.Text("operationId"), e.operation.Text("id")); id != "" {
		return id
	}
	if e.Response.At("operationType").Exists() {
		return e.Response.Text("name")
	}
	return ""
}

func (e *LogEntry) outcome(op *Operation) (Outcome, string) {
	if code := e.Payload.number("status", "code"); code != 0 {
		message := cmp.Or(e.Payload.Text("status", "message"), "code "+strconv.Itoa(code))
		if code == codePermissionDenied {
			return Denied, message
		}
		return Failed, message
	}
	if op.Refused() {
		return op.Outcome, op.Error
	}
	if failures := e.Response.At("error").list("errors"); len(failures) > 0 {
		return Failed, cmp.Or(failures[0].Text("message"), failures[0].Text("code"))
	}
	marks, status := e.operation, e.Response.Text("status")
	switch {
	case marks.Flag("last") || status == "DONE":
		return Succeeded, ""
	case marks.Flag("first"), marks.Text("id") != "", status == "PENDING", status == "RUNNING":
		return Started, ""
	}
	return Succeeded, ""
}

func (e *LogEntry) times(op *Operation) (began, ended time.Time) {
	done, logged := op.Done(), e.Root.Time("timestamp")
	if !done && !logged.IsZero() {
		return logged, time.Time{}
	}
	requested := cmp.Or(e.caller.Time("requestAttributes", "time"), op.Time)
	if logged.IsZero() {
		logged = cmp.Or(e.Root.Time("receiveTimestamp"), requested)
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
