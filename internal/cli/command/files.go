package command

import (
	"errors"
	"io"
	"os"
	"path/filepath"
)

// WriteWhole makes the file appear whole or not at all, since scripts wait for it.
func WriteWhole(path string, write func(io.Writer) error) error {
	if existing, err := os.Stat(path); err == nil && !existing.Mode().IsRegular() {
		return errors.New("it is not an ordinary file")
	}
	draft, err := os.CreateTemp(filepath.Dir(path), ".holdfast-*")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	if err := errors.Join(write(draft), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}
