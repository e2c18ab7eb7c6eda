package docfile

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/core/resource"
)

// HasExtension reports whether a path ends in .yaml, .yml or .json.
func HasExtension(path string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path)))
}

// Load reads files, folders of .yaml, .yml and .json files at any depth, and "-" for standard input.
// Beyond what resource.Read refuses, it refuses two documents for one resource, two Configs, and finding no document at all.
func Load(paths []string, stdin io.Reader, opts resource.ReadOptions) ([]resource.Document, error) {
	var docs []resource.Document
	var problems []error
	seen := map[string]bool{}
	for _, path := range paths {
		files, err := List(path, HasExtension)
		problems = append(problems, err)
		for _, file := range files {
			if clean := filepath.Clean(file); !seen[clean] {
				seen[clean] = true
				read, err := loadFile(file, stdin, opts)
				docs, problems = append(docs, read...), append(problems, err)
			}
		}
	}
	err := errors.Join(append(problems, duplicates(docs)...)...)
	if err == nil && len(docs) == 0 {
		err = fmt.Errorf("no documents in %s: a file must hold one, and a folder is searched for .yaml, .yml and .json files", strings.Join(paths, ", "))
	}
	return docs, err
}

func loadFile(path string, stdin io.Reader, opts resource.ReadOptions) ([]resource.Document, error) {
	file, err := Read(path, stdin)
	if err != nil {
		return nil, err
	}
	return resource.Read(file.Name, file.Data, opts)
}

func duplicates(docs []resource.Document) []error {
	var problems []error
	first := map[string]string{}
	for _, doc := range docs {
		hasSubject := doc.Kind == resource.KindConfig || doc.Policy != nil || doc.Exemption != nil || doc.Target != (resource.Ref{})
		if !hasSubject {
			continue
		}
		source, repeated := first[doc.Subject()]
		if !repeated {
			first[doc.Subject()] = doc.Source
			continue
		}
		what := doc.Target.String()
		switch {
		case doc.Kind == resource.KindConfig:
			what = "the Config"
		case doc.IsFleetWide():
			what = doc.Subject()
		case doc.Hold != nil && doc.Hold.Deletion:
			what = "a Hold that expects the deletion of " + what
		case doc.Kind == resource.KindHold:
			what = "a Hold on " + what
		}
		problems = append(problems, fmt.Errorf("%s: %s is already declared at %s: keep one", doc.Source, what, source))
	}
	return problems
}
