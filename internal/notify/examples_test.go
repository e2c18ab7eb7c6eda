package notify

import (
	"errors"
	"time"

	"github.com/holdfast/holdfast/internal/core/alert"
	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/importance"
	"github.com/holdfast/holdfast/internal/core/policy"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/service/cloudsql"
	"github.com/holdfast/holdfast/internal/service/gke"
	"github.com/holdfast/holdfast/internal/service/kms"
)

var (
	orders = resource.Ref{Kind: cloudsql.Instance, Project: "acme-prod", Name: "orders"}
	shop   = orders.Child(cloudsql.Database, "shop")
	bob    = audit.Actor{Principal: "bob@example.com"}
	ci     = audit.Actor{Principal: "ci@acme.iam.gserviceaccount.com"}
	week   = noon.Add(7 * state.Day)
)

const backup = "projects/acme-prod/backups/7f3a"

func example(kind state.AlertType, severity state.Severity, ref resource.Ref, actor audit.Actor, finding alert.Finding) alert.Alert {
	return alert.Alert{Key: alert.Key(kind, "KEY"), Type: kind, Severity: severity, Ref: ref, Actor: actor, Finding: finding}
}

// examples has every finding, and the main forms of each.
func examples() []alert.Alert {
	return append(append(lossExamples(), changeExamples()...), ownExamples()...)
}

func lossExamples() []alert.Alert {
	deleted := func(ref resource.Ref, finding alert.Deleted) alert.Alert {
		finding.Operation = audit.Operation{ID: "op-1", Ref: ref, Time: noon}
		return example(state.UnexpectedDeletion, state.Critical, ref, bob, finding)
	}
	fromBackup := &cloud.Recovery{Route: cloud.FromBackup, Backup: backup, RestoresTo: noon.Add(-10 * time.Hour), Until: week, Target: orders.String() + "-restored"}
	clone := &cloud.Recovery{Route: cloud.PointInTime, RestoresTo: noon.Add(-time.Second), Until: week, Target: fromBackup.Target}
	members := state.MassMembers{Count: 12, Whole: 12, Since: noon, Last: noon.Add(3 * time.Minute), Resources: []string{"sql/acme-prod/a", "sql/acme-prod/b", "sql/acme-prod/c"}}
	tidied := state.MassMembers{Count: 3, Whole: 3, Tidied: 3, Since: noon, Last: members.Last, Resources: members.Resources}
	losses := &state.Losses{Restorable: 10, Lost: 2, Deadline: week, Nearest: "sql/acme-prod/a", LostNames: members.Resources[1:], SupportDeadline: noon.Add(4 * state.Day)}
	key := cloud.Condition{
		Need:  cloud.Need{Kind: kms.KeyVersion, Name: "projects/acme-keys/locations/eu/keyRings/sql/cryptoKeys/orders/cryptoKeyVersions/1"},
		State: "DESTROY_SCHEDULED", Lost: true, Since: noon, Deadline: week,
	}
	project, affected := resource.ProjectRef("acme-prod"), state.Impact{Affects: []string{orders.String()}}
	return []alert.Alert{
		deleted(orders, alert.Deleted{Complete: true, Recovery: fromBackup, Children: []string{shop.String()}, HasConfig: true}),
		deleted(orders, alert.Deleted{PrecedingEvents: []state.Event{{At: noon.Add(-time.Minute), What: "deletion protection was switched off", By: bob.Principal}}}),
		deleted(orders, alert.Deleted{Complete: true, Recovery: &cloud.Recovery{Route: cloud.NoRoute, Deadline: noon.Add(4 * state.Day)}}),
		deleted(shop, alert.Deleted{Complete: true, Recovery: clone}),
		deleted(orders.Child(cloudsql.Database, ""), alert.Deleted{Complete: true, Recovery: clone}),
		deleted(orders.Child(cloudsql.User, "app"), alert.Deleted{Complete: true, Recovery: &cloud.Recovery{Route: cloud.Rebuild}}),
		deleted(orders.Child(cloudsql.Backup, "1700"), alert.Deleted{Complete: true}),
		deleted(resource.Ref{Kind: gke.Cluster, Project: "acme-prod", Location: "europe-west1", Name: "apps"}, alert.Deleted{Complete: true, Recovery: &cloud.Recovery{Route: cloud.Rebuild}}),
		example(state.MassDeletion, state.Critical, project, ci, alert.MassDeletion{MassMembers: members, Losses: losses, Stopped: true}),
		example(state.MassDeletion, state.Critical, project, ci, alert.MassDeletion{MassMembers: members, Losses: &state.Losses{Restorable: 4, Unknown: 8, Deadline: week, Nearest: losses.Nearest}}),
		example(state.MassDeletion, state.Critical, project, bob, alert.MassDeletion{MassMembers: state.MassMembers{Unprotected: 3, Since: noon, Resources: members.Resources}}),
		example(state.MassDeletion, state.Warning, project, ci, alert.MassDeletion{MassMembers: tidied, Losses: &state.Losses{}, Stopped: true}),
		example(state.MassDeletion, state.Critical, project, bob, alert.ProjectDeleted{Time: noon}),
		example(state.DependencyLost, state.Critical, project, bob, alert.DependencyLost{Condition: key, Impact: affected}),
		example(state.DependencyLost, state.Critical, project, bob, alert.DependencyLost{Condition: key, Impact: affected, Passed: true}),
		example(state.DependencyLost, state.Critical, project, bob, alert.DependencyLost{Condition: key, Impact: affected, Restored: true}),
		example(state.Restored, state.Critical, orders, bob, alert.Suspended{
			At: noon, Overwritten: true, Backup: orders.String() + "/backups/1700", DataAsOf: noon.Add(-58 * time.Hour), Recovery: fromBackup,
		}),
		example(state.Restored, state.Warning, orders, bob, alert.Suspended{At: noon, FormerPrimary: "sql/acme-prod/main"}),
		example(state.AttemptedDeletion, state.Warning, orders, ci, alert.DeletionAttempted{
			Op: audit.Operation{Time: noon, Outcome: audit.Failed, Error: "The instance is protected."}, Attempts: state.Attempts{Count: 1},
		}),
		example(state.BackupMissed, state.Warning, orders, audit.Actor{}, alert.BackupMissed{
			Since: noon, WindowOpened: noon.Add(state.Day), Operations: []audit.Operation{{Time: noon.Add(25 * time.Hour), Method: "instances.update", Actor: ci}},
		}),
		example(state.DrillFailed, state.Warning, orders, audit.Actor{}, alert.DrillFailed{Started: noon, Error: "the copy lacks the database shop", Backup: backup, RestoresTo: fromBackup.RestoresTo}),
		example(state.DrillLeftover, state.Warning, resource.Ref{Kind: cloudsql.Instance, Project: "acme-drills", Name: "drill-1"}, audit.Actor{}, alert.DrillLeftover{Source: orders, Started: noon}),
	}
}

func changeExamples() []alert.Alert {
	warning := func(kind state.AlertType, actor audit.Actor, finding alert.Finding) alert.Alert {
		return example(kind, state.Warning, orders, actor, finding)
	}
	onPolicy := func(kind state.AlertType, severity state.Severity, finding alert.Finding) alert.Alert {
		return example(kind, severity, resource.Ref{Kind: resource.KindPolicy, Name: "prod"}, audit.Actor{}, finding)
	}
	var nobody audit.Actor
	tier := alert.Field{Path: "settings.tier", Live: "db-g1-small", Desired: "db-custom-2-7680"}
	waiting, refused := tier, tier
	waiting.Note, refused.Note = "the grace period ends at 2027-01-04 12:15:00 UTC", "Google refused it: the quota is exceeded."
	opening := diff.Weakening{Safeguard: "internet", Moves: []diff.Move{{Path: "settings.ipConfiguration.authorizedNetworks", After: []string{"0.0.0.0/0"}}}}
	rule := policy.Violation{Rule: "backups", Path: "settings.backupConfiguration.enabled", Live: false, Must: "be true"}
	const problem = "spec.settings.teir is not a field. Did you mean tier?"
	return []alert.Alert{
		warning(state.ProtectionRemoved, bob, alert.ProtectionRemoved{At: noon}),
		example(state.RiskyChange, state.Critical, orders, bob, alert.RiskyChange{{Weakening: opening, Actor: bob, At: noon}}),
		warning(state.PolicyViolation, bob, alert.Violated{Policy: "prod", Rules: []alert.BrokenRule{{Violation: rule, Repairing: true}}}),
		onPolicy(state.PolicyViolation, state.Info, alert.PolicySummary{Tally: policy.Tally{Selected: 40, Breaking: 1, ByRule: map[string]int{"backups": 1}, Examples: []string{orders.String()}}}),
		warning(state.GuardChanged, bob, alert.MonitoringReduced{
			Kind: resource.KindHold, At: noon, Until: week, Hold: &resource.Hold{Resource: orders, Until: week, Deletion: true},
			Reductions: []string{"sql/acme-prod/orders is expected to be deleted by anyone, and held, until 2027-01-11 12:00:00 UTC"},
		}),
		example(state.GuardChanged, state.Warning, resource.Ref{Kind: resource.KindConfig}, bob, alert.MonitoringReduced{Kind: resource.KindConfig, At: noon, Reductions: []string{"ephemeral now has sql/*/*"}}),
		warning(state.GuardChanged, bob, alert.Relabelled{From: noon.Add(state.Day), To: importance.Importance{Level: importance.Normal, Reason: "its label env is dev"}}),
		warning(state.DesiredRemoved, bob, alert.DocumentRemoved{}),
		warning(state.DesiredRemoved, bob, alert.Deselected{Policy: "prod", Labels: map[string]string{"env": "prod"}}),
		warning(state.InvalidDesired, nobody, alert.InvalidDocuments{Problem: problem}),
		warning(state.InvalidDesired, nobody, alert.InvalidConfig{Problem: "grace must be a duration, such as 15m"}),
		warning(state.InvalidDesired, nobody, alert.UnattachedDocument{ID: "oops", Err: errors.New("name is required")}),
		example(state.InvalidDesired, state.Warning, orders.Child(cloudsql.User, "app"), nobody, alert.UnusableSecret{Name: "projects/acme-prod/secrets/app/versions/2"}),
		example(state.InvalidDesired, state.Info, resource.Ref{}, nobody, alert.IdlePatterns{"sql/*-prdo/*"}),
		onPolicy(state.InvalidDesired, state.Warning, alert.IdlePolicy{Kind: cloudsql.Instance, Labels: map[string]string{"env": "prdo"}}),
		onPolicy(state.InvalidDesired, state.Info, alert.StrayExemptions{"desired/legacy: the policy has no rule protected"}),
		warning(state.MissingResource, nobody, alert.Missing{Reason: "it needs allow: [create]"}),
		warning(state.BlockedField, nobody, alert.Blocked{{Path: "region", Live: "europe-west1", Desired: "europe-west4"}}),
		warning(state.UnhealthyResource, nobody, alert.Unhealthy{Message: "The instance's state is FAILED."}),
		warning(state.NotConverging, nobody, alert.NotConverging{Fields: []alert.Field{refused}}),
		warning(state.Fight, nobody, alert.Fight{Fields: []alert.Field{tier}, Competitors: []string{ci.Principal}, Writes: 3}),
		warning(state.ChurnFound, ci, alert.Churn{Ref: orders, Actor: ci, Count: 7, First: noon, Last: noon.Add(time.Hour), Pace: 10 * time.Minute}),
		example(state.Drift, state.Info, orders, bob, alert.Drift{waiting}),
	}
}

func ownExamples() []alert.Alert {
	var nobody audit.Actor
	project := resource.ProjectRef("acme-prod")
	self := audit.Actor{Principal: "holdfast@acme.iam.gserviceaccount.com", Delegation: []string{bob.Principal}, Address: "192.0.2.7"}
	corrupt := alert.Unreadable{Record: state.RecordID{Collection: "status", ID: "orders"}, Ref: orders, Copy: "quarantine/1", Err: errors.New("its body is not JSON")}
	return []alert.Alert{
		example(state.IdentityMisuse, state.Critical, orders, self, alert.IdentityMisused{Method: "instances.update", Time: noon}),
		example(state.Pipeline, state.Critical, project, nobody, alert.QuietProject{Since: noon, ReceivedAt: noon.Add(-state.Day)}),
		example(state.Pipeline, state.Critical, resource.Ref{Kind: resource.LogSink, Name: "holdfast"}, bob, alert.SinkChanged{Verb: audit.Delete}),
		example(state.Pipeline, state.Critical, project, nobody, alert.UnreadableProject{{Since: noon, Reason: "permission denied"}}),
		example(state.Pipeline, state.Warning, orders, nobody, corrupt),
		example(state.WriteCap, state.Warning, resource.Ref{}, nobody, alert.WriteCap{Limit: 20}),
		example(state.WriteCap, state.Warning, resource.Ref{}, nobody, alert.WriteCap{Limit: 20, Stopped: []string{"prod"}}),
		example(state.FirstSweep, state.Info, resource.Ref{}, nobody, alert.FirstSweep{Census: state.Census{Resources: 120, Unprotected: 9, Unrecoverable: 3, Exposed: 1}, Projects: 8}),
		example(state.Test, state.Warning, resource.Ref{}, nobody, alert.Test{}),
	}
}
