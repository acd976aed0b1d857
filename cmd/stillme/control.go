package main

import (
	"fmt"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/stillme/stillme/daemon/api"
	"github.com/stillme/stillme/daemon/policy"
)

// guarded is the access of a command that the service asks a password for.
var guarded = access{prompts: true}

func newPauseCommand(g *globals) *cobra.Command {
	return &cobra.Command{
		Use:   "pause [LENGTH]",
		Short: "Stop looking at the keyboard for a while, to lend it to someone",
		Long: `Discard all keys for a while: 15 minutes, unless you give a length or the policy
allows less. A pause ends by itself, and when stillme restarts.`,
		Example: "  stillme pause\n  stillme pause 45m",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			var p api.PauseParams
			if len(args) == 1 {
				length := args[0]
				if _, err := strconv.Atoi(length); err == nil {
					length += "m"
				}
				if p.Duration, err = time.ParseDuration(length); err != nil || p.Duration <= 0 {
					return fmt.Errorf("%q is not a length; try 10m or 1h", args[0])
				}
			}
			return g.order(cmd, guarded, api.MethodPause, p)
		},
	}
}

func newResumeCommand(g *globals) *cobra.Command {
	return &cobra.Command{
		Use:   "resume",
		Short: "End a pause",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return g.order(cmd, access{}, api.MethodResume, nil) },
	}
}

func newThatWasMeCommand(g *globals) *cobra.Command {
	var undo bool
	cmd := &cobra.Command{
		Use:   "that-was-me",
		Short: "Teach stillme another keyboard or an injured hand",
		Long: `Use this when stillme locks you out because your typing has changed. For up to
15 minutes it only alerts, and learns the typing that follows as one more way
that you type. Write a few paragraphs, and let nobody else at the keyboard.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if undo {
				return g.order(cmd, guarded, api.MethodUndo, nil)
			}
			return g.order(cmd, guarded, api.MethodThatWasMe, nil)
		},
	}
	cmd.Flags().BoolVar(&undo, "undo", false, "drop what was learned last in this way")
	return cmd
}

func newSettingsCommand(g *globals) *cobra.Command {
	var s api.Settings
	cmd := &cobra.Command{
		Use:     "settings",
		Short:   "Choose your mode and sensitivity, where the policy leaves them to you",
		Example: "  stillme settings --mode alert --sensitivity high",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if s == (api.Settings{}) {
				return g.order(cmd, access{}, api.MethodStatus, nil)
			}
			if err := policy.CheckChoices(s.Mode, s.Sensitivity); err != nil {
				return err
			}
			return g.order(cmd, guarded, api.MethodSettings, s)
		},
	}
	choice := func(value *string, name string, choices ...string) {
		cmd.Flags().StringVar(value, name, "", fmt.Sprintf("%s, %s or %s", choices[0], choices[1], choices[2]))
		cobra.CheckErr(cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)))
	}
	choice(&s.Mode, "mode", policy.Monitor, policy.Alert, policy.Lock)
	choice(&s.Sensitivity, "sensitivity", policy.Low, policy.Normal, policy.High)
	return cmd
}
