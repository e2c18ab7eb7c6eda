package platform

import (
	"encoding/json"
	"math/rand/v2"
	"regexp"
	"strings"
	"sync"

	"github.com/holdfast/holdfast/internal/core/audit"
	_ "github.com/holdfast/holdfast/internal/service" // The filter is made from the list of services.
)

// Log writes an entry to the audit log, as the fake services do. The sink's
// filter, its faults and PauseSink apply.
func (c *Cloud) Log(entry []byte) {
	c.log.add(entry)
	c.sink.write(entry)
}

// PublishAudit publishes any bytes on TopicAudit, bypassing the sink's filter and faults.
func (c *Cloud) PublishAudit(entry []byte) { c.sink.export(entry, fromOutside) }

// PauseSink has the sink keep entries back until ResumeSink.
func (c *Cloud) PauseSink() {
	c.sink.mu.Lock()
	defer c.sink.mu.Unlock()
	c.sink.paused = true
}

// ResumeSink ends a pause and publishes what reorder makes of the held
// entries. A nil reorder keeps them as they came.
func (c *Cloud) ResumeSink(reorder func([][]byte) [][]byte) {
	s := c.sink
	s.mu.Lock()
	defer s.mu.Unlock()
	entries := s.held
	s.held, s.paused = nil, false
	if reorder != nil {
		entries = reorder(entries)
	}
	for _, entry := range entries {
		s.export(entry, fromOutside)
	}
}

// sink carries audit entries to their topic.
type sink struct {
	broker *broker
	self   string

	mu              sync.Mutex
	drop, duplicate float64
	random          *rand.Rand
	paused          bool
	held            [][]byte
}

// setFaults starts the same random sequence afresh, so that a run can be repeated.
func (s *sink) setFaults(drop, duplicate float64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.drop, s.duplicate, s.random = drop, duplicate, rand.New(rand.NewPCG(1, 2))
}

func (s *sink) write(entry []byte) {
	e := readEntry(entry)
	s.mu.Lock()
	defer s.mu.Unlock()
	if !e.passesFilter() || s.random.Float64() < s.drop {
		return
	}
	copies := 1
	if s.random.Float64() < s.duplicate {
		copies = 2
	}
	for range copies {
		if s.paused {
			s.held = append(s.held, entry)
		} else {
			s.export(entry, e.ProtoPayload.AuthenticationInfo.PrincipalEmail == s.self)
		}
	}
}

func (s *sink) export(entry []byte, from origin) {
	s.broker.publishOwn(TopicAudit, entry, map[string]string{"logging.googleapis.com/timestamp": readEntry(entry).Timestamp}, from)
}

// logEntry is the part of a LogEntry that the sink reads.
type logEntry struct {
	LogName, Timestamp string
	ProtoPayload       struct {
		ServiceName, MethodName string
		AuthenticationInfo      struct{ PrincipalEmail string }
	}
}

func readEntry(entry []byte) logEntry {
	var e logEntry
	_ = json.Unmarshal(entry, &e) // an unreadable entry stays empty, and passes no filter
	return e
}

var sinkChanges = regexp.MustCompile(`[.](DeleteSink|UpdateSink)$`)

// passesFilter is the filter of a deployment's sink.
func (e logEntry) passesFilter() bool {
	switch service, method := e.ProtoPayload.ServiceName, e.ProtoPayload.MethodName; {
	case !strings.Contains(e.LogName, "cloudaudit.googleapis.com"):
		return false
	case service == "logging.googleapis.com":
		return sinkChanges.MatchString(method)
	default:
		return audit.Exports(service, method)
	}
}
