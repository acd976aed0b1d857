package main

import (
	"context"
	"os"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/stillme/stillme/daemon/api"
)

func forever(api.Status) bool { return false }

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// follow shows a daemon's state on stderr and hands on its events, until ctx ends or the status
// satisfies until.
func follow(ctx context.Context, cmd *cobra.Command, client *api.Client, until func(api.Status) bool, event func(api.Event)) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	bar := newProgressBar(100, "Learning your typing", progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(false))
	var shown string
	err := client.Watch(ctx, func(u api.Update) {
		s := u.Status
		switch {
		case s == nil:
			event(*u.Event)
		case until(*s):
			stop()
		case s.Summary() == shown || s.Starting():
		case s.State == api.Learning && shown == "":
			shown = s.Summary()
			cmd.PrintErrln(shown + ". Type as usual, in any program; it takes about 1,500 keystrokes.")
		case s.State == api.Learning && isTerminal(os.Stderr):
			shown = s.Summary()
			_ = bar.Set(int(100 * s.Progress))
			_ = bar.RenderBlank()
		default:
			shown = s.Summary()
			_ = bar.Clear()
			cmd.PrintErrln(shown + ".")
		}
	})
	_ = bar.Clear()
	if ctx.Err() != nil {
		return nil
	}
	return err
}

// printEvent writes one line, if anyone is reading.
func (g *globals) printEvent(cmd *cobra.Command, e api.Event) {
	if isTerminal(os.Stderr) && isTerminal(os.Stdout) {
		cmd.PrintErr("\r\033[K") // over the progress bar
	}
	_ = g.print(cmd, e, "%s  %-14s %s", e.Time.Local().Format("2006-01-02 15:04:05"), e.Name, e.Message)
}
