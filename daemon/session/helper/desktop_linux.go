package helper

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/stillme/stillme/daemon/logind"
)

// variables are all that the helper takes from the desktop's own processes.
var variables = []string{"DISPLAY", "XAUTHORITY", "WAYLAND_DISPLAY", "XDG_SESSION_TYPE", "DBUS_SESSION_BUS_ADDRESS", "LANG"}

func runtimeDir() string { return fmt.Sprintf("/run/user/%d", os.Getuid()) }

// findDesktop gives the environment of the login's desktop. It is empty for a
// text console, and nil if logind did not answer.
func findDesktop(ctx context.Context) map[string]string {
	s, err := logind.Get(ctx, os.Getenv("XDG_SESSION_ID"))
	if err != nil {
		return nil
	}
	if !s.Graphical() && !showsGraphics(s.VT) {
		return map[string]string{}
	}
	// The first match is the oldest, which passes over any nested desktop.
	var found map[string]string
	for _, pid := range members(s) {
		env := environment(pid)
		if env["WAYLAND_DISPLAY"] != "" || s.Type != "wayland" && env["DISPLAY"] != "" {
			found = env
			break
		}
	}
	if found == nil {
		// GNOME and KDE run their programs outside the login's scope.
		found = map[string]string{"DISPLAY": s.Display}
		if s.Type == "wayland" {
			found = map[string]string{}
			if sockets, _ := filepath.Glob(filepath.Join(runtimeDir(), "wayland-[0-9]")); sockets != nil {
				found["WAYLAND_DISPLAY"] = filepath.Base(sockets[0])
			}
		}
	}
	found["XDG_SESSION_TYPE"] = s.Type
	return found
}

// showsGraphics reports whether a desktop that was started by hand has taken
// over a virtual terminal.
func showsGraphics(vt uint32) bool {
	const getMode, graphics = 0x4b3b, 1 // KDGETMODE and KD_GRAPHICS of linux/kd.h
	fd, err := unix.Open(fmt.Sprintf("/dev/tty%d", vt), unix.O_RDONLY|unix.O_NOCTTY|unix.O_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer unix.Close(fd)
	mode, err := unix.IoctlGetUint32(fd, getMode)
	return err == nil && mode == graphics
}

// members gives the login's processes, in the order in which they joined it.
func members(s logind.Session) []string {
	list, _ := os.ReadFile(fmt.Sprintf("/sys/fs/cgroup/user.slice/user-%d.slice/%s/cgroup.procs", s.UID, s.Scope))
	return strings.Fields(string(list))
}

func environment(pid string) map[string]string {
	data, _ := os.ReadFile(filepath.Join("/proc", pid, "environ"))
	env := map[string]string{}
	for entry := range strings.SplitSeq(string(data), "\x00") {
		for _, name := range variables {
			if value, ok := strings.CutPrefix(entry, name+"="); ok {
				env[name] = value
			}
		}
	}
	return env
}

// adopt makes the desktop's environment the helper's own, for lockers to inherit.
func adopt(env map[string]string) {
	os.Setenv("XDG_RUNTIME_DIR", runtimeDir())
	for _, name := range variables {
		os.Unsetenv(name)
		if env[name] != "" {
			os.Setenv(name, env[name])
		}
	}
}
