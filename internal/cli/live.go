package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"strings"

	"github.com/holdfast/holdfast/internal/cli/report"
	"github.com/holdfast/holdfast/internal/core/resource"
)

// open opens a file, or standard input for "-", and returns the name to call it by.
func (a *app) open(file string) (name string, content io.ReadCloser, err error) {
	if file == "-" {
		return "standard input", io.NopCloser(a.Stdin), nil
	}
	if info, err := os.Stat(file); err == nil && info.IsDir() {
		return file, nil, fmt.Errorf("%s is a folder: name a file in it", file)
	}
	content, err = os.Open(file)
	return file, content, err
}

// readLive reads a saved description of ref.
func (a *app) readLive(file string, ref resource.Ref) (map[string]any, error) {
	name, live, err := a.readObject(file)
	if err != nil {
		return nil, err
	}
	return live, checkLive(name, live, ref)
}

func (a *app) readObject(path string) (name string, object map[string]any, err error) {
	file, err := a.readWhole(path)
	if err != nil {
		return "", nil, err
	}
	object, err = resource.ReadObject(file.Name, file.Data)
	return file.Name, object, err
}

func checkLive(name string, live map[string]any, ref resource.Ref) error {
	if err := describes(live, ref); err != nil {
		return fmt.Errorf("%s %w: give what the API's GET, or gcloud's describe, returns for %s", name, err, ref)
	}
	return nil
}

// describes refuses what is plainly not ref, since every field would then show as a difference, or none.
func describes(live map[string]any, ref resource.Ref) error {
	text := func(field string) string { value, _ := live[field].(string); return value }
	switch kind := text("kind"); {
	case live["error"] != nil:
		failure, _ := live["error"].(map[string]any)
		return fmt.Errorf("holds an error from the API (%s)", report.Value(failure["message"]))
	case live["spec"] != nil:
		return errors.New("holds a document or a manifest, not a live resource")
	case kind != "" && kind != ref.Kind.Definition().APIKind:
		return fmt.Errorf("describes a %s, not a %s", kind, ref.Kind)
	case !hasFieldOf(live, ref.Kind):
		return fmt.Errorf("has no field of a %s", ref.Kind)
	}
	for _, part := range [][2]string{{"name", ref.Name}, {"instance", ref.Instance}, {"project", ref.Project}} {
		field, want := part[0], part[1]
		if got := text(field); got != "" && want != "" && !sameName(ref.Kind, field, got, want) {
			return fmt.Errorf("describes another resource, whose %s is %q", field, got)
		}
	}
	return nil
}

func hasFieldOf(live map[string]any, kind resource.Kind) bool {
	for field := range live {
		if kind.Schema().Fields[field] != nil {
			return true
		}
	}
	return false
}

func sameName(kind resource.Kind, field, got, want string) bool {
	switch {
	case field == "project" && strings.Trim(got, "0123456789") == "":
		return true // A project's number cannot be checked against its id.
	case field == "name" && kind.Definition().Account:
		// Cloud SQL shortens an IAM user's address.
		got, _, _ = strings.Cut(got, "@")
		want, _, _ = strings.Cut(want, "@")
		return strings.EqualFold(got, want)
	}
	return got == want || path.Base(got) == want
}
