//go:build unix

package store

import "os"

// makePrivate closes an empty folder to other users. One that holds other things, such as a home
// folder named by --data, keeps its permissions; the store's own files are private either way.
func makePrivate(dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil || len(entries) > 0 {
		return err
	}
	info, err := os.Stat(dir)
	if err != nil || info.Mode()&os.ModeSticky != 0 {
		return err
	}
	return os.Chmod(dir, 0o700)
}
