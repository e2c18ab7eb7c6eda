package doctor

import "strings"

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
