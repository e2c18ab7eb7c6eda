package live

import (
	"fmt"
	"strings"
	"testing"

	"github.com/holdfast/holdfast/internal/core/resource"
)

func TestAFileOfManyDescriptionsIsReadOrRefusedByALimit(t *testing.T) {
	const start = `{"kind":"sql#instance","project":"acme","name":"a","settings":{}`
	const link = `"selfLink":"/projects/acme/locations/l/clusters/c"`
	one, with := start+"}", func(value string) string { return start + `,"x":` + value + "}" }
	// These make a file longer than any that is parsed whole.
	text := strings.Repeat("x", resource.MaxFileSize/4)
	long, longYAML := strings.Repeat(with(`"`+text+`"`)+",", 5), strings.Repeat("---\n"+with(`"`+text+`"`)+"\n", 5)
	aliases := "---\n" + with(`[&a "`+text[:1<<20]+`"`+strings.Repeat(",*a", 10)+"]") + "\n"
	for name, test := range map[string]struct{ text, want string }{
		"a long array":                 {"[" + long + one + "]", "6 resources"},
		"a long reply":                 {`{"items":[` + long + one + `],"nextPageToken":"x"}`, "6 resources, and a next page"},
		"long YAML":                    {longYAML, "5 resources"},
		"a reply of assets":            {`{"assets":[{"assetType":"other"}],"readTime":"x"}`, "0 resources"},
		"pools before the name":        {`{"clusters":[{"nodePools":[{"name":"p"}],"name":"c",` + link + `}],"missingZones":["z"]}`, "1 resources, incomplete"},
		"a trailing comma":             {"[" + one + ",]", "1 resources"},
		"a byte order mark":            {"\uFEFF" + one + "\r\n" + one, "2 resources"},
		"a short file, cut":            {"[" + one + ",\n" + start, "standard input:2: is not valid JSON"},
		"a long file, cut":             {"[" + long + one, "is cut short"},
		"a fault in a later part":      {"---\n" + one + "\n---\na: 1\na: 2\n", "standard input:5: a: is given twice"},
		"one huge entry":               {with(`"` + strings.Repeat(text, 5) + `"`), "an entry that is larger than the limit of 16 MiB"},
		"one huge YAML document":       {"x: " + strings.Repeat(text, 5), "larger than the limit of 16 MiB"},
		"an entry of tiny values":      {with("[" + strings.Repeat("0,", maxValues) + "0]"), "limit of 125000 values"},
		"YAML of tiny values":          {"x: [" + strings.Repeat("a,", maxValues) + "a]", "limit of 125000 values in one YAML document"},
		"a fault early in a long file": {"[" + one + long + one + "]", "is not valid JSON after byte"},
		"a deep entry":                 {with(strings.Repeat("[", 70) + strings.Repeat("]", 70)), "limit of 64 levels"},
		"deep lists":                   {strings.Repeat("[", 400) + strings.Repeat("]", 400), "limit of 300 levels"},
		"aliases in each document":     {strings.Repeat(aliases, 3), "aliases that expand it past the limit"},
	} {
		saved, err := ReadMany("-", strings.NewReader(test.text), "")
		got := fmt.Sprint(len(saved.Resources), " resources")
		if len(saved.Pages) > 0 && !saved.Pages[0].IsLast {
			got += ", and a next page"
		}
		if saved.Incomplete {
			got += ", incomplete"
		}
		if err == nil && got != test.want || err != nil && !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s: got %s and %.200v, want %q", name, got, err, test.want)
		}
	}
}

func TestTheEntriesOfAFileAreLimited(t *testing.T) {
	for want, saved := range map[string]Saved{"1000000 entries": {entries: maxEntries}, "100000 resources": {Resources: make([]Described, maxResources)}} {
		if err := saved.add("f", "acme", map[string]any{"kind": "sql#instance", "name": "a"}); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want the limit of %s", err, want)
		}
	}
}
