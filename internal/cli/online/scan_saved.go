package online

import (
	"fmt"
	"maps"
	"slices"

	"github.com/holdfast/holdfast/internal/cli/command"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/humantext"
	"github.com/holdfast/holdfast/internal/documents/docfile"
	"github.com/holdfast/holdfast/internal/documents/live"
	"github.com/holdfast/holdfast/internal/service/clients"
	"github.com/holdfast/holdfast/internal/tools/scan"
)

// readSaved reads the descriptions in these files and folders. It also returns what it could not read, and the lists that are incomplete.
func (a *app) readSaved(paths []string, project string) (resources []scan.Saved, unread []scan.Gap) {
	files, unread := listFiles(paths)
	// goesOn has, by list, a file in which that list goes on.
	goesOn, ends := map[string]string{}, map[string]bool{}
	for _, file := range files {
		saved, err := live.ReadMany(file, a.Stdin, project)
		if err != nil {
			unread = append(unread, scan.Gap{What: file, Error: err.Error()})
			continue
		}
		for _, fault := range saved.Faults {
			unread = append(unread, scan.Gap{What: file, Error: fault.Error()})
		}
		if saved.Incomplete {
			unread = append(unread, scan.Gap{What: file, Error: file + " has a list that says it may be incomplete: save it again"})
		}
		for _, page := range saved.Pages {
			if page.IsLast {
				// An empty page may belong to any list.
				ends[page.List], ends[""] = true, true
			} else {
				goesOn[page.List] = file
			}
		}
		if saved.Skipped > 0 {
			a.Notes.Linef("%s: %s of other types, or of deletions, skipped.", file, humantext.Count(saved.Skipped, "record", "records"))
		}
		resources = append(resources, command.Each(saved.Resources, func(one live.Described) scan.Saved {
			return scan.Saved{Ref: one.Ref, Decode: func() cloud.Resource { return clients.Saved(one.Ref, one.Fields()) }}
		})...)
	}
	for _, list := range slices.Sorted(maps.Keys(goesOn)) {
		if file := goesOn[list]; ends[list] {
			// A page does not say which page it follows.
			a.Warnf("%s has a list that goes on in another page: check that every page is given", file)
		} else {
			unread = append(unread, scan.Gap{What: file, Error: file + " has a list that goes on, and no file has its last page: save every page or, if the last is empty, remove this nextPageToken"})
		}
	}
	return resources, unread
}

func listFiles(paths []string) (files []string, unread []scan.Gap) {
	unread = []scan.Gap{}
	for _, path := range paths {
		found, err := docfile.List(path, func(string) bool { return true })
		if err == nil && len(found) == 0 {
			err = fmt.Errorf("%s has no files", path)
		}
		if err != nil {
			unread = append(unread, scan.Gap{What: path, Error: err.Error()})
		}
		files = append(files, found...)
	}
	return files, unread
}
