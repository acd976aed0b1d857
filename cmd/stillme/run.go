package main

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/stillme/stillme/daemon"
	"github.com/stillme/stillme/daemon/api"
	"github.com/stillme/stillme/daemon/doctor"
	"github.com/stillme/stillme/daemon/footprint"
	"github.com/stillme/stillme/daemon/policy"
	"github.com/stillme/stillme/daemon/session"
	"github.com/stillme/stillme/tray"
)

func newRunCommand(g *globals) *cobra.Command {
	var agree bool
	cmd := &cobra.Command{
		Use:   "run",
		Short: "Protect this desktop, learning your typing first if need be",
		Long: `Protect this desktop in the foreground, with an icon in the tray, until Ctrl-C.

The first time, stillme shows a notice and then learns from your everyday typing,
which takes about 1,500 keystrokes. What it has learned survives a restart.
Events go to standard output, one a line.

Anyone at the keyboard can stop this command. "stillme service install" gives
protection that they cannot stop.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, status, err := g.running(cmd)
			switch {
			case err != nil && !errors.Is(err, api.ErrNotRunning):
				return err
			case err == nil && !status.Service:
				return errors.New(`stillme is already running on this store; see "stillme status"`)
			case err == nil && status.Sessions > 0 && g.config == "":
				return g.followService(cmd, agree)
			}
			return g.protect(cmd, agree, api.EnrollParams{}, forever)
		},
	}
	cmd.Flags().BoolVar(&agree, "agree", false, agreeUsage)
	return cmd
}

// followService stands in for a second daemon, which would score every key twice.
func (g *globals) followService(cmd *cobra.Command, agree bool) error {
	client, done, err := g.connect(cmd)
	if err != nil {
		return err
	}
	cmd.PrintErrln("The stillme service looks after this desktop. This shows its events; Ctrl-C leaves it running.")
	_, err = enroll(cmd, client, agree, api.EnrollParams{})
	if done(); err != nil {
		return err
	}
	return follow(cmd.Context(), cmd, client, forever, func(e api.Event) { g.printEvent(cmd, e) })
}

// protect runs a private daemon on this desktop, with the tray, until the status satisfies until.
func (g *globals) protect(cmd *cobra.Command, agree bool, params api.EnrollParams, until func(api.Status) bool) (err error) {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // protect on when the output's reader has gone
	footprint.Shrink()
	config, err := g.daemonConfig(false)
	if err != nil {
		return err
	}
	config.Sink = func(e api.Event) { g.printEvent(cmd, e) }
	d, err := daemon.Open(config)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, d.Close()) }()
	desktop, err := session.Desktop()
	if err != nil {
		return err
	}
	if _, err := doctor.TryCapture(cmd.Context(), desktop.Source); err != nil {
		return err
	}
	footprint.Shrink() // between the stages of start-up, so that their pages do not add up
	status, err := enroll(cmd, d.Client(), agree, params)
	if err != nil {
		return err
	}
	warn(cmd, tray.Check())
	if status.Mode == policy.Lock {
		warn(cmd, doctor.Locking(desktop.Screen, d.Policy()))
	}
	listener, err := api.Listen(api.PrivateAddress(config.Dir), false)
	if err != nil {
		return fmt.Errorf("opening the local API: %w", err)
	}

	footprint.Shrink()
	// Go would answer these signals with a dump of every stack, where a key may be an argument.
	ctx, quit := signal.NotifyContext(cmd.Context(), syscall.SIGQUIT, syscall.SIGABRT)
	defer quit()
	work, ctx := errgroup.WithContext(ctx)
	work.Go(func() error { return d.Serve(ctx, listener) })
	work.Go(func() error { return d.ProtectOnce(ctx, desktop) })
	work.Go(func() error {
		defer quit()
		// A terminal that stops reading loses its watch, which must not end protection.
		for follow(ctx, cmd, d.Client(), until, func(api.Event) {}) != nil {
			time.Sleep(time.Second)
		}
		return nil
	})
	tray.Run(ctx, d.Client(), quit)
	return work.Wait()
}

func warn(cmd *cobra.Command, c api.Check) {
	if !c.OK {
		cmd.PrintErrf("Warning: %s; %s.\n", c.Detail, c.Cure)
	}
}
