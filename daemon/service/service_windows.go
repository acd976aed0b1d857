package service

import (
	"cmp"
	"context"
	"errors"
	"os/signal"
	"sync"
	"syscall"
	"time"

	kardianos "github.com/kardianos/service"
	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/svc"
	"golang.org/x/sys/windows/svc/eventlog"
	"golang.org/x/sys/windows/svc/mgr"

	"github.com/stillme/stillme/daemon/api"
	"github.com/stillme/stillme/daemon/session"
)

// host does without the library's Run, which passes on no session changes.
func host(ctx context.Context, c *kardianos.Config, run func(context.Context) error) error {
	err := svc.Run(c.Name, handler{ctx, c.Name, run})
	if errors.Is(err, windows.ERROR_FAILED_SERVICE_CONTROLLER_CONNECT) {
		return errors.New("only Windows starts the service: use `stillme service install` as an administrator, or `stillme run` for this desktop alone")
	}
	return err
}

type handler struct {
	ctx  context.Context
	name string
	run  func(context.Context) error
}

func (h handler) Execute(_ []string, requests <-chan svc.ChangeRequest, status chan<- svc.Status) (ours bool, code uint32) {
	// Go reports a user's signing out as SIGTERM, which must not end a service.
	signal.Reset(syscall.SIGTERM)
	ctx, stop := context.WithCancel(h.ctx)
	defer stop()
	status <- svc.Status{State: svc.Running, Accepts: svc.AcceptStop | svc.AcceptShutdown | svc.AcceptSessionChange}
	done := make(chan error, 1)
	go func() {
		_ = logFailure(restartOnFailure(h.name))
		done <- h.run(ctx)
	}()
	for {
		select {
		case err := <-done:
			if logFailure(err) != nil {
				return true, 1
			}
			return false, 0
		case r := <-requests:
			switch r.Cmd {
			case svc.Interrogate:
				status <- r.CurrentStatus
			case svc.SessionChange:
				session.Changed()
			case svc.Stop, svc.Shutdown:
				status <- svc.Status{State: svc.StopPending, WaitHint: 10_000}
				stop()
			}
		}
	}
}

// restartOnFailure is the service's own job, because wixl cannot put it in an MSI.
func restartOnFailure(name string) error {
	manager, err := mgr.Connect()
	if err != nil {
		return err
	}
	defer manager.Disconnect() //nolint:errcheck // only frees a handle
	s, err := manager.OpenService(name)
	if err != nil {
		return err
	}
	defer s.Close()
	// The last action repeats for ever, and a quiet minute starts the list again.
	return errors.Join(s.SetRecoveryActions([]mgr.RecoveryAction{
		{Type: mgr.ServiceRestart}, {Type: mgr.ServiceRestart, Delay: time.Second}, {Type: mgr.ServiceRestart, Delay: 5 * time.Second},
	}, 60), s.SetRecoveryActionsOnNonCrashFailures(true))
}

// eventIDs are for filters that cannot read the message. A released ID never changes.
var eventIDs = map[string]uint32{
	api.EventAlert: 10, api.EventLock: 11, api.EventWouldLock: 12, api.EventInjection: 13, api.EventUnlock: 14,
	api.EventBlind: 20, api.EventRecovered: 21, api.EventLockFailed: 22, api.EventStoreFailed: 23, api.EventPolicyRejected: 24,
	api.EventPause: 30, api.EventThatWasMe: 31, api.EventForget: 32, api.EventDenied: 33,
	eventDiagnostic: 90,
}

var eventLog = sync.OnceValues(func() (*eventlog.Log, error) { return eventlog.Open("stillme") })

func toSystemLog(e api.Event) {
	log, err := eventLog()
	if err != nil {
		return
	}
	write := log.Info
	switch e.Severity {
	case api.Warning:
		write = log.Warning
	case api.Error:
		write = log.Error
	}
	_ = write(cmp.Or(eventIDs[e.Name], 1), logLine(e)) // There is nowhere else to complain.
}
