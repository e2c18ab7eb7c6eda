package replay

import (
	"cmp"
	"hash/maphash"
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// ledger holds every operation of a log, since the oldest may come last, and numbers them from 0.
// A long log is mostly the same few calls on the same resources by the same actors, so each of those is stored once.
// What is left of an operation takes about 100 bytes, with no pointer for the garbage collector to follow.
type ledger struct {
	count int32
	pages []*page // Growing a single slice would need room for two copies of it.
	// numbers finds an operation by a hash of its id. Where two hashes collide, the later operation takes the next free value.
	numbers map[uint32]int32
	seed    maphash.Seed

	refs pool[resource.Ref]
	// owners has the scopes in which an operation's id is unique, and ownerOf has each ref's number among them.
	owners  pool[resource.Ref]
	ownerOf []int32
	actors  pool[actor]
	calls   pool[call]
	// copies has the source and target of each clone or restore, by operation number.
	copies map[int32]*audit.Copy
}

const pageRows = 1024

type page struct {
	rows []row
	ids  strings.Builder
}

type row struct {
	began, end     instant
	idStart, idEnd int32
	signature
}

// signature numbers an operation's resource, actor and call in their pools.
type signature struct{ ref, actor, call int32 }

type instant struct{ seconds, nanoseconds int64 }

func instantOf(t time.Time) instant { return instant{t.Unix(), int64(t.Nanosecond())} }

func (i instant) time() time.Time { return time.Unix(i.seconds, i.nanoseconds).UTC() }

type actor struct{ principal, delegation, address, tool, userAgent string }

// delegationSeparator is invalid UTF-8, so no text from an entry can contain it.
const delegationSeparator = "\xff"

type call struct {
	verb                 audit.Verb
	outcome              audit.Outcome
	hint                 audit.Hint
	method, failure      string
	fields, backup       string
	system, nameInferred bool
}

// pool gives equal values one number.
type pool[T comparable] struct {
	values  []T
	numbers map[T]int32
	// last is the number that was given last. Comparing with it is quicker than hashing.
	last int32
}

func (p *pool[T]) number(value T) int32 {
	if len(p.values) > 0 && p.values[p.last] == value {
		return p.last
	}
	number, known := p.numbers[value]
	if !known {
		number, p.values = int32(len(p.values)), append(p.values, value)
		state.Put(&p.numbers, value, number)
	}
	p.last = number
	return number
}

func newLedger() *ledger {
	return &ledger{numbers: map[uint32]int32{}, copies: map[int32]*audit.Copy{}, seed: maphash.MakeSeed()}
}

// add merges an entry into its operation, and returns that operation's number.
func (l *ledger) add(entry *audit.Operation) int32 {
	number := l.place(entry)
	if entry.Copy != nil {
		l.copies[number] = entry.Copy
	}
	return number
}

func (l *ledger) place(entry *audit.Operation) int32 {
	owner := l.ownerOf[l.refNumber(&entry.Ref)]
	for hash := uint32(maphash.String(l.seed, entry.ID)) + uint32(owner)*ownerSpread; ; hash++ {
		number, taken := l.numbers[hash]
		if !taken {
			l.numbers[hash] = l.count
			return l.append(entry)
		}
		if l.id(number) == entry.ID && l.ownerOf[l.row(number).ref] == owner {
			l.merge(number, entry)
			return number
		}
	}
}

// ownerSpread is a large odd number, which keeps apart the hashes of one id under many owners.
const ownerSpread = 0x9e3779b1

func (l *ledger) refNumber(ref *resource.Ref) int32 {
	number := l.refs.number(*ref)
	if int(number) == len(l.ownerOf) {
		// The owner is as in audit.Operation.Key.
		l.ownerOf = append(l.ownerOf, l.owners.number(cmp.Or(ref.Root(), resource.Ref{Project: ref.Project})))
	}
	return number
}

// merge prefers an operation's first entry, which has the request, however the export was sorted.
func (l *ledger) merge(number int32, entry *audit.Operation) {
	preferred, other := new(l.operation(number)), entry
	if preferred.Done() && !other.Done() {
		preferred, other = new(*entry), preferred
	}
	preferred.Add(other)
	l.fill(l.row(number), preferred)
}

func (l *ledger) append(op *audit.Operation) int32 {
	number := l.count
	l.count++
	if number%pageRows == 0 {
		l.pages = append(l.pages, &page{rows: make([]row, pageRows)})
		// Ids are mostly of one length, and growing by steps would leave a quarter of the room unused.
		l.pages[number/pageRows].ids.Grow(pageRows * len(op.ID))
	}
	ids, row := &l.pages[number/pageRows].ids, l.row(number)
	row.idStart, row.idEnd = int32(ids.Len()), int32(ids.Len()+len(op.ID))
	ids.WriteString(op.ID)
	l.fill(row, op)
	return number
}

func (l *ledger) row(number int32) *row { return &l.pages[number/pageRows].rows[number%pageRows] }

func (l *ledger) fill(r *row, op *audit.Operation) {
	r.began, r.end, r.ref = instantOf(op.Time), instantOf(op.End), l.refNumber(&op.Ref)
	r.actor = l.actors.number(actor{op.Principal, strings.Join(op.Delegation, delegationSeparator), op.Address, op.Tool, op.UserAgent})
	r.call = l.calls.number(call{op.Verb, op.Outcome, op.Hint, op.Method, op.Error, op.Fields, op.Backup, op.System, op.NameInferred})
}

func (l *ledger) id(number int32) string {
	r := l.row(number)
	return l.pages[number/pageRows].ids.String()[r.idStart:r.idEnd]
}

func (l *ledger) operation(number int32) audit.Operation {
	r := l.row(number)
	who, what := &l.actors.values[r.actor], &l.calls.values[r.call]
	op := audit.Operation{
		ID: l.id(number), Time: r.began.time(), End: r.end.time(), Ref: l.refs.values[r.ref], Copy: l.copies[number],
		Actor: audit.Actor{Principal: who.principal, Address: who.address, Tool: who.tool, UserAgent: who.userAgent},
		Verb:  what.verb, Outcome: what.outcome, Hint: what.hint, Method: what.method, Error: what.failure, Fields: what.fields, System: what.system,
		Backup: what.backup, NameInferred: what.nameInferred,
	}
	if who.delegation != "" {
		op.Delegation = strings.Split(who.delegation, delegationSeparator)
	}
	return op
}

func (l *ledger) oldestFirst() []int32 {
	numbers := make([]int32, l.count)
	for number := range l.count {
		numbers[number] = number
	}
	slices.SortFunc(numbers, func(a, b int32) int {
		if first, second := l.row(a).began, l.row(b).began; first != second {
			return cmp.Or(cmp.Compare(first.seconds, second.seconds), cmp.Compare(first.nanoseconds, second.nanoseconds))
		}
		if order := strings.Compare(l.id(a), l.id(b)); order != 0 {
			return order
		}
		return strings.Compare(l.operation(a).Key(), l.operation(b).Key())
	})
	return numbers
}
