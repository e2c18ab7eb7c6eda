package ui

import (
	"cmp"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/core/state"
)

// differsFacet finds whatever is not as a document or policy asks, under either of the words that people use for that.
const differsFacet = "differs drifted"

// differingStates say why a difference has not been repaired. One filter stands for them all.
var differingStates = []state.State{state.Parked, state.Blocked, state.Waiting, state.Drifted}

func stateFacet(in state.State) string {
	if in == state.Missing || slices.Contains(differingStates, in) {
		return wordSet(differsFacet, string(in))
	}
	return string(in)
}

func (m *member) stateFacet() string {
	words := stateFacet(state.State(m.summary.Word))
	if m.summary.Word == reused {
		words = wordSet(stateFacet(m.status.State), string(state.Deleted))
	}
	if m.differs() {
		return wordSet(words, differsFacet)
	}
	return words
}

// chip is a choice of the filter by state, with the number of resources that it finds.
type chip struct {
	summary
	Count int
}

// chips counts the resources by state. The first chip finds them all.
type chips []chip

// add counts n resources with this summary and state facet.
func (c *chips) add(s summary, facet string, n int) {
	c.count(summary{}, n)
	if hasWord(facet, "differs") {
		c.count(summary{Word: "differs", Tone: warn}, n)
	}
	for _, word := range strings.Fields(facet) {
		switch {
		case word == "differs", slices.Contains(differingStates, state.State(word)):
		case word == s.Word:
			c.count(s, n)
		default:
			c.count(stateSummary(state.State(word), ""), n)
		}
	}
}

func (c *chips) count(s summary, n int) {
	i := slices.IndexFunc(*c, func(known chip) bool { return known.Word == s.Word })
	if i < 0 {
		i, *c = len(*c), append(*c, chip{summary: s})
	}
	(*c)[i].Count += n
}

// settle orders the chips by attention, and makes sure of one for the chosen state, which has found this many.
func (c *chips) settle(chosen string, found int) {
	c.count(summary{}, 0)
	if !slices.ContainsFunc(*c, func(known chip) bool { return known.Word == chosen }) {
		c.count(summary{Word: chosen, Tone: calm}, found)
	}
	slices.SortStableFunc(*c, func(a, b chip) int { return cmp.Or(trueFirst(a.Word == "", b.Word == ""), cmp.Compare(a.Tone, b.Tone)) })
}
