// Package tfplan reads what terraform show -json prints of a plan, and says what it would destroy or weaken.
// A plan holds secrets in clear text, so nothing leaves here but names, and values that Terraform does not mark as sensitive.
package tfplan

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"golang.org/x/text/transform"

	"github.com/holdfast/holdfast/internal/core/spelling"
	"github.com/holdfast/holdfast/internal/documents/docfile"
)

// maxSize is in bytes.
const maxSize = 256 << 20

type plan struct {
	FormatVersion string          `json:"format_version"`
	PlannedValues json.RawMessage `json:"planned_values"`
	Errored       bool
	Complete      *bool
	Changes       []change `json:"resource_changes"`
}

type change struct {
	Address, Mode, Type, Deposed string
	Reason                       string `json:"action_reason"`
	Change                       struct {
		Actions         []string
		Before, After   any
		Unknown         any     `json:"after_unknown"`
		BeforeSensitive any     `json:"before_sensitive"`
		AfterSensitive  any     `json:"after_sensitive"`
		ReplacePaths    [][]any `json:"replace_paths"`
	}
}

// Read reviews the plan in a file, or in stdin for "-".
func Read(path string, stdin io.Reader) (Review, error) {
	name, content, err := docfile.Open(path, stdin)
	if err != nil {
		return Review{}, err
	}
	defer content.Close()
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(content, spelling.Decoder()), maxSize+1))
	if err != nil {
		return Review{}, fmt.Errorf("%s: %w", name, err)
	}
	p, err := parse(data)
	if err != nil {
		return Review{}, fmt.Errorf("%s %w", name, err)
	}
	return p.review()
}

// parse refuses whatever is not a whole plan, since that must never pass for one that deletes nothing. It quotes none of the file.
func parse(data []byte) (p plan, _ error) {
	const how = ": run terraform plan -out=FILE, and give what terraform show -json FILE prints"
	var err error
	switch {
	case len(data) > maxSize:
		return p, fmt.Errorf("is larger than the limit of %d MiB", maxSize>>20)
	case strings.HasPrefix(string(data[:min(len(data), 2)]), "PK"):
		return p, errors.New("is a saved plan, which only Terraform can read" + how)
	case strings.Contains(string(data[:min(len(data), 200)]), `"@level"`):
		return p, errors.New("is the log of terraform plan -json, and not the plan" + how)
	default:
		err = json.Unmarshal(data, &p)
	}
	_, malformed := errors.AsType[*json.SyntaxError](err)
	switch {
	case malformed:
		return p, errors.New("is empty, cut short or not JSON" + how)
	case err != nil || p.PlannedValues == nil && !p.Errored:
		return p, errors.New("is no Terraform plan, though it may be state" + how)
	case !strings.HasPrefix(p.FormatVersion, "1.") && !strings.HasPrefix(p.FormatVersion, "0."):
		return p, errors.New("has a format_version that is newer than this Holdfast knows")
	case p.Errored:
		return p, errors.New("is a plan that failed, and so is partial: mend the error, and plan again")
	}
	return p, nil
}

// at follows a path of keys and indices. A mark that is true covers all beneath it.
func at(value any, path ...any) any {
	for _, step := range path {
		switch v := value.(type) {
		case bool:
			return v
		case map[string]any:
			value = v[fmt.Sprint(step)]
		case []any:
			i, _ := step.(float64)
			if value = nil; i >= 0 && int(i) < len(v) {
				value = v[int(i)]
			}
		default:
			return nil
		}
	}
	return value
}

func text(value any, path ...any) string {
	s, _ := at(value, path...).(string)
	return s
}

// marked reports whether a mask is true anywhere.
func marked(mask any) bool {
	switch m := mask.(type) {
	case map[string]any:
		for _, inner := range m {
			if marked(inner) {
				return true
			}
		}
	case []any:
		return slices.ContainsFunc(m, marked)
	}
	return mask == true
}

// known fills in, from before, what is not known until the apply.
func known(after, unknown, before any) any {
	switch mask := unknown.(type) {
	case bool:
		if mask {
			return before
		}
	case map[string]any:
		filled := map[string]any{}
		members, _ := after.(map[string]any)
		for key := range mergeKeys(members, mask) {
			filled[key] = known(members[key], mask[key], at(before, key))
		}
		return filled
	case []any:
		entries, _ := after.([]any)
		entries = slices.Clone(entries)
		for i := range min(len(entries), len(mask)) {
			entries[i] = known(entries[i], mask[i], at(before, float64(i)))
		}
		return entries
	}
	return after
}

func mergeKeys(a, b map[string]any) map[string]any {
	both := map[string]any{}
	maps.Copy(both, a)
	maps.Copy(both, b)
	return both
}

// shown is a value at a path before and after, as far as it may be printed.
func (c change) shown(path []any) (before, after any) {
	secret := slices.ContainsFunc(path, func(step any) bool { return strings.Contains(fmt.Sprint(step), "password") })
	if secret || marked(at(c.Change.BeforeSensitive, path...)) || marked(at(c.Change.AfterSensitive, path...)) {
		return Sensitive, Sensitive
	}
	if at(c.Change.Unknown, path...) == true {
		return at(c.Change.Before, path...), NotYetKnown
	}
	return at(c.Change.Before, path...), at(c.Change.After, path...)
}

// These stand in for a value.
const (
	Sensitive   = "(sensitive)"
	NotYetKnown = "(known after apply)"
)
