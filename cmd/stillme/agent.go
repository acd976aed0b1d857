//go:build windows || darwin

package main

import (
	"github.com/spf13/cobra"

	"github.com/stillme/stillme/daemon/agent"
)

func init() { hiddenCommands = append(hiddenCommands, newAgentCommand) }

func newAgentCommand(*globals) *cobra.Command {
	return &cobra.Command{
		Use:                "agent JOB",
		Short:              "Work for the service inside a desktop session",
		Hidden:             true,
		DisableFlagParsing: true,
		RunE:               func(cmd *cobra.Command, args []string) error { return agent.Main(cmd.Context(), args) },
	}
}
