// Package replay judges exported audit logs by the decision that the deployed functions make.
package replay

import (
	"cmp"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/audit"
	"github.com/holdfast/holdfast/internal/decide"
	"github.com/holdfast/holdfast/internal/resource"
)

// mostDamage bounds how many malformed entries are located. All are counted.
const mostDamage = 20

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

// Damage locates a malformed entry.
type Damage struct {
	audit.Location
	Error string `json:"error"`
}

// Log gathers the operations of any number of exports, which may overlap and be in any order.
type Log struct {
	env        decide.Env
	documents  []resource.Document
	counts     Counts
	damage     []Damage
	seen       map[string]bool
	operations map[string]audit.Operation
}

// New returns an empty log.
func New(options Options) *Log {
	return &Log{
		env: decide.Env{Self: options.Self, Offline: true}, documents: options.Documents,
		seen: map[string]bool{}, operations: map[string]audit.Operation{},
	}
}

// Read adds one export. A malformed entry is counted, and is no error.
func (l *Log) Read(name string, export io.Reader) error { return audit.Scan(name, export, l.add) }

func (l *Log) add(entry audit.Entry) {
	l.counts.Entries++
	switch {
	case errors.Is(entry.Err, audit.ErrIgnored), entry.Err == nil && !l.env.Watches(entry.Operation):
		l.counts.Ignored++
	case entry.Err != nil:
		if l.counts.Malformed++; len(l.damage) < mostDamage {
			l.damage = append(l.damage, Damage{entry.Location, entry.Err.Error()})
		}
	case l.seen[entry.Key]:
		l.counts.Duplicates++
	default:
		l.seen[entry.Key] = true
		key := entry.Operation.Key()
		l.operations[key] = merge(l.operations[key], entry.Operation)
	}
}

// merge lets the first entry speak first, since it has the request, however the export was sorted.
func merge(known, entry audit.Operation) audit.Operation {
	if known.ID != "" && known.Done() && !entry.Done() {
		return entry.Merge(known)
	}
	return known.Merge(entry)
}

func (l *Log) oldestFirst() []audit.Operation {
	return slices.SortedFunc(maps.Values(l.operations), func(a, b audit.Operation) int {
		if order := a.Time.Compare(b.Time); order != 0 {
			return order
		}
		return cmp.Or(strings.Compare(a.ID, b.ID), strings.Compare(a.Key(), b.Key()))
	})
}
