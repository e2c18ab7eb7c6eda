package scan

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/decide/backup"
	"github.com/holdfast/holdfast/internal/core/policy"
	"github.com/holdfast/holdfast/internal/core/recovery"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/notify"
	"github.com/holdfast/holdfast/internal/tools/replay"
	"github.com/holdfast/holdfast/internal/tools/terminal"
)

// Type says what a finding is about.
type Type string

// These are the types of finding.
const (
	Unhealthy      Type = "unhealthy"
	Exposed        Type = "exposed"
	Unprotected    Type = "unprotected"
	BackupsOff     Type = "backups-off"
	BackupOverdue  Type = "backup-overdue"
	Unrecoverable  Type = "unrecoverable"
	Churn          Type = "churn"
	DependencyLost Type = "dependency-lost"
	Violation      Type = "violation"
)

// churnReportedFor is how long after its last write a pattern is still reported.
const churnReportedFor = 7 * 24 * time.Hour

// Finding is something about one resource that its owner would want to know.
type Finding struct {
	Type Type `json:"type"`
	resource.Ref
	Resource  string   `json:"resource"`
	Summary   string   `json:"summary"`
	Principal string   `json:"principal,omitempty"`
	Advice    []string `json:"advice,omitempty"`
	// Command is one way to fix the problem.
	Command    string            `json:"command,omitempty"`
	Dependency *state.Dependency `json:"dependency,omitempty"`
	*policy.Violation
}

func finding(kind Type, ref resource.Ref, summary string) Finding {
	return Finding{Type: kind, Ref: ref, Resource: terminal.Name(ref), Summary: summary}
}

func (s Scanner) examine(ctx context.Context, root cloud.Resource) (findings []Finding, gaps []Gap) {
	findings = listed(root)
	service, ref := s.Services[root.Ref.Kind], root.Ref
	if service == nil {
		if recovery.BySettings(root.Retention) == cloud.NoRoute {
			findings = append(findings, unrecoverable(root))
		}
		return findings, nil
	}
	var backups []cloud.Backup
	var err error
	if root.BackupStart != "" || recovery.NeedsBackups(root.Retention) {
		backups, err = cloud.Backups(ctx, service, ref)
	}
	if err != nil {
		gaps = append(gaps, Gap{ref.Project, "the backups of " + ref.String(), err.Error()})
	} else if root.BackupStart != "" {
		findings = append(findings, overdue(root, backups, s.Now)...)
	}
	canPredict := err == nil || !recovery.NeedsBackups(root.Retention)
	if canPredict && recovery.Predict(root, backups, s.Now).Route == cloud.NoRoute {
		findings = append(findings, unrecoverable(root))
	}
	operations, err := cloud.Operations(ctx, service, ref)
	if err != nil {
		gaps = append(gaps, Gap{ref.Project, "the operations on " + ref.String(), err.Error()})
	}
	return append(findings, churned(operations, s.Now)...), gaps
}

func unrecoverable(root cloud.Resource) Finding {
	found := finding(Unrecoverable, root.Ref, "a deletion would leave no backup")
	advice, command := cloud.BackupsOf(root.Ref.Kind).Remedy(root.Ref, root.Retention)
	found.Advice, found.Command = []string{advice}, command
	return found
}

// listed returns the findings that need no call beyond the list.
func listed(root cloud.Resource) (findings []Finding) {
	for _, live := range append([]cloud.Resource{root}, root.Children...) {
		if live.Phase == cloud.Unhealthy {
			findings = append(findings, finding(Unhealthy, live.Ref, cmp.Or(live.Message, "Google reports it as failed")))
		}
	}
	for _, exposure := range root.Ref.DiffTarget().Exposures(root.Raw) {
		findings = append(findings, finding(Exposed, root.Ref, exposure.Moves[0].Path+" admits the internet"))
	}
	if root.Protectable && !root.Protected {
		findings = append(findings, finding(Unprotected, root.Ref, "deletion protection is off"))
	}
	if kept := root.Retention; kept != nil && kept.Daily == 0 && !kept.Vault {
		findings = append(findings, finding(BackupsOff, root.Ref, "daily backups are off"))
	}
	return findings
}

func overdue(root cloud.Resource, backups []cloud.Backup, now time.Time) []Finding {
	since, summary := root.CreateTime, "backups are on, and no recent one has succeeded"
	for _, run := range backups {
		if run.Outcome == audit.Succeeded && run.Time.After(since) {
			since, summary = run.Time, "no backup has succeeded since "+terminal.Time(run.Time)
		}
	}
	if now.Sub(since) < backup.MissedAfter {
		return nil
	}
	return []Finding{finding(BackupOverdue, root.Ref, summary)}
}

func churned(operations []audit.Operation, now time.Time) (findings []Finding) {
	for _, pattern := range replay.ListedChurn(operations) {
		if now.Sub(pattern.Last) > churnReportedFor {
			continue
		}
		content := notify.Describe(pattern.Alert())
		found := finding(Churn, pattern.Ref.Root(), fmt.Sprintf("%s; the latest at %s", content.Summary, terminal.Time(pattern.Last)))
		found.Principal, found.Advice = content.Principal, []string{content.Impact + " " + content.Next}
		findings = append(findings, found)
	}
	return findings
}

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
