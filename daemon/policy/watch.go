package policy

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/fsnotify/fsnotify"
)

// settle lets an editor finish writing, so that half a file is not taken for the policy.
const settle = 300 * time.Millisecond

// Watch calls changed once it is watching, and again whenever one of the files may have changed,
// until ctx ends.
func Watch(ctx context.Context, files []File, changed func()) error {
	w, err := fsnotify.NewWatcher()
	if err != nil {
		return fmt.Errorf("watching the policy: %w", err)
	}
	defer w.Close()
	var paths []string
	due := time.After(0)
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-due:
			paths = watchFolders(w, files)
			changed()
		case <-w.Errors: // events were lost
			due = time.After(settle)
		case e := <-w.Events:
			for _, path := range paths {
				if path == e.Name || strings.HasPrefix(path, e.Name+string(filepath.Separator)) {
					due = time.After(settle)
				}
			}
		}
	}
}

// watchFolders watches the nearest existing folder above each file and above a link's target:
// editors replace a file rather than write to it, and its folder may be made later.
func watchFolders(w *fsnotify.Watcher, files []File) (paths []string) {
	for _, f := range files {
		if path, err := filepath.Abs(f.Path); err == nil {
			paths = append(paths, path)
			if target, err := filepath.EvalSymlinks(path); err == nil && target != path {
				paths = append(paths, target)
			}
		}
	}
	for _, dir := range w.WatchList() {
		_ = w.Remove(dir) // fails only if the folder has gone
	}
	for _, path := range paths {
		dir := filepath.Dir(path)
		for w.Add(dir) != nil && dir != filepath.Dir(dir) {
			dir = filepath.Dir(dir)
		}
	}
	return paths
}
