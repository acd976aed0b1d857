package main

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/stillme/stillme/daemon/api"
	"github.com/stillme/stillme/daemon/console/link"
	"github.com/stillme/stillme/daemon/console/secret"
	"github.com/stillme/stillme/daemon/console/wire"
)

func init() {
	extensions = append(extensions, link.Extension)
}

func newJoinCommand(g *globals) *cobra.Command {
	var agree bool
	cmd := &cobra.Command{
		Use:   "join [URL CODE]",
		Short: "Join a class on an exam console, or check that you are ready",
		Long: `Join a class with the code from your proctor. It shows what will be shared, and
asks first. Keep "stillme run" running afterwards: it registers your typing
profile as soon as that is learned, and takes part in exams by itself.

With no arguments, check that this computer is ready for your classes' exams.`,
		Example:           "  stillme join https://exams.example.edu 7K2M-Q4XA-9DTE-W31H\n  stillme join",
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			switch len(args) {
			case 0:
				return g.checkClasses(cmd)
			case 2:
				return g.join(cmd, args[0], args[1], agree)
			}
			return errors.New(`give the console's URL and your code, as on your slip: stillme join URL CODE`)
		},
	}
	cmd.Flags().BoolVar(&agree, "agree", false, agreeUsage)
	return cmd
}

func (g *globals) join(cmd *cobra.Command, address, code string, agree bool) error {
	url, err := wire.ParseURL(address)
	if err != nil {
		return err
	}
	if _, ok := secret.ParseCode(code); !ok {
		return errors.New("a code has 16 letters and digits, in four groups; check it against your slip")
	}
	var status api.Status
	if err := g.ask(cmd, access{}, api.MethodStatus, nil, &status); err != nil {
		return err
	}
	notice := fmt.Sprintf(link.Notice, url)
	if !status.Agreed {
		notice = api.Notice + "\n\n" + notice
	}
	if err := askConsent(cmd, notice, agree); err != nil {
		return err
	}
	var class link.Class
	if err := g.ask(cmd, access{prompts: true, creates: true}, link.MethodJoin, link.JoinParams{URL: url, Code: code}, &class); err != nil {
		return err
	}
	if g.json {
		return printJSON(cmd.OutOrStdout(), class)
	}
	printClass(cmd.OutOrStdout(), class)
	return nil
}

func (g *globals) checkClasses(cmd *cobra.Command) error {
	var classes []link.Class
	if err := g.ask(cmd, access{}, link.MethodClasses, nil, &classes); err != nil {
		return err
	}
	if len(classes) == 0 || g.json {
		return g.print(cmd, classes, `You are in no class. Join one with "stillme join URL CODE".`)
	}
	var err error
	for _, class := range classes {
		if printClass(cmd.OutOrStdout(), class); !class.Ready {
			err = errors.New("this computer is not ready for an exam yet")
		}
	}
	return err
}

func printClass(w io.Writer, c link.Class) {
	line := func(mark, name, format string, args ...any) {
		fmt.Fprintf(w, "  %-4s  %-7s  %s\n", mark, name, fmt.Sprintf(format, args...))
	}
	fmt.Fprintf(w, "You are in %s as %s, at %s\n", c.Class, c.Student, c.URL)
	switch {
	case c.Connected:
		line("ok", "console", "reached")
	case c.Trouble != "":
		line("FAIL", "console", "%s (%d items are waiting to be sent)", c.Trouble, c.Queued)
	default:
		line("wait", "console", "not reached yet")
	}
	switch c.Capture {
	case link.Working:
		line("ok", "capture", "stillme sees your keyboard")
	case link.Untested:
		line("wait", "capture", `no key seen yet; type "stillme join" to check again`)
	default:
		line("FAIL", "capture", "%s", c.Capture)
	}
	switch {
	case c.Unfit != "":
		line("FAIL", "profile", "%s", c.Unfit)
	case c.Registered:
		line("ok", "profile", "registered")
	case c.Progress < 1:
		line("wait", "profile", "%d%% learned; type as usual with stillme running, and it registers by itself", int(100*c.Progress))
	default:
		line("wait", "profile", "learned, and will be registered once no exam is running")
	}
	if e := c.Exam; e != nil {
		line("", "exam", "%s, %s to %s", e.Name, e.Starts.UTC().Local().Format("Mon 2 Jan 15:04"), e.Ends.UTC().Local().Format("15:04"))
	}
	if c.MayLock {
		line("note", "locks", "your admin's policy does not name this console, so stillme may still lock the screen in its exams")
	}
}

func newLeaveCommand(g *globals) *cobra.Command {
	return &cobra.Command{
		Use:   "leave [CLASS]",
		Short: "Leave a class on an exam console, or all of them",
		Long: `Stop sharing anything with a class, named as "stillme join" lists it or by its
console's URL. With no name, leave every class.

The console keeps your registered profile and your reports until a proctor erases
them or they expire. You can join again with the same code.`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			var p link.LeaveParams
			if len(args) == 1 {
				p.Class = args[0]
			}
			var left []link.Class
			if err := g.ask(cmd, access{prompts: true}, link.MethodLeave, p, &left); err != nil {
				return err
			}
			if len(left) == 0 || g.json {
				return g.print(cmd, left, "You are in no class.")
			}
			for _, c := range left {
				fmt.Fprintf(cmd.OutOrStdout(), "Left %s. Ask its proctor if you want your profile and reports erased.\n", c.Class)
				if !c.Connected {
					cmd.PrintErrf("The console was not told, and will show you as offline: %s\n", c.Trouble)
				}
			}
			return nil
		},
	}
}
