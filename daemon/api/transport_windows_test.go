package api

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/user"
	"strings"
	"sync"
	"testing"

	"golang.org/x/sys/windows"
)

func listenOnPipe(t *testing.T, shared bool) (Listener, string) {
	address := PrivateAddress(rand.Text())
	l, err := Listen(address, shared)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { l.Close() })
	return l, address
}

func TestPipeNamesEachOfManyCallers(t *testing.T) {
	l, address := listenOnPipe(t, false)
	padding := strings.Repeat(".", 3*pipeBuffer)
	go func() {
		for {
			conn, caller, err := l.Accept()
			if err != nil {
				return
			}
			go func() {
				fmt.Fprint(conn, caller.User.ID, " ", caller.PID, padding)
				conn.Close()
			}()
		}
	}()
	me, err := user.Current()
	if err != nil {
		t.Fatal(err)
	}
	var clients sync.WaitGroup
	for range 20 {
		clients.Go(func() {
			conn, err := dial(t.Context(), address)
			if err != nil {
				t.Error(err)
				return
			}
			defer conn.Close()
			if got, err := io.ReadAll(conn); err != nil || string(got) != fmt.Sprint(me.Uid, " ", os.Getpid(), padding) {
				t.Errorf("got %d bytes, %.70q, and error %v", len(got), got, err)
			}
		})
	}
	clients.Wait()
}

func TestClosingAPipeUnblocksIt(t *testing.T) {
	l, address := listenOnPipe(t, false)
	client, err := dial(t.Context(), address)
	if err != nil {
		t.Fatal(err)
	}
	server, _, err := l.Accept()
	if err != nil {
		t.Fatal(err)
	}
	go client.Close()
	if _, err := client.Read(make([]byte, 1)); !errors.Is(err, os.ErrClosed) {
		t.Errorf("Read: %v", err)
	}
	server.Close()
	go l.Close()
	if _, _, err := l.Accept(); !errors.Is(err, net.ErrClosed) {
		t.Errorf("Accept: %v", err)
	}
	l.Close()
	if _, err := dial(t.Context(), address); !errors.Is(err, ErrNotRunning) {
		t.Errorf("dial: %v", err)
	}
}

func TestOtherUsersMayOnlyCallASharedPipe(t *testing.T) {
	for _, shared := range []bool{false, true} {
		l, _ := listenOnPipe(t, shared)
		descriptor, err := windows.GetSecurityInfo(l.(*pipeListener).next, windows.SE_KERNEL_OBJECT, windows.DACL_SECURITY_INFORMATION)
		if err != nil {
			t.Fatal(err)
		}
		sddl := descriptor.String()
		if others := strings.Count(sddl, "(") - 1; shared && (others != 1 || !strings.Contains(sddl, "(A;;0x12008b;;;AU)")) || !shared && others != 0 {
			t.Errorf("shared %v: got %s", shared, sddl)
		}
	}
}
