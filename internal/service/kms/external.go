// Package kms has what Holdfast knows of Cloud KMS: how a key version is lost, by a call or by Terraform, and how it is recovered.
package kms

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/resource"
)

const keyForm = "projects/*/locations/*/keyRings/*/cryptoKeys/*"

// Dependencies leave out the key ring, whose destruction only removes it from Terraform's state.
var Dependencies = []resource.TerraformDependency{
	{
		Type: "google_kms_crypto_key", Form: keyForm, Identify: keyName, Supports: encrypts, TakesBackups: true,
		IsLost:      func(map[string]any) bool { return true },
		Consequence: "Every version is scheduled for destruction. What they encrypt is suspended, and then lost with its backups.",
	},
	{
		Type: "google_kms_crypto_key_version", Form: keyForm + "/cryptoKeyVersions/*", Identify: versionName, Supports: encrypts, TakesBackups: true,
		IsLost: func(attributes map[string]any) bool {
			return !strings.HasPrefix(diff.Text(attributes["state"]), "DESTROY")
		},
		Triggers: []resource.Trigger{{
			Argument: "state", To: "DISABLED", Outcome: resource.Disables, Consequence: "disables it",
			If: func(before, _ map[string]any) bool { return before["state"] == "ENABLED" },
		}},
		Consequence: "Data and backups that this version encrypts cannot be read without it. Rotation does not re-encrypt them.",
	},
}

// The provider takes a key's name in Google's form, or as PROJECT/LOCATION/RING/KEY.
var (
	longName  = regexp.MustCompile(`projects/([^/]+)/locations/([^/]+)/keyRings/([^/]+)/cryptoKeys/([^/]+)(?:/cryptoKeyVersions/([^/]+))?$`)
	shortName = regexp.MustCompile(`^([^/]+)/([^/]+)/([^/]+)/(?:cryptoKeys/)?([^/]+)()$`)
)

// parse returns the key that a name is or belongs to, and the version's id if the name has one.
func parse(name string) (key resource.DependencyName, version string, ok bool) {
	parts := longName.FindStringSubmatch(name)
	if parts == nil {
		parts = shortName.FindStringSubmatch(name)
	}
	if parts == nil {
		return key, "", false
	}
	key.Ref = resource.Ref{Kind: "Key", Project: parts[1], Location: parts[2], Parents: parts[3], Name: parts[4]}
	key.Full = "projects/" + parts[1] + "/locations/" + parts[2] + "/keyRings/" + parts[3] + "/cryptoKeys/" + parts[4]
	return key, parts[5], true
}

func keyName(attributes map[string]any) (resource.DependencyName, bool) {
	key, _, ok := parse(diff.Text(attributes["id"]))
	if !ok {
		key, _, ok = parse(diff.Text(attributes["key_ring"]) + "/cryptoKeys/" + diff.Text(attributes["name"]))
	}
	return key, ok
}

func versionName(attributes map[string]any) (resource.DependencyName, bool) {
	for _, argument := range []string{"name", "id"} {
		if key, version, _ := parse(diff.Text(attributes[argument])); version != "" {
			ref := key.Ref
			ref.Kind, ref.Parents, ref.Name = KeyVersion, ref.Parents+"/"+ref.Name, version
			return resource.DependencyName{Ref: ref, Full: key.Full + VersionsPath + version, Parent: key.Full}, true
		}
	}
	return resource.DependencyName{}, false
}

// encrypts looks for the key's name in every field, since a cluster has many for keys. Any version of a key in use may be needed.
func encrypts(name resource.DependencyName, ref resource.Ref, config any) bool {
	if text, isText := config.(string); isText {
		key, _, isKey := parse(text)
		return isKey && (key.Full == name.Full || key.Full == name.Parent)
	}
	members := slices.Concat(diff.List(config), slices.Collect(maps.Values(diff.Object(config))))
	return slices.ContainsFunc(members, func(member any) bool { return encrypts(name, ref, member) })
}
