// Package packs has the built-in policies. Each pack is a file of ordinary documents, whose first line says what it is for.
package packs

import (
	"embed"
	"fmt"
	"strings"

	"github.com/holdfast/holdfast/internal/core/resource"
)

//go:embed *.yaml
var files embed.FS

// Names lists the packs.
var Names = []string{"cis", "recoverable"}

// Pack is a named set of policies.
type Pack struct {
	Purpose, Text string
	Documents     []resource.Document
}

// Read returns the pack with this name.
func Read(name string) (Pack, error) {
	text, err := files.ReadFile(name + ".yaml")
	if err != nil {
		return Pack{}, fmt.Errorf("there is no pack %q: use %s", name, strings.Join(Names, " or "))
	}
	purpose, _, _ := strings.Cut(strings.TrimPrefix(string(text), "# "), "\n")
	documents, err := resource.Read("pack "+name, text, resource.ReadOptions{})
	return Pack{purpose, string(text), documents}, err
}
