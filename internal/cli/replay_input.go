package cli

import (
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/term"

	"github.com/holdfast/holdfast/internal/cli/logfile"
	"github.com/holdfast/holdfast/internal/cli/replay"
)

// exportFile is a file to read. One that was only found in a folder may turn out to be something else.
type exportFile struct {
	path     string
	inFolder bool
}

func (a *app) readExports(log *replay.Log, paths []string) error {
	files, size, err := listExports(paths)
	if err != nil {
		return err
	}
	meter := &progress{total: size, screen: io.Discard}
	if file, isFile := a.Stderr.(*os.File); isFile && term.IsTerminal(int(file.Fd())) {
		meter.screen = file
	}
	defer meter.erase()
	var skipped []error
	for _, file := range files {
		switch err := a.readExport(log, file.path, meter); {
		case file.inFolder && errors.Is(err, logfile.ErrNotExport):
			skipped = append(skipped, err)
		case err != nil:
			return err
		}
	}
	if len(skipped) == len(files) {
		return skipped[0]
	}
	meter.erase()
	for _, err := range skipped {
		a.warnf("skipped %v", err)
	}
	return nil
}

// listExports opens folders up.
func listExports(paths []string) (files []exportFile, size int64, err error) {
	for _, path := range paths {
		if info, err := os.Stat(path); path == "-" || err != nil || !info.IsDir() {
			files = append(files, exportFile{path: path})
			continue
		}
		found, err := logfile.Files(path)
		if err != nil {
			return nil, 0, err
		}
		if len(found) == 0 {
			return nil, 0, fmt.Errorf("%s holds no files; export an audit log with: %s", path, logfile.Command)
		}
		files = append(files, each(found, func(path string) exportFile { return exportFile{path, true} })...)
	}
	return files, totalSize(files), nil
}

// totalSize is 0 if some input, such as a pipe, has no size.
func totalSize(files []exportFile) (size int64) {
	for _, file := range files {
		info, err := os.Stat(file.path)
		if err != nil || !info.Mode().IsRegular() {
			return 0
		}
		size += info.Size()
	}
	return size
}

func (a *app) readExport(log *replay.Log, file string, meter *progress) error {
	name, content, err := a.open(file)
	if err != nil {
		return err
	}
	defer content.Close()
	return log.Read(name, io.TeeReader(content, meter))
}

// progressStep is how many bytes pass between two reports, and before the first.
const progressStep = 4_000_000

// progress counts the bytes written to it, and keeps one line of a terminal up to date.
type progress struct {
	screen      io.Writer
	read, total int64
	width       int
}

func (p *progress) Write(data []byte) (int, error) {
	before := p.read
	if p.read += int64(len(data)); p.read/progressStep > before/progressStep {
		line := fmt.Sprintf("Reading: %d MB", p.read/1e6)
		if p.total >= p.read {
			line += fmt.Sprintf(" of %d (%d%%)", p.total/1e6, 100*p.read/p.total)
		}
		p.width = max(p.width, len(line))
		fmt.Fprintf(p.screen, "\r%-*s", p.width, line)
	}
	return len(data), nil
}

func (p *progress) erase() {
	if p.width > 0 {
		fmt.Fprintf(p.screen, "\r%*s\r", p.width, "")
	}
	p.width = 0
}
