package main

import (
	"cmp"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/stillme/stillme/daemon/api"
	"github.com/stillme/stillme/daemon/replay"
	"github.com/stillme/stillme/engine/recording"
)

func newReplayCommand(g *globals) *cobra.Command {
	return &cobra.Command{
		Use:   "replay FILE",
		Short: "Play a recording against your profile",
		Long: `Play a recording (CSV, plain or .gz) against the stored profile under the default
policy, and list the alerts and locks by the file's rows, counted from 1. It
changes nothing and locks nothing. After each lock it goes on as after an unlock.`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			r, err := recording.ReadFile(args[0])
			if err != nil {
				return err
			}
			var profile api.Profile
			if err := g.ask(cmd, guarded, api.MethodProfile, nil, &profile); err != nil {
				return err
			}
			total, played, counts := 0, 0, map[string]int{}
			for _, s := range r.Sessions() {
				total += len(s.Keystrokes)
			}
			bar := newProgressBar(total, "Replaying")
			var failed error
			err = replay.Play(cmd.Context(), profile, r, func(events []replay.Event) {
				if played++; played%1000 == 0 {
					_ = bar.Set(played)
				}
				for _, e := range events {
					_ = bar.Clear()
					counts[e.Name]++
					failed = cmp.Or(failed, g.print(cmd, e, "keystroke %-7d %s", e.Keystroke, e.Name))
				}
			})
			_ = bar.Finish()
			if !g.json && err == nil {
				err = g.print(cmd, nil, "Keystrokes: %d, alerts: %d, locks: %d.", total, counts[api.EventAlert], counts[api.EventLock])
			}
			return cmp.Or(err, failed)
		},
	}
}

func newDemoCommand(g *globals) *cobra.Command {
	return &cobra.Command{
		Use:   "demo",
		Short: "Watch a synthetic stranger get locked out; needs no desktop",
		Long: `A synthetic owner enrols and works, and then a synthetic stranger takes over. The
real engine scores both. Nothing is captured or stored, and your screen is not locked.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			say := func(format string, args ...any) {
				if !g.json {
					_ = g.print(cmd, nil, format, args...)
				}
			}
			const caveat = "Both typists are synthetic. The engine is the real one. Your screen will not be locked."
			if say(caveat); g.json {
				cmd.PrintErrln(caveat)
			}
			steps, err := replay.Demo()
			typist := replay.Owner
			for _, s := range steps {
				if s.Typist != typist {
					typist = s.Typist
					say("\nThe owner walks away, and a stranger sits down:")
				}
				if s.Name == api.EventEnrolled {
					err = cmp.Or(err, g.print(cmd, s, "\nThe owner has enrolled, in %d keystrokes, and works on:", s.Keystroke))
					continue
				}
				const width = 30
				full := int(s.Trust*width + .5)
				err = cmp.Or(err, g.print(cmd, s, "  keystroke %3d  trust %s%s %3.0f%%%s", s.Keystroke,
					strings.Repeat("█", full), strings.Repeat("░", width-full), 100*s.Trust, demoRemarks[s.Name]))
				if isTerminal(os.Stdout) && !g.json && cmd.Context().Err() == nil {
					time.Sleep(150 * time.Millisecond) // slow enough to watch
				}
			}
			if err == nil {
				say("\nThe stranger was locked out after %d keystrokes. \"stillme run\" does this on your desktop.", steps[len(steps)-1].Keystroke)
			}
			return err
		},
	}
}

var demoRemarks = map[string]string{
	api.EventAlert:   "  alert: the tray warns",
	api.EventLock:    "  lock: the screen would lock",
	api.EventCleared: "  cleared",
}
