// Package testrig finds the data and programs that tests need. A test that
// lacks one skips and says why, except under .ci/run, where it fails.
package testrig

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Missing ends a test that cannot run on this machine.
func Missing(t testing.TB, why string) {
	t.Helper()
	if os.Getenv("STILLME_REQUIRE_RIGS") != "" {
		t.Fatal(why)
	}
	t.Skip(why)
}

// Program gives the path of an installed program.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(t, "needs the program "+name)
	}
	return path
}

// Root gives the folder that holds go.mod.
func Root(t testing.TB) string {
	t.Helper()
	dir, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	t.Fatal("the test is not running inside the module")
	return ""
}

// Shared gives the path of a file in ../shared, the folder beside the checkout
// that holds the public recordings, which may not be redistributed.
func Shared(t testing.TB, name string) string {
	t.Helper()
	path := filepath.Join(Root(t), "..", "shared", filepath.FromSlash(name))
	if _, err := os.Stat(path); err != nil {
		Missing(t, "needs ../shared/"+name)
	}
	return path
}
