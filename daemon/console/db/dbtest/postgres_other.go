//go:build !linux

package dbtest

import (
	"testing"

	"github.com/stillme/stillme/engine/testrig"
)

// Postgres ends the test: the rig knows only Debian's layout.
func Postgres(t testing.TB) string {
	testrig.Missing(t, "needs Debian's PostgreSQL")
	return ""
}
