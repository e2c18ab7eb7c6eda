package scan

import (
	"fmt"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/policy"
	"github.com/holdfast/holdfast/internal/tools/terminal"
)

// violations holds a root and these children of it to the policies. It also returns the names of those that select any of them.
func (s Scanner) violations(root cloud.Resource, children []cloud.Resource) (findings []Finding, selecting []string) {
	for _, live := range append([]cloud.Resource{root}, children...) {
		if live.Raw == nil {
			continue
		}
		outcome := s.Policies.Judge(policy.SubjectOf(live.Ref, live.Raw, root.Raw), s.Now)
		for _, p := range outcome.Selected {
			selecting = append(selecting, p.Name)
		}
		for _, v := range outcome.Violations {
			found := finding(Violation, live.Ref, fmt.Sprintf("%s is %s, and must %s", v.Path, terminal.Value(v.Live), v.Must))
			found.Violation = &v
			findings = append(findings, found)
		}
	}
	return findings, selecting
}
