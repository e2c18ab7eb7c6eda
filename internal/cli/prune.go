package cli

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"golang.org/x/term"

	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/tools/terminal"
)

// agreePrune returns the stored documents that the input leaves out, once their removal has been agreed to.
func (a *app) agreePrune(ctx context.Context, input []resource.Document, yes bool) (stale []resource.Document, err error) {
	// The question is asked between two connections, so that nobody has to answer within --timeout.
	err = a.connect(ctx, func(ctx context.Context, d deployment) error {
		stored, err := d.Documents(ctx, "")
		sound, faults := soundDocuments(stored)
		for _, fault := range faults {
			a.warnf("%s", fault)
		}
		stale = leftOut(sound, input)
		return err
	})
	if err != nil || len(stale) == 0 {
		return nil, err
	}
	a.notes.Linef("Pruning removes %s, and leaves the resources alone:", terminal.Count(len(stale), "document", "documents"))
	for _, doc := range stale {
		a.notes.Linef("  %s", doc.Subject())
	}
	return stale, a.confirm(yes, "nothing was stored or removed")
}

// confirm asks whether to go on, unless --yes has answered. otherwise is what a refusal means.
func (a *app) confirm(yes bool, otherwise string) error {
	if yes {
		return nil
	}
	if file, ok := a.Stdin.(*os.File); !ok || !term.IsTerminal(int(file.Fd())) {
		return fmt.Errorf("there is no terminal to ask on, so %s: pass --yes to go on", otherwise)
	}
	a.notes.Styledf(terminal.Bold, "Type yes to go on.")
	return readYes(a.Stdin, otherwise)
}

func readYes(answers io.Reader, otherwise string) error {
	answer, _ := bufio.NewReader(answers).ReadString('\n') // No answer is no.
	if answer = strings.TrimSpace(answer); !strings.EqualFold(answer, "yes") {
		return fmt.Errorf("the answer was %q, so %s", answer, otherwise)
	}
	return nil
}

// leftOut keeps to the projects in which the input declares something, so that one team's folder never prunes another's.
// Holds and the Config are never pruned: they are set in emergencies, and losing one would let writes loose.
// Policies belong to no project, so they and their exemptions are pruned only by an input that has a policy.
func leftOut(stored, input []resource.Document) []resource.Document {
	projects, subjects, hasPolicy := map[string]bool{}, map[string]bool{}, false
	for _, doc := range input {
		if subjects[doc.Subject()], hasPolicy = true, hasPolicy || doc.Policy != nil; doc.Desired != nil {
			projects[doc.Target.Project] = true
		}
	}
	return slices.DeleteFunc(stored, func(doc resource.Document) bool {
		inScope := doc.Desired != nil && projects[doc.Target.Project] || doc.IsFleetWide() && hasPolicy
		return !inScope || subjects[doc.Subject()]
	})
}
