// Package cmdtest builds the real stillme binary for tests that run it.
package cmdtest

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/gofrs/flock"

	"github.com/stillme/stillme/engine/testrig"
)

// Build returns the path of an up-to-date stillme. It lives in the checkout's ignored dist folder,
// so that the go command links it once for all the packages that test it.
func Build(t testing.TB) string {
	t.Helper()
	root := testrig.Root(t)
	dir := filepath.Join(root, "dist", "test")
	if err := os.MkdirAll(dir, 0o755); err != nil {
		t.Fatal(err)
	}
	lock := flock.New(filepath.Join(dir, "lock"))
	if err := lock.Lock(); err != nil {
		t.Fatal(err)
	}
	defer lock.Close()
	build := exec.Command("go", "build", "-buildvcs=false", "-o", dir, "./cmd/stillme")
	build.Dir = root
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("building stillme: %v\n%s", err, out)
	}
	path, err := exec.LookPath(filepath.Join(dir, "stillme"))
	if err != nil {
		t.Fatal(err)
	}
	return path
}
