// Package xtest gives tests a real X server of their own, and types on it.
package xtest

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/jezek/xgb"
	"github.com/jezek/xgb/xproto"
	fake "github.com/jezek/xgb/xtest"

	"github.com/stillme/stillme/engine/testrig"
	"github.com/stillme/stillme/hook"
)

// A Server is an Xvfb that admits only clients with its cookie.
type Server struct {
	// Display is the server's name, such as ":3".
	Display string
	// Authority is the Xauthority file that holds the cookie.
	Authority string

	t    testing.TB
	conn *xgb.Conn
	stop func()
}

// Start runs Xvfb, with any further arguments, until the test ends. It sets
// the variables of Env for this process too, so the test cannot be parallel.
func Start(t testing.TB, args ...string) *Server {
	t.Helper()
	xvfb := testrig.Program(t, "Xvfb")
	s := &Server{t: t, Authority: filepath.Join(t.TempDir(), "Xauthority")}
	// One entry for any host and display: family, two empty names, scheme, secret.
	entry := "\xff\xff\x00\x00\x00\x00\x00\x12MIT-MAGIC-COOKIE-1\x00\x10a test's own key"
	s.must(os.WriteFile(s.Authority, []byte(entry), 0o600))

	cmd := exec.Command(xvfb, append([]string{"-displayfd", "1", "-auth", s.Authority,
		"-nolisten", "tcp", "-noreset", "-screen", "0", "900x560x24"}, args...)...)
	out, err := cmd.StdoutPipe()
	s.must(err)
	s.must(cmd.Start())
	s.stop = sync.OnceFunc(func() {
		_ = cmd.Process.Signal(syscall.SIGTERM)
		_ = cmd.Wait()
	})
	t.Cleanup(s.stop)
	number, err := bufio.NewReader(out).ReadString('\n')
	s.must(err)
	s.Display = ":" + strings.TrimSpace(number)
	for _, v := range s.Env() {
		name, value, _ := strings.Cut(v, "=")
		t.Setenv(name, value)
	}
	// i3lock refuses to run even if this is set to nothing. Setenv restores it.
	t.Setenv("WAYLAND_DISPLAY", "")
	s.must(os.Unsetenv("WAYLAND_DISPLAY"))
	return s
}

// Env gives the variables that lead a program to this server, and away from
// the buses of the desktop where the test runs, which it would otherwise lock.
// To give it a session bus, set DBUS_SESSION_BUS_ADDRESS after these.
func (s *Server) Env() []string {
	nowhere := "unix:path=" + s.Authority + ".nobus"
	return []string{
		"DISPLAY=" + s.Display, "XAUTHORITY=" + s.Authority, "XDG_SESSION_TYPE=x11",
		"DBUS_SYSTEM_BUS_ADDRESS=" + nowhere, "DBUS_SESSION_BUS_ADDRESS=" + nowhere,
	}
}

// Key presses or releases a key, numbered as evdev does, through XTEST, and
// returns once the server has taken it.
func (s *Server) Key(key uint16, down bool) {
	s.t.Helper()
	if s.conn == nil {
		xgb.Logger.SetOutput(io.Discard)
		conn, err := xgb.NewConnDisplay(s.Display)
		s.must(err)
		s.t.Cleanup(conn.Close)
		s.must(fake.Init(conn))
		s.conn = conn
	}
	kind := byte(xproto.KeyRelease)
	if down {
		kind = xproto.KeyPress
	}
	s.must(fake.FakeInputChecked(s.conn, kind, byte(key+8), 0, 0, 0, 0, 0).Check())
}

// Play types events at the pace of their times.
func (s *Server) Play(events []hook.Event) {
	s.t.Helper()
	start := time.Now()
	for _, e := range events {
		time.Sleep(time.Until(start.Add(e.Time - events[0].Time)))
		s.Key(e.Key, e.Down)
	}
}

// Kill ends the server under its clients.
func (s *Server) Kill() { s.stop() }

// Screenshot saves the screen, in the format that the path's extension names.
func (s *Server) Screenshot(path string) {
	s.t.Helper()
	cmd := exec.Command(testrig.Program(s.t, "import"), "-window", "root", path)
	cmd.Env = append(os.Environ(), s.Env()...)
	s.must(cmd.Run())
}

func (s *Server) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatalf("X test server: %v", err)
	}
}
