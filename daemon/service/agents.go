//go:build windows || darwin

package service

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/stillme/stillme/daemon"
	"github.com/stillme/stillme/daemon/agent"
	"github.com/stillme/stillme/daemon/api"
)

// eventDiagnostic names what the service logs that is no event of the daemon's.
const eventDiagnostic = "diagnostic"

// stuckAfter is how long the daemon may leave a ping unanswered.
const stuckAfter = 30 * time.Second

type authorizer struct{}

func (authorizer) Authorize(ctx context.Context, caller api.Caller, action api.Action) error {
	return agent.Authorize(ctx, caller, action)
}

func adapt(cfg *daemon.Config) error {
	cfg.Authorizer, cfg.Sink = authorizer{}, toSystemLog
	cfg.Log = slog.New(slog.NewTextHandler(diagnostics{}, nil))
	slog.SetDefault(cfg.Log)
	return nil
}

// diagnostics stands in for standard error, which neither system keeps for a service.
type diagnostics struct{}

func (diagnostics) Write(line []byte) (int, error) {
	toSystemLog(api.Event{Name: eventDiagnostic, Severity: api.Warning, Message: string(line)})
	return len(line), nil
}

// logFailure records why the service is ending.
func logFailure(err error) error {
	if err != nil {
		toSystemLog(api.Event{Name: eventDiagnostic, Severity: api.Error, Message: err.Error()})
	}
	return err
}

// logLine is an event as one JSON object, since neither system's log has fields of ours.
func logLine(e api.Event) string {
	attrs := e.Attrs()
	attrs["message"] = e.Message
	line, _ := json.Marshal(attrs) // Strings always marshal.
	return string(line)
}

// supervise is the watchdog that these service managers lack: it ends a service
// that is stuck, and they start it again.
func supervise(ctx context.Context, ping func()) {
	for tick := time.Tick(stuckAfter); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
		bite := time.AfterFunc(stuckAfter, func() {
			_ = logFailure(errors.New("the service is stuck, and restarts"))
			os.Exit(1)
		})
		ping()
		bite.Stop()
	}
}

// placePrograms copies this program, and the tray if it lies beside it, to where
// only administrators can write. It reports whether there was anything to do.
func placePrograms(executable, tray string, copyProgram func(from, to string) error) (copied bool, err error) {
	self, err := os.Executable()
	if err != nil {
		return false, err
	}
	if self, err = filepath.EvalSymlinks(self); err != nil {
		return false, err
	}
	from, _ := os.Stat(self)
	if to, err := os.Stat(executable); err == nil && os.SameFile(from, to) {
		return false, nil
	}
	if err := copyProgram(self, executable); err != nil {
		return false, err
	}
	err = copyProgram(filepath.Join(filepath.Dir(self), filepath.Base(tray)), tray)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return true, err
}
