package scan

import (
	"fmt"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/policy"
	"github.com/holdfast/holdfast/internal/tools/terminal"
)

// checkPolicies adds to the report the violations of these members of root's family, and the policies that select them.
func (s Scanner) checkPolicies(report *Report, root cloud.Resource, members ...cloud.Resource) {
	for _, live := range members {
		if live.Raw == nil {
			continue
		}
		outcome := s.Policies.Evaluate(policy.SubjectOf(live.Ref, live.Raw, root.Raw), s.Now)
		for _, p := range outcome.Selected {
			report.Selecting[p.Name] = true
		}
		for _, v := range outcome.Violations {
			found := finding(Violation, live.Ref, fmt.Sprintf("%s is %s, and must %s", v.Path, terminal.Value(v.Live), v.Must))
			found.Violation = &v
			report.Findings = append(report.Findings, found)
		}
	}
}
