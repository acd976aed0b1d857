package agent

import (
	"context"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/stillme/stillme/daemon/lock"
)

// A Session is a graphical login, by its user's uid.
type Session int

// command runs a program in the session. It keeps the service's credentials:
// launchctl changes only the session, and then becomes the program.
func (s Session) command(ctx context.Context, args ...string) *exec.Cmd {
	return exec.CommandContext(ctx, "/bin/launchctl", append([]string{"asuser", strconv.Itoa(int(s))}, args...)...)
}

// Agent is the session's Runner. Its agents run as root. They are not
// LaunchAgents, which belong to the user, who could unload them.
func (s Session) Agent(ctx context.Context, out io.Writer, job ...string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	var stderr strings.Builder
	cmd := s.command(ctx, append([]string{self, "agent"}, job...)...)
	cmd.Stdout, cmd.Stderr = out, &stderr
	if _, err := cmd.StdinPipe(); err != nil { // open until the agent exits
		return err
	}
	err = cmd.Run()
	return explain(err, stderr.String())
}

// Start starts a program in the session, as its user.
func (s Session) Start(command []string) error {
	asUser := []string{"/usr/bin/sudo", "-u", "#" + strconv.Itoa(int(s)), "--"}
	return lock.Start(s.command(context.Background(), append(asUser, command...)...))
}

// startedByService reports whether we run as root, as the child of a stillme
// that launchd started.
func startedByService() bool {
	self, err := unix.SysctlKinfoProc("kern.proc.pid", os.Getpid())
	if err != nil || os.Getuid() != 0 {
		return false
	}
	parent, err := unix.SysctlKinfoProc("kern.proc.pid", os.Getppid())
	return err == nil && parent.Eproc.Ppid == 1 &&
		unix.ByteSliceToString(parent.Proc.P_comm[:]) == unix.ByteSliceToString(self.Proc.P_comm[:])
}
