package online

import (
	"fmt"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/documents/docfile"
	"github.com/holdfast/holdfast/internal/documents/importer"
	"github.com/holdfast/holdfast/internal/tools/restore"
	"github.com/holdfast/holdfast/internal/tools/terminal"
)

// terraformState is nil if no path is given.
func (a *app) terraformState(path string) (*restore.TerraformState, error) {
	if path == "" {
		return nil, nil
	}
	file, err := docfile.Read(path, a.Stdin)
	if err != nil {
		return nil, fmt.Errorf("--terraform: %w", err)
	}
	managed, err := importer.ReadState(file)
	return &restore.TerraformState{Path: path, Managed: managed}, err
}

func printTerraform(p *terminal.Printer, blocks string) {
	terminal.Section(p, "For Terraform's root module, once it is back", slices.Collect(strings.Lines(blocks)), func(line string) {
		p.Linef("%s", strings.TrimSuffix(line, "\n"))
	})
}
