package online

import (
	"fmt"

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
	var goOn []string
	hasLastPage := false
	for _, file := range files {
		saved, err := live.ReadMany(file, a.Stdin, project)
		if err != nil {
			unread = append(unread, scan.Gap{What: file, Error: err.Error()})
			continue
		}
		if saved.Unanswered {
			unread = append(unread, scan.Gap{What: file, Error: file + " lacks locations that did not answer: save the list again"})
		}
		if saved.NextPage {
			goOn = append(goOn, file)
		}
		hasLastPage = hasLastPage || saved.LastPage
		if saved.Skipped > 0 {
			a.Notes.Linef("%s: %s of other types, or of deletions, skipped.", file, humantext.Count(saved.Skipped, "record", "records"))
		}
		resources = append(resources, command.Each(saved.Resources, func(one live.Described) scan.Saved {
			return scan.Saved{Ref: one.Ref, Decode: func() cloud.Resource { return clients.Saved(one.Ref, one.Fields()) }}
		})...)
	}
	if len(goOn) > 0 && hasLastPage {
		// A page does not say which page it follows.
		a.Warnf("%s has a list that goes on in another page: check that every page is given", goOn[0])
	} else if len(goOn) > 0 {
		unread = append(unread, scan.Gap{What: goOn[0], Error: goOn[0] + " has a list that goes on, and no file has its last page: save every page"})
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
