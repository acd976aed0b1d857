package helper

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/godbus/dbus/v5"
	"golang.org/x/sys/unix"

	"github.com/stillme/stillme/daemon/logind"
)

// A Client is the service's end of one helper.
type Client struct {
	conn    net.Conn
	answers chan report

	calling sync.Mutex
	lastID  int
}

// Start has systemd run a helper in a login. Call Listen next.
func Start(ctx context.Context, s logind.Session) (*Client, error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	ours := os.NewFile(uintptr(pair[0]), "helper")
	defer ours.Close()
	defer unix.Close(pair[1])
	if err := startUnit(ctx, s, dbus.UnixFD(pair[1])); err != nil {
		return nil, fmt.Errorf("starting the helper of session %s: %w", s.ID, err)
	}
	conn, err := net.FileConn(ours)
	if err != nil {
		return nil, err
	}
	return &Client{conn: conn, answers: make(chan report, 4)}, nil
}

func startUnit(ctx context.Context, s logind.Session, stdio dbus.UnixFD) error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	bus, err := dbus.SystemBus()
	if err != nil {
		return err
	}
	type property struct {
		Name  string
		Value any
	}
	type command struct {
		Path          string
		Args          []string
		IgnoreFailure bool
	}
	type unit struct {
		Name       string
		Properties []property
	}
	name := fmt.Sprintf("stillme-helper-%s-%x.service", s.ID, time.Now().UnixMilli())
	return bus.Object("org.freedesktop.systemd1", "/org/freedesktop/systemd1").CallWithContext(ctx,
		"org.freedesktop.systemd1.Manager.StartTransientUnit", 0, name, "fail", []property{
			{"Description", "stillme's screen locking for " + s.Name},
			{"ExecStart", []command{{program, []string{program, "service", "helper"}, true}}},
			{"User", strconv.FormatUint(uint64(s.UID), 10)},
			// The service's own unit gives the reasons for GODEBUG and StandardError.
			{"Environment", []string{"XDG_SESSION_ID=" + s.ID, "GODEBUG=disablethp=1"}},
			{"StandardInputFileDescriptor", stdio},
			{"StandardOutputFileDescriptor", stdio},
			{"StandardError", "null"},
			// Ending the helper must not end a locker that it started.
			{"KillMode", "process"},
			{"CollectMode", "inactive-or-failed"},
		}, []unit{}).Err
}

// Listen hands each piece of news to heard until the helper or ctx ends.
func (c *Client) Listen(ctx context.Context, heard func(News)) {
	defer close(c.answers)
	defer c.conn.Close()
	defer context.AfterFunc(ctx, func() { c.conn.Close() })()
	for lines := bufio.NewScanner(c.conn); lines.Scan(); {
		var r report
		if json.Unmarshal(lines.Bytes(), &r) != nil {
			return
		}
		if r.ID == 0 {
			heard(r.News)
			continue
		}
		select {
		case c.answers <- r:
		default:
		}
	}
}

// Poke has the helper look for the desktop again. It can block for a second.
func (c *Client) Poke() { _ = c.send(request{}) }

// Ways names the desktop's ways of locking, best first.
func (c *Client) Ways(ctx context.Context, command []string) ([]string, error) {
	const most = 16
	r, err := c.call(ctx, request{Command: command})
	return r.Ways[:min(len(r.Ways), most)], err
}

// Try has the helper lock by one way, and confirm it.
func (c *Client) Try(ctx context.Context, way string, command []string) error {
	r, err := c.call(ctx, request{Try: way, Command: command})
	if err == nil && r.Error != "" {
		err = errors.New(strings.ToValidUTF8(r.Error[:min(len(r.Error), 200)], ""))
	}
	return err
}

func (c *Client) call(ctx context.Context, r request) (report, error) {
	c.calling.Lock()
	defer c.calling.Unlock()
	c.lastID++
	r.ID = c.lastID
	if err := c.send(r); err != nil {
		return report{}, err
	}
	for {
		select {
		case <-ctx.Done():
			// It has been stopped or is stuck. Hanging up gets a new one started.
			c.conn.Close()
			return report{}, errors.New("the helper did not answer")
		case answer, open := <-c.answers:
			if !open {
				return report{}, fmt.Errorf("the helper ended: %w", io.ErrUnexpectedEOF)
			}
			if answer.ID == r.ID {
				return answer, nil
			}
		}
	}
}

func (c *Client) send(r request) error {
	if err := c.conn.SetWriteDeadline(time.Now().Add(time.Second)); err != nil {
		return err
	}
	return json.NewEncoder(c.conn).Encode(r)
}
