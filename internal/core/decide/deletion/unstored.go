package deletion

import (
	"cmp"

	"github.com/holdfast/holdfast/internal/core/decide/draft"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/core/timeline"
)

// Unstored is the evidence of deletions that a person's command has read, and the functions have not.
type Unstored struct {
	Calls    []timeline.Call
	Absences []Absence
}

// Absence is a read that did not find a resource.
type Absence struct {
	Ref resource.Ref
	timeline.Sighting
}

// IsEmpty reports whether there is nothing to store.
func (u Unstored) IsEmpty() bool { return len(u.Calls)+len(u.Absences) == 0 }

// FindUnstored returns what a read has added to the stored family's evidence.
// It leaves out the sightings of what exists, since those are stored together with the configuration that was read.
func FindUnstored(stored, read *state.Family) (found Unstored) {
	for _, m := range read.Members {
		known := cmp.Or(stored.Member(m.Ref), &state.Status{}).Evidence
		for _, call := range m.Evidence.Calls {
			if was := known.Call(call.ID); was.ID == "" || was.Outcome != call.Outcome {
				found.Calls = append(found.Calls, call)
			}
		}
		if n := len(m.Evidence.Sightings); n > 0 && m.Evidence.Sightings[n-1].Absent && isLatest(m.Evidence.Sightings[n-1], known) {
			found.Absences = append(found.Absences, Absence{m.Ref, m.Evidence.Sightings[n-1]})
		}
	}
	return found
}

func isLatest(s timeline.Sighting, known timeline.Evidence) bool {
	return len(known.Sightings) == 0 || s.First.After(known.Sightings[len(known.Sightings)-1].Last)
}

// AddUnstored adds the evidence, and derives the timeline again. Report must follow.
func AddUnstored(d *draft.Draft, found Unstored) {
	for _, call := range found.Calls {
		add(d, call)
	}
	for _, absence := range found.Absences {
		// The functions may have stored a later read in the meantime.
		if m := d.Member(absence.Ref); absence.First.After(lastRead(d, m).Began) && isLatest(absence.Sighting, m.Evidence) {
			endRun(d, m)
			m.Evidence.Sightings = append(m.Evidence.Sightings, absence.Sighting)
		}
	}
	Derive(d)
}
