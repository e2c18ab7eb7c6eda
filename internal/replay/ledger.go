package replay

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/audit"
	"github.com/holdfast/holdfast/internal/resource"
)

// ledger holds every operation of a log, since the oldest may come last. A long log is mostly the same few calls
// on the same resources by the same actors, so each of those is stored once, and a row is little more than an id and two times.
type ledger struct {
	count  int
	pages  []*[pageRows]row // growing one slice would need room for two copies of it
	places map[rowKey]int32

	refs   pool[resource.Ref]
	actors pool[actor]
	calls  pool[call]
	roots  pool[resource.Ref]
	rootOf map[*resource.Ref]*resource.Ref
}

const pageRows = 1024

type row struct {
	id         string
	began, end time.Time
	ref        *resource.Ref
	actor      *actor
	call       *call
}

// rowKey is audit.Operation.Key, unspelled.
type rowKey struct {
	root *resource.Ref
	id   string
}

type actor struct{ principal, delegation, address, tool, userAgent string }

// delegationSeparator is not UTF-8, as all text from an entry is.
const delegationSeparator = "\xff"

type call struct {
	verb            audit.Verb
	outcome         audit.Outcome
	hint            audit.Hint
	method, failure string
	system          bool
}

// pool gives equal values one address.
type pool[T comparable] map[T]*T

func (p pool[T]) share(value T) *T {
	shared := p[value]
	if shared == nil {
		shared = new(T)
		*shared, p[value] = value, shared
	}
	return shared
}

func newLedger() *ledger {
	return &ledger{
		places: map[rowKey]int32{}, rootOf: map[*resource.Ref]*resource.Ref{},
		refs: pool[resource.Ref]{}, actors: pool[actor]{}, calls: pool[call]{}, roots: pool[resource.Ref]{},
	}
}

// add merges an entry into its operation, and returns that operation's number.
func (l *ledger) add(entry *audit.Operation) int {
	ref := l.refs.share(entry.Ref)
	key := rowKey{l.root(ref), entry.ID}
	place, known := l.places[key]
	if !known {
		if l.count%pageRows == 0 {
			l.pages = append(l.pages, new([pageRows]row))
		}
		place, l.count = int32(l.count), l.count+1
		l.places[key] = place
	}
	row := l.row(int(place))
	if known {
		merged := merge(row.operation(), *entry)
		merged.ID = row.id // The key holds this copy already.
		if entry = &merged; merged.Ref != *ref {
			ref = l.refs.share(merged.Ref)
		}
	}
	*row = l.pack(entry, ref)
	return int(place)
}

// merge lets the first entry speak first, since it has the request, however the export was sorted.
func merge(known, entry audit.Operation) audit.Operation {
	if known.Done() && !entry.Done() {
		return entry.Merge(known)
	}
	return known.Merge(entry)
}

func (l *ledger) root(ref *resource.Ref) *resource.Ref {
	root := l.rootOf[ref]
	if root == nil {
		root = l.roots.share(cmp.Or(ref.Root(), resource.Ref{Project: ref.Project}))
		l.rootOf[ref] = root
	}
	return root
}

func (l *ledger) row(place int) *row { return &l.pages[place/pageRows][place%pageRows] }

func (l *ledger) pack(op *audit.Operation, ref *resource.Ref) row {
	return row{
		id: op.ID, began: op.Time, end: op.End, ref: ref,
		actor: l.actors.share(actor{op.Principal, strings.Join(op.Delegation, delegationSeparator), op.Address, op.Tool, op.UserAgent}),
		call:  l.calls.share(call{op.Verb, op.Outcome, op.Hint, op.Method, op.Error, op.System}),
	}
}

func (r *row) operation() audit.Operation {
	op := audit.Operation{
		ID: r.id, Time: r.began, End: r.end, Ref: *r.ref,
		Actor: audit.Actor{Principal: r.actor.principal, Address: r.actor.address, Tool: r.actor.tool, UserAgent: r.actor.userAgent},
		Verb:  r.call.verb, Outcome: r.call.outcome, Hint: r.call.hint, Method: r.call.method, Error: r.call.failure, System: r.call.system,
	}
	if r.actor.delegation != "" {
		op.Delegation = strings.Split(r.actor.delegation, delegationSeparator)
	}
	return op
}

func (l *ledger) oldestFirst() []*row {
	rows := make([]*row, l.count)
	for i := range rows {
		rows[i] = l.row(i)
	}
	slices.SortFunc(rows, func(a, b *row) int {
		if order := a.began.Compare(b.began); order != 0 {
			return order
		}
		if order := strings.Compare(a.id, b.id); order != 0 {
			return order
		}
		return strings.Compare(a.operation().Key(), b.operation().Key())
	})
	return rows
}
