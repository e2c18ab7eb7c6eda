package cli

import (
	"errors"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/core/spelling"
	"github.com/holdfast/holdfast/internal/core/state"
)

// moment is a flag's time, date, or length of time before now.
type moment struct {
	at     time.Time
	isDate bool
	ago    length
}

func (m *moment) Set(text string) error {
	text, *m = strings.TrimSpace(text), moment{}
	if date, err := time.Parse(time.DateOnly, text); err == nil {
		m.at, m.isDate = date, true
	} else if at, ok := spelling.Time(text); ok {
		m.at = at
	} else if m.ago.Set(text) != nil {
		return errors.New("must be a date such as 2027-03-02, a time with its zone such as 2027-03-02T08:00:00Z, or a length such as 7d")
	}
	return nil
}

func (*moment) String() string { return "" }
func (*moment) Type() string   { return "WHEN" }

// start is zero if the flag was not given.
func (m *moment) start(now time.Time) time.Time {
	if m.ago > 0 {
		return now.Add(-time.Duration(m.ago))
	}
	return m.at
}

// end is the first moment after it.
func (m *moment) end(now time.Time) time.Time {
	if m.isDate {
		return m.at.Add(state.Day)
	}
	return m.start(now)
}
