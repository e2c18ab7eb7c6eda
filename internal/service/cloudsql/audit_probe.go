package cloudsql

import (
	"cmp"
	"strings"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/resource"
)

// markProbe recognises a probe's entry. It matches only a request for a backup, or a refused call that deletes nothing,
// so a real instance cannot hide a change behind a probe's name.
func markProbe(e *audit.LogEntry, op *audit.Operation) bool {
	asksForBackup := op.Kind == Backup && op.Verb == audit.Create && !op.System
	if !asksForBackup && (!op.Refused() || op.Verb == audit.Delete) {
		return false
	}
	name := op.Root().Name
	switch {
	case strings.HasPrefix(name, audit.ProbePrefix), !asksForBackup:
	case name == "" && op.Name == "":
		// Whoever made this call, its entry tells nothing but that entries arrive.
		name = cmp.Or(e.MentionedProbe(), e.UnnamedProbe())
	case op.Refused():
		name = e.MentionedProbe()
	}
	isProbe := strings.HasPrefix(name, audit.ProbePrefix)
	if isProbe {
		op.Ref = resource.Ref{Kind: Backup, Project: op.Project, Instance: name}
	}
	return isProbe
}
