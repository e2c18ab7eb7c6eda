package audit

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
)

// ProbePrefix starts the name of a probe. A probe asks for a backup of an instance of that name, which does not exist.
// The call is refused, so it needs no permission and changes nothing. Its audit entry takes the same path as a deletion's.
const ProbePrefix = "holdfast-probe-"

// ErrProbe is the ErrIgnored of a probe's entry. The operation is returned beside it.
var ErrProbe = fmt.Errorf("%w: it is a probe", ErrIgnored)

// ProbeName makes a probe's name of random letters and digits.
func ProbeName(random string) string { return ProbePrefix + strings.ToLower(random) }

// unnamedProbe starts the name that is given to a probe whose entry has none.
const unnamedProbe = ProbePrefix + "unnamed-"

var probeName = regexp.MustCompile(ProbePrefix + `[a-z0-9]{26}`)

// MentionedProbe returns a probe's name from anywhere in the entry, or "".
func (e *LogEntry) MentionedProbe() string { return probeName.FindString(e.Root.json.String()) }

// UnnamedProbe makes up a name that only copies of this entry share, since each probe counts once.
func (e *LogEntry) UnnamedProbe() string {
	return Cut(unnamedProbe+cmp.Or(e.Root.Text("insertId"), e.Root.Text("timestamp")), MaxName)
}

// IsUnnamedProbe reports whether UnnamedProbe made the name.
func IsUnnamedProbe(name string) bool { return strings.HasPrefix(name, unnamedProbe) }

// markProbe needs nothing of the entry but its project, since Google does not document how it logs a probe.
func (e *LogEntry) markProbe(op *Operation) bool {
	mark := sourceOf(op.Kind).Probe
	return mark != nil && CheckProject(op.Project) == nil && mark(e, op)
}
