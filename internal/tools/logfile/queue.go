package logfile

import (
	"errors"
	"runtime"
	"sync"

	"github.com/holdfast/holdfast/internal/core/audit"
)

const (
	batchBytes   = 256 << 10
	batchEntries = 512
	// maxBatches bounds memory on a machine with many cores, which one reader could not keep busy anyway.
	maxBatches = 16
)

// queue decodes entries on every core, and visits them in file order.
type queue struct {
	toJSON   func([]byte) ([]byte, error)
	visit    func(*Entry)
	filling  *batch
	decoding []*batch
	lastLine int
}

type batch struct {
	raw     []byte
	pieces  []piece
	entries []Entry
	decoded sync.WaitGroup
}

type piece struct{ end, line int }

var batches = sync.Pool{New: func() any { return new(batch) }}

func newQueue(toJSON func([]byte) ([]byte, error), visit func(*Entry)) *queue {
	return &queue{toJSON: toJSON, visit: visit, filling: batches.Get().(*batch), lastLine: 1}
}

func (q *queue) add(raw []byte, line int) {
	if full := q.filling; len(full.raw) >= batchBytes || len(full.pieces) >= batchEntries {
		full.decoded.Go(func() { full.decode(q.toJSON) })
		q.decoding = append(q.decoding, full)
		q.drain(min(4*runtime.GOMAXPROCS(0), maxBatches))
		q.filling = batches.Get().(*batch)
	}
	b := q.filling
	b.raw = append(b.raw, raw...)
	b.pieces, q.lastLine = append(b.pieces, piece{len(b.raw), line}), line
}

// finish visits the remaining entries. If the file ended early, truncated says why.
func (q *queue) finish(truncated error) {
	b := q.filling
	b.decode(q.toJSON)
	last := len(b.entries) - 1
	endsMalformed := last >= 0 && errors.Is(b.entries[last].Err, audit.ErrMalformed)
	if truncated != nil && endsMalformed {
		b.entries[last].Err = truncated
	} else if truncated != nil {
		b.entries = append(b.entries, Entry{Err: truncated, Location: Location{Line: q.lastLine}})
	}
	q.decoding = append(q.decoding, b)
	q.drain(0)
}

func (q *queue) drain(leave int) {
	for ; len(q.decoding) > leave; q.decoding = q.decoding[1:] {
		b := q.decoding[0]
		b.decoded.Wait()
		for i := range b.entries {
			q.visit(&b.entries[i])
		}
		b.raw, b.pieces, b.entries = b.raw[:0], b.pieces[:0], b.entries[:0]
		batches.Put(b)
	}
}

func (b *batch) decode(toJSON func([]byte) ([]byte, error)) {
	start := 0
	for _, piece := range b.pieces {
		entry, err := decode(b.raw[start:piece.end], toJSON)
		start = piece.end
		if !errors.Is(err, errNoEntry) {
			b.entries = append(b.entries, Entry{Entry: entry, Err: err, Location: Location{Line: piece.line}})
		}
	}
}
