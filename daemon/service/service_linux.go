package service

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"strings"
	"time"

	systemd "github.com/coreos/go-systemd/v22/daemon"
	"github.com/coreos/go-systemd/v22/journal"
	kardianos "github.com/kardianos/service"

	"github.com/stillme/stillme/daemon"
	"github.com/stillme/stillme/daemon/api"
	"github.com/stillme/stillme/daemon/polkit"
)

// host needs no library, since systemd stops a service by the signal that ends ctx.
func host(ctx context.Context, _ *kardianos.Config, run func(context.Context) error) error {
	if os.Geteuid() != 0 {
		return errors.New("the service runs as root: use `sudo stillme service install`, or `stillme run` for this desktop alone")
	}
	// The unit discards stderr, where a crash would print a key among its arguments.
	slog.SetDefault(slog.New(slog.NewTextHandler(os.Stdout, nil)))
	err := run(ctx)
	if err != nil {
		slog.Error("the service cannot go on", "error", err)
	}
	return err
}

func adapt(cfg *daemon.Config) error {
	cfg.Authorizer, cfg.Sink, cfg.Checks, cfg.Log = polkit.Authorizer{}, toJournal, checks, slog.Default()
	return nil
}

// supervise tells systemd that the service is up, and goes on telling it for as
// long as ping returns.
func supervise(ctx context.Context, ping func()) {
	// These fail only where systemd is not listening.
	_, _ = systemd.SdNotify(false, systemd.SdNotifyReady)
	patience, _ := systemd.SdWatchdogEnabled(false)
	for tick := time.Tick(patience / 2); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
			ping()
			_, _ = systemd.SdNotify(false, systemd.SdNotifyWatchdog)
		}
	}
}

var priorities = map[api.Severity]journal.Priority{
	api.Info: journal.PriInfo, api.Warning: journal.PriWarning, api.Error: journal.PriErr,
}

func toJournal(e api.Event) {
	fields := map[string]string{"SYSLOG_IDENTIFIER": "stillme"}
	for name, value := range e.Attrs() {
		fields["STILLME_"+strings.ToUpper(name)] = value
	}
	message := e.Message
	if e.User != "" {
		message = e.User + ": " + message
	}
	if err := journal.Send(message, priorities[e.Severity], fields); err != nil {
		slog.Warn(message, "event", e.Name, "journal", err)
	}
}
