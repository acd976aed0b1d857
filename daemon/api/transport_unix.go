//go:build unix

package api

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
)

// maxSocketPath is the shorter of the limits on Linux and macOS.
const maxSocketPath = 103

// ServiceAddress is where the system service listens.
func ServiceAddress() string { return serviceAddress }

// PrivateAddress is where the daemon that holds the store in dataDir listens.
func PrivateAddress(dataDir string) string {
	if abs, err := filepath.Abs(dataDir); err == nil {
		dataDir = abs
	}
	if path := filepath.Join(dataDir, "api.sock"); len(path) <= maxSocketPath {
		return path
	}
	// Both ends check who the other is, so a shared folder is safe.
	sum := sha256.Sum256([]byte(dataDir))
	return fmt.Sprintf("/tmp/stillme-%x.sock", sum[:12])
}

// Listen listens at address, for every local user if shared is set. It replaces a socket left
// behind, so the caller must hold the store that the address belongs to.
func Listen(address string, shared bool) (Listener, error) {
	if err := os.MkdirAll(filepath.Dir(address), 0o755); err != nil {
		return nil, err
	}
	if err := os.Remove(address); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	l, err := net.ListenUnix("unix", &net.UnixAddr{Name: address, Net: "unix"})
	if err != nil {
		return nil, err
	}
	mode := fs.FileMode(0o600)
	if shared {
		mode = 0o666
	}
	if err := os.Chmod(address, mode); err != nil {
		l.Close()
		return nil, err
	}
	return socketListener{l}, nil
}

type socketListener struct{ *net.UnixListener }

func (l socketListener) Accept() (io.ReadWriteCloser, Caller, error) {
	for {
		conn, err := l.AcceptUnix()
		if err != nil {
			return nil, Caller{}, err
		}
		uid, pid, err := peerOf(conn)
		if err != nil {
			conn.Close()
			continue
		}
		id := strconv.Itoa(uid)
		who := User{ID: id, Name: id}
		if account, err := user.LookupId(id); err == nil {
			who.Name = account.Username
		}
		return conn, Caller{User: who, PID: pid, Admin: uid == 0}, nil
	}
}

func dial(ctx context.Context, address string) (io.ReadWriteCloser, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "unix", address)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ECONNREFUSED) || errors.Is(err, syscall.ENOTDIR) {
		return nil, ErrNotRunning
	}
	if err != nil {
		return nil, err
	}
	uid, _, err := peerOf(conn.(*net.UnixConn))
	if me := os.Geteuid(); err == nil && uid != 0 && uid != me && me != 0 {
		err = fmt.Errorf("%s belongs to another user (uid %d)", address, uid)
	}
	if err != nil {
		conn.Close()
		return nil, err
	}
	return conn, nil
}

func peerOf(conn *net.UnixConn) (uid, pid int, err error) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return 0, 0, err
	}
	failed := raw.Control(func(fd uintptr) { uid, pid, err = peer(int(fd)) })
	return uid, pid, errors.Join(failed, err)
}
