package x11

import (
	"errors"
	"time"
)

// ErrNoRecord reports a server that was started without the RECORD extension.
var ErrNoRecord = errors.New("the X server has no RECORD extension")

// A Key is a press or release as the server saw it. Auto-repeat arrives as
// further presses.
type Key struct {
	// Code is the evdev number, which servers offset by 8.
	Code uint16
	Down bool
	// Time is the server's clock, in whole milliseconds, without its wrap.
	Time time.Duration
	// Fake reports that the key came through XTEST, as from VNC or xdotool.
	Fake bool
}

const (
	keyPress   = 2
	keyRelease = 3
	// xtestKeyboard is the ID that the X.Org server gives its XTEST keyboard,
	// after the two master devices and the XTEST pointer.
	xtestKeyboard = 5
)

// Record calls started once recording is under way and then each for every key,
// until the connection ends.
func (c *Conn) Record(started func(), each func(Key)) error {
	const createContext, enableContext, allClients = 1, 5, 3
	const fromServer, startOfData = 0, 4
	record, _, err := c.extension("RECORD")
	if err != nil {
		return err
	}
	if record == 0 {
		return ErrNoRecord
	}
	_, firstEvent, err := c.extension("XInputExtension")
	if err != nil {
		return err
	}
	// A core event does not name its device, but the XInput event before it does.
	var d decoder
	ranges := [][24]byte{{18: keyPress, 19: keyRelease}}
	if firstEvent != 0 {
		d.devicePress = firstEvent + 1
		ranges = append(ranges, [24]byte{18: d.devicePress, 19: d.devicePress + 1})
	}
	id := c.newID()
	if err := c.send(record, createContext, [5]uint32{id, 0, 1, uint32(len(ranges)), allClients}, ranges); err != nil {
		return err
	}
	if err := c.send(record, enableContext, id); err != nil {
		return err
	}
	for {
		r, err := c.reply()
		if err != nil {
			return err
		}
		switch r[1] {
		case startOfData:
			if err := c.conn.SetDeadline(time.Time{}); err != nil {
				return err
			}
			started()
		case fromServer:
			d.decode(r[32:], each)
			clear(r)
		}
	}
}

type decoder struct {
	devicePress byte
	fake        bool
	begun       bool
	last        uint32
	now         time.Duration
}

func (d *decoder) decode(events []byte, each func(Key)) {
	for ; len(events) >= 32; events = events[32:] {
		switch kind, code := events[0]&0x7f, events[1]; {
		case (kind == keyPress || kind == keyRelease) && code >= 8:
			each(Key{uint16(code - 8), kind == keyPress, d.unwrap(order.Uint32(events[4:])), d.fake})
		case d.devicePress != 0 && (kind == d.devicePress || kind == d.devicePress+1):
			d.fake = events[31]&0x7f == xtestKeyboard
		}
	}
}

// unwrap extends the server's 32-bit millisecond clock, which wraps every 49.7
// days. Events of two keyboards can arrive slightly out of order, so a small
// step back is taken as one.
func (d *decoder) unwrap(stamp uint32) time.Duration {
	step := time.Duration(stamp-d.last) * time.Millisecond
	if back := time.Duration(d.last-stamp) * time.Millisecond; d.begun && back < time.Minute {
		step = -back
	}
	d.begun, d.last = true, stamp
	d.now += step
	return d.now
}
