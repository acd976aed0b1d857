package tray

import (
	"context"
	"os/exec"
	"time"

	"github.com/stillme/stillme/daemon/api"
)

// notify passes the text as arguments, so that none of it is ever script.
func notify(n notification) error {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	return exec.CommandContext(ctx, "/usr/bin/osascript",
		"-e", "on run argv", "-e", "display notification (item 2 of argv) with title (item 1 of argv)", "-e", "end run",
		n.Title, n.Body).Run()
}

func hostProblem() *api.Problem { return menuBarProblem }

// menuBarProblem is set in builds that have no icon.
var menuBarProblem *api.Problem
