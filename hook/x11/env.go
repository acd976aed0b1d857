package x11

import (
	"cmp"
	"path/filepath"
)

// Authority gives the Xauthority file that an environment names.
func Authority(getenv func(string) string) string {
	return cmp.Or(getenv("XAUTHORITY"), filepath.Join(getenv("HOME"), ".Xauthority"))
}

// UnderWayland reports whether an environment is that of a Wayland desktop,
// where DISPLAY, if set, leads to an XWayland that sees only its own windows.
func UnderWayland(getenv func(string) string) bool {
	return getenv("WAYLAND_DISPLAY") != "" || getenv("XDG_SESSION_TYPE") == "wayland"
}
