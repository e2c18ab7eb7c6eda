package main

import (
	"os"
	"strings"
	"testing"
)

func TestTablesMatchThePinnedDiscoveryDocuments(t *testing.T) {
	for _, api := range apis {
		want, err := generate(api)
		if err != nil {
			t.Fatal(err)
		}
		got, err := os.ReadFile("../../internal/service/" + api.folder + "/schema.txt")
		if err != nil {
			t.Fatal(err)
		}
		if string(got) != want {
			t.Errorf("the schema of %s is out of date: run go generate ./internal/service", api.name)
		}
	}
}

func TestStaleCorrectionIsRefused(t *testing.T) {
	_, err := generate(api{name: "sqladmin", beta: "v1beta4", roots: []string{"User"}, access: map[string][]string{"out": {"User.gone"}}})
	if err == nil || !strings.Contains(err.Error(), "User.gone") {
		t.Errorf("got %v, want an error that names User.gone", err)
	}
}
