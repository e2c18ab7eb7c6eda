package ui

import (
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// facets are the words by which the filters find something, with spaces between them. Words has those that the page does not show.
type facets struct{ State, Project, Kind, Words string }

// wordSet returns the distinct words of the texts, in order.
func wordSet(texts ...string) string {
	all := strings.Fields(strings.Join(texts, " "))
	slices.Sort(all)
	return strings.Join(slices.Compact(all), " ")
}

// hasWord is true of any words if no word is wanted.
func hasWord(words, wanted string) bool {
	return wanted == "" || slices.Contains(strings.Fields(words), wanted)
}

// filter is a search of a fleet that is too large for the page's script to filter. The zero filter keeps everything.
type filter struct {
	Text, State, Project, Kind string
	// More is how many rows to list beyond the usual number.
	More int
}

// moreRows is how many rows "Show more" adds, and mostRows is where it stops.
const moreRows, mostRows = 1000, 1_000_000

func filterFor(query url.Values) filter {
	more, _ := strconv.Atoi(query.Get("more")) // Anything but a number asks for no more.
	return filter{strings.TrimSpace(query.Get("text")), query.Get("state"), query.Get("project"), query.Get("kind"), min(max(more, 0), mostRows)}
}

// keeps reports whether something with these facets and visible texts fits the search.
func (f filter) keeps(has facets, texts ...string) bool {
	if !hasWord(has.State, f.State) || !hasWord(has.Project, f.Project) || !hasWord(has.Kind, f.Kind) {
		return false
	}
	text := strings.ToLower(strings.Join(append(texts, has.Words), " "))
	return !slices.ContainsFunc(strings.Fields(strings.ToLower(f.Text)), func(word string) bool { return !strings.Contains(text, word) })
}

// more is the control under a list that has left items out. Link is empty if the page's script shows them.
type more struct {
	Link string
	Left int
}

// More offers the same search with more rows.
func (v overview) More(left int) more {
	if !v.Large {
		return more{}
	}
	f := v.Filter
	return more{linkWith(nil, "text", f.Text, "state", f.State, "project", f.Project, "kind", f.Kind, "more", strconv.Itoa(f.More+moreRows)), left}
}

// linkWith returns the address of the query after setting each name to the value that follows it. Empty values are left out.
func linkWith(query url.Values, namesAndValues ...string) string {
	changed := url.Values{}
	for name := range query {
		changed.Set(name, query.Get(name))
	}
	for pair := range slices.Chunk(namesAndValues, 2) {
		changed.Set(pair[0], pair[1])
	}
	maps.DeleteFunc(changed, func(name string, _ []string) bool { return changed.Get(name) == "" })
	return "/?" + changed.Encode()
}

// listing is the first items of a list, and how many the whole list has.
type listing[T any] struct {
	Items []T
	Total int
}

func (l *listing[T]) keepFirst(n int) { l.Items = l.Items[:min(len(l.Items), n)] }

func (l *listing[T]) add(item T) { l.Items, l.Total = append(l.Items, item), l.Total+1 }

// Left counts the items that are not listed.
func (l listing[T]) Left() int { return l.Total - len(l.Items) }
