package api

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// clientAccess leaves out FILE_CREATE_PIPE_INSTANCE, which GENERIC_WRITE has
// and which would let a client answer other clients' calls.
const clientAccess = windows.FILE_GENERIC_READ | windows.FILE_WRITE_DATA

const pipeBuffer = 64 << 10

// ServiceAddress is where the system service listens. Only administrators can
// make a pipe under that prefix.
func ServiceAddress() string { return `\\.\pipe\ProtectedPrefix\Administrators\stillme` }

// PrivateAddress is where the daemon that holds the store in dataDir listens.
func PrivateAddress(dataDir string) string {
	if abs, err := filepath.Abs(dataDir); err == nil {
		dataDir = abs
	}
	sum := sha256.Sum256([]byte(strings.ToLower(dataDir)))
	return fmt.Sprintf(`\\.\pipe\stillme-%x`, sum[:12])
}

// A pipeListener is not go-winio's, whose pipes Wine cannot make: with this one
// the Wine rig runs the code that ships.
type pipeListener struct {
	address  string
	security *windows.SecurityAttributes
	closed   windows.Handle // an event
	close    sync.Once

	mu   sync.Mutex     // held while accepting
	next windows.Handle // the instance that waits for a client; 0 once closed
}

// Listen listens at address, for every local user if shared is set, and never
// for another machine.
func Listen(address string, shared bool) (Listener, error) {
	me, err := windows.GetCurrentProcessToken().GetTokenUser()
	if err != nil {
		return nil, err
	}
	sddl := fmt.Sprintf("O:%[1]sD:P(A;;FA;;;%[1]s)", me.User.Sid)
	if shared {
		sddl += fmt.Sprintf("(A;;%#x;;;AU)", clientAccess)
	}
	descriptor, err := windows.SecurityDescriptorFromString(sddl)
	if err != nil {
		return nil, err
	}
	l := &pipeListener{address: address, security: &windows.SecurityAttributes{SecurityDescriptor: descriptor}}
	l.security.Length = uint32(unsafe.Sizeof(*l.security))
	if l.next, err = l.instance(windows.FILE_FLAG_FIRST_PIPE_INSTANCE); err != nil {
		return nil, err
	}
	if l.closed, err = windows.CreateEvent(nil, 1, 0, nil); err != nil {
		windows.Close(l.next)
		return nil, err
	}
	return l, nil
}

func (l *pipeListener) instance(flags uint32) (windows.Handle, error) {
	name, err := windows.UTF16PtrFromString(l.address)
	if err != nil {
		return 0, err
	}
	pipe, err := windows.CreateNamedPipe(name, flags|windows.PIPE_ACCESS_DUPLEX|windows.FILE_FLAG_OVERLAPPED,
		windows.PIPE_REJECT_REMOTE_CLIENTS, windows.PIPE_UNLIMITED_INSTANCES, pipeBuffer, pipeBuffer, 0, l.security)
	if err != nil {
		return 0, fmt.Errorf("listening at %s: %w", l.address, err)
	}
	return pipe, nil
}

func (l *pipeListener) Accept() (io.ReadWriteCloser, Caller, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for l.next != 0 {
		pipe := l.next
		err := l.connect(pipe)
		if errors.Is(err, net.ErrClosed) {
			break
		}
		// One instance always stays open, so that nobody else can take the name.
		next, failed := l.instance(0)
		if failed != nil {
			return nil, Caller{}, failed
		}
		l.next = next
		if err == nil {
			if caller, err := pipeCaller(pipe); err == nil {
				return os.NewFile(uintptr(pipe), l.address), caller, nil
			}
		}
		windows.Close(pipe) // The client has gone, or will not say who it is.
	}
	return nil, Caller{}, net.ErrClosed
}

// connect waits for a client, or for Close.
func (l *pipeListener) connect(pipe windows.Handle) error {
	done, err := windows.CreateEvent(nil, 1, 0, nil)
	if err != nil {
		return err
	}
	defer windows.Close(done)
	pending := &windows.Overlapped{HEvent: done}
	var pinned runtime.Pinner // Windows writes to it after the call has returned.
	pinned.Pin(pending)
	defer pinned.Unpin()
	switch err := windows.ConnectNamedPipe(pipe, pending); {
	case errors.Is(err, windows.ERROR_PIPE_CONNECTED):
		return nil
	case !errors.Is(err, windows.ERROR_IO_PENDING):
		return err
	}
	var size uint32
	if first, _ := windows.WaitForMultipleObjects([]windows.Handle{l.closed, done}, false, windows.INFINITE); first != windows.WAIT_OBJECT_0+1 {
		_ = windows.CancelIoEx(pipe, pending) // It fails only if a client has just come.
		_ = windows.GetOverlappedResult(pipe, pending, &size, true)
		return net.ErrClosed
	}
	return windows.GetOverlappedResult(pipe, pending, &size, true)
}

func (l *pipeListener) Close() (err error) {
	l.close.Do(func() {
		err = windows.SetEvent(l.closed)
		l.mu.Lock()
		defer l.mu.Unlock()
		err = errors.Join(err, windows.Close(l.next), windows.Close(l.closed))
		l.next = 0
	})
	return err
}

func dial(ctx context.Context, address string) (io.ReadWriteCloser, error) {
	name, err := windows.UTF16PtrFromString(address)
	if err != nil {
		return nil, err
	}
	// The daemon may learn who we are, but not act as us.
	const flags = windows.FILE_FLAG_OVERLAPPED | windows.SECURITY_SQOS_PRESENT | windows.SECURITY_IDENTIFICATION
	for deadline := time.Now().Add(10 * time.Second); ctx.Err() == nil; time.Sleep(2 * time.Millisecond) {
		pipe, err := windows.CreateFile(name, clientAccess, 0, nil, windows.OPEN_EXISTING, flags, 0)
		switch {
		case errors.Is(err, windows.ERROR_PIPE_BUSY) && time.Now().Before(deadline):
			continue // The listener is between two instances.
		case errors.Is(err, os.ErrNotExist):
			return nil, ErrNotRunning
		case err != nil:
			return nil, fmt.Errorf("connecting to %s: %w", address, err)
		}
		if err := checkPipeOwner(pipe, address); err != nil {
			windows.Close(pipe)
			return nil, err
		}
		return os.NewFile(uintptr(pipe), address), nil
	}
	return nil, ctx.Err()
}
