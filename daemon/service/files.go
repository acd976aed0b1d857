package service

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

func copyProgram(from, to string) error {
	program, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return put(to, program, 0o755)
}

// put replaces a file by renaming, which works on a running program too.
func put(path string, data []byte, mode fs.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	temp := path + ".new"
	if err := os.WriteFile(temp, data, mode); err != nil {
		return errors.Join(err, os.RemoveAll(temp))
	}
	return errors.Join(os.Chmod(temp, mode), os.Rename(temp, path)) // whatever the umask
}
