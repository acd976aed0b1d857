// Package e2e tests the console as real processes: with a browser, under load, and being killed.
package e2e

import (
	"bufio"
	"encoding/json"
	"os/exec"
	"sync"
	"testing"

	"github.com/stillme/stillme/cmd/stillme/cmdtest"
	"github.com/stillme/stillme/daemon/console"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A process is a running "stillme console".
type process struct {
	console.Started
	*exec.Cmd
	// kill is kill -9.
	kill func()
}

var binary struct {
	sync.Once
	path string
}

func stillme(t testing.TB, args ...string) *exec.Cmd {
	binary.Do(func() { binary.path = cmdtest.Build(t) })
	return exec.Command(binary.path, args...)
}

// launch starts a command, and kills it when the test ends.
func launch(t testing.TB, cmd *exec.Cmd) (kill func()) {
	t.Helper()
	must(t, cmd.Start())
	kill = sync.OnceFunc(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	t.Cleanup(kill)
	return kill
}

func startConsole(t testing.TB, listen, database string) process {
	t.Helper()
	p := process{Cmd: stillme(t, "console", "--json", "--listen", listen, "--db", database)}
	p.Stderr = t.Output()
	out, err := p.StdoutPipe()
	must(t, err)
	p.kill = launch(t, p.Cmd)
	line, err := bufio.NewReader(out).ReadBytes('\n')
	must(t, err)
	must(t, json.Unmarshal(line, &p.Started))
	return p
}
