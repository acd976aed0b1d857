package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stillme/stillme/cmd/stillme/cmdtest"
	"github.com/stillme/stillme/daemon/api"
	"github.com/stillme/stillme/engine/stroke"
	"github.com/stillme/stillme/engine/testrig"
	"github.com/stillme/stillme/hook"
	"github.com/stillme/stillme/hook/xtest"
)

// A desktop is a real X server on which the real binary runs.
type desktop struct {
	*xtest.Server
	t            *testing.T
	binary, data string
}

func newDesktop(t *testing.T) *desktop {
	d := &desktop{t: t, binary: cmdtest.Build(t), data: filepath.Join(t.TempDir(), "data")}
	d.Server = xtest.Start(t)
	home := t.TempDir()
	for _, name := range []string{"HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_RUNTIME_DIR"} {
		t.Setenv(name, home)
	}
	t.Setenv("NO_AT_BRIDGE", "1")
	return d
}

// A process runs until the test ends, and collects what it prints.
type process struct {
	*exec.Cmd
	mu     sync.Mutex
	output bytes.Buffer
	exited chan struct{}
}

func (p *process) Write(b []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.Write(b)
}

func (p *process) printed() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.String()
}

func (d *desktop) start(path string, args ...string) *process {
	p := &process{Cmd: exec.Command(path, args...), exited: make(chan struct{})}
	p.Stdout, p.Stderr, p.WaitDelay = p, p, time.Second
	p.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	d.must(p.Start())
	go func() { _ = p.Wait(); close(p.exited) }()
	d.t.Cleanup(func() {
		_ = syscall.Kill(-p.Process.Pid, syscall.SIGKILL)
		<-p.exited
		if d.t.Failed() {
			d.t.Logf("%s printed:\n%s", filepath.Base(path), p.printed())
		}
	})
	return p
}

// startBus starts a session bus, and returns its process.
func (d *desktop) startBus() *process {
	bus := d.start(testrig.Program(d.t, "dbus-daemon"), "--session", "--nofork", "--print-address", "--address=unix:tmpdir="+os.TempDir())
	var address string
	d.await("the session bus", func() bool {
		for lines := bufio.NewScanner(strings.NewReader(bus.printed())); lines.Scan(); {
			if address = lines.Text(); strings.HasPrefix(address, "unix:") {
				return true
			}
		}
		return false
	})
	d.t.Setenv("DBUS_SESSION_BUS_ADDRESS", address)
	return bus
}

func (d *desktop) run(args ...string) *process {
	return d.start(d.binary, append([]string{"--data", d.data, "--json", "run", "--agree"}, args...)...)
}

// stillme runs a command that must succeed, and returns its standard output.
func (d *desktop) stillme(args ...string) []byte {
	d.t.Helper()
	var stderr bytes.Buffer
	cmd := exec.Command(d.binary, append([]string{"--data", d.data, "--json"}, args...)...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		d.t.Fatalf("stillme %s: %v\n%s", strings.Join(args, " "), err, &stderr)
	}
	return out
}

func (d *desktop) enrol(keystrokes []stroke.Keystroke) {
	d.stillme("enroll", "--agree", "--from", writeRecording(d.t, keystrokes))
}

func writeRecording(t *testing.T, keystrokes []stroke.Keystroke) string {
	path := filepath.Join(t.TempDir(), "typing.csv")
	if err := saveRecording(path, keystrokes); err != nil {
		t.Fatal(err)
	}
	return path
}

// status is the running daemon's, or zero if there is none.
func (d *desktop) status() api.Status {
	s, _ := api.Find(d.data).Status(d.t.Context())
	return s
}

func (d *desktop) awaitState(want api.State) {
	d.t.Helper()
	d.await("the state "+string(want), func() bool { return d.status().State == want })
}

func (d *desktop) await(what string, ok func() bool) {
	d.t.Helper()
	for deadline := time.Now().Add(time.Minute); !ok(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			d.t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// play types at the keystrokes' own pace, with long pauses cut short, until stop says so.
func (d *desktop) play(keystrokes []stroke.Keystroke, stop func() bool) (typed int) {
	const longestPause = 1200 * time.Millisecond
	var batch []hook.Event
	var cut, last time.Duration
	held := 0
	for _, e := range stroke.Events(keystrokes) {
		if gap := e.Time - last; held == 0 && gap > longestPause {
			cut += gap - longestPause
		}
		last = e.Time
		if held == 0 && len(batch) >= 20 {
			// End the batch with a wait for this press, so that the next begins on time.
			began := time.Now()
			d.Play(batch)
			if stop() {
				return typed
			}
			time.Sleep(time.Until(began.Add(e.Time - cut - batch[0].Time)))
			batch = nil
		}
		batch = append(batch, hook.Event{Key: uint16(e.Key), Down: e.Down, Time: e.Time - cut})
		if held--; e.Down {
			held += 2
			typed++
		}
	}
	d.Play(batch)
	return typed
}

func never() bool { return false }

// screenshot keeps a picture if STILLME_SCREENSHOTS names a folder.
func (d *desktop) screenshot(name string) {
	if dir := os.Getenv("STILLME_SCREENSHOTS"); dir != "" {
		d.Screenshot(filepath.Join(dir, name+".png"))
	}
}

func (d *desktop) must(err error) {
	d.t.Helper()
	if err != nil {
		d.t.Fatal(err)
	}
}

// events lists the names of the events that a run has printed.
func (p *process) events() (names []string) {
	for line := range strings.Lines(p.printed()) {
		var e api.Event
		if json.Unmarshal([]byte(line), &e) == nil {
			names = append(names, e.Name)
		}
	}
	return names
}
