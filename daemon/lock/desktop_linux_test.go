package lock

import (
	"bufio"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/godbus/dbus/v5"

	"github.com/stillme/stillme/engine/testrig"
	"github.com/stillme/stillme/hook/xtest"
)

// onlyLocker starts an X server, copies i3lock under a name, and leaves nothing
// else on PATH.
func onlyLocker(t *testing.T, name string) string {
	program, err := os.ReadFile(testrig.Program(t, "i3lock"))
	if err != nil {
		t.Fatal(err)
	}
	xtest.Start(t)
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, program, 0o755); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", filepath.Dir(path))
	return path
}

// watch gives a function that waits for the screen's next change.
func watch(t *testing.T, s Screen) (want func(locked bool)) {
	changes, done := make(chan bool, 10), make(chan struct{})
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		defer close(done)
		if err := s.Watch(ctx, func(locked bool) { changes <- locked }); err != nil {
			t.Error(err)
		}
	}()
	t.Cleanup(func() { cancel(); <-done })
	want = func(locked bool) {
		t.Helper()
		select {
		case got := <-changes:
			if got != locked {
				t.Fatalf("locked is %v", got)
			}
		case <-time.After(30 * time.Second):
			t.Fatalf("locked never became %v", locked)
		}
	}
	want(false)
	return want
}

// unlock ends every process that runs the test's own copy of the locker.
func unlock(program string) {
	links, _ := filepath.Glob("/proc/[0-9]*/exe")
	for _, link := range links {
		if target, _ := os.Readlink(link); target == program {
			pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(link)))
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
	}
}

func TestFailingCommandFallsBackToAKnownLocker(t *testing.T) {
	program, s := onlyLocker(t, "i3lock"), Desktop()
	want := watch(t, s)
	r, err := Lock(t.Context(), s, []string{"/bin/sh", "-c", "exit 3"})
	if err != nil || r.Way != "i3lock" || r.Failures() != "lock_command: exit status 3" {
		t.Fatalf("got %+v, %v", r, err)
	}
	if !grabbed(t.Context()) {
		t.Error("the keyboard is still free")
	}
	want(true)
	unlock(program)
	want(false)
}

func TestUnknownLockerIsConfirmedAndFollowed(t *testing.T) {
	program, s := onlyLocker(t, "homemade"), Desktop()
	want := watch(t, s)
	if r, err := Lock(t.Context(), s, []string{"homemade"}); err != nil || r.Way != "lock_command" {
		t.Fatalf("got %+v, %v", r, err)
	}
	want(true)
	unlock(program)
	want(false)
}

func TestOwnersLockIsNoticed(t *testing.T) {
	program := onlyLocker(t, "i3lock")
	want := watch(t, Desktop())
	if err := exec.Command(program).Start(); err != nil {
		t.Fatal(err)
	}
	want(true)
	unlock(program)
	want(false)
}

func TestCommandThatLocksNothingIsNoLock(t *testing.T) {
	onlyLocker(t, "unused")
	if _, err := Lock(t.Context(), Desktop(), []string{"/bin/true"}); err == nil || !strings.Contains(err.Error(), "did not lock") {
		t.Fatalf("got %v", err)
	}
}

func TestScreensaverService(t *testing.T) {
	daemon := exec.Command(testrig.Program(t, "dbus-daemon"), "--session", "--print-address")
	program := onlyLocker(t, "homemade")
	out, _ := daemon.StdoutPipe()
	if err := daemon.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = daemon.Process.Kill(); _ = daemon.Wait() })
	address, _ := bufio.NewReader(out).ReadString('\n')
	t.Setenv("DBUS_SESSION_BUS_ADDRESS", strings.TrimSpace(address))
	bus, err := connectSessionBus()
	if err != nil {
		t.Fatal(err)
	}
	defer bus.Close()

	const name, path = "org.gnome.ScreenSaver", "/org/gnome/ScreenSaver"
	var active, honest atomic.Bool
	set := func(on bool) { active.Store(on); _ = bus.Emit(path, name+".ActiveChanged", on) }
	_ = bus.ExportMethodTable(map[string]any{
		"GetActive": func() (bool, *dbus.Error) { return active.Load(), nil },
		"Lock": func() *dbus.Error {
			if honest.Load() {
				_ = exec.Command(program).Start()
			}
			set(true)
			return nil
		},
	}, path, name)
	if _, err := bus.RequestName(name, 0); err != nil {
		t.Fatal(err)
	}
	s := Desktop()
	want := watch(t, s)

	if r, err := Lock(t.Context(), s, nil); err == nil {
		t.Fatalf("a screensaver that only claims to lock was believed: %+v", r)
	}
	want(true)
	set(false)
	want(false)

	honest.Store(true)
	if r, err := Lock(t.Context(), s, nil); err != nil || r.Way != name {
		t.Fatalf("got %+v, %v", r, err)
	}
	want(true)
}
