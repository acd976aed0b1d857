package main

import (
	"encoding/json"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/stillme/stillme/daemon/api"
)

func newForgetCommand(g *globals) *cobra.Command {
	var yes bool
	cmd := &cobra.Command{
		Use:   "forget",
		Short: "Withdraw your agreement and erase all that is held about you",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if !yes && isTerminal(os.Stdin) && !confirm(cmd, "Erase your profile and events, and stop protection?") {
				return errors.New("nothing was erased")
			}
			var status api.Status
			if err := g.ask(cmd, guarded, api.MethodForget, nil, &status); err != nil {
				return err
			}
			return g.print(cmd, status, "Your profile and events are erased, and stillme is off.")
		},
	}
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask first")
	return cmd
}

func newExportCommand(g *globals) *cobra.Command {
	return &cobra.Command{
		Use:     "export",
		Short:   "Print all that is held about you, as JSON",
		Example: "  stillme export > mine.json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			var export json.RawMessage
			if err := g.ask(cmd, guarded, api.MethodExport, nil, &export); err != nil {
				return err
			}
			out := json.NewEncoder(cmd.OutOrStdout())
			if !g.json {
				out.SetIndent("", "  ")
			}
			return out.Encode(export)
		},
	}
}
