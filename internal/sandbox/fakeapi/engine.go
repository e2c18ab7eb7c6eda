package fakeapi

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/google/btree"
)

// Options configure a server.
type Options struct {
	// Now is the clock. It is required.
	Now func() time.Time
	// Emit, if set, receives each audit entry as JSON. It may call the server.
	Emit func(entry []byte)
	// Dependencies, if set, is shared by the servers of one cloud.
	Dependencies *Dependencies
}

// Engine runs a server whose resources change as time passes. It keeps the lock, the timetable,
// the audit entries that are not yet emitted, the faults, and a journal of writes.
type Engine struct {
	*http.ServeMux
	Dependencies *Dependencies
	options      Options

	mu        sync.Mutex
	now       time.Time
	timetable *btree.BTreeG[Event]
	scheduled int
	serial    int
	unsent    []Entry
	fault     func(*http.Request) *Fault
	journal   []Write
	reads     map[string]int // reads and writes are counted by principal
	writes    map[string]int
}

// NewEngine returns an Engine with no routes.
func NewEngine(o Options) *Engine {
	return &Engine{
		ServeMux: http.NewServeMux(), Dependencies: cmp.Or(o.Dependencies, &Dependencies{}), options: o,
		timetable: newTimetable(), reads: map[string]int{}, writes: map[string]int{},
	}
}

// Locked runs f under the lock, without letting time pass.
func (e *Engine) Locked(f func()) {
	e.mu.Lock()
	defer e.mu.Unlock()
	f()
}

// AtNow is stepThen for a function that can fail.
func (e *Engine) AtNow(f func() error) (err error) {
	e.stepThen(func() { err = f() })
	return err
}

// stepThen runs the events that are due and then f, under the lock, and emits the audit entries that resulted.
func (e *Engine) stepThen(f func()) {
	now := e.options.Now()
	var entries []Entry
	e.Locked(func() {
		e.runUntil(now)
		f()
		entries, e.unsent = e.unsent, nil
	})
	for _, entry := range entries {
		e.options.Emit(entry.JSON())
	}
}

// Seed encodes body as JSON, checks it as if it came in a request, and passes it to add under the lock.
func (e *Engine) Seed(body any, schema reflect.Type, add func(sent map[string]any) error) error {
	data, err := json.Marshal(body)
	if err != nil {
		return fmt.Errorf("encoding the seed: %w", err)
	}
	sent, err := decode(data, schema)
	if err != nil {
		return err
	}
	return e.AtNow(func() error { return add(sent) })
}

// Now is the time of the current request or event. It needs the lock.
func (e *Engine) Now() time.Time { return e.now }

// Serial returns a number that it has not returned before. It needs the lock.
func (e *Engine) Serial() int {
	e.serial++
	return e.serial
}

// Log queues an entry, which is emitted when the lock is released. It needs the lock.
func (e *Engine) Log(entry Entry) {
	if e.options.Emit != nil {
		entry.Time = e.now
		e.unsent = append(e.unsent, entry)
	}
}

// Record adds to the journal. It needs the lock.
func (e *Engine) Record(write Write) { e.journal = append(e.journal, write) }

// Journal returns every mutating request so far, oldest first. It is a view
// that costs nothing to take, and must not be modified.
func (e *Engine) Journal() (journal []Write) {
	e.Locked(func() { journal = slices.Clip(e.journal) })
	return journal
}

// Calls returns how many requests a principal has made, refused or not. A GET is a read, and anything else a write.
func (e *Engine) Calls(principal string) (reads, writes int) {
	e.Locked(func() { reads, writes = e.reads[principal], e.writes[principal] })
	return reads, writes
}

// SetFault sets the function that chooses each request's fault, or nil for none.
// It may read the request's body and call the server.
func (e *Engine) SetFault(choose func(*http.Request) *Fault) {
	e.Locked(func() { e.fault = choose })
}

// Digest returns the SHA-256 of data in hexadecimal.
func Digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// UUID returns a UUID that depends only on a serial number.
func UUID(serial int) string {
	h := Digest([]byte(strconv.Itoa(serial)))
	return fmt.Sprintf("%s-%s-4%s-8%s-%s", h[:8], h[8:12], h[12:15], h[15:18], h[18:30])
}
