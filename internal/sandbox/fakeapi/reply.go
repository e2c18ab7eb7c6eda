// Package fakeapi holds what the sandbox's servers have in common: Google's
// error bodies, the caller's identity, injected faults, call counts, request
// checking, a timetable and the envelope of an audit entry.
package fakeapi

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"reflect"
	"time"

	"google.golang.org/grpc/codes"
)

// Error is a refusal in Google's JSON form. Older APIs such as Cloud SQL give
// a Reason and mostly no Status; newer APIs give only a Status.
type Error struct {
	Code    int    // HTTP status
	Reason  string // such as "operationInProgress"
	Status  string // such as "FAILED_PRECONDITION"
	Message string
	Header  string // the request header at fault, if any
}

func (e *Error) Error() string { return e.Message }

// Errorf returns an error that has both a reason and a status, as GKE's do.
func Errorf(code int, reason, status, format string, args ...any) error {
	return &Error{Code: code, Reason: reason, Status: status, Message: fmt.Sprintf(format, args...)}
}

// Reasonf returns an error in the older form.
func Reasonf(code int, reason, format string, args ...any) *Error {
	return &Error{Code: code, Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// Statusf returns an error in the newer form.
func Statusf(code int, status, format string, args ...any) *Error {
	return &Error{Code: code, Status: status, Message: fmt.Sprintf(format, args...)}
}

// Invalidf returns INVALID_ARGUMENT in the newer form.
func Invalidf(format string, args ...any) error {
	return Statusf(http.StatusBadRequest, "INVALID_ARGUMENT", format, args...)
}

// NotFoundf returns NOT_FOUND in the newer form.
func NotFoundf(format string, args ...any) error {
	return Statusf(http.StatusNotFound, "NOT_FOUND", format, args...)
}

// Unserved refuses a call that the sandbox lacks. It is not a 404, which a client could take for a missing resource.
func Unserved(r *http.Request) error {
	return Statusf(http.StatusNotImplemented, "UNIMPLEMENTED", "The sandbox does not serve %s %s.", r.Method, r.URL.Path)
}

// asError returns the Error that err wraps, or else an internal error.
func asError(err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	return Statusf(http.StatusInternalServerError, "INTERNAL", "%v", err)
}

// canonical gives, for an HTTP status, the gRPC code and the default reason.
var canonical = map[int]struct {
	code   codes.Code
	reason string
}{
	http.StatusBadRequest:          {codes.InvalidArgument, "invalid"},
	http.StatusUnauthorized:        {codes.Unauthenticated, "authError"},
	http.StatusForbidden:           {codes.PermissionDenied, "notAuthorized"},
	http.StatusNotFound:            {codes.NotFound, "notFound"},
	http.StatusConflict:            {codes.Aborted, "operationInProgress"},
	http.StatusPreconditionFailed:  {codes.FailedPrecondition, "staleData"},
	http.StatusTooManyRequests:     {codes.ResourceExhausted, "rateLimitExceeded"},
	http.StatusInternalServerError: {codes.Internal, "internalError"},
	http.StatusServiceUnavailable:  {codes.Unavailable, "backendError"},
	http.StatusGatewayTimeout:      {codes.DeadlineExceeded, "backendError"},
}

// rpcCode is the gRPC code under which an audit entry records the error.
func (e *Error) rpcCode() int {
	byStatus := map[string]codes.Code{"ALREADY_EXISTS": codes.AlreadyExists, "FAILED_PRECONDITION": codes.FailedPrecondition}
	return int(cmp.Or(byStatus[e.Status], canonical[e.Code].code, codes.Unknown))
}

func (e *Error) body() map[string]any {
	body := OmitEmpty(map[string]any{"code": e.Code, "status": e.Status})
	body["message"] = e.Message
	if e.Reason != "" {
		item := map[string]any{"domain": "global", "reason": e.Reason, "message": e.Message}
		if e.Header != "" {
			item["location"], item["locationType"] = e.Header, "header"
		}
		body["errors"] = []any{item}
	}
	return map[string]any{"error": body}
}

// Handler answers with its result as JSON, or its error in Google's form.
type Handler func(*http.Request) (any, error)

func (h Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	reply, err := h(r)
	respond(w, reply, err)
}

func respond(w http.ResponseWriter, reply any, err error) {
	code := http.StatusOK
	if err != nil {
		code, reply = asError(err).Code, asError(err).body()
	}
	w.Header().Set("Content-Type", "application/json; charset=UTF-8")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(code)
	_, _ = w.Write(Marshal(reply)) // it fails only if the caller has disconnected
}

// Marshal encodes a value that a server built itself, so failure is a bug.
func Marshal(v any) json.RawMessage {
	if raw, ok := v.(json.RawMessage); ok {
		return raw
	}
	data, err := json.Marshal(v)
	if err != nil {
		panic(fmt.Sprintf("fakeapi: encoding %T: %v", v, err))
	}
	return data
}

// OmitEmpty drops the zero values and empty lists that protobuf's JSON leaves out. An empty object stays. No value may be an untyped nil.
func OmitEmpty(object map[string]any) map[string]any {
	maps.DeleteFunc(object, func(_ string, value any) bool {
		v := reflect.ValueOf(value)
		return v.IsZero() || v.Kind() == reflect.Slice && v.Len() == 0
	})
	return object
}

// Timestamp formats a time to the microsecond, and the zero time as "".
func Timestamp(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format("2006-01-02T15:04:05.000000Z")
}
