// Package x11 speaks the few requests of the X protocol that stillme needs:
// recording keys, and asking whether a locker holds the keyboard. A general
// client library cannot do the first, where one request has endless replies.
package x11

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"regexp"
	"strconv"
	"strings"
	"time"
)

var order = binary.LittleEndian

// Packet kinds and core requests, from the X Window System Protocol.
const (
	kindError = 0
	kindReply = 1

	opCreateWindow   = 1
	opGrabKeyboard   = 31
	opQueryExtension = 98
)

const (
	// maxPacket is far above anything that a server sends for our requests.
	maxPacket = 1 << 20
	// answerWithin keeps a hung server from hanging its caller.
	answerWithin = 10 * time.Second
)

// A Conn is a connection to an X server, for use by one goroutine.
type Conn struct {
	conn   net.Conn
	in     *bufio.Reader
	packet []byte
	nextID uint32
	root   uint32
	unhook func() bool
}

var displayName = regexp.MustCompile(`^(.*):(\d+)(\.\d+)?$`)

// Dial connects to a display such as ":0", with the cookie that the Xauthority
// file holds for it, if any. The connection closes when ctx is done.
func Dial(ctx context.Context, display, authority string) (*Conn, error) {
	m := displayName.FindStringSubmatch(display)
	if m == nil {
		return nil, fmt.Errorf("%q is not the name of a display", display)
	}
	host, number := m[1], m[2]
	d := net.Dialer{Timeout: answerWithin}
	var conn net.Conn
	var err error
	if host == "" || host == "unix" {
		// A sandbox with its own /tmp still reaches the abstract socket.
		if conn, err = d.DialContext(ctx, "unix", "@/tmp/.X11-unix/X"+number); err != nil {
			conn, err = d.DialContext(ctx, "unix", "/tmp/.X11-unix/X"+number)
		}
	} else {
		n, _ := strconv.Atoi(number) // too many digits give a port that Dial refuses
		conn, err = d.DialContext(ctx, "tcp", net.JoinHostPort(host, strconv.Itoa(6000+n)))
	}
	if err != nil {
		return nil, err
	}
	c := &Conn{conn: conn, in: bufio.NewReader(conn)}
	c.unhook = context.AfterFunc(ctx, func() { conn.Close() })
	if err := c.setUp(cookie(authority, conn.RemoteAddr(), number)); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// Close ends the connection, and the server frees whatever it created.
func (c *Conn) Close() error {
	c.unhook()
	return c.conn.Close()
}

func (c *Conn) setUp(cookie []byte) error {
	scheme := cookieScheme
	if cookie == nil {
		scheme = ""
	}
	hello := pack([2]byte{'l'}, [5]uint16{11, 0, uint16(len(scheme)), uint16(len(cookie))}, padded([]byte(scheme)), padded(cookie))
	if err := c.conn.SetDeadline(time.Now().Add(answerWithin)); err != nil {
		return err
	}
	if _, err := c.conn.Write(hello); err != nil {
		return err
	}
	var head [8]byte
	if _, err := io.ReadFull(c.in, head[:]); err != nil {
		return err
	}
	body := make([]byte, 4*int(order.Uint16(head[6:])))
	if _, err := io.ReadFull(c.in, body); err != nil {
		return err
	}
	if head[0] != 1 {
		return fmt.Errorf("the server refused: %s", strings.Trim(string(body), "\x00\n "))
	}
	const fixed, formatSize = 32, 8
	if len(body) >= fixed {
		vendor, formats := int(order.Uint16(body[16:])), int(body[21])
		if screen := fixed + (vendor+3)&^3 + formats*formatSize; len(body) >= screen+4 {
			c.nextID, c.root = order.Uint32(body[4:]), order.Uint32(body[screen:])
			return nil
		}
	}
	return errors.New("the server's greeting is cut short")
}

func (c *Conn) newID() uint32 {
	c.nextID++
	return c.nextID
}

// send writes one request, whose fields must fill whole 4-byte units.
func (c *Conn) send(major, minor byte, fields ...any) error {
	body := pack(fields...)
	_, err := c.conn.Write(pack(major, minor, uint16(1+len(body)/4), body))
	return err
}

// reply reads up to the next reply, which is valid until the next call.
func (c *Conn) reply() ([]byte, error) {
	for {
		head, err := c.in.Peek(32)
		if err != nil {
			return nil, err
		}
		size := int64(32)
		switch head[0] {
		case kindError:
			return nil, fmt.Errorf("the server answered request %d with error %d", head[10], head[1])
		case kindReply:
			size += 4 * int64(order.Uint32(head[4:]))
		}
		if size > maxPacket {
			return nil, fmt.Errorf("the server sent a reply of %d bytes", size)
		}
		if int64(cap(c.packet)) < size {
			c.packet = make([]byte, size)
		}
		p := c.packet[:size]
		if _, err := io.ReadFull(c.in, p); err != nil {
			return nil, err
		}
		if p[0] == kindReply {
			return p, nil
		}
	}
}

// extension gives an extension's major opcode, or zero, and its first event.
func (c *Conn) extension(name string) (major, firstEvent byte, err error) {
	if err := c.send(opQueryExtension, 0, [2]uint16{uint16(len(name))}, padded([]byte(name))); err != nil {
		return 0, 0, err
	}
	r, err := c.reply()
	if err != nil || r[8] == 0 {
		return 0, 0, err
	}
	return r[9], r[10], nil
}

// KeyboardGrabbed reports whether another client holds the keyboard, as every
// X locker does. It asks for a grab on an unmapped window, which cannot succeed
// and so cannot take a key, and reads the reason for the refusal.
func (c *Conn) KeyboardGrabbed() (bool, error) {
	const inputOnly, async, alreadyGrabbed = 2, 1, 1
	window := c.newID()
	if err := c.send(opCreateWindow, 0, window, c.root, [6]uint16{0, 0, 1, 1, 0, inputOnly}, [2]uint32{}); err != nil {
		return false, err
	}
	if err := c.send(opGrabKeyboard, 0, window, uint32(0), [4]byte{async, async}); err != nil {
		return false, err
	}
	r, err := c.reply()
	return err == nil && r[1] == alreadyGrabbed, err
}

func pack(fields ...any) []byte {
	var b []byte
	for _, f := range fields {
		b, _ = binary.Append(b, order, f) // fails only for a type without a fixed size
	}
	return b
}

func padded(b []byte) []byte { return append(b, make([]byte, -len(b)&3)...) }
