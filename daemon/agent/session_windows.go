package agent

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"unsafe"

	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/svc/mgr"

	"github.com/stillme/stillme/daemon/lock"
)

// A Session is a Windows session, by its ID.
type Session uint32

// UserToken is the token of whoever is signed in. The caller closes it.
func (s Session) UserToken() (token windows.Token, err error) {
	err = windows.WTSQueryUserToken(uint32(s), &token)
	return token, err
}

// serviceToken is this service's own token, moved into the session.
func (s Session) serviceToken() (windows.Token, error) {
	var own, token windows.Token
	if err := windows.OpenProcessToken(windows.CurrentProcess(), windows.TOKEN_DUPLICATE, &own); err != nil {
		return 0, err
	}
	defer own.Close()
	if err := windows.DuplicateTokenEx(own, windows.MAXIMUM_ALLOWED, nil, windows.SecurityImpersonation, windows.TokenPrimary, &token); err != nil {
		return 0, err
	}
	if err := windows.SetTokenInformation(token, windows.TokenSessionId, (*byte)(unsafe.Pointer(&s)), uint32(unsafe.Sizeof(s))); err != nil {
		token.Close()
		return 0, err
	}
	return token, nil
}

// Agent is the session's Runner. Its agents run as SYSTEM, which also lets them
// see the keys of elevated programs.
func (s Session) Agent(ctx context.Context, out io.Writer, job ...string) error {
	token, err := s.serviceToken()
	if err != nil {
		return fmt.Errorf("entering session %d: %w", s, err)
	}
	defer token.Close()
	return runAgent(ctx, token, out, job...)
}

// Start starts a program on the session's desktop, as its user.
func (s Session) Start(command []string) error {
	program, err := exec.LookPath(command[0])
	if err != nil {
		return err
	}
	token, err := s.UserToken()
	if err != nil {
		return err
	}
	defer token.Close()
	process, err := spawn(token, append([]string{program}, command[1:]...), windows.CREATE_NO_WINDOW, nil)
	if err != nil {
		return err
	}
	return windows.Close(process)
}

func runAgent(ctx context.Context, token windows.Token, out io.Writer, job ...string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	var ours, theirs [3]*os.File // standard input, output and error
	for i := range ours {
		if ours[i], theirs[i], err = os.Pipe(); err != nil {
			return err
		}
		defer ours[i].Close()
		defer theirs[i].Close()
	}
	ours[0], theirs[0] = theirs[0], ours[0]
	process, err := spawn(token, append([]string{self, "agent"}, job...), windows.DETACHED_PROCESS, theirs[:])
	if err != nil {
		return err
	}
	defer windows.Close(process)
	for _, f := range theirs {
		f.Close()
	}

	var stderr strings.Builder
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		var reading sync.WaitGroup
		reading.Go(func() { _, _ = io.Copy(&stderr, io.LimitReader(ours[2], 4096)) })
		_, _ = io.Copy(out, ours[1])
		reading.Wait()
		_, _ = windows.WaitForSingleObject(process, windows.INFINITE)
	}()
	select {
	case <-exited:
	case <-ctx.Done():
		_ = windows.TerminateProcess(process, 1) // It fails only if the agent has exited.
		// An agent that ran as the user may have passed its pipes on.
		ours[1].Close()
		ours[2].Close()
		<-exited
		return ctx.Err()
	}
	var status uint32
	if err = windows.GetExitCodeProcess(process, &status); err == nil && status != 0 {
		err = fmt.Errorf("exit status %d", status)
	}
	return explain(err, stderr.String())
}

// spawn starts a process on the interactive desktop of the token's session,
// which os/exec has no way to name. It inherits the standard files and no others.
func spawn(token windows.Token, command []string, flags uint32, standard []*os.File) (process windows.Handle, err error) {
	line, err := windows.UTF16PtrFromString(lock.CommandLine(command))
	if err != nil {
		return 0, err
	}
	var environment *uint16
	if err := windows.CreateEnvironmentBlock(&environment, token, false); err != nil {
		return 0, err
	}
	defer windows.DestroyEnvironmentBlock(environment) //nolint:errcheck // only frees memory
	attributes, err := windows.NewProcThreadAttributeList(1)
	if err != nil {
		return 0, err
	}
	defer attributes.Delete()
	startup := windows.StartupInfoEx{ProcThreadAttributeList: attributes.List()}
	startup.Cb = uint32(unsafe.Sizeof(startup))
	startup.Desktop = windows.StringToUTF16Ptr(`winsta0\default`)
	if standard != nil {
		handles := make([]windows.Handle, len(standard))
		for i, f := range standard {
			handles[i] = windows.Handle(f.Fd())
			if err := windows.SetHandleInformation(handles[i], windows.HANDLE_FLAG_INHERIT, windows.HANDLE_FLAG_INHERIT); err != nil {
				return 0, err
			}
		}
		if err := attributes.Update(windows.PROC_THREAD_ATTRIBUTE_HANDLE_LIST, unsafe.Pointer(&handles[0]), uintptr(len(handles))*unsafe.Sizeof(handles[0])); err != nil {
			return 0, err
		}
		startup.Flags = windows.STARTF_USESTDHANDLES
		startup.StdInput, startup.StdOutput, startup.StdErr = handles[0], handles[1], handles[2]
	}
	var started windows.ProcessInformation
	if err := windows.CreateProcessAsUser(token, windows.StringToUTF16Ptr(command[0]), line, nil, nil, standard != nil,
		flags|windows.CREATE_UNICODE_ENVIRONMENT|windows.EXTENDED_STARTUPINFO_PRESENT, environment, nil, &startup.StartupInfo, &started); err != nil {
		return 0, fmt.Errorf("starting %s: %w", command[0], err)
	}
	windows.Close(started.Thread)
	return started.Process, nil
}

// startedByService asks the service manager whether our parent is the service.
// Only an administrator could forge that.
func startedByService() bool {
	manager, err := windows.OpenSCManager(nil, nil, windows.SC_MANAGER_CONNECT)
	if err != nil {
		return false
	}
	defer windows.CloseServiceHandle(manager) //nolint:errcheck // only frees a handle
	handle, err := windows.OpenService(manager, windows.StringToUTF16Ptr("stillme"), windows.SERVICE_QUERY_STATUS)
	if err != nil {
		return false
	}
	service := mgr.Service{Handle: handle}
	defer service.Close()
	status, err := service.Query()
	return err == nil && status.ProcessId != 0 && int(status.ProcessId) == os.Getppid()
}
