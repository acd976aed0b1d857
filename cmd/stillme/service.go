package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/stillme/stillme/daemon/service"
)

// serviceCommands holds the subcommands that only one system has.
var serviceCommands []func() *cobra.Command

func newServiceCommand(g *globals) *cobra.Command {
	root := &cobra.Command{
		Use:   "service",
		Short: "Install or control the system service",
		Long: `The system service protects every user who agrees, from login on, and cannot be
switched off from their desktop. Changing it takes an administrator.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	add := func(name, short string, do func() error) *cobra.Command {
		cmd := &cobra.Command{Use: name, Short: short, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error {
			if err := do(); err != nil {
				return err
			}
			state, err := service.Status()
			if err != nil {
				return fmt.Errorf("cannot tell the service's state; is the system's service manager running? (%w)", err)
			}
			if g.json {
				return printJSON(cmd.OutOrStdout(), map[string]service.State{"service": state})
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "The service is %s.\n", state)
			return err
		}}
		root.AddCommand(cmd)
		return cmd
	}
	var purge bool
	add("install", "Install or upgrade the service from this program, and start it", service.Install)
	add("uninstall", "Stop and remove the service", func() error { return service.Uninstall(purge) }).
		Flags().BoolVar(&purge, "purge", false, "also erase every user's profile and events")
	add("start", "Start the service", service.Start)
	add("stop", "Stop the service until the next boot", service.Stop)
	add("status", "Say whether the service is installed and running", func() error { return nil })
	root.AddCommand(&cobra.Command{
		Use: "run", Short: "Be the service; the system runs this", Hidden: true, Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			config, err := g.daemonConfig(true)
			if err != nil {
				return err
			}
			return service.Run(cmd.Context(), config)
		},
	})
	for _, newCommand := range serviceCommands {
		root.AddCommand(newCommand())
	}
	return root
}
