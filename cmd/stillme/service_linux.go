package main

import (
	"github.com/spf13/cobra"

	"github.com/stillme/stillme/daemon/footprint"
	"github.com/stillme/stillme/daemon/session/helper"
)

func init() { serviceCommands = append(serviceCommands, newHelperCommand) }

func newHelperCommand() *cobra.Command {
	return &cobra.Command{
		Use: "helper", Short: "Lock one desktop for the service, which runs this", Hidden: true, Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			go footprint.AfterStartUp(cmd.Context())
			return helper.Serve(cmd.Context(), cmd.InOrStdin(), cmd.OutOrStdout())
		},
	}
}
