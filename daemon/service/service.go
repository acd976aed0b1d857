// Package service installs stillme as the system's service, and is that service:
// one daemon that protects every login.
package service

import (
	"context"
	"errors"
	"fmt"
	"os"

	kardianos "github.com/kardianos/service"
	"golang.org/x/sync/errgroup"

	"github.com/stillme/stillme/daemon"
	"github.com/stillme/stillme/daemon/api"
	"github.com/stillme/stillme/daemon/session"
)

func config() *kardianos.Config {
	c := &kardianos.Config{
		Name:        "stillme",
		DisplayName: "stillme",
		Description: "Locks the screen when someone else is typing",
		Arguments:   []string{"service", "run"},
		Option:      kardianos.KeyValue{},
	}
	platformConfig(c)
	return c
}

// Run serves under the system's service manager until that says to stop.
func Run(ctx context.Context, cfg daemon.Config) error {
	return host(ctx, config(), func(ctx context.Context) error {
		if err := adapt(&cfg); err != nil {
			return err
		}
		d, err := daemon.Open(cfg)
		if err != nil {
			return err
		}
		defer d.Close()
		l, err := api.Listen(api.ServiceAddress(), true)
		if err != nil {
			return err
		}
		work, ctx := errgroup.WithContext(ctx)
		work.Go(func() error { return d.Serve(ctx, l) })
		work.Go(func() error { return session.Watch(ctx, d.Protect) })
		work.Go(func() error { supervise(ctx, d.Ping); return nil })
		return work.Wait()
	})
}

// A State is what the service manager says of the service.
type State string

// The states.
const (
	Running      State = "running"
	Stopped      State = "stopped"
	NotInstalled State = "not installed"
)

// Status asks the service manager.
func Status() (State, error) {
	s, err := kardianos.New(nil, config())
	if err != nil {
		return "", err
	}
	switch status, err := s.Status(); {
	case errors.Is(err, kardianos.ErrNotInstalled):
		return NotInstalled, nil
	case err != nil:
		return "", err
	case status == kardianos.StatusRunning:
		return Running, nil
	}
	return Stopped, nil
}

// Install makes this program the service, from now and at every boot. Over an
// earlier installation it is an upgrade, and keeps the profiles.
func Install() error {
	c := config()
	if err := beforeInstall(c); err != nil {
		return explain("install", err)
	}
	s, err := kardianos.New(nil, c)
	if err != nil {
		return err
	}
	if _, err := s.Status(); !errors.Is(err, kardianos.ErrNotInstalled) {
		_ = s.Stop() // it may be stopped already
		if err := s.Uninstall(); err != nil {
			return explain("replace", err)
		}
	}
	if err := s.Install(); err != nil {
		return explain("install", err)
	}
	return Start()
}

// Uninstall undoes Install. Only purge erases the users' profiles and events.
func Uninstall(purge bool) error {
	if err := ownInstallation(); err != nil {
		return explain("uninstall", err)
	}
	err := control("uninstall", func(s kardianos.Service) error {
		_ = s.Stop() // it may be stopped already
		if err := s.Uninstall(); err != nil {
			return err
		}
		return afterUninstall()
	})
	if purge && (err == nil || errors.Is(err, errNotInstalled)) {
		return explain("purge", os.RemoveAll(api.ServiceDir()))
	}
	return err
}

// ownInstallation fails where the service is not this program's to remove.
var ownInstallation = func() error { return nil }

// Start starts the installed service.
func Start() error { return control("start", kardianos.Service.Start) }

// Stop stops it until the next boot.
func Stop() error { return control("stop", kardianos.Service.Stop) }

var errNotInstalled = errors.New("it is not installed; run `stillme service install` as an administrator")

func control(verb string, do func(kardianos.Service) error) error {
	s, err := kardianos.New(nil, config())
	if err != nil {
		return err
	}
	if _, err := s.Status(); errors.Is(err, kardianos.ErrNotInstalled) {
		return explain(verb, errNotInstalled)
	}
	return explain(verb, do(s))
}

func explain(verb string, err error) error {
	switch {
	case err == nil:
		return nil
	case os.Geteuid() > 0 || errors.Is(err, os.ErrPermission):
		return fmt.Errorf("cannot %s the service without an administrator's rights: %w", verb, err)
	}
	return fmt.Errorf("cannot %s the service: %w", verb, err)
}
