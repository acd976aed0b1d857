//go:build wine

package winerig

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stillme/stillme/engine/testrig"
	"github.com/stillme/stillme/hook/xtest"
)

// A machine is a fresh Wine prefix on an X server of its own.
type machine struct {
	*testing.T
	x      *xtest.Server
	prefix string
	// eventLog is Wine's trace of what is reported, as it keeps no log.
	eventLog func() string
}

func boot(t *testing.T) machine {
	m := machine{T: t, x: xtest.Start(t), prefix: t.TempDir()}
	testrig.Program(t, "wine")
	t.Setenv("WINEPREFIX", m.prefix)
	t.Setenv("WINEARCH", "win64")
	t.Setenv("WINEDEBUG", "-all")
	t.Setenv("WINEDLLOVERRIDES", "mscoree,mshtml=") // or Wine offers to download them
	t.Cleanup(func() {
		_ = exec.Command("wineserver", "-k").Run() // only this prefix's processes
		_ = exec.Command("wineserver", "-w").Run()
	})
	m.host("mkdir", m.drive(""))
	m.must("wineboot", "--init")
	m.host("wineserver", "-w") // A first boot leaves two service managers running.
	m.host(testrig.Program(t, "x86_64-w64-mingw32-gcc"), "-shared", "-o", m.drive("windows/system32/bcryptprimitives.dll"),
		"packaging/windows/winerig/testdata/prng.c", "-ladvapi32")
	// Wine gets keys only through a window of its own, which the pointer must be over.
	// Services inherit the settings and output of this first program.
	t.Setenv("WINEDEBUG", "-all,+eventlog")
	m.eventLog = m.start("notepad")
	t.Setenv("WINEDEBUG", "-all")
	return m
}

// in is the same machine, failing a subtest.
func (m machine) in(t *testing.T) machine {
	m.T = t
	return m
}

// drive is the Linux path of a file on C:.
func (m machine) drive(path string) string { return filepath.Join(m.prefix, "drive_c", path) }

func (m machine) exists(path string) bool {
	_, err := os.Stat(m.drive(path))
	return err == nil
}

func (m machine) write(path, text string) {
	m.Helper()
	if err := os.WriteFile(m.drive(path), []byte(text), 0o644); err != nil {
		m.Fatal(err)
	}
}

// host runs a Linux program at the root of the checkout.
func (m machine) host(program string, args ...string) {
	m.Helper()
	cmd := exec.Command(program, args...)
	cmd.Dir = testrig.Root(m)
	if out, err := cmd.CombinedOutput(); err != nil {
		m.Fatalf("%s: %v\n%s", cmd, err, out)
	}
}

// command sends the output to a file, since Wine's servers would hold a pipe open.
func (m machine) command(ctx context.Context, args []string) (cmd *exec.Cmd, output func() string) {
	m.Helper()
	f, err := os.CreateTemp(m.prefix, "output")
	if err != nil {
		m.Fatal(err)
	}
	m.Cleanup(func() { f.Close() })
	cmd = exec.CommandContext(ctx, "wine", args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = m.drive(""), f, f
	return cmd, func() string {
		out, _ := os.ReadFile(f.Name())
		return string(bytes.TrimSpace(out))
	}
}

// try runs a Windows program.
func (m machine) try(args ...string) (string, error) {
	m.Helper()
	ctx, cancel := context.WithTimeout(m.Context(), 3*time.Minute)
	defer cancel()
	cmd, output := m.command(ctx, args)
	err := cmd.Run()
	return output(), err
}

func (m machine) must(args ...string) string {
	m.Helper()
	out, err := m.try(args...)
	if err != nil {
		m.Fatalf("%s: %v\n%s", strings.Join(args, " "), err, out)
	}
	return out
}

// start runs a Windows program until the test ends.
func (m machine) start(args ...string) (output func() string) {
	m.Helper()
	cmd, output := m.command(m.Context(), args)
	if err := cmd.Start(); err != nil {
		m.Fatal(err)
	}
	m.Cleanup(func() { _ = cmd.Wait() })
	return output
}

// await waits until look gives text that holds want.
func (m machine) await(want string, look func() string) {
	m.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(500 * time.Millisecond) {
		got := look()
		if strings.Contains(got, want) {
			return
		}
		if time.Now().After(deadline) {
			m.Fatalf("waited in vain for %s in:\n%s", want, got)
		}
	}
}
