package evdev

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/stillme/stillme/hook"
)

// A Seat is the hook.Source for every keyboard of one seat, such as "seat0",
// including those that are plugged in later. It sleeps until the kernel has news.
type Seat string

// Run implements hook.Source.
func (seat Seat) Run(ctx context.Context, sink hook.Sink) error {
	plugs, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		return &hook.Fault{Cause: "cannot watch for keyboards: " + err.Error(), Cure: "raise fs.inotify.max_user_instances"}
	}
	defer unix.Close(plugs)
	// Closing one end of a pipe is what wakes poll when ctx is done.
	stopped, stop, err := os.Pipe()
	if err != nil {
		return err
	}
	defer stopped.Close()
	defer stop.Close()
	defer context.AfterFunc(ctx, func() { stop.Close() })()

	r := reader{seat: seat, sink: sink, own: []unix.PollFd{
		{Fd: int32(plugs), Events: unix.POLLIN}, {Fd: int32(stopped.Fd()), Events: unix.POLLIN},
	}}
	defer func() {
		for _, d := range r.devices {
			unix.Close(d.fd)
		}
	}()
	var scratch [4096]byte
	for changed := true; ctx.Err() == nil; {
		if changed {
			// Either folder may not exist yet, and /dev says when the first does.
			for _, dir := range []string{"/dev", deviceDir, udevDir} {
				_, _ = unix.InotifyAddWatch(plugs, dir, unix.IN_CREATE|unix.IN_DELETE|unix.IN_MOVED_TO)
			}
			r.scan()
		}
		if _, err := unix.Poll(r.fds, -1); err != nil && !errors.Is(err, unix.EINTR) {
			return err
		}
		if changed = r.fds[0].Revents != 0; changed {
			_, _ = unix.Read(plugs, scratch[:]) // which file changed does not matter
		}
		changed = r.drain() || changed
	}
	return nil
}

type reader struct {
	seat    Seat
	sink    hook.Sink
	own     []unix.PollFd
	fds     []unix.PollFd
	devices []*device
	// ignored holds the devices known not to be keyboards, since opening and
	// closing one can take tens of milliseconds.
	ignored map[uint64]bool
	merger  merger
	batch   []rawKey
	// told is the health last reported, and is nil when a report is due.
	told *hook.Fault
}

// scan brings the open devices into line with the seat's, and reports health.
func (r *reader) scan() {
	old, ignored := r.devices, r.ignored
	r.devices, r.ignored = nil, map[uint64]bool{}
	var health hook.Fault
	paths, _ := filepath.Glob(deviceDir + "/event*")
	for _, path := range paths {
		var stat unix.Stat_t
		if unix.Stat(path, &stat) != nil || seatOf(uint64(stat.Rdev)) != string(r.seat) { //nolint:unconvert // 32 bits on some systems
			continue
		}
		if i := slices.IndexFunc(old, func(d *device) bool { return d.id == stat.Ino }); i >= 0 {
			r.devices, old = append(r.devices, old[i]), slices.Delete(old, i, i+1)
			continue
		}
		if ignored[stat.Ino] {
			r.ignored[stat.Ino] = true
			continue
		}
		switch d, err := open(path, stat.Ino); {
		case errors.Is(err, unix.ENODEV), errors.Is(err, unix.ENXIO), errors.Is(err, unix.ENOENT): // unplugged meanwhile
		case err != nil:
			health = hook.Fault{Cause: "cannot read a keyboard (" + err.Error() + ")", Cure: "let the stillme service read /dev/input: see `systemctl cat stillme` and any SELinux or AppArmor denials"}
		case d == nil:
			r.ignored[stat.Ino] = true
		default:
			r.devices = append(r.devices, d)
		}
	}
	for _, d := range old {
		r.drop(d)
	}
	// Virtual keyboards are read first, so that the real key behind any copy
	// is in the same batch or an earlier one.
	slices.SortStableFunc(r.devices, func(a, b *device) int { return rank(a) - rank(b) })
	r.fds = slices.Clone(r.own)
	for _, d := range r.devices {
		r.fds = append(r.fds, unix.PollFd{Fd: int32(d.fd), Events: unix.POLLIN})
	}
	if len(r.devices) == 0 && health.Cause == "" {
		health = hook.Fault{Cause: "no keyboard is attached", Cure: "plug one in, and capture starts by itself"}
	}
	if r.told != nil && *r.told == health {
		return
	}
	if r.told = &health; health.Cause == "" {
		r.sink.Health(nil)
	} else {
		r.sink.Health(&health)
	}
}

func rank(d *device) int {
	if d.virtual {
		return 0
	}
	return 1
}

// drop closes a device, whose last releases may never have arrived.
func (r *reader) drop(d *device) {
	unix.Close(d.fd)
	r.told = nil
}

// drain passes on the waiting keys, and reports whether a scan is due.
func (r *reader) drain() (rescan bool) {
	r.devices = slices.DeleteFunc(r.devices, func(d *device) bool {
		var err error
		if r.batch, err = d.read(r.batch); err == nil {
			return false
		}
		rescan = true
		if errors.Is(err, errOverrun) {
			r.told = nil
			return false
		}
		r.drop(d)
		return true
	})
	r.merger.merge(r.batch, r.sink)
	clear(r.batch)
	r.batch = r.batch[:0]
	return rescan
}

// Keyboards names the seat's keyboards, or gives the reason why there are none.
func (seat Seat) Keyboards() (names []string, fault *hook.Fault) {
	r := reader{seat: seat, sink: hook.Funcs{OnHealth: func(f *hook.Fault) { fault = f }}}
	r.scan()
	for _, d := range r.devices {
		names = append(names, d.name)
		r.drop(d)
	}
	return names, fault
}
