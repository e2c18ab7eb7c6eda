package doctor

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
	resourcemanager "google.golang.org/api/cloudresourcemanager/v3"
	"google.golang.org/api/logging/v2"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/google/gcp"
)

// addDataWrite is a jq program that keeps the rest of the policy, its etag included.
const addDataWrite = `.auditConfigs //= [] | if any(.auditConfigs[]; .service == $s) ` +
	`then (.auditConfigs[] | select(.service == $s)).auditLogConfigs += [{logType: "DATA_WRITE"}] ` +
	`else .auditConfigs += [{service: $s, auditLogConfigs: [{logType: "DATA_WRITE"}]}] end`

// auditLogs checks that a service's DATA_WRITE logs are on. Settings and exemptions are both inherited from every level.
func auditLogs(line lineage, logs *gcp.DataWrites) Finding {
	var from string
	var exempt []string
	for _, level := range line.levels {
		for _, config := range level.AuditConfigs {
			for _, log := range config.AuditLogConfigs {
				if log.LogType == "DATA_WRITE" && (config.Service == logs.Service || config.Service == "allServices") {
					from, exempt = level.scope, append(exempt, log.ExemptedMembers...)
				}
			}
		}
	}
	switch scope := line.scopes[0]; {
	case len(exempt) > 0:
		slices.Sort(exempt)
		return found(Warning, "DATA_WRITE logs are on, but %s deleted by %s leave no entry", logs.Plural, strings.Join(slices.Compact(exempt), ", "))
	case from != "":
		return found(OK, "DATA_WRITE logs for %s are on, set in %s", logs.Title, from)
	case line.readErr != nil:
		return found(Unknown, "DATA_WRITE logs for %s are on in no policy that could be read: %v", logs.Title, line.readErr)
	default:
		return found(Failed, "DATA_WRITE logs for %s are off, so a deleted %s is missed for up to a day", logs.Title, logs.Singular).
			withFix(policyCommand("get-iam-policy", scope, "--format=json") + " | " +
				shellescape.QuoteCommand([]string{"jq", "--arg", "s", logs.Service, addDataWrite}) + " | " +
				policyCommand("set-iam-policy", scope, "/dev/stdin"))
	}
}

func (e examination) topic() string { return "projects/" + e.home + "/topics/" + e.AuditTopic }

func (e examination) destination() string { return "pubsub.googleapis.com/" + e.topic() }

// sink checks that the audit entries under owner that match the filter reach the functions' topic.
func (e examination) sink(ctx context.Context, owner, filter string) Finding {
	sink, err := e.google.sink(ctx, owner+"/sinks/"+e.Sink)
	switch {
	case cloud.FaultOf(err) == cloud.NotFound:
		args := []string{"logging", "sinks", "create", e.Sink, e.destination(), scopeFlag(owner), "--log-filter=" + oneLine(filter)}
		if !isProject(owner) {
			args = append(args, "--include-children")
		}
		return found(Failed, "there is no sink named %s, so deletions are found only by the hourly sweep", e.Sink).withFix(gcloud(args...))
	case err != nil:
		return found(Unknown, "%v", err)
	}
	if faults, args := e.sinkFaults(owner, filter, sink); len(faults) > 0 {
		return found(Failed, "the sink %s %s", e.Sink, strings.Join(faults, ", and ")).
			withFix(gcloud(slices.Concat([]string{"logging", "sinks", "update", e.Sink}, args, []string{scopeFlag(owner)})...))
	}
	return e.sinkWriter(ctx, sink.WriterIdentity)
}

// sinkFaults returns what is wrong, and the arguments of an update that fixes the sink.
func (e examination) sinkFaults(owner, filter string, sink *logging.LogSink) (faults, args []string) {
	check := func(wrong bool, fault, arg string) {
		if wrong {
			faults, args = append(faults, fault), append(args, arg)
		}
	}
	excludes := slices.ContainsFunc(sink.Exclusions, func(exclusion *logging.LogExclusion) bool { return !exclusion.Disabled })
	check(sink.Destination != e.destination(), "sends to "+sink.Destination, e.destination())
	check(sink.Disabled, "is disabled", "--no-disabled")
	check(oneLine(sink.Filter) != oneLine(filter), "has another filter than this version's", "--log-filter="+oneLine(filter))
	check(excludes, "excludes some entries", "--clear-exclusions")
	check(!isProject(owner) && !sink.IncludeChildren, "leaves out the projects under it", "--include-children")
	return faults, args
}

func oneLine(filter string) string { return strings.Join(strings.Fields(filter), " ") }

func (e examination) sinkWriter(ctx context.Context, writer string) Finding {
	if writer == "" {
		return found(Unknown, "the sink %s names no writer, so its right to publish cannot be checked", e.Sink)
	}
	policy, err := e.google.topicPolicy(ctx, e.topic())
	if cloud.FaultOf(err) == cloud.NotFound {
		return found(Failed, "the sink's topic %s does not exist", e.topic()).withFix(redeploy)
	}
	onTopic, home := level{e.topic(), gcp.Typed[resourcemanager.Policy](policy)}, e.google.lineage(ctx, projectScope(e.home))
	grants, roleErr := e.google.grants(ctx, append(home.levels, onTopic), writer)
	absent, conditional := missing(grants, []string{"pubsub.topics.publish"})
	// The deployment makes this grant on the topic, so an unread ancestor cannot explain its absence.
	switch readErr := cmp.Or(err, roleErr); {
	case len(conditional) > 0:
		return found(Unknown, "the sink's writer %s may publish only under a condition", writer)
	case len(absent) == 0:
		return found(OK, "the sink %s sends audit entries to %s", e.Sink, e.topic())
	case readErr != nil:
		return found(Unknown, "the sink is in order, but its writer may be unable to publish: %v", readErr)
	}
	return found(Failed, "the sink's writer %s may not publish to %s", writer, e.topic()).withFix(
		gcloud("pubsub", "topics", "add-iam-policy-binding", e.topic(), "--member="+writer, "--role=roles/pubsub.publisher"))
}

// interception checks that no sink higher up keeps the project's entries from the deployment's sink, which is in sinkOwner.
// Filters are not compared: any such sink may match. It reports false if there is no finding.
func (e examination) interception(ctx context.Context, line lineage, sinkOwner string) (Finding, bool) {
	sinks, err := e.google.interceptingSinks(ctx, line.scopes[0])
	if err != nil {
		return found(Unknown, "%v", err), true
	}
	// A sink withholds entries only from the sinks below it.
	harmless := line.scopes[:slices.Index(line.scopes, sinkOwner)+1]
	i := slices.IndexFunc(sinks, func(sink *logging.LogSink) bool {
		return sink.InterceptChildren && !sink.Disabled && !slices.Contains(harmless, ownerOf(sink))
	})
	if i < 0 {
		return Finding{}, false
	}
	const harm = "intercepts the entries that it matches, so they never reach Holdfast's sink"
	if owner := ownerOf(sinks[i]); owner != "" {
		return found(Failed, "the sink %s %s: set parent to %s in the Terraform variables, or have it pass them on", sinks[i].ResourceName, harm, owner).
			withFix(gcloud("logging", "sinks", "update", sinks[i].Name, "--no-intercept-children", scopeFlag(owner))), true
	}
	return found(Failed, "the sink %s, above the project, %s", sinks[i].Name, harm).
		withFix(gcloud("logging", "sinks", "list", "--sink-filter="+ancestors, scopeFlag(line.scopes[0]))), true
}

func ownerOf(sink *logging.LogSink) string {
	owner, _, _ := strings.Cut(sink.ResourceName, "/sinks/")
	return owner
}
