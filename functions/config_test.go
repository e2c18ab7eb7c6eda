package functions

import (
	"strings"
	"testing"

	"github.com/holdfast/holdfast/internal/core/resource"
)

func configFrom(env map[string]string) (Config, error) {
	return ConfigFromEnv(func(name string) string { return env[name] })
}

func TestEveryMissingSettingIsNamed(t *testing.T) {
	_, err := configFrom(nil)
	for _, name := range []string{"HOLDFAST_PROJECT ", "HOLDFAST_SELF", "HOLDFAST_PARENT"} {
		if err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("%s is not in: %v", name, err)
		}
	}
}

func TestEachKindOfWriteIsItsOwnOptIn(t *testing.T) {
	config, err := configFrom(map[string]string{
		"HOLDFAST_PROJECT": "home", "HOLDFAST_SELF": "self@example.com", "HOLDFAST_PROJECTS": "a,b", "HOLDFAST_SQL_WRITE_PROJECTS": "a",
	})
	if err != nil {
		t.Fatal(err)
	}
	for ref, want := range map[resource.Ref]bool{
		{Kind: resource.SQLInstance, Project: "a"}: true,
		{Kind: resource.SQLDatabase, Project: "a"}: true,
		{Kind: resource.SQLInstance, Project: "b"}: false,
		{Kind: resource.SQLUser, Project: "a"}:     false,
		{Kind: resource.GKECluster, Project: "a"}:  false,
	} {
		if config.MayWrite(ref) != want {
			t.Errorf("may write %s in %s: want %t", ref.Kind, ref.Project, want)
		}
	}
}

func TestBadReceiverSettingsAreNamed(t *testing.T) {
	_, err := configFrom(map[string]string{"HOLDFAST_RECEIVERS": `[{"name": "log"}]`, "HOLDFAST_PAGERDUTY_URL": "eu"})
	for _, want := range []string{"HOLDFAST_RECEIVERS: receiver 1", "HOLDFAST_PAGERDUTY_URL: a URL"} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s is not in: %v", want, err)
		}
	}
}
