package fakeapi

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"reflect"
	"strconv"
	"sync"
	"time"
)

// Engine runs a server whose resources change as time passes. It keeps the
// lock, the timetable, the audit entries on their way out, and the faults.
type Engine struct {
	clock func() time.Time
	emit  func(entry []byte)
	calls Counter

	mu        sync.Mutex
	now       time.Time
	timetable Timetable
	unsent    []Entry
	fault     func(*http.Request) *Fault
}

// NewEngine returns an Engine. emit may be nil, and may call the server.
func NewEngine(clock func() time.Time, emit func(entry []byte)) *Engine {
	return &Engine{clock: clock, emit: emit}
}

// Locked runs f under the lock, without letting time pass.
func (e *Engine) Locked(f func()) {
	e.mu.Lock()
	defer e.mu.Unlock()
	f()
}

// AtNow runs what is due and then f, under the lock, and emits the audit entries that resulted.
func (e *Engine) AtNow(f func()) {
	now := e.clock()
	var entries []Entry
	e.Locked(func() {
		for due := e.timetable.Take(now); due != nil; due = e.timetable.Take(now) {
			e.now = due.At.UTC()
			due.Run()
		}
		// Concurrent callers can take the lock in another order than they read the clock.
		if now.After(e.now) {
			e.now = now.UTC()
		}
		f()
		entries, e.unsent = e.unsent, nil
	})
	for _, entry := range entries {
		e.emit(entry.JSON())
	}
}

// Now is the time of the request or event in hand. It needs the lock.
func (e *Engine) Now() time.Time { return e.now }

// Timetable is what the server will do later. It needs the lock.
func (e *Engine) Timetable() *Timetable { return &e.timetable }

// Log keeps an entry until the lock is let go. It needs the lock.
func (e *Engine) Log(entry Entry) {
	if e.emit != nil {
		e.unsent = append(e.unsent, entry)
	}
}

// Next returns when something is next due.
func (e *Engine) Next() (at time.Time, ok bool) {
	e.Locked(func() { at, ok = e.timetable.Next() })
	return at, ok
}

// Calls returns how many requests a principal has made.
func (e *Engine) Calls(principal string) (reads, writes int) { return e.calls.Calls(principal) }

// SetFault sets the function that chooses each request's fault, or nil for none.
func (e *Engine) SetFault(choose func(*http.Request) *Fault) { e.Locked(func() { e.fault = choose }) }

// Received is a request that has been counted, decoded and given its fault.
type Received struct {
	Caller Caller
	Body   map[string]any
	Fault  Fault
	// Refusal, if set, is the answer: the body is bad, or the fault refuses the request.
	Refusal error
}

// Serve has answer reply to a request, under the lock. schema is nil if the call takes no body.
func (e *Engine) Serve(w http.ResponseWriter, r *http.Request, schema reflect.Type, answer func(Received) ([]byte, error)) {
	received := e.receive(r, schema)
	var reply []byte
	var err error
	e.AtNow(func() { reply, err = answer(received) })
	switch {
	case received.Fault.LoseReply:
		received.Fault.Drop(w)
	case err != nil:
		WriteError(w, err)
	default:
		WriteJSON(w, http.StatusOK, reply)
	}
}

func (e *Engine) receive(r *http.Request, schema reflect.Type) Received {
	received := Received{Caller: CallerOf(r)}
	e.calls.Count(received.Caller.Principal, r.Method)
	body, err := ReadBody(r)
	if err == nil && schema != nil {
		received.Body, err = Decode(body, schema)
	}
	var choose func(*http.Request) *Fault
	e.Locked(func() { choose = e.fault })
	if choose != nil {
		view := *r
		view.Body = io.NopCloser(bytes.NewReader(body))
		if fault := choose(&view); fault != nil {
			received.Fault = *fault
		}
	}
	if received.Refusal = received.Fault.Refusal(); received.Refusal == nil {
		received.Refusal = err
	}
	return received
}

// DecodeSeed checks anything that encodes to JSON as if it were a request's body.
func DecodeSeed(body any, schema reflect.Type) (map[string]any, error) {
	data, err := json.Marshal(body)
	if err != nil {
		return nil, fmt.Errorf("encoding the seed: %w", err)
	}
	return Decode(data, schema)
}

// Digest returns the SHA-256 of data in hexadecimal.
func Digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// UUID returns an id of that form, fixed by a serial number.
func UUID(serial int) string {
	h := Digest([]byte(strconv.Itoa(serial)))
	return fmt.Sprintf("%s-%s-4%s-8%s-%s", h[:8], h[8:12], h[12:15], h[15:18], h[18:30])
}
