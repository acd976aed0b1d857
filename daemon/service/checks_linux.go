package service

import (
	"context"
	"strconv"
	"strings"

	"github.com/stillme/stillme/daemon/api"
	"github.com/stillme/stillme/daemon/logind"
	"github.com/stillme/stillme/daemon/polkit"
	"github.com/stillme/stillme/hook/evdev"
)

// checks is the part of the doctor command that only the service can see.
func checks(ctx context.Context, caller api.Caller) []api.Check {
	login, seat := checkLogin(ctx, caller)
	found := []api.Check{login, checkKeyboards(seat)}
	if !caller.Admin {
		found = append(found, checkPrompt(ctx, caller))
	}
	return found
}

func checkLogin(ctx context.Context, caller api.Caller) (_ api.Check, seat string) {
	c := api.Check{Name: "login", OK: caller.Admin, Detail: "you are not logged in at this computer's own keyboard"}
	sessions, err := logind.List(ctx)
	if err != nil {
		return api.Check{Name: c.Name, Detail: err.Error(), Cure: "see `systemctl status systemd-logind dbus`"}, "seat0"
	}
	for _, s := range sessions {
		if s.Seat != "" && !s.Closing && strconv.FormatUint(uint64(s.UID), 10) == caller.User.ID {
			return api.Check{Name: c.Name, OK: true, Detail: "logind has you at " + s.Seat + ", in session " + s.ID}, s.Seat
		}
	}
	if !c.OK {
		c.Cure = "the service cannot see ssh or remote desktops; if you are at the keyboard, your login lacks pam_systemd (package libpam-systemd)"
	}
	return c, "seat0"
}

func checkKeyboards(seat string) api.Check {
	names, fault := evdev.Seat(seat).Keyboards()
	if fault != nil {
		return api.Check{Name: "keyboards", Detail: fault.Cause, Cure: fault.Cure}
	}
	return api.Check{Name: "keyboards", OK: true, Detail: strings.Join(names, ", ") + ", with the kernel's timestamps"}
}

func checkPrompt(ctx context.Context, caller api.Caller) api.Check {
	c := api.Check{Name: "password prompt"}
	for _, action := range api.Actions() {
		guarded, err := polkit.Guarded(ctx, caller, action)
		if err != nil {
			c.Detail, c.Cure = "polkit cannot ask for your password: "+err.Error(), "install polkitd, and then stillme again"
			return c
		}
		if !guarded {
			c.Detail = "polkit allows `" + string(action) + "` with no password, so an intruder could use it"
			c.Cure = "remove the rule in /etc/polkit-1/rules.d that grants " + polkit.Prefix + string(action)
			return c
		}
	}
	c.OK, c.Detail = true, "polkit asks for your password before protection is weakened"
	return c
}
