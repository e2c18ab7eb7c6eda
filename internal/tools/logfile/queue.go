package logfile

import (
	"errors"
	"runtime"
	"sync"

	"github.com/holdfast/holdfast/internal/core/audit"
)

const (
	batchBytes   = 128 << 10
	batchEntries = 128
	// maxBatches bounds memory on a machine with many cores, which one reader could not keep busy anyway.
	maxBatches = 16
)

// queue decodes entries on every core, and visits them in file order.
type queue struct {
	visit    func(*Entry)
	filling  *batch
	decoding []*batch
}

type batch struct {
	raw     []byte
	pieces  []piece
	decoded sync.WaitGroup
}

// piece is an entry whose text ends at this offset of its batch's raw. toJSON is nil if the text is JSON already.
type piece struct {
	Entry
	end    int
	toJSON func([]byte) ([]byte, error)
}

var batches = sync.Pool{New: func() any { return &batch{raw: make([]byte, 0, batchBytes), pieces: make([]piece, 0, batchEntries)} }}

// add queues a copy of the entry that begins on the line.
func (q *queue) add(line int, raw []byte, toJSON func([]byte) ([]byte, error)) {
	if len(raw) > audit.MaxEntrySize {
		q.addError(line, audit.ErrTooLarge)
		return
	}
	if full := q.filling; len(full.raw)+len(raw) > batchBytes || len(full.pieces) >= batchEntries {
		full.decoded.Go(full.decode)
		q.decoding = append(q.decoding, full)
		q.drain(min(4*runtime.GOMAXPROCS(0), maxBatches))
		q.filling = batches.Get().(*batch)
	}
	b := q.filling
	b.raw = append(b.raw, raw...)
	b.pieces = append(b.pieces, piece{Entry{Location: Location{Line: line}}, len(b.raw), toJSON})
}

func (q *queue) addError(line int, err error) {
	q.add(line, nil, func([]byte) ([]byte, error) { return nil, err })
}

// finish visits the remaining entries. If the file ended early, on this line, truncated says why.
func (q *queue) finish(line int, truncated error) {
	b := q.filling
	b.decode()
	last := len(b.pieces) - 1
	endsMalformed := last >= 0 && errors.Is(b.pieces[last].Err, audit.ErrMalformed)
	if truncated != nil && endsMalformed {
		b.pieces[last].Err = truncated
	} else if truncated != nil {
		b.pieces = append(b.pieces, piece{Entry: Entry{Err: truncated, Location: Location{Line: max(line, 1)}}})
	}
	q.decoding = append(q.decoding, b)
	q.drain(0)
}

func (q *queue) drain(leave int) {
	for ; len(q.decoding) > leave; q.decoding = q.decoding[1:] {
		b := q.decoding[0]
		b.decoded.Wait()
		for i := range b.pieces {
			if entry := &b.pieces[i].Entry; !errors.Is(entry.Err, errNoEntry) {
				q.visit(entry)
			}
		}
		b.raw, b.pieces = b.raw[:0], b.pieces[:0]
		batches.Put(b)
	}
}

func (b *batch) decode() {
	start := 0
	for i := range b.pieces {
		p := &b.pieces[i]
		raw := b.raw[start:p.end]
		start = p.end
		if p.toJSON != nil {
			raw, p.Err = p.toJSON(raw)
		}
		if p.Err == nil {
			p.Err = decode(raw, &p.Entry.Entry)
		}
	}
}
