package evdev

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/stillme/stillme/hook"
)

const (
	deviceDir = "/dev/input"
	udevDir   = "/run/udev/data"
)

// From linux/input.h and linux/input-event-codes.h.
const (
	setClock   = 0x400445a0 // EVIOCSCLOCKID
	getKeyBits = 0x80084521 // EVIOCGBIT(EV_KEY, 8): keys 0 to 63
	synDropped = 3
	autoRepeat = 2
	// letterKeys has a bit for each key of the three rows of letters.
	letterKeys = 0x3ff<<16 | 0x1ff<<30 | 0x7f<<44
	// firstButton and lastButton bound the codes of mice, pads and tablets.
	firstButton, lastButton = 0x100, 0x15f
)

// inputEvent is struct input_event, whose time is two longs on every architecture.
type inputEvent struct {
	sec, usec  uintptr
	kind, code uint16
	value      int32
}

type device struct {
	keyboard
	fd int
	// id tells a new device from an old one that had the same path.
	id uint64
}

// open gives the device at a path, or nil if it has no letter keys, as power
// buttons and most mice do not.
func open(path string, id uint64) (*device, error) {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, &os.PathError{Op: "open", Path: path, Err: err}
	}
	var keys uint64
	if _, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(fd), getKeyBits, uintptr(unsafe.Pointer(&keys))); errno != 0 || keys&letterKeys == 0 {
		return nil, unix.Close(fd)
	}
	// This clock ignores the wall clock, and unlike CLOCK_MONOTONIC counts a
	// suspend as the long pause that it is.
	if err := unix.IoctlSetPointerInt(fd, setClock, unix.CLOCK_BOOTTIME); err != nil {
		unix.Close(fd)
		return nil, fmt.Errorf("choosing the clock of %s: %w", path, err)
	}
	sys := filepath.Join("/sys/class/input", filepath.Base(path))
	name, _ := os.ReadFile(filepath.Join(sys, "device", "name"))
	home, _ := os.Readlink(sys)
	return &device{keyboard{strings.TrimSpace(string(name)), strings.Contains(home, "/virtual/input/")}, fd, id}, nil
}

// seatOf gives the seat to which udev has assigned a device.
func seatOf(number uint64) string {
	data, _ := os.ReadFile(fmt.Sprintf("%s/c%d:%d", udevDir, unix.Major(number), unix.Minor(number)))
	for line := range strings.Lines(string(data)) {
		if seat, ok := strings.CutPrefix(line, "E:ID_SEAT="); ok {
			return strings.TrimSpace(seat)
		}
	}
	return "seat0"
}

var errOverrun = errors.New("the kernel dropped events")

// read appends the keys that are waiting. It fails when the device is gone.
func (d *device) read(batch []rawKey) ([]rawKey, error) {
	var events [64]inputEvent
	const size = int(unsafe.Sizeof(events[0]))
	var overrun error
	for {
		n, err := unix.Read(d.fd, unsafe.Slice((*byte)(unsafe.Pointer(&events)), len(events)*size))
		if errors.Is(err, unix.EAGAIN) {
			return batch, overrun
		}
		if err != nil {
			return batch, err
		}
		for _, e := range events[:n/size] {
			switch {
			case e.kind == unix.EV_SYN && e.code == synDropped:
				overrun = errOverrun
			case e.kind != unix.EV_KEY, e.value == autoRepeat, e.code > hook.MaxKey, firstButton <= e.code && e.code <= lastButton:
			default:
				at := time.Duration(e.sec)*time.Second + time.Duration(e.usec)*time.Microsecond
				batch = append(batch, rawKey{&d.keyboard, e.code, e.value != 0, at})
			}
		}
		if n < len(events)*size {
			return batch, overrun
		}
	}
}
