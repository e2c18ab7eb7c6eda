package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/importance"
	"github.com/holdfast/holdfast/internal/core/resource"
)

// Total counts the rows that have one thing wrong, or unchecked.
type Total struct {
	Count int
	What  string
	Tone  Tone
}

// concerns are what may be wrong with a row, or unchecked, the worst first.
var concerns = []struct {
	what    string
	tone    Tone
	applies func(Row) bool
}{
	{"would leave nothing if deleted", Bad, func(row Row) bool { return row.Route == cloud.NoRoute }},
	{"with deletion protection off", Bad, func(row Row) bool { return row.Protection().Tone == Bad }},
	{"open to the internet", Bad, func(row Row) bool { return row.Exposure().Tone == Bad }},
	{"failed the last drill", Bad, func(row Row) bool { return row.Drill().Tone == Bad }},
	{"in violation of a policy", Bad, func(row Row) bool { return row.Breaches() > 0 }},
	{"with backups not checked", Unchecked, func(row Row) bool { return row.backupsUnread || row.Route == cloud.Vault }},
	{"with no drill on record", Unchecked, func(row Row) bool { return row.Drill().Tone == Unchecked }},
	{"with rules not checked", Unchecked, func(row Row) bool { return row.rulesUnread || len(row.Policies) == 0 }},
}

// Totals sum the rows up.
func (r Report) Totals() (totals []Total) {
	for _, concern := range concerns {
		total := Total{What: concern.what, Count: count(r.Rows, concern.applies)}
		if total.Count > 0 {
			total.Tone = concern.tone
		}
		totals = append(totals, total)
	}
	return totals
}

func count[T any](items []T, matches func(T) bool) (n int) {
	for _, item := range items {
		if matches(item) {
			n++
		}
	}
	return n
}

// SortWorstFirst puts first the rows that could not be recovered, then those with the most findings, and then the most important.
func (r Report) SortWorstFirst() {
	ranks := map[resource.Ref][]int{}
	for _, row := range r.Rows {
		unrecoverable, found := 0, map[Tone]int{}
		if row.Recovery().Tone == Bad {
			unrecoverable = 1
		}
		for _, concern := range concerns {
			if concern.applies(row) {
				found[concern.tone]++
			}
		}
		critical := 0
		if row.Importance == importance.Critical {
			critical = 1
		}
		ranks[row.Ref] = []int{unrecoverable, found[Bad], critical, found[Unchecked]}
	}
	slices.SortStableFunc(r.Rows, func(a, b Row) int {
		return cmp.Or(slices.Compare(ranks[b.Ref], ranks[a.Ref]), strings.Compare(a.Resource, b.Resource))
	})
}
