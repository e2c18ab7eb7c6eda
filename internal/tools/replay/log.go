// Package replay classifies exported audit logs with the decision that the deployed functions make.
package replay

import (
	"errors"
	"hash/maphash"
	"io"
	"slices"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/decide/facts"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/tools/logfile"
)

// maxLocated bounds how many malformed entries are located. All are counted.
const maxLocated = 20

// Options says what a deployment would have known.
type Options struct {
	// Self is Holdfast's own principal, if it was running.
	Self      string
	Documents []resource.Document
}

// Counts says what became of the entries that were read.
type Counts struct {
	Entries    int `json:"entries"`
	Ignored    int `json:"ignored"`
	Malformed  int `json:"malformed"`
	Duplicates int `json:"duplicates"`
}

// MalformedEntry locates a malformed entry.
type MalformedEntry struct {
	logfile.Location
	Error string `json:"error"`
}

// Log gathers the operations of any number of exports, which may overlap and be in any order.
type Log struct {
	env        facts.Env
	documents  []resource.Document
	counts     Counts
	malformed  []MalformedEntry
	seed       maphash.Seed
	hashes     []uint64 // hashes identify the entries that were merged.
	operations *ledger
}

// New returns an empty log.
func New(options Options) *Log {
	return &Log{
		env: facts.Env{Self: options.Self}, documents: options.Documents,
		seed: maphash.MakeSeed(), operations: newLedger(),
	}
}

// Read adds one export. A malformed entry is counted, and is no error. A file that fails with logfile.ErrNotExport leaves no trace.
func (l *Log) Read(name string, content io.Reader) error {
	counts, malformed := l.counts, l.malformed
	err := logfile.Scan(name, content, l.add)
	if errors.Is(err, logfile.ErrNotExport) {
		l.counts, l.malformed = counts, malformed
	}
	return err
}

func (l *Log) add(entry *logfile.Entry) {
	l.counts.Entries++
	switch {
	case errors.Is(entry.Err, audit.ErrIgnored), entry.Err == nil && !l.env.Watches(entry.Operation.Ref):
		l.counts.Ignored++
	case entry.Err != nil:
		l.counts.Malformed++
		if len(l.malformed) < maxLocated {
			l.malformed = append(l.malformed, MalformedEntry{entry.Location, entry.Err.Error()})
		}
	default:
		l.hashes = append(l.hashes, l.hash(entry, l.operations.add(&entry.Operation)))
	}
}

// hash is the same for copies of an entry. Only the count of duplicates depends on the hash: a copy is merged like any entry, to no effect.
func (l *Log) hash(entry *logfile.Entry, operation int32) uint64 {
	type identity struct {
		operation   int32
		began, end  int64
		outcome, id string
	}
	op := &entry.Operation
	return maphash.Comparable(l.seed, identity{operation, op.Time.UnixNano(), op.End.UnixNano(), string(op.Outcome), entry.InsertID})
}

// tally counts the copies among the entries read since it was last called, and returns all the counts.
func (l *Log) tally() Counts {
	slices.Sort(l.hashes)
	distinct := slices.Compact(l.hashes)
	l.counts.Duplicates += len(l.hashes) - len(distinct)
	l.hashes = distinct
	return l.counts
}
