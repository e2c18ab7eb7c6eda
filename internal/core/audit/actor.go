package audit

import (
	"cmp"
	"strings"
)

const maxDelegation = 10

// tools is in order of precedence: tools built on Terraform's provider name it too.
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

func (e logEntry) actor() Actor {
	identity, caller := e.payload.at("authenticationInfo"), e.payload.at("requestMetadata")
	agent := strings.TrimSuffix(caller.text("callerSuppliedUserAgent"), ",gzip(gfe)")
	actor := Actor{
		Principal: cmp.Or(identity.text("principalEmail"), subject(identity), e.response.text("user")),
		Address:   caller.text("callerIp"),
		Tool:      tool(agent),
		UserAgent: agent,
	}
	for _, link := range identity.list("serviceAccountDelegationInfo") {
		delegate := cmp.Or(link.text("firstPartyPrincipal", "principalEmail"), subject(link))
		if delegate != "" && len(actor.Delegation) < maxDelegation {
			actor.Delegation = append(actor.Delegation, delegate)
		}
	}
	return actor
}

// subject drops IAM's member prefix, so that a principal is spelled one way wherever it is read from.
func subject(identity value) string {
	return strings.TrimPrefix(strings.TrimPrefix(identity.text("principalSubject"), "serviceAccount:"), "user:")
}

func tool(userAgent string) string {
	userAgent = strings.ToLower(userAgent)
	for _, known := range tools {
		if strings.Contains(userAgent, known.mark) {
			return known.name
		}
	}
	return ""
}

// isServiceAgent reports whether a principal is the one that GKE or Cloud SQL itself acts as.
func isServiceAgent(principal string) bool {
	_, domain := cutLast(principal, '@')
	return domain == "container-engine-robot.iam.gserviceaccount.com" || domain == "gcp-sa-cloud-sql.iam.gserviceaccount.com"
}
