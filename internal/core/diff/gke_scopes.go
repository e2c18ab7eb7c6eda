package diff

import (
	"slices"
	"strings"
)

const scopePrefix = "https://www.googleapis.com/auth/"

// scopeAliases are the short names that gcloud and Terraform expand. GKE knows only the URLs.
var scopeAliases = map[string]string{
	"bigquery": "bigquery", "cloud-platform": "cloud-platform", "datastore": "datastore", "pubsub": "pubsub", "taskqueue": "taskqueue",
	"cloud-source-repos": "source.full_control", "cloud-source-repos-ro": "source.read_only",
	"compute-ro": "compute.readonly", "compute-rw": "compute", "logging-write": "logging.write",
	"monitoring": "monitoring", "monitoring-read": "monitoring.read", "monitoring-write": "monitoring.write",
	"service-control": "servicecontrol", "service-management": "service.management.readonly",
	"sql": "sqlservice", "sql-admin": "sqlservice.admin",
	"storage-full": "devstorage.full_control", "storage-ro": "devstorage.read_only", "storage-rw": "devstorage.read_write",
	"trace": "trace.append", "trace-append": "trace.append", "trace-ro": "trace.readonly",
	"useraccounts-ro": "cloud.useraccounts.readonly", "useraccounts-rw": "cloud.useraccounts", "userinfo-email": "userinfo.email",
	"gke-default": "devstorage.read_only logging.write monitoring service.management.readonly servicecontrol trace.append",
}

// ExpandScopes returns a list of OAuth scopes as URLs, each once.
func ExpandScopes(scopes any) []any {
	urls := []any{}
	add := func(url any) {
		if !slices.Contains(urls, url) {
			urls = append(urls, url)
		}
	}
	for _, scope := range list(scopes) {
		names, isAlias := scopeAliases[text(scope)]
		if !isAlias {
			add(text(scope))
		}
		for name := range strings.FieldsSeq(names) {
			add(scopePrefix + name)
		}
	}
	return urls
}

// scopeSpellings expand aliases, and set aside the scopes that GKE adds by itself unless the document names them.
func scopeSpellings(path string, added ...string) []respelling {
	return []respelling{
		{name: "a scope's alias equals its URL", paths: paths{path}, respell: func(_ field, scopes any) any { return ExpandScopes(scopes) }, sent: true},
		{name: "GKE adds the scopes that it needs", paths: paths{path}, respell: func(f field, scopes any) any {
			return slices.DeleteFunc(slices.Clone(list(scopes)), func(scope any) bool {
				return slices.Contains(added, strings.TrimPrefix(text(scope), scopePrefix)) && !slices.Contains(list(f.desired), scope)
			})
		}},
	}
}
