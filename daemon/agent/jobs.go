//go:build windows || darwin

package agent

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/stillme/stillme/daemon/api"
	"github.com/stillme/stillme/daemon/lock"
	"github.com/stillme/stillme/hook"
)

// promptPatience ends a prompt that nobody answers.
const promptPatience = 2 * time.Minute

// Main does one job as the agent. It refuses unless the service started it,
// or it would hand the keys to anyone who ran it.
func Main(ctx context.Context, job []string) error {
	if len(job) == 0 || !startedByService() {
		return errors.New("only the stillme service starts an agent")
	}
	go func() {
		// The service holds the other end, and closes it by dying.
		_, _ = io.Copy(io.Discard, os.Stdin)
		os.Exit(1)
	}()
	switch job[0] {
	case jobKeys:
		return stream(ctx, hook.Desktop(), os.Stdout)
	case jobLock:
		return lock.Request(ctx)
	case jobPrompt:
		if len(job) == 3 {
			return prompt(api.Action(job[1]), job[2])
		}
	}
	return fmt.Errorf("an agent has no job %q", job)
}

// explain prefers what a failed agent said to its exit status.
func explain(err error, stderr string) error {
	if said := strings.TrimSpace(strings.TrimPrefix(stderr, "stillme:")); err != nil && said != "" {
		first, _, _ := strings.Cut(said, "\n") // A crash's trace could show a key.
		return errors.New(first)
	}
	return err
}
