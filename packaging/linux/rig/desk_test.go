//go:build qemu

package rig

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stillme/stillme/engine/key"
	"github.com/stillme/stillme/engine/stroke"
	"github.com/stillme/stillme/engine/synth"
)

// Keys as evdev numbers them, which for these is also how QEMU does.
const (
	enter   = 28
	control = 29
	letterU = 22
	alt     = 56
	f1      = 59
)

// A desk is the guest's keyboard, with the people who type on it.
type desk struct {
	*machine
	owner, stranger *synth.Typist
	// cursor is where in the journal the events that count begin.
	cursor string
}

func (d *desk) key(k key.Key, down bool) {
	d.qmp("input-send-event", object{"events": []object{{
		"type": "key", "data": object{"down": down, "key": object{"type": "number", "data": k}},
	}}})
}

// chord presses keys together.
func (d *desk) chord(keys ...key.Key) {
	for _, k := range keys {
		d.key(k, true)
		time.Sleep(30 * time.Millisecond)
	}
	for _, k := range slices.Backward(keys) {
		d.key(k, false)
		time.Sleep(30 * time.Millisecond)
	}
}

// play types at the typist's own pace, with long pauses cut short.
func (d *desk) play(keystrokes []stroke.Keystroke) {
	events := stroke.Events(keystrokes)
	due := time.Now()
	for i, e := range events {
		due = due.Add(min(e.Time-events[max(i-1, 0)].Time, 1500*time.Millisecond))
		time.Sleep(time.Until(due))
		d.key(e.Key, e.Down)
	}
}

// line has the owner type a line, which takes no Shift, and Enter.
func (d *desk) line(text string) {
	d.play(d.owner.TypeText(text))
	d.chord(enter)
}

// shown waits until the last line of a text terminal matches a pattern.
func (d *desk) shown(vt int, pattern string) {
	d.t.Helper()
	d.await(fmt.Sprintf(`setterm --dump %d --file /tmp/screen --term linux; cat /tmp/screen; grep . /tmp/screen | tail -n 1 | grep -E '%s'`, vt, pattern))
}

func (d *desk) authenticate(vt int, name string) {
	d.t.Helper()
	d.shown(vt, "login:")
	d.chord(control, letterU) // whatever a stranger left at the prompt
	d.line(name)
	d.shown(vt, "Password:")
	d.line(name + "pass")
}

// logIn starts a session: X11 on tty1, sway on tty2, and otherwise a shell.
func (d *desk) logIn(vt int, name string) {
	d.t.Helper()
	d.sh(fmt.Sprint("chvt ", vt))
	d.authenticate(vt, name)
	switch vt {
	case 1:
		d.await("pgrep -x xterm && pgrep -x xss-lock && pgrep -x cat")
	case 2:
		d.await("pgrep -x swaybar")
	default:
		d.shown(vt, `\$`)
	}
}

func (d *desk) logOut() {
	d.t.Helper()
	d.sh("loginctl terminate-user owner; loginctl terminate-user other; true")
	d.await("! pgrep -u owner,other")
}

// mark leaves the events so far out of account.
func (d *desk) mark() {
	d.cursor = d.sh("logger -t rig mark && journalctl --sync && journalctl -q -t rig -n 1 -o export | sed -n 's/^__CURSOR=//p'")
}

// logged is a script that succeeds if the journal has had an event since mark.
// Further matches on fields, such as "WAY=logind", narrow it.
func (d *desk) logged(name string, fields ...string) string {
	matches := strings.Join(append([]string{"EVENT=" + name}, fields...), "' 'STILLME_")
	return fmt.Sprintf("journalctl -q --cursor '%s' -o cat _SYSTEMD_UNIT=stillme.service 'STILLME_%s' | grep .", d.cursor, matches)
}

func (d *desk) never(names ...string) {
	d.t.Helper()
	for _, name := range names {
		if out, found := d.try(d.logged(name)); found {
			d.t.Fatalf("unwanted %s event: %s", name, out)
		}
	}
}

// status waits until a jq expression holds for a user's status.
func (d *desk) status(name, expression string) {
	d.t.Helper()
	d.await(as(name, "stillme status --json") + " >/tmp/status; cat /tmp/status; test -s /tmp/status && jq -e '" + expression + "' /tmp/status")
}

func (d *desk) protecting() {
	d.t.Helper()
	d.status("owner", `.state == "protecting" and (.screen_locked | not)`)
}

// counted gives how many of the owner's key presses the service has seen,
// which it rounds down to a hundred.
func (d *desk) counted() (n int) {
	d.t.Helper()
	_, err := fmt.Sscan(d.sh(as("owner", "stillme report --json")+" | jq -e .keystrokes"), &n)
	d.must(err)
	return n
}

// ownerPasses has the owner type, and checks that the keys were seen, and once.
func (d *desk) ownerPasses(hundreds int) {
	d.t.Helper()
	d.protecting()
	d.mark()
	before, typed := d.counted(), d.owner.Type(100*hundreds)
	d.play(typed)
	if seen := d.counted() - before; seen != len(typed) {
		d.t.Fatalf("the service saw %d of %d keystrokes", seen, len(typed))
	}
	d.never("alert", "lock", "blind")
}

// strangerUntil has the stranger type until a script succeeds.
func (d *desk) strangerUntil(script string) {
	d.t.Helper()
	for n := 40; n <= 600; n += 40 {
		d.play(d.stranger.Type(40))
		if _, ok := d.try(script); ok {
			d.t.Logf("stopped the stranger within %d keystrokes", n)
			return
		}
	}
	d.t.Fatalf("a stranger typed 600 keystrokes, and still not: %s", script)
}

// strangerIsLockedOut checks that a way of locking brings up a real locker.
func (d *desk) strangerIsLockedOut(way, locker string) {
	d.t.Helper()
	d.protecting()
	d.mark()
	d.strangerUntil("pgrep -x " + locker)
	d.await(d.logged("lock", "USER=owner", "WAY="+way))
	d.sh(d.logged("alert"))
	d.never("lock_failed")
}

// unlock types the owner's password into a locker.
func (d *desk) unlock(locker string) {
	d.t.Helper()
	d.status("owner", ".screen_locked")
	d.chord(control, letterU)
	d.line("ownerpass")
	d.await("! pgrep -x " + locker)
	d.protecting()
}

// heldUntilLogin checks that the session on a terminal stays out of reach until
// its owner logs in again, and is then given back.
func (d *desk) heldUntilLogin(vt int) {
	d.t.Helper()
	const onPrompt = `test "$(fgconsole)" = 6`
	d.await(d.logged("lock", "WAY=login prompt"))
	d.sh(onPrompt)
	d.chord(control, alt, key.Key(f1+vt-1))
	time.Sleep(3 * time.Second)
	d.await(onPrompt)
	d.await("grep -a 'stillme locked this session' /dev/vcs6")
	d.screenshot("login-prompt")
	d.authenticate(6, "owner")
	d.await(fmt.Sprintf(`test "$(fgconsole)" = %d && ! pgrep -t tty6 -u owner`, vt))
}
