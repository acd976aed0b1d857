package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/godbus/dbus/v5"

	"github.com/stillme/stillme/daemon/api"
	"github.com/stillme/stillme/engine/recording"
	"github.com/stillme/stillme/engine/synth"
	"github.com/stillme/stillme/engine/testrig"
)

const panelWithTray = `<?xml version="1.0" encoding="UTF-8"?>
<channel name="xfce4-panel" version="1.0">
  <property name="configver" type="int" value="2"/>
  <property name="panels" type="array">
    <value type="int" value="1"/>
    <property name="panel-1" type="empty">
      <property name="position" type="string" value="p=6;x=0;y=0"/>
      <property name="length" type="uint" value="100"/>
      <property name="position-locked" type="bool" value="true"/>
      <property name="size" type="uint" value="36"/>
      <property name="plugin-ids" type="array"><value type="int" value="1"/></property>
    </property>
  </property>
  <property name="plugins" type="empty">
    <property name="plugin-1" type="string" value="systray">
      <property name="icon-size" type="int" value="28"/>
    </property>
  </property>
</channel>`

// startPanel starts a session bus, a panel and a notification daemon, and connects to the bus.
func (d *desktop) startPanel() *dbus.Conn {
	panel, dunst := testrig.Program(d.t, "xfce4-panel"), testrig.Program(d.t, "dunst")
	settings := filepath.Join(os.Getenv("XDG_CONFIG_HOME"), "xfce4", "xfconf", "xfce-perchannel-xml")
	d.must(os.MkdirAll(settings, 0o700))
	d.must(os.WriteFile(filepath.Join(settings, "xfce4-panel.xml"), []byte(panelWithTray), 0o600))
	d.startBus()
	d.start(panel, "--disable-wm-check", "--sm-client-disable")
	d.start(dunst)
	bus, err := dbus.ConnectSessionBus()
	d.must(err)
	d.t.Cleanup(func() { bus.Close() })
	for _, name := range []string{"org.kde.StatusNotifierWatcher", "org.freedesktop.Notifications"} {
		d.await(name, func() (owned bool) {
			d.must(bus.BusObject().Call("org.freedesktop.DBus.NameHasOwner", 0, name).Store(&owned))
			return owned
		})
	}
	return bus
}

// shows reports whether a property on the bus has the text in it.
func shows(bus *dbus.Conn, name, path, property, text string) bool {
	value, err := bus.Object(name, dbus.ObjectPath(path)).GetProperty(property)
	return err == nil && strings.Contains(value.String(), text)
}

// clickMenu clicks the tray's item of that title, as a panel would.
func (d *desktop) clickMenu(bus *dbus.Conn, item, title string) {
	d.t.Helper()
	menu := bus.Object(item, "/StatusNotifierItem/menu")
	var entry struct {
		ID         int32
		Properties map[string]dbus.Variant
		Children   []dbus.Variant
	}
	d.await("the menu item "+title, func() bool {
		var revision uint32
		d.must(menu.Call("com.canonical.dbusmenu.GetLayout", 0, int32(0), int32(1), []string{}).Store(&revision, &entry))
		return slices.ContainsFunc(entry.Children, func(child dbus.Variant) bool {
			fields := child.Value().([]any)
			entry.ID = fields[0].(int32)
			return strings.Contains(fmt.Sprint(fields[1].(map[string]dbus.Variant)["label"].Value()), title)
		})
	})
	d.must(menu.Call("com.canonical.dbusmenu.Event", 0, entry.ID, "clicked", dbus.MakeVariant(""), uint32(0)).Err)
}

// TestRealTypistsOnARealDesktop is the main job from end to end, with nothing faked but the
// fingers: XTEST plays the recordings of the first two people in the file.
func TestRealTypistsOnARealDesktop(t *testing.T) {
	people, err := recording.ReadFile(testrig.Shared(t, "data/buffalo-days.csv.gz"))
	if err != nil {
		t.Fatal(err)
	}
	owner, stranger := people.Users[0].Keystrokes(), people.Users[1].Keystrokes()
	i3lock := testrig.Program(t, "i3lock")
	d := newDesktop(t)
	bus := d.startPanel()
	d.enrol(owner[0])
	lockerPID, policy := filepath.Join(t.TempDir(), "pid"), filepath.Join(t.TempDir(), "policy.toml")
	locker := fmt.Sprintf("echo $$ > %s; exec %s --nofork --color 1f2430", lockerPID, i3lock)
	d.must(os.WriteFile(policy, fmt.Appendf(nil, "lock_command = %q\n", locker), 0o600))

	run := d.run("--config", policy)
	item := fmt.Sprintf("org.kde.StatusNotifierItem-%d-1", run.Process.Pid)
	trayShows := func(text string) bool {
		return shows(bus, item, "/StatusNotifierItem", "org.kde.StatusNotifierItem.ToolTip", text)
	}
	notified := func() bool {
		return !shows(bus, "org.freedesktop.Notifications", "/org/freedesktop/Notifications", "org.dunstproject.cmd0.displayedLength", " 0")
	}
	d.await("the tray", func() bool { return trayShows("Protecting") })
	d.await("the panel to take the icon", func() bool {
		return shows(bus, "org.kde.StatusNotifierWatcher", "/StatusNotifierWatcher", "org.kde.StatusNotifierWatcher.RegisteredStatusNotifierItems", "StatusNotifierItem")
	})

	d.play(owner[1][:300], never)
	d.screenshot("protecting")
	if got := run.events(); !slices.Equal(got, []string{api.EventStarted}) || notified() || !trayShows("Protecting") {
		t.Fatalf("the owner was troubled: events %q, notified %v", got, notified())
	}
	checkMemory(t, run, "while typing")

	warned := make(chan bool, 1)
	go func() {
		for t.Context().Err() == nil && (!trayShows("Suspicious") || !notified()) {
			time.Sleep(50 * time.Millisecond)
		}
		warned <- true
	}()
	pictured := false
	typed := d.play(stranger[1][:600], func() bool {
		if len(warned) > 0 && !pictured {
			pictured = true
			d.screenshot("alert")
		}
		return d.status().ScreenLocked
	})
	d.await("the lock", func() bool { return slices.Contains(run.events(), api.EventLock) })
	d.await("the tray's alert", func() bool { return len(warned) > 0 })
	d.screenshot("locked")
	t.Logf("the stranger was locked out within %d keystrokes", typed)
	text, err := os.ReadFile(lockerPID)
	d.must(err)
	pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
	d.must(err)
	if name, _ := os.ReadFile(fmt.Sprintf("/proc/%d/comm", pid)); string(name) != "i3lock\n" {
		t.Fatalf("the locker's process is %q", name)
	}

	d.must(syscall.Kill(pid, syscall.SIGTERM)) // stands for the owner's password
	d.await("the unlock", func() bool { return slices.Contains(run.events(), api.EventUnlock) && trayShows("Protecting") })
	if got, want := run.events(), []string{api.EventStarted, api.EventAlert, api.EventLock, api.EventUnlock}; !slices.Equal(got, want) {
		t.Errorf("events are %q, want %q", got, want)
	}
	if xdotool, err := exec.LookPath("xdotool"); err == nil && os.Getenv("STILLME_SCREENSHOTS") != "" {
		d.must(exec.Command(xdotool, "mousemove", "18", "18", "click", "3", "sleep", "1", "key", "Up", "Up", "Right", "sleep", "1").Run())
		d.screenshot("menu")
	}
	d.clickMenu(bus, item, "Pause")
	d.awaitState(api.Paused)
	d.clickMenu(bus, item, "Resume")
	d.awaitState(api.Protecting)
	time.Sleep(3 * time.Second)
	checkMemory(t, run, "at rest")
	d.clickMenu(bus, item, "Quit")
	<-run.exited
	if !run.ProcessState.Success() {
		t.Errorf("quitting gave %v", run.ProcessState)
	}
}

func procNumber(t *testing.T, path, field string) int {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	n, err := strconv.Atoi(string(regexp.MustCompile(`(?m)^` + field + `:\s*(\d+)`).FindSubmatch(text)[1]))
	if err != nil {
		t.Fatal(err)
	}
	return n
}

func checkMemory(t *testing.T, p *process, when string) {
	megabytes := func(field string) float64 {
		return float64(procNumber(t, fmt.Sprintf("/proc/%d/status", p.Process.Pid), field)) * 1024 / 1e6
	}
	t.Logf("resident %s: %.1f MB, %.1f MB without the program's file; peak so far %.1f MB", when, megabytes("VmRSS"), megabytes("RssAnon"), megabytes("VmHWM"))
	if megabytes("VmRSS") > 30 {
		t.Errorf("the daemon and its tray take over 30 MB %s", when)
	}
}

func TestIdleDaemonDoesNotPoll(t *testing.T) {
	d := newDesktop(t)
	d.enrol(synth.Owner().Type(3000))
	run := d.run()
	d.awaitState(api.Protecting)
	wakeUps := func() (n int) {
		threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/status", run.Process.Pid))
		for _, status := range threads {
			n += procNumber(t, status, "voluntary_ctxt_switches")
		}
		return n
	}
	d.await("four seconds without a wake-up", func() bool {
		before := wakeUps()
		time.Sleep(4 * time.Second)
		return wakeUps() == before
	})
}

func TestRunThroughTheLossOfItsDesktop(t *testing.T) {
	d := newDesktop(t)
	bus := d.startBus()
	d.enrol(synth.Owner().Type(3000))
	before := d.stillme("replay", writeRecording(t, synth.Stranger().Type(400)))
	run := d.run()
	d.awaitState(api.Protecting)

	second := d.run()
	if <-second.exited; second.ProcessState.Success() || !strings.Contains(second.printed(), "already running") {
		t.Errorf("a second instance gave %v", second.ProcessState)
	}

	// The tray library panics when its bus has gone, which must not end protection.
	d.must(bus.Process.Kill())
	<-bus.exited
	d.stillme("pause")
	d.stillme("resume")
	d.awaitState(api.Protecting)

	d.Kill()
	<-run.exited
	if out := run.printed(); run.ProcessState.ExitCode() != 1 || !strings.Contains(out, "stillme: the X server") || !slices.Contains(run.events(), api.EventBlind) {
		t.Errorf("X dying gave %v", run.ProcessState)
	}
	if after := d.stillme("replay", writeRecording(t, synth.Stranger().Type(400))); len(before) == 0 || string(after) != string(before) {
		t.Errorf("the profile's verdicts were %s, and are now %s", before, after)
	}
}
