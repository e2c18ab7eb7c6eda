package audit

import (
	"cmp"
	"slices"
	"strings"
)

const maxDelegation = 10

// tools is in order of precedence, since tools that are built on Terraform's provider name Terraform too.
var tools = []struct{ mark, name string }{
	{"upbound-provider-gcp", "Crossplane"},
	{"crossplane", "Crossplane"},
	{"kcc/", "Config Connector"},
	{"pulumi", "Pulumi"},
	{"opentofu", "OpenTofu"},
	{"terraform", "Terraform"},
	{"gcloud/", "gcloud"},
	{"google-cloud-sdk", "gcloud"},
	{"mozilla/", "Console"},
}

func (e *LogEntry) actor() Actor {
	identity := e.Payload.At("authenticationInfo")
	agent := strings.TrimSuffix(e.caller.Text("callerSuppliedUserAgent"), ",gzip(gfe)")
	actor := Actor{
		Principal: cmp.Or(identity.Text("principalEmail"), subject(identity), e.Response.Text("user")),
		Address:   e.caller.Text("callerIp"),
		Tool:      ToolOf(agent),
		UserAgent: agent,
	}
	for _, link := range identity.list("serviceAccountDelegationInfo") {
		delegate := cmp.Or(link.Text("firstPartyPrincipal", "principalEmail"), subject(link))
		if delegate != "" && len(actor.Delegation) < maxDelegation {
			actor.Delegation = append(actor.Delegation, delegate)
		}
	}
	return actor
}

// subject drops IAM's member prefix, so that a principal has the same form wherever it is read from.
func subject(identity Value) string {
	return strings.TrimPrefix(strings.TrimPrefix(identity.Text("principalSubject"), "serviceAccount:"), "user:")
}

// ToolOf names the tool that a user agent belongs to, or is empty.
func ToolOf(userAgent string) string {
	if userAgent == "" {
		return ""
	}
	userAgent = strings.ToLower(userAgent)
	for _, known := range tools {
		if strings.Contains(userAgent, known.mark) {
			return known.name
		}
	}
	return ""
}

// IsServiceAgent reports whether a principal is the service agent of a watched service.
func IsServiceAgent(principal string) bool {
	_, domain := CutLast(principal, '@')
	return domain != "" && slices.ContainsFunc(sources, func(s Source) bool { return s.AgentDomain == domain })
}
