//go:build wine

// Package winerig installs the MSI under Wine and types at the Windows build
// through a real X server:
//
//	go test -tags wine -v -timeout 30m ./packaging/windows/winerig
//
// It needs Debian's wine, wixl, msitools, gcc-mingw-w64-x86-64 and xvfb and
// imagemagick.
package winerig

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stillme/stillme/engine/recording"
	"github.com/stillme/stillme/engine/stroke"
	"github.com/stillme/stillme/engine/synth"
	"github.com/stillme/stillme/hook"
)

const (
	home    = "Program Files/stillme/"
	stillme = `C:\Program Files\stillme\stillme.exe`
	// Wine has no lock screen. A lock_command leaves a mark, and cannot be confirmed.
	policy = `lock_command = 'mkdir "C:\asked to lock"'`
)

func msi(version string) string { return `C:\stillme-` + version + "-windows-amd64.msi" }

func TestUnderWine(t *testing.T) {
	m := boot(t)
	t.Setenv("OUT", m.drive(""))
	for _, version := range []string{"1.0.0", "1.0.1"} {
		t.Setenv("VERSION", version)
		m.host("packaging/build.sh", "windows/amd64")
	}
	owner := synth.Owner()
	var enrolment strings.Builder
	if err := recording.Write(&enrolment, recording.NewUser("owner", owner.Type(3000))); err != nil {
		t.Fatal(err)
	}
	m.write("owner.csv", enrolment.String())

	for _, step := range []struct {
		name string
		run  func(machine)
	}{
		{"the tests of the Windows code pass", machine.unitTests},
		{"the MSI installs silently", machine.install},
		{"the service passes the owner and stops a stranger", func(m machine) { m.service(owner) }},
		{"only the service can start an agent, and it replaces one", machine.agent},
		{"run protects with no service", func(m machine) { m.plainRun(owner) }},
		{"an upgrade keeps the profile", machine.upgrade},
		{"only a purge erases it", machine.remove},
		{"the service installs with no MSI", machine.byHand},
	} {
		if !t.Run(step.name, func(t *testing.T) { step.run(m.in(t)) }) {
			return
		}
	}
}

func (m machine) unitTests() {
	for _, pkg := range []string{"./hook", "./daemon/api"} {
		m.host("env", "GOOS=windows", "CGO_ENABLED=0", "go", "test", "-c", "-o", m.drive("test.exe"), pkg)
		m.Log(m.must(`C:\test.exe`, "-test.v"))
	}
}

func (m machine) status() string {
	out, _ := m.try(stillme, "--json", "status") // It fails while the service starts.
	return out
}

func (m machine) events() string { return m.must(stillme, "--json", "events") }

func (m machine) install() {
	m.must("msiexec", "/i", msi("1.0.0"), "/qn")
	m.await(`"service":true`, m.status)
	m.await(`"state":"off"`, m.status)
	m.await("running", func() string { return m.must(stillme, "service", "status") })
	if atLogin := m.must("reg", "query", `HKLM\Software\Microsoft\Windows\CurrentVersion\Run`); !strings.Contains(atLogin, "stillme-tray.exe") {
		m.Errorf("the tray would not start at login:\n%s", atLogin)
	}
}

func (m machine) service(owner *synth.Typist) {
	m.write(home+"policy.toml", policy)
	m.must(stillme, "enroll", "--agree", "--from", "owner.csv")
	m.start(`C:\Program Files\stillme\stillme-tray.exe`)
	m.await(`"state":"protecting"`, m.status)
	m.takeover(owner, m.events)
	m.await(`{\"event\":\"alert\"`, m.eventLog)
}

func (m machine) plainRun(owner *synth.Typist) {
	m.must(stillme, "service", "stop")
	m.must(stillme, "--data", "own", "enroll", "--agree", "--from", "owner.csv")
	printed := m.start(stillme, "--data", "own", "--json", "run")
	m.await("Protecting", printed)
	m.Log(m.must(stillme, "--data", "own", "doctor"))
	m.takeover(owner, printed)
	m.must("taskkill", "/f", "/im", "stillme.exe")
	m.must(stillme, "service", "start")
}

// takeover types as the owner, and then as a stranger until a lock is asked for.
func (m machine) takeover(owner *synth.Typist, events func() string) {
	m.play(owner.Type(150))
	if got := events(); strings.Contains(got, `"alert"`) || m.exists("asked to lock") {
		m.Fatalf("the owner was troubled:\n%s", got)
	}
	stranger, typed := synth.Stranger(), 0
	for ; !m.exists("asked to lock"); typed += 20 {
		if typed >= 400 {
			m.Fatalf("the stranger was not stopped:\n%s", events())
		}
		m.play(stranger.Type(20))
	}
	m.Logf("a lock was asked for within %d of the stranger's keystrokes", typed)
	m.x.Screenshot(filepath.Join(m.ArtifactDir(), "desktop.png")) // kept by -artifacts
	m.await(`"event":"alert"`, events)
	m.await(`"event":"lock_failed"`, events)
	m.await("LockWorkStation", events)
	m.Log(events())
	if err := os.Remove(m.drive("asked to lock")); err != nil {
		m.Fatal(err)
	}
}

func (m machine) play(keystrokes []stroke.Keystroke) {
	var events []hook.Event
	for _, e := range stroke.Events(keystrokes) {
		events = append(events, hook.Event{Key: uint16(e.Key), Down: e.Down, Time: e.Time})
	}
	m.x.Play(events)
}

func (m machine) agent() {
	if out, err := m.try(stillme, "agent", "keys"); err == nil || !strings.Contains(out, "only the stillme service") {
		m.Errorf("an agent started by hand said %q", out)
	}
	before := m.agentPID()
	if before == 0 {
		m.Fatal("no agent is running")
	}
	if err := syscall.Kill(before, syscall.SIGKILL); err != nil {
		m.Fatal(err)
	}
	m.await(`"event":"blind"`, m.events)
	m.await(`"event":"recovered"`, m.events)
	if after := m.agentPID(); after == 0 || after == before {
		m.Errorf("agent %d was replaced by %d", before, after)
	}
	// The stranger's suspicion outlives the agent.
	m.await(`"state":"suspicious"`, m.status)
}

// agentPID finds the Linux process that is this machine's capturing agent.
func (m machine) agentPID() int {
	processes, _ := filepath.Glob("/proc/[0-9]*")
	for _, p := range processes {
		line, _ := os.ReadFile(p + "/cmdline")
		if !strings.Contains(string(line), "stillme.exe\x00agent\x00keys") {
			continue
		}
		if dir, _ := os.Readlink(p + "/cwd"); strings.HasPrefix(dir, m.prefix) {
			pid, _ := strconv.Atoi(filepath.Base(p))
			return pid
		}
	}
	return 0
}

func (m machine) upgrade() {
	m.must("msiexec", "/i", msi("1.0.1"), "/qn")
	m.await(`"enrolled":true`, m.status)
	if _, err := m.try("msiexec", "/i", msi("1.0.0"), "/qn"); err == nil {
		m.Error("an earlier version installed over a later one")
	}
	if version := m.must(stillme, "--version"); !strings.Contains(version, "1.0.1") {
		m.Errorf("after the upgrade: %s", version)
	}
}

func (m machine) remove() {
	m.must("msiexec", "/x", msi("1.0.1"), "/qn")
	if m.exists(home+"stillme.exe") || !m.exists(home+"data/stillme.db") || !m.exists(home+"policy.toml") {
		m.Fatal("removal must take the program, and leave the profiles and the policy")
	}
	m.must("msiexec", "/i", msi("1.0.1"), "/qn")
	m.await(`"enrolled":true`, m.status)
	m.host("cp", m.drive(home+"stillme.exe"), m.drive("stillme.exe")) // for byHand
	m.must("msiexec", "/x", msi("1.0.1"), "/qn", "PURGE=1")
	if left, _ := os.ReadDir(m.drive(home)); len(left) > 0 {
		m.Errorf("the purge left %v", left)
	}
}

func (m machine) byHand() {
	const downloaded = `C:\stillme.exe`
	// The Application log's key is empty under Wine, so it went with the MSI.
	m.must("reg", "add", `HKLM\SYSTEM\CurrentControlSet\Services\EventLog\Application`, "/f")
	for range 2 { // The second time replaces a running service.
		m.must(downloaded, "service", "install")
		m.await(`"service":true`, m.status)
	}
	m.must(downloaded, "service", "uninstall")
	if out, _ := m.try(downloaded, "service", "status"); !strings.Contains(out, "not installed") {
		m.Errorf("after uninstalling: %s", out)
	}
}
