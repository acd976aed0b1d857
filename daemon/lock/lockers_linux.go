package lock

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/stillme/stillme/hook/x11"
)

// A locker is a well-known program that locks the screen.
type locker struct {
	name string
	// args is nil for a program that is recognised but never started.
	args    []string
	wayland bool
	// asks marks a program that only asks another to lock, so that its own
	// process says nothing.
	asks bool
}

// lockers puts first the programs that use the desktop's own settings.
var lockers = []locker{
	{name: "xscreensaver-command", args: []string{"-lock"}, asks: true},
	{name: "xscreensaver-auth"},
	{name: "xsecurelock", args: []string{}},
	{name: "i3lock", args: []string{"--color", "1f2430"}},
	{name: "slock", args: []string{}},
	{name: "xlock", args: []string{}},
	{name: "xtrlock", args: []string{"-b"}},
	{name: "swaylock", args: []string{"--daemonize"}, wayland: true},
	{name: "hyprlock", args: []string{}, wayland: true},
	{name: "gtklock", args: []string{}, wayland: true},
	{name: "waylock", args: []string{}, wayland: true},
}

func (l locker) fits() bool {
	if l.wayland {
		return x11.UnderWayland(os.Getenv)
	}
	return onX11()
}

// findLocker gives the process of a locker on our display, or zero.
func findLocker() int {
	const commLength = 15
	entries, _ := os.ReadDir("/proc")
	for _, e := range entries {
		pid, err := strconv.Atoi(e.Name())
		if err != nil {
			continue
		}
		dir := filepath.Join("/proc", e.Name())
		comm, _ := os.ReadFile(filepath.Join(dir, "comm"))
		name := strings.TrimSuffix(string(comm), "\n")
		known := slices.ContainsFunc(lockers, func(l locker) bool {
			return !l.asks && name == l.name[:min(len(l.name), commLength)] && l.fits()
		})
		if known && alive(dir) && onOurDisplay(dir, name) {
			return pid
		}
	}
	return 0
}

func alive(proc string) bool {
	stat, err := os.ReadFile(filepath.Join(proc, "stat"))
	return err == nil && !bytes.Contains(stat, []byte(") Z "))
}

func onOurDisplay(proc, name string) bool {
	environ, err := os.ReadFile(filepath.Join(proc, "environ"))
	if err != nil {
		// Lockers hide their memory, and slock also becomes the user nobody.
		info, err := os.Stat(proc)
		return err == nil && (name == "slock" || int(info.Sys().(*syscall.Stat_t).Uid) == os.Getuid())
	}
	variable := "WAYLAND_DISPLAY"
	if onX11() {
		variable = "DISPLAY"
	}
	for entry := range strings.SplitSeq(string(environ), "\x00") {
		if value, ok := strings.CutPrefix(entry, variable+"="); ok {
			return sameDisplay(value, os.Getenv(variable))
		}
	}
	return false
}

// lockerStarts signals when a locker may be starting. Most lockers tell nobody,
// but the kernel opens a program's file to run it, and inotify reports that.
func lockerStarts(ctx context.Context) <-chan struct{} {
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		return nil
	}
	events := os.NewFile(uintptr(fd), "inotify")
	watch := func() {
		for _, dir := range programDirs() {
			// Most of these do not exist. Watching the folder notices those that come to.
			_, _ = unix.InotifyAddWatch(fd, dir, unix.IN_CREATE|unix.IN_MOVED_TO)
			for _, l := range lockers {
				_, _ = unix.InotifyAddWatch(fd, filepath.Join(dir, l.name), unix.IN_OPEN)
			}
		}
	}
	watch()
	starts := make(chan struct{}, 1)
	go func() {
		defer events.Close()
		defer context.AfterFunc(ctx, func() { _ = events.SetDeadline(time.Now()) })()
		for buf := make([]byte, 4096); ; {
			if _, err := events.Read(buf); err != nil {
				return
			}
			watch()
			nudge(starts)
		}
	}()
	return starts
}

// onExit nudges c when a process exits, until stop is called. Kernels before
// 5.10 cannot do it, and ok is then false.
func onExit(pid int, c chan<- struct{}) (stop func(), ok bool) {
	fd, err := unix.PidfdOpen(pid, unix.PIDFD_NONBLOCK)
	if err != nil {
		return func() {}, false
	}
	process := os.NewFile(uintptr(fd), "pidfd")
	raw, _ := process.SyscallConn() // fails only for a nil file
	go func() {
		err := raw.Read(func(fd uintptr) bool {
			n, _ := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 0)
			return n > 0
		})
		if err == nil {
			nudge(c)
		}
	}()
	return func() { process.Close() }, true
}
