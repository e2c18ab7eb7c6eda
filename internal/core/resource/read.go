package resource

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// ReadOptions adjusts how files are read.
type ReadOptions struct {
	// IgnorePasswords drops a password with a warning, where it would be refused. It is for callers that store nothing.
	IgnorePasswords bool
}

// Read returns the documents of one YAML or JSON file, which may hold several, or arrays of them.
// The error joins every problem; invalid documents are returned too, each with its own Err.
func Read(name string, data []byte, opts ReadOptions) ([]Document, error) {
	nodes, err := Parse(name, data)
	if err != nil {
		return nil, err
	}
	var docs []Document
	var problems []error
	for _, node := range nodes {
		for _, item := range (value{Node: node}).list() {
			doc := (&checker{file: name, opts: opts}).document(item.Node)
			doc.Source = fmt.Sprintf("%s:%d", name, item.Line)
			docs, problems = append(docs, doc), append(problems, doc.Err)
		}
	}
	return docs, errors.Join(problems...)
}

// Load reads files, folders of .yaml, .yml and .json files at any depth, and "-" for standard input.
// Beyond what Read refuses, it refuses two documents for one resource, two Configs, and finding no document at all.
func Load(paths []string, stdin io.Reader, opts ReadOptions) ([]Document, error) {
	var docs []Document
	var problems []error
	seen := map[string]bool{}
	for _, path := range paths {
		files, err := filesAt(path)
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
		err = fmt.Errorf("no documents in %s: a folder is searched for .yaml, .yml and .json files", strings.Join(paths, ", "))
	}
	return docs, err
}

// filesAt passes over hidden files and folders, which belong to editors and version control.
func filesAt(path string) ([]string, error) {
	if info, err := os.Stat(path); path == "-" || err != nil || !info.IsDir() {
		return []string{path}, nil //nolint:nilerr // Opening the file reports the same error.
	}
	var files []string
	err := fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		hidden := name != "." && strings.HasPrefix(entry.Name(), ".")
		if hidden && entry.IsDir() {
			return fs.SkipDir
		}
		if !hidden && !entry.IsDir() && slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(name))) {
			files = append(files, filepath.Join(path, name))
		}
		return nil
	})
	return files, err
}

func loadFile(path string, stdin io.Reader, opts ReadOptions) ([]Document, error) {
	name, source := "standard input", stdin
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		name, source = path, file
	}
	data, err := io.ReadAll(io.LimitReader(source, MaxFileSize+1))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return Read(name, data, opts)
}

func duplicates(docs []Document) []error {
	var problems []error
	first := map[string]string{}
	for _, doc := range docs {
		if doc.Kind != KindConfig && doc.Target == (Ref{}) {
			continue
		}
		if source, ok := first[doc.Subject()]; ok {
			what := doc.Target.String()
			switch {
			case doc.Kind == KindConfig:
				what = "the Config"
			case doc.Hold != nil && doc.Hold.Deletion:
				what = "a Hold that expects the deletion of " + what
			case doc.Kind == KindHold:
				what = "a Hold on " + what
			}
			problems = append(problems, fmt.Errorf("%s: %s is already declared at %s: keep one", doc.Source, what, source))
		} else {
			first[doc.Subject()] = doc.Source
		}
	}
	return problems
}
