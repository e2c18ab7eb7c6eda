package fakegke

import (
	"regexp"
	"strings"

	"github.com/holdfast/holdfast/internal/sandbox/fakeapi"
	"github.com/holdfast/holdfast/internal/sandbox/fakeapi/tree"
)

const defaultVersion = "1.34.9-gke.1065000"

// offered is what an alias can stand for, newest first. A version given in full is taken at its word.
var offered = []string{"1.35.1-gke.1396002", defaultVersion, "1.33.2-gke.1240000", "1.32.4-gke.1415000"}

var fullVersion = regexp.MustCompile(`^1\.\d+\.\d+-gke\.\d+$`)

// resolveVersion gives "-" the meaning of usual.
func resolveVersion(asked, usual string) (string, error) {
	switch {
	case asked == "-":
		return usual, nil
	case asked == "latest":
		return offered[0], nil
	case fullVersion.MatchString(asked):
		return asked, nil
	}
	for _, v := range offered {
		if strings.HasPrefix(v, asked+".") || strings.HasPrefix(v, asked+"-") {
			return v, nil
		}
	}
	return "", invalid("No valid versions with the prefix %q found.", asked)
}

func upgradeMaster(doc object, asked string) error {
	version, err := resolveVersion(asked, defaultVersion)
	if err != nil {
		return err
	}
	if current := tree.Text(doc, "currentMasterVersion"); fakeapi.VersionParts(version)[1] < fakeapi.VersionParts(current)[1] {
		return invalid("Master cannot be downgraded from %q to %q.", current, version)
	}
	doc["currentMasterVersion"] = version
	return nil
}

func (cl *cluster) setPoolVersion(pool object, asked string) error {
	master := tree.Text(cl.doc, "currentMasterVersion")
	version, err := resolveVersion(asked, master)
	if err != nil {
		return err
	}
	if fakeapi.Older(master, version) {
		return invalid("Node version %q must not be newer than master version %q.", version, master)
	}
	pool["version"] = version
	return nil
}
