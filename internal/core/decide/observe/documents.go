package observe

import (
	"github.com/holdfast/holdfast/internal/core/alert"
	"github.com/holdfast/holdfast/internal/core/decide/draft"
	"github.com/holdfast/holdfast/internal/core/state"
)

// Documents gives every declared resource a status, and notices documents that have gone.
func Documents(d *draft.Draft) {
	for _, doc := range d.Declarations {
		if m := d.Member(doc.Target); len(d.Declaring(m)) == 1 {
			m.Ref = doc.Target
		}
	}
	for _, hold := range d.Holds {
		if hold.Err != nil {
			d.Member(hold.Target)
		}
	}
	for _, m := range d.Family.Members {
		isDeclared := len(d.Declaring(m)) > 0
		if isDeclared {
			m.WasDeclared = true
			d.End(m, alert.Resolve(alert.Key(state.DesiredRemoved, m.Ref), "the resource is declared again"))
		} else if m.Declared {
			undeclare(d, m)
		}
		m.Declared = isDeclared
	}
}

func undeclare(d *draft.Draft, m *state.Status) {
	m.DocumentsDigest, m.Differences, m.Attempts, m.Password = "", nil, nil, nil
	if m.Deletion() != nil {
		return
	}
	event := state.Event{At: d.Now, What: "its document was removed"}
	if m.Edit != nil && m.Edit.Removed {
		event.At, event.By = m.Edit.At, m.Edit.By
	}
	m.AddEvent(event)
	a := alert.On(m.Ref, state.DesiredRemoved, alert.DocumentRemoved{})
	a.Principal = event.By
	d.Open(m, a)
}
