package tfplan

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/documents/importer"
	"github.com/holdfast/holdfast/internal/documents/jsonstream"
)

const (
	how = ": run terraform plan -out=FILE, and give what terraform show -json FILE prints"
	// maxChanges bounds the resources of the reviewed types in a plan, and in its drift.
	maxChanges = 100_000
	// maxValues bounds one change.
	maxValues = 250_000
)

var (
	errNotJSON = errors.New("is empty, cut short or not JSON" + how)
	errNotPlan = errors.New("is no Terraform plan, though it may be state" + how)
)

// parse refuses whatever is not a whole plan, which must never pass for a plan that deletes nothing. It quotes none of the file.
func (p *plan) parse(text *bufio.Reader) error {
	switch head, _ := text.Peek(200); {
	case bytes.HasPrefix(head, []byte("PK")):
		return errors.New("is a saved plan, which only Terraform can read" + how)
	case bytes.Contains(head, []byte(`"@level"`)):
		return errors.New("is the log of terraform plan -json, and not the plan" + how)
	}
	reader := jsonstream.NewReader(text)
	err := each(reader, '{', func(name string) error { return p.readMember(reader, name) })
	switch {
	case errors.Is(err, jsonstream.ErrTooLarge):
		return jsonstream.ErrTooLarge
	case errors.Is(err, io.EOF), jsonstream.IsSyntaxError(err):
		return errNotJSON
	case err != nil:
		return err
	case !errors.Is(reader.Skip(), io.EOF):
		return errNotJSON
	case !p.HasPlannedValues && !p.Errored:
		return errNotPlan
	case !strings.HasPrefix(p.FormatVersion, "1.") && !strings.HasPrefix(p.FormatVersion, "0."):
		return errors.New("has a format_version that is newer than this Holdfast knows")
	case p.Errored:
		return errors.New("is a plan that failed, and so is partial: fix the error, and plan again")
	}
	return nil
}

// each reads an object or an array, whichever opening names. It takes null for an empty one.
func each(reader *jsonstream.Reader, opening byte, visit func(name string) error) error {
	kind := byte(reader.PeekKind())
	if kind == opening {
		return reader.Each(visit)
	}
	if err := reader.Skip(); err != nil || kind == 'n' {
		return err
	}
	return errNotPlan
}

func (p *plan) readMember(reader *jsonstream.Reader, name string) error {
	reader.StartRecord()
	switch strings.ToLower(name) {
	case "format_version":
		return readInto(reader, &p.FormatVersion)
	case "errored":
		return readInto(reader, &p.Errored)
	case "complete":
		return readInto(reader, &p.Complete)
	case "resource_changes":
		return each(reader, '[', func(string) error { return readChange(reader, &p.Changes) })
	case "resource_drift":
		return each(reader, '[', func(string) error { return readChange(reader, &p.Drift) })
	case "planned_values":
		p.HasPlannedValues = true
	}
	return reader.Skip()
}

func readInto(reader *jsonstream.Reader, field any) error {
	value, err := reader.ReadValue()
	if err == nil && jsonstream.Decode(value, field) != nil {
		return errNotPlan
	}
	return err
}

func isReviewed(typeName string) bool {
	return importer.KindOf(typeName) != "" || resource.TerraformDependencies(typeName) != nil
}

// readChange passes over the attributes of a type that is not reviewed, so no limit applies to them if the type comes first, as Terraform writes it.
func readChange(reader *jsonstream.Reader, changes *[]change) error {
	var c change
	reader.StartRecord()
	err := each(reader, '{', func(name string) (err error) {
		switch {
		case strings.EqualFold(name, "type"):
			return readInto(reader, &c.Type)
		case c.Type != "" && !isReviewed(c.Type):
			return reader.Skip()
		}
		c.text, err = reader.Copy(c.text, name)
		return err
	})
	if err != nil || c.text == nil || !isReviewed(c.Type) {
		return err
	}
	if len(*changes) == maxChanges {
		return fmt.Errorf("has more than the limit of %d resources of the types that are reviewed", maxChanges)
	}
	if err := jsonstream.Check(c.text, maxValues); err != nil {
		return err
	}
	if jsonstream.Decode(c.text, &c) != nil {
		return errNotPlan
	}
	c.text = bytes.Clone(c.text) // The copy has no spare room.
	*changes = append(*changes, c.packed())
	return nil
}
