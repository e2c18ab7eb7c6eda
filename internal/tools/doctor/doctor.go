// Package doctor checks that a deployment can read resources, receive audit entries and deliver alerts.
// It covers permissions, log sinks, audit settings, subscriptions, the heartbeat, receivers, and who would be paged.
// It uses the caller's own credentials, and only reads, except for the probe.
package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"golang.org/x/sync/errgroup"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/google/gcp"
	"github.com/holdfast/holdfast/internal/service/clients"
)

// Status is the outcome of a check.
type Status string

// These are the statuses. Unknown means that the check could not be made.
const (
	OK      Status = "ok"
	Warning Status = "warning"
	Unknown Status = "unknown"
	Failed  Status = "failed"
)

// Finding is the result of one check.
type Finding struct {
	// Scope is projects/ID, folders/N or organizations/N.
	Scope  string `json:"scope"`
	Check  string `json:"check"`
	Status Status `json:"status"`
	Detail string `json:"detail"`
	// Fix is quoted for a POSIX shell.
	Fix string `json:"fix,omitempty"`
}

// redeploy is the fix for anything that only Terraform can describe.
const redeploy = "scripts/deploy"

// projectsAtOnce stays well within Resource Manager's read quota.
const projectsAtOnce = 4

func found(status Status, format string, args ...any) Finding {
	return Finding{Status: status, Detail: fmt.Sprintf(format, args...)}
}

func (f Finding) withFix(command string) Finding {
	f.Fix = command
	return f
}

func (f Finding) of(scope, check string) Finding {
	f.Scope, f.Check = scope, check
	return f
}

func gcloud(args ...string) string { return "gcloud " + shellescape.QuoteCommand(args) }

// Examine makes every check. A check that cannot be made does not block the others.
func Examine(ctx context.Context, google *Google, records Records) []Finding {
	home := projectScope(records.Home)
	findings := append([]Finding{records.heartbeat().of(home, "heartbeat")}, records.stored(home)...)
	if records.Fleet.Deployment == nil {
		return append(findings, found(Unknown, "the first tick records what is watched, and nothing else can be checked before it").of(home, "settings"))
	}
	exam := examination{google: google, home: records.Home, Deployment: *records.Fleet.Deployment}
	findings = append(findings, records.receivers(home)...)
	findings = append(findings, records.paging().of(home, "paging"), exam.subscriptions(ctx).of(home, "delivery"))
	if exam.Parent != "" {
		above := google.lineage(ctx, exam.Parent)
		findings = append(findings,
			exam.permissions(ctx, above, []need{{gcp.DiscoveryRole, exam.Parent}}).of(exam.Parent, "permissions"),
			exam.sink(ctx, exam.Parent, audit.SinkFilter()).of(exam.Parent, "sink"))
	}
	// Failures are findings.
	inProjects, _ := gather(records.Projects, projectsAtOnce, func(project string) ([]Finding, error) { return exam.project(ctx, project), nil })
	return Merge(append(findings, inProjects...), exam.dependencies(ctx, records))
}

// gather reads up to atOnce projects at a time, and joins the results in the order of the projects.
func gather[T any](projects []string, atOnce int, read func(project string) ([]T, error)) ([]T, error) {
	perProject := make([][]T, len(projects))
	var group errgroup.Group
	group.SetLimit(atOnce)
	for i, project := range projects {
		group.Go(func() (err error) {
			perProject[i], err = read(project)
			return err
		})
	}
	err := group.Wait()
	return slices.Concat(perProject...), err
}

// Merge inserts each additional finding after the last finding of its scope.
func Merge(findings, more []Finding) []Finding {
	for _, finding := range more {
		at := len(findings)
		for i, other := range findings {
			if other.Scope == finding.Scope {
				at = i + 1
			}
		}
		findings = slices.Insert(findings, at, finding)
	}
	return findings
}

// examination compares what Google says with what the deployment needs.
type examination struct {
	state.Deployment
	google *Google
	home   string
}

func (e examination) project(ctx context.Context, project string) []Finding {
	scope := projectScope(project)
	if e.google.isDeleted(ctx, scope) {
		return []Finding{deletedProject(project).of(scope, "watched")}
	}
	line := e.google.lineage(ctx, scope)
	listed := slices.Contains(e.Projects, project)
	outsideParent := e.Parent == "" || line.complete && !line.includes(e.Parent)
	if !listed && outsideParent {
		return []Finding{found(Failed, "the deployment does not watch it: add it to projects in the Terraform variables").withFix(redeploy).of(scope, "watched")}
	}
	sinkOwner := e.Parent
	if listed {
		sinkOwner = scope
	}
	findings := []Finding{
		e.permissions(ctx, line, e.needs(project, sinkOwner)).of(scope, "permissions"),
		e.deleteRights(ctx, line).of(scope, "no-delete"),
	}
	var sinks []Finding
	if listed {
		sinks = append(sinks, e.sink(ctx, scope, audit.SinkFilter()))
	} else if !line.includes(e.Parent) {
		sinks = append(sinks, found(Unknown, "cannot tell whether it is under %s, whose sink would cover it", e.Parent))
	}
	if above, matters := e.interception(ctx, line, sinkOwner); matters {
		// A correct sink does not help if its entries may be intercepted.
		sinks = append(slices.DeleteFunc(sinks, func(own Finding) bool { return own.Status == OK }), above)
	}
	for _, finding := range sinks {
		findings = append(findings, finding.of(scope, "sink"))
	}
	for _, service := range clients.All {
		if service.DataWrites != nil {
			findings = append(findings, auditLogs(line, service.DataWrites).of(scope, "audit-logs"))
		}
	}
	return findings
}

func projectScope(id string) string { return "projects/" + id }

func isProject(scope string) bool { return strings.HasPrefix(scope, "projects/") }

// policyCommand is one of gcloud's IAM policy commands, such as get-iam-policy, for a project, folder or organisation.
func policyCommand(verb, scope string, args ...string) string {
	kind, id, _ := strings.Cut(scope, "/")
	words := []string{kind, verb, id}
	if kind == "folders" {
		words = append([]string{"resource-manager"}, words...)
	}
	return gcloud(append(words, args...)...)
}

// scopeFlag is --project=ID, --folder=N or --organization=N.
func scopeFlag(scope string) string {
	kind, id, _ := strings.Cut(scope, "/")
	return "--" + strings.TrimSuffix(kind, "s") + "=" + id
}
