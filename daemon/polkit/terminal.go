package polkit

import (
	"io"
	"os"
	"os/exec"
	"strconv"
	"syscall"

	"golang.org/x/term"
)

// TerminalPrompt lets polkit ask for the password in this process's terminal,
// if no desktop will ask, until stop is called. It does nothing without a
// terminal or pkttyagent, and the service then explains what is missing.
func TerminalPrompt() (stop func()) {
	stop = func() {}
	if os.Geteuid() <= 0 || !term.IsTerminal(int(os.Stdin.Fd())) {
		return stop
	}
	ready, notify, err := os.Pipe()
	if err != nil {
		return stop
	}
	defer ready.Close()
	cmd := exec.Command("pkttyagent", "--fallback", "--notify-fd", "3", "--process", strconv.Itoa(os.Getpid()))
	cmd.Stdin, cmd.ExtraFiles = os.Stdin, []*os.File{notify}
	err = cmd.Start()
	notify.Close()
	if err != nil {
		return stop
	}
	_, _ = io.Copy(io.Discard, ready) // it closes the pipe once it is registered
	return func() {
		_ = cmd.Process.Signal(syscall.SIGTERM)
		_ = cmd.Wait()
	}
}
