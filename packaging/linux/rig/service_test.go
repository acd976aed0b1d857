//go:build qemu

package rig

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stillme/stillme/engine/recording"
	"github.com/stillme/stillme/engine/synth"
)

const (
	servicePID   = "$(systemctl show -p MainPID --value stillme)"
	openKeyboard = "ls -l /proc/" + servicePID + "/fd | grep /dev/input/"
	helperPID    = "$(pgrep -u owner -f 'stillme service [h]elper')"
)

// Each step starts where the one before it ended.
var steps = []struct {
	name string
	run  func(*desk)
}{
	{"install", install},
	{"consent", consent},
	{"second user", secondUser},
	{"text console", textConsole},
	{"X11", func(d *desk) { d.logOut(); d.logIn(1, "owner"); protectsX11(d); doctor(d) }},
	{"owner's own lock", ownLock},
	{"tray killed", trayKilled},
	{"keyboard replugged", replug},
	{"service killed", serviceKilled},
	{"service hung", serviceHung},
	{"remapper and clock", remapper},
	{"XTEST and remote desktop", unseenKeys},
	{"forged lock", forgedLock},
	{"no lock daemon", noLockDaemon},
	{"no locker", noLocker},
	{"reboot", func(d *desk) { d.reboot(); d.logIn(1, "owner"); protectsX11(d) }},
	{"Wayland", wayland},
	{"upgrade and purge", upgradeAndPurge},
	{"rpm", rpm},
	{"from a clone", fromClone},
	{"suspend", suspend},
}

func TestService(t *testing.T) {
	d := &desk{machine: boot(t), owner: synth.Owner(), stranger: synth.Stranger()}
	file, err := os.Create(d.path("files/owner.csv"))
	d.must(err)
	d.must(recording.Write(file, recording.NewUser("owner", d.owner.Type(3000))))
	d.must(file.Close())
	for _, step := range steps {
		passed := t.Run(step.name, func(t *testing.T) {
			d.t = t
			defer func() {
				if t.Failed() {
					d.screenshot("failure")
					log, _ := d.try("journalctl -n 15 -u 'stillme*'")
					t.Log(log)
				}
			}()
			d.mark()
			step.run(d)
		})
		if !passed {
			return
		}
	}
}

// enrol has the owner agree, at a shell on tty3, and answer polkit's prompt.
func enrol(d *desk, password string) {
	d.line("clear; stillme enroll --agree --from /mnt/owner.csv")
	d.shown(3, "Password:")
	d.sh("grep -a 'learn a new typing profile' /dev/vcs3")
	d.line(password)
	d.shown(3, `\$ *$`)
}

func consent(d *desk) {
	d.logIn(3, "owner")
	d.sh("! " + openKeyboard)
	enrol(d, "guess")
	d.status("owner", `.state == "off"`)
	enrol(d, "ownerpass")
	d.protecting()
	d.sh(openKeyboard)
	for _, command := range []string{"pause", "forget --yes", "export", "replay /mnt/owner.csv"} {
		d.refused("owner", "stillme "+command, "needs your password")
	}
	d.protecting()
}

func (d *desk) refused(name, command, why string) {
	d.t.Helper()
	if out, ok := d.try(as(name, command)); ok || !strings.Contains(out, why) {
		d.t.Fatalf("%s: %s was not refused with %q:\n%s", name, command, why, out)
	}
}

func secondUser(d *desk) {
	d.refused("other", "ls /var/lib/stillme", "Permission denied")
	d.refused("other", "touch /var/lib/stillme/x /etc/stillme/policy.toml", "Permission denied")
	d.refused("other", "head -c 1 /dev/input/event0", "Permission denied")
	for _, command := range []string{"status", "events", "export", "forget --yes"} {
		d.refused("other", "stillme --user owner "+command, "administrator")
	}
	d.sh(as("other", "stillme events --json") + " >/tmp/events && ! grep owner /tmp/events")

	d.logIn(4, "other")
	d.await("! " + openKeyboard)
	before := d.counted()
	d.line("stillme forget --yes")
	d.shown(4, "Password:")
	d.line("otherpass")
	d.shown(4, `\$ *$`)
	d.line("clear; stillme enroll --agree")
	d.shown(4, "Password:")
	d.line("otherpass")
	d.status("other", `.state == "learning"`)
	d.play(d.stranger.Type(200))
	d.status("other", `.progress > 0`)
	d.never("alert", "lock")
	if d.counted() != before {
		d.t.Fatal("the second user's keys were counted as the owner's")
	}
	d.sh("chvt 3")
	d.ownerPasses(1)
}

func textConsole(d *desk) {
	d.strangerUntil(`test "$(fgconsole)" = 6`)
	d.heldUntilLogin(3)
	d.never("lock_failed")
	d.protecting()
}

func protectsX11(d *desk) {
	d.ownerPasses(2)
	d.strangerIsLockedOut("logind", "i3lock")
	d.screenshot("x11-locked")
	d.unlock("i3lock")
}

func doctor(d *desk) {
	out, _ := d.try(as("owner", "env DISPLAY=:0 XDG_RUNTIME_DIR=/run/user/1000 stillme doctor"))
	d.t.Log(out)
	d.sh(as("owner", "stillme doctor --json") + ` | jq -e '[.. | objects | select(.name == ("login", "keyboards", "password prompt")) | .ok] == [true, true, true]'`)
	d.t.Log(d.sh("ps -o rss=,args= -C stillme,stillme-tray"))
}

func ownLock(d *desk) {
	d.sh(as("owner", "env DISPLAY=:0 i3lock"))
	d.status("owner", ".screen_locked")
	before := d.counted()
	d.play(d.owner.Type(100))
	d.unlock("i3lock")
	if d.counted() != before {
		d.t.Fatal("keys typed at the lock screen were counted")
	}
}

func trayKilled(d *desk) {
	d.sh("kill -9 $(pgrep -u owner -x stillme-tray) " + helperPID)
	protectsX11(d)
}

func replug(d *desk) {
	d.qmp("device_del", object{"id": "keyboard"})
	d.await(d.logged("blind", "CAUSE=no keyboard is attached"))
	ticks := "awk '{print $14 + $15}' /proc/" + servicePID + "/stat"
	d.sh(fmt.Sprintf("sleep 2; a=$(%s); sleep 5; b=$(%[1]s); echo $a $b; test $((b - a)) -le 5", ticks))
	d.qmp("device_add", object{"driver": "virtio-keyboard-pci", "id": "keyboard"})
	d.await(d.logged("recovered"))
	protectsX11(d)
}

func serviceKilled(d *desk) {
	d.sh("kill -9 " + servicePID)
	d.await(d.logged("started"))
	protectsX11(d)
}

func serviceHung(d *desk) {
	d.sh("kill -STOP " + servicePID)
	d.await(d.logged("started"))
	d.sh("journalctl -u stillme --cursor '" + d.cursor + "' >/tmp/log && grep -i 'watchdog timeout' /tmp/log && ! grep -F .go: /tmp/log")
	d.ownerPasses(1)
}

func remapper(d *desk) {
	const device = "$(ls /dev/input/by-path/*-event-kbd)"
	for _, grab := range []string{"", "-g"} {
		d.sh(fmt.Sprintf(`systemd-run -u remapper --collect sh -c "interception %s %s | uinput -d %[2]s"`, grab, device))
		d.await(`test "$(` + openKeyboard + ` | wc -l)" = 2`)
		d.sh("(sleep 5; date -s '-3 hours'; sleep 2; date -s '+3 hours') >/dev/null 2>&1 &")
		d.ownerPasses(1)
		d.sh("systemctl stop remapper")
		d.await(`test "$(` + openKeyboard + ` | wc -l)" = 1`)
	}
	before := d.counted()
	d.key(letterU, true)
	time.Sleep(9 * time.Second) // over 200 repeats
	d.key(letterU, false)
	if seen := d.counted() - before; seen > 100 {
		d.t.Fatalf("a held key counted some %d times", seen)
	}
}

func unseenKeys(d *desk) {
	xdotool := as("owner", "env DISPLAY=:0 xdotool type --delay 20 ")
	d.sh(xdotool + strings.Repeat("password", 5))
	d.protecting()
	d.sh(xdotool + strings.Repeat("typing", 35))
	d.status("owner", `.state == "blind" and (.problem.cause | contains("XTEST"))`)
	d.line("back")
	d.protecting()

	d.sh("systemd-run -u remote -p User=other -p PAMName=login -E XDG_SESSION_TYPE=x11 Xvfb :9")
	d.status("other", `.state == "blind" and (.problem.cause | contains("remote desktop"))`)
	d.sh("kill $(pgrep -u other -x Xvfb)")
}

func forgedLock(d *desk) {
	session := "/org/freedesktop/login1/session/_3" + d.sh("loginctl show-seat seat0 -p ActiveSession --value")
	hint := as("owner", "busctl call org.freedesktop.login1 "+session+" org.freedesktop.login1.Session SetLockedHint b ")
	d.sh(hint + "true")
	d.strangerUntil(d.logged("typing_while_locked"))
	d.heldUntilLogin(1)
	d.sh(hint + "false")
	d.protecting()
}

// noLockDaemon also shows that a locker outlives the service and its helper,
// and that outside the service's sandbox it can check a password.
func noLockDaemon(d *desk) {
	d.sh("kill $(pgrep -u owner -x xss-lock)")
	d.strangerIsLockedOut("i3lock", "i3lock")
	d.sh("systemctl restart stillme && pgrep -x i3lock")
	d.unlock("i3lock")
}

func noLocker(d *desk) {
	d.sh("chmod -x /usr/bin/i3lock")
	d.strangerUntil(`test "$(fgconsole)" = 6`)
	d.t.Log(d.await(d.logged("lock_failed")))
	d.sh("kill -9 " + servicePID)
	d.await(d.logged("started"))
	d.heldUntilLogin(1)
	d.sh("chmod +x /usr/bin/i3lock && pgrep -x xterm")
	d.protecting()
}

func wayland(d *desk) {
	d.logOut()
	d.logIn(2, "owner")
	d.ownerPasses(2)
	d.strangerIsLockedOut("swaylock", "swaylock")
	d.screenshot("wayland-locked")
	d.unlock("swaylock")
}

// suspend comes last, as it must first let go of the guest's screen and shared
// folder, whose drivers do not survive sleep.
func suspend(d *desk) {
	d.logOut()
	d.sh("dpkg -i /mnt/stillme_0.1.0_amd64.deb")
	d.logIn(3, "owner")
	enrol(d, "ownerpass")
	d.sh("umount /mnt && cd /sys/bus/virtio/drivers/virtio_gpu && echo virtio* >unbind")
	d.protecting()
	d.sh("systemd-run --on-active=1 --timer-property=AccuracySec=1ms systemctl suspend")
	for start := time.Now(); !strings.Contains(d.qmp("query-status", nil), "suspended"); time.Sleep(time.Second) {
		if time.Since(start) > time.Minute {
			d.t.Fatal("the guest did not suspend")
		}
	}
	d.qmp("system_wakeup", nil)
	d.connect("journalctl -k | grep 'PM: suspend exit'")
	d.ownerPasses(1)
	d.strangerUntil(d.logged("lock"))
}
