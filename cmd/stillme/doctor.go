package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/stillme/stillme/daemon/api"
	"github.com/stillme/stillme/daemon/doctor"
	"github.com/stillme/stillme/daemon/policy"
	"github.com/stillme/stillme/daemon/service"
	"github.com/stillme/stillme/daemon/session"
	"github.com/stillme/stillme/tray"
)

// localChecks are further checks for one operating system, whose file adds them from init.
var localChecks []func(context.Context) []api.Check

func newDoctorCommand(g *globals) *cobra.Command {
	return &cobra.Command{
		Use:   "doctor",
		Short: "Check capture, the timer, locking and the tray, and give each cure",
		Long:  "Check what stillme needs of this machine. It locks nothing and changes nothing, and\nexits with status 1 if it finds a fault.",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			checks := g.examine(cmd)
			var text strings.Builder
			faults := 0
			for _, c := range checks {
				if c.OK {
					fmt.Fprintf(&text, "ok     %-15s %s\n", c.Name, c.Detail)
					continue
				}
				faults++
				fmt.Fprintf(&text, "FAULT  %-15s %s\n       %-15s cure: %s\n", c.Name, c.Detail, "", c.Cure)
			}
			if err := g.print(cmd, checks, "%s", strings.TrimSuffix(text.String(), "\n")); err != nil || faults == 0 {
				return err
			}
			return fmt.Errorf("%d of %d checks found a fault", faults, len(checks))
		},
	}
}

func (g *globals) examine(cmd *cobra.Command) (checks []api.Check) {
	ctx := cmd.Context()
	client, status, err := g.running(cmd)
	live := err == nil
	if live {
		err = client.Call(ctx, api.MethodDoctor, nil, &checks)
	}
	if state, _ := service.Status(); state == service.Stopped && g.data == "" {
		checks = append(checks, api.Check{Name: "service", Detail: "is installed but not running", Cure: `as an administrator, run "stillme service start"`})
	}
	// The service's policy may be unreadable to its users, and its status tells of any mistake.
	p, mistake := policy.Load(g.policyFiles(status.Service)...)
	if !status.Service {
		checks = append(checks, doctor.Policy(mistake))
	}
	if errors.Is(err, api.ErrNotRunning) && mistake == nil {
		err = g.ask(cmd, access{}, api.MethodStatus, nil, &status)
	}
	if mistake == nil || live {
		checks = append(checks, doctor.Daemon(status, err)...)
	}
	if desktop, err := session.Desktop(); err != nil {
		checks = append(checks, api.Check{Name: "desktop", Detail: err.Error(), Cure: "run this as the user whose desktop it is"})
	} else {
		checks = append(checks, doctor.Capture(ctx, status, desktop.Source), doctor.Timer(), doctor.Locking(desktop.Screen, p))
	}
	checks = append(checks, tray.Check())
	for _, more := range localChecks {
		checks = append(checks, more(ctx)...)
	}
	return checks
}
