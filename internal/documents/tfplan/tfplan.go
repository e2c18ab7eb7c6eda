// Package tfplan reads what terraform show -json prints of a plan, and says what it would destroy, weaken or disrupt.
// A plan holds secrets in clear text, so nothing leaves here but names, and values that Terraform does not mark as sensitive.
package tfplan

import (
	"bufio"
	"fmt"
	"io"
	"slices"

	"github.com/holdfast/holdfast/internal/documents/docfile"
	"github.com/holdfast/holdfast/internal/documents/jsonstream"
)

type plan struct {
	FormatVersion    string
	HasPlannedValues bool
	Errored          bool
	Complete         *bool
	// Changes and Drift are packed, and leave out the types of resource that are not reviewed.
	Changes, Drift []change
}

type change struct {
	Address, Mode, Type string
	Reason              string `json:"action_reason"`
	Change              struct {
		Actions         []string
		Before, After   any
		Unknown         any     `json:"after_unknown"`
		BeforeSensitive any     `json:"before_sensitive"`
		AfterSensitive  any     `json:"after_sensitive"`
		ReplacePaths    [][]any `json:"replace_paths"`
	}
	// text is the change as the plan has it, less its type.
	text []byte
}

// packed drops the attributes, which take ten times their text's memory, until unpacked decodes them again.
func (c change) packed() change {
	packed := change{Address: c.Address, Mode: c.Mode, Type: c.Type, text: c.text}
	packed.Change.Actions = c.Change.Actions
	return packed
}

func (c change) unpacked() change {
	whole := change{Type: c.Type, text: c.text}
	_ = jsonstream.Decode(c.text, &whole) // It was decoded once when the plan was read.
	return whole
}

var knownActions = []string{"no-op", "create", "read", "update", "delete", "forget"}

func (c change) does(action string) bool { return slices.Contains(c.Change.Actions, action) }

// destroys reports whether the provider would call the service to delete the resource.
func (c change) destroys() bool {
	return c.does("delete") && text(c.Change.Before, "deletion_policy") != "ABANDON"
}

// Read reviews the plan in a file, or in stdin for "-".
func Read(path string, stdin io.Reader) (Review, error) {
	var p plan
	err := docfile.Stream(path, stdin, func(name string, text io.Reader) error {
		if err := p.parse(bufio.NewReader(text)); err != nil {
			return fmt.Errorf("%s %w", name, err)
		}
		return nil
	})
	if err != nil {
		return Review{}, err
	}
	return p.review()
}
