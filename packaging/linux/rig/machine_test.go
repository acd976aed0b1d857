//go:build qemu

// Package rig tries the installed service in a virtual machine, with a real
// kernel, logind, polkit, desktops and lockers. run.sh runs it.
package rig

import (
	"bufio"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// A machine is the guest. Its methods end the test that t names if they fail.
type machine struct {
	t       *testing.T
	dir     string
	monitor *bufio.ReadWriter
	console net.Conn
	lines   *bufio.Reader
	calls   int
}

const keyboard = "virtio-keyboard-pci,id=keyboard"

// boot starts the guest. With RIG_KEEP set it is left running, and a later run
// takes it up again, so that single steps can be repeated with -run.
func boot(t *testing.T) *machine {
	m := &machine{t: t, dir: os.Getenv("RIG")}
	if m.dir == "" {
		t.Fatal("start this with run.sh")
	}
	monitor, err := net.Dial("unix", m.path("qmp.sock"))
	fresh := err != nil
	if fresh {
		qemu := exec.Command("qemu-system-x86_64", strings.Fields(`-daemonize -pidfile qemu.pid
			-accel tcg -machine pc,i8042=off -m 1024 -nic none -display none -vga virtio -serial file:serial.log
			-qmp unix:qmp.sock,server=on,wait=off -device `+keyboard+`
			-device virtio-serial -chardev socket,id=rig,path=shell.sock,server=on,wait=off -device virtserialport,chardev=rig,name=rig
			-drive file=root.img,format=raw,if=virtio,snapshot=on -kernel vmlinuz -initrd initrd.img`)...)
		qemu.Args = append(qemu.Args, "-append", "root=/dev/vda rw console=ttyS0 quiet mitigations=off",
			"-virtfs", "local,mount_tag=files,security_model=none,readonly=on,path="+m.path("files"))
		qemu.Dir = m.dir
		if out, err := qemu.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		// A busy host would blur the typing. A daemon is a scheduling group of its
		// own, where the kernel has such groups, so it is the group that needs priority.
		pid, err := os.ReadFile(m.path("qemu.pid"))
		m.must(err)
		_ = os.WriteFile(filepath.Join("/proc", strings.TrimSpace(string(pid)), "autogroup"), []byte("-10"), 0)
		monitor, err = net.Dial("unix", m.path("qmp.sock"))
		m.must(err)
	}
	m.monitor = bufio.NewReadWriter(bufio.NewReader(monitor), bufio.NewWriter(monitor))
	m.qmp("qmp_capabilities", nil)
	if os.Getenv("RIG_KEEP") == "" {
		t.Cleanup(func() { m.t = t; m.qmp("quit", nil) })
	}
	m.connect(mountFiles)
	if fresh {
		m.sh("/mnt/guest.sh")
	}
	return m
}

func (m *machine) path(name string) string { return filepath.Join(m.dir, name) }

func (m *machine) must(err error) {
	m.t.Helper()
	if err != nil {
		m.t.Fatal(err)
	}
}

const mountFiles = "mountpoint -q /mnt || mount -t 9p -o trans=virtio,msize=512000 files /mnt"

// connect waits until the guest's shell is there and has run a script.
func (m *machine) connect(script string) {
	var err error
	if m.console == nil {
		m.console, err = net.Dial("unix", m.path("shell.sock"))
		m.must(err)
		m.lines = bufio.NewReader(m.console)
	}
	for start := time.Now(); ; {
		if _, ok, err := m.exchange(script, 10*time.Second); ok {
			return
		} else if time.Since(start) > 5*time.Minute {
			m.t.Fatalf("the guest has no shell (%v): see %s", err, m.path("serial.log"))
		}
	}
}

type object = map[string]any

func (m *machine) qmp(command string, arguments object) string {
	m.t.Helper()
	request := object{"execute": command}
	if arguments != nil {
		request["arguments"] = arguments
	}
	m.must(json.NewEncoder(m.monitor).Encode(request))
	m.must(m.monitor.Flush())
	for {
		line, err := m.monitor.ReadString('\n')
		m.must(err)
		if strings.HasPrefix(line, `{"error"`) {
			m.t.Fatalf("%s: %s", command, line)
		}
		if strings.HasPrefix(line, `{"return"`) {
			return line
		}
	}
}

func (m *machine) exchange(script string, limit time.Duration) (out string, ok bool, err error) {
	m.calls++
	mark := fmt.Sprintf("end-%d-%d ", os.Getpid(), m.calls)
	m.must(m.console.SetDeadline(time.Now().Add(limit)))
	encoded := base64.StdEncoding.EncodeToString([]byte(script))
	if _, err := fmt.Fprintf(m.console, "\nsh -c \"$(echo %s | base64 -d)\" </dev/null 2>&1; echo \"%s$?\"\n", encoded, mark); err != nil {
		return "", false, err
	}
	for {
		line, err := m.lines.ReadString('\n')
		before, status, found := strings.Cut(line, mark)
		if out += before; found || err != nil {
			return strings.TrimSpace(out), status == "0\n", err
		}
	}
}

// try runs a script as root, and gives its output and whether it succeeded.
func (m *machine) try(script string) (string, bool) {
	m.t.Helper()
	out, ok, err := m.exchange(script, 3*time.Minute)
	if err != nil {
		m.t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return out, ok
}

func (m *machine) sh(script string) string {
	m.t.Helper()
	out, ok := m.try(script)
	if !ok {
		m.t.Fatalf("%s failed:\n%s", script, out)
	}
	return out
}

// await runs a script until it succeeds.
func (m *machine) await(script string) string {
	m.t.Helper()
	for start := time.Now(); ; time.Sleep(500 * time.Millisecond) {
		out, ok := m.try(script)
		if ok {
			return out
		}
		if time.Since(start) > 90*time.Second {
			m.t.Fatalf("waited in vain for %s\n%s", script, out)
		}
	}
}

// as wraps a command so that a user runs it.
func as(name, command string) string {
	return fmt.Sprintf("setpriv --reuid %[1]s --regid %[1]s --init-groups --reset-env %s", name, command)
}

func (m *machine) reboot() {
	old := m.sh("cat /proc/sys/kernel/random/boot_id")
	m.sh("systemd-run --on-active=1 --timer-property=AccuracySec=1ms systemctl reboot")
	for {
		if id, ok, _ := m.exchange("cat /proc/sys/kernel/random/boot_id", 5*time.Second); ok && !strings.Contains(id, old) {
			break
		}
		time.Sleep(time.Second)
	}
	m.connect(mountFiles)
}

func (m *machine) screenshot(name string) {
	m.qmp("screendump", object{"filename": m.path(name + ".png"), "format": "png"})
}
