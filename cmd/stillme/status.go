package main

import (
	"fmt"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/stillme/stillme/daemon/api"
)

func newStatusCommand(g *globals) *cobra.Command {
	return &cobra.Command{
		Use:   "status",
		Short: "Show whether you are protected",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return g.order(cmd, access{}, api.MethodStatus, nil) },
	}
}

func (g *globals) printStatus(cmd *cobra.Command, s api.Status) error {
	if g.json {
		return printJSON(cmd.OutOrStdout(), s)
	}
	w := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
	row := func(name, format string, args ...any) { fmt.Fprintf(w, name+"\t"+format+"\n", args...) }
	fmt.Fprintln(w, s.Summary()+".")
	row("State", "%s", s.State)
	if s.Problem != nil {
		row("To do", "%s", s.Problem.Cure)
	}
	switch {
	case s.Enrolled && s.Probation:
		row("Profile", "enrolled, on probation")
	case s.Enrolled && s.Conditions > 1:
		row("Profile", `enrolled, and %d more from "That was me"`, s.Conditions-1)
	case s.Enrolled:
		row("Profile", "enrolled")
	case s.Agreed:
		row("Profile", "%d%% learned", int(100*s.Progress))
	}
	if s.Enrolled && s.Sessions > 0 {
		row("Trust", "%.0f%%", 100*s.Trust)
	}
	if s.Agreed {
		row("Mode", "%s, at %s sensitivity", s.Mode, s.Sensitivity)
	}
	if s.OfferThatWasMe {
		row("Hint", `locked twice in ten minutes; if that was you, run "stillme that-was-me"`)
	}
	for _, warning := range s.Warnings {
		row("Warning", "%s", warning)
	}
	return w.Flush()
}

func newEventsCommand(g *globals) *cobra.Command {
	var params api.EventsParams
	var live bool
	cmd := &cobra.Command{
		Use:   "events",
		Short: "List alerts, locks and other events, oldest first",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			var events []api.Event
			if err := g.ask(cmd, access{}, api.MethodEvents, params, &events); err != nil {
				return err
			}
			show := func(e api.Event) { g.printEvent(cmd, e) }
			for _, e := range events {
				show(e)
			}
			if !live {
				if len(events) == 0 {
					cmd.PrintErrln("There are no events.")
				}
				return nil
			}
			client, _, err := g.running(cmd)
			if err != nil {
				return err
			}
			return follow(cmd.Context(), cmd, client, forever, show)
		},
	}
	cmd.Flags().IntVarP(&params.Limit, "last", "n", 0, "list only the newest `N`")
	cmd.Flags().BoolVarP(&live, "follow", "f", false, "go on to show events as they happen")
	return cmd
}

func newReportCommand(g *globals) *cobra.Command {
	return &cobra.Command{
		Use:   "report",
		Short: "Count alerts and locks, and list what monitor mode would have locked",
		Long: `Count the stored alerts and locks, and list each time that stillme would have
locked but for its mode, a probation, "That was me" or an exam. Run a pilot in
monitor mode, and read this before turning locks on.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			var r api.Report
			if err := g.ask(cmd, access{}, api.MethodReport, nil, &r); err != nil {
				return err
			}
			err := g.print(cmd, r, "Keystrokes since enrolment  %d\nAlerts                      %d\nInjections                  %d\n"+
				"Locks                       %d\nWould have locked           %d", r.Keystrokes, r.Alerts, r.Injections, r.Locks, len(r.WouldLock))
			if !g.json {
				for _, e := range r.WouldLock {
					g.printEvent(cmd, e)
				}
			}
			return err
		},
	}
}
