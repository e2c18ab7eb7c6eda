package docfile

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/transform"

	"github.com/holdfast/holdfast/internal/core/humantext"
	"github.com/holdfast/holdfast/internal/core/resource"
)

// File is one input. Its name is used in messages.
type File struct {
	Name string
	Data []byte
}

// IsFolder reports whether a path names a folder. "-" never does, since it stands for standard input.
func IsFolder(path string) bool {
	info, err := os.Stat(path)
	return path != "-" && err == nil && info.IsDir()
}

// Open opens a file, or stdin for "-", and returns the name to call it by.
func Open(path string, stdin io.Reader) (name string, content io.ReadCloser, err error) {
	switch {
	case path == "-":
		return "standard input", io.NopCloser(stdin), nil
	case IsFolder(path):
		return path, nil, fmt.Errorf("%s is a folder: name a file in it", path)
	}
	content, err = os.Open(path)
	return path, content, err
}

// MaxLargeSize is the limit in bytes on a plan or a list of descriptions. It holds some 50,000 descriptions.
const MaxLargeSize = 256 << 20

// ErrTooLarge completes a sentence that starts with the name of a file past MaxLargeSize.
var ErrTooLarge = fmt.Errorf("is larger than the limit of %d MiB", MaxLargeSize>>20)

// Read reads a file of documents, or stdin for "-". It stops one byte past the size limit, for the parser to refuse.
func Read(path string, stdin io.Reader) (File, error) {
	name, content, err := Open(path, stdin)
	if err != nil {
		return File{}, err
	}
	defer content.Close()
	data, err := io.ReadAll(io.LimitReader(content, resource.MaxFileSize+1))
	if err != nil {
		return File{}, fmt.Errorf("%s: %w", name, err)
	}
	return File{name, data}, nil
}

// Stream gives read the text of a large file, or of stdin for "-", in UTF-8.
// If the file cannot be read or is past MaxLargeSize, that error replaces whatever read makes of the text's early end.
func Stream(path string, stdin io.Reader, read func(name string, text io.Reader) error) error {
	name, content, err := Open(path, stdin)
	if err != nil {
		return err
	}
	defer content.Close()
	text := &largeText{Reader: transform.NewReader(bufio.NewReaderSize(content, 64<<10), humantext.Decoder())}
	err = read(name, text)
	switch {
	case text.size > MaxLargeSize:
		return fmt.Errorf("%s %w", name, ErrTooLarge)
	case text.failure != nil:
		return fmt.Errorf("%s: %w", name, text.failure)
	}
	return err
}

type largeText struct {
	io.Reader
	size    int
	failure error
}

func (t *largeText) Read(p []byte) (int, error) {
	n, err := t.Reader.Read(p)
	t.size += n
	if t.size > MaxLargeSize {
		err = ErrTooLarge
	}
	if !errors.Is(err, io.EOF) {
		t.failure = err
	}
	return n, err
}

// List returns the wanted files in a folder and below it, or path itself if it is no folder. It follows links, and enters each folder once.
// It skips hidden files and folders, which belong to editors and version control. It goes on past a folder that it cannot read, and returns that error too.
func List(path string, wanted func(path string) bool) ([]string, error) {
	if !IsFolder(path) {
		return []string{path}, nil
	}
	l := lister{wanted: wanted, entered: map[string]bool{}}
	err := l.enter(filepath.Clean(path))
	return l.files, err
}

type lister struct {
	wanted func(path string) bool
	files  []string
	// entered has the real path of each folder, since a link may lead back to one.
	entered map[string]bool
}

func (l *lister) enter(folder string) error {
	target, err := realPath(folder)
	if err != nil || l.entered[target] {
		return err
	}
	l.entered[target] = true
	entries, err := os.ReadDir(folder)
	unread := []error{err}
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		path := filepath.Join(folder, entry.Name())
		isWanted := l.wanted(path)
		switch info, err := os.Stat(path); {
		case entry.IsDir(), err == nil && info.IsDir():
			unread = append(unread, l.enter(path))
		// A broken link is listed, so that opening it reports the fault.
		case isWanted && (err != nil || info.Mode().IsRegular()):
			l.files = append(l.files, path)
		}
	}
	return errors.Join(unread...)
}

func realPath(path string) (string, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(absolute)
}
