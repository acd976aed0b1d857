package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/stillme/stillme/daemon/api"
	"github.com/stillme/stillme/engine"
	"github.com/stillme/stillme/engine/encoder"
	"github.com/stillme/stillme/engine/recording"
)

func newEnrollCommand(g *globals) *cobra.Command {
	var agree bool
	var from string
	var params api.EnrollParams
	cmd := &cobra.Command{
		Use:     "enroll",
		Aliases: []string{"enrol"},
		Short:   "Turn stillme on and learn your typing",
		Long: `Agree to the notice and start learning from your everyday typing, in any program.
Such a profile only alerts until it has passed its probation.

With --from, build the profile from a recording of one typist instead. That
profile locks at once.`,
		Example: "  stillme enroll\n  stillme enroll --from typing.csv",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if cmd.Flags().Changed("from") {
				if params.State, err = stateFrom(from); err != nil {
					return err
				}
			} else if _, _, err := g.running(cmd); errors.Is(err, api.ErrNotRunning) && g.user == "" {
				return g.learnInForeground(cmd, agree, params)
			}
			client, done, err := g.connect(cmd)
			if err != nil {
				return err
			}
			defer done()
			status, err := enroll(cmd, client, agree, params)
			if err == nil && !status.Enrolled && status.Sessions > 0 && isTerminal(os.Stderr) && !g.json {
				cmd.PrintErrln("Ctrl-C hides the progress, and learning goes on.")
				err = follow(cmd.Context(), cmd, client, func(s api.Status) bool { status = s; return learningOver(s) }, func(api.Event) {})
			}
			if err != nil {
				return err
			}
			return g.printStatus(cmd, status)
		},
	}
	cmd.Flags().BoolVar(&agree, "agree", false, agreeUsage)
	cmd.Flags().StringVar(&from, "from", "", "build the profile from the recording in `FILE` (CSV, plain or .gz)")
	cmd.Flags().BoolVar(&params.Replace, "replace", false, "discard the profile that you have")
	return cmd
}

func learningOver(s api.Status) bool { return s.Enrolled || !s.Agreed }

// learnInForeground captures keys itself, since no daemon is running, until the profile is complete.
func (g *globals) learnInForeground(cmd *cobra.Command, agree bool, params api.EnrollParams) error {
	var status api.Status
	if err := g.ask(cmd, access{}, api.MethodStatus, nil, &status); err != nil {
		return err
	}
	if !status.Enrolled || params.Replace {
		if err := g.protect(cmd, agree, params, learningOver); err != nil || cmd.Context().Err() != nil {
			return err
		}
	}
	return g.order(cmd, access{}, api.MethodStatus, nil)
}

// enroll asks for consent if there is none, and calls the daemon only if that would change something.
func enroll(cmd *cobra.Command, client *api.Client, agree bool, params api.EnrollParams) (api.Status, error) {
	status, err := client.Status(cmd.Context())
	if err != nil || status.Agreed && !params.Replace && params.State == nil {
		return status, err
	}
	if !status.Agreed {
		if err := askConsent(cmd, api.Notice, agree); err != nil {
			return status, err
		}
	}
	var now api.Status
	err = client.Call(cmd.Context(), api.MethodEnroll, params, &now)
	return now, err
}

// stateFrom builds the profile in this process, so that the recording's keys never cross the API.
func stateFrom(path string) (json.RawMessage, error) {
	r, err := recording.ReadFile(path)
	if err != nil {
		return nil, err
	}
	typist, err := r.Typist()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	state, err := engine.Enrol(encoder.Default(), typist.Keystrokes()...)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return json.Marshal(state)
}
