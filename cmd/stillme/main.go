// Command stillme checks that the person typing is still the person who logged in.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"
)

// version is set by the packaging's linker flags.
var version string

// hiddenCommands are those that only some systems have, and only stillme calls.
var hiddenCommands []func(*globals) *cobra.Command

// globals are the flags that every command shares.
type globals struct {
	data   string // a private store in place of the service's
	config string // the policy file
	user   string // whom an administrator acts for
	json   bool
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second Ctrl-C ends a command that is slow to stop
	if err := newRootCommand().ExecuteContext(ctx); err != nil {
		fmt.Fprintln(os.Stderr, "stillme:", err)
		os.Exit(1)
	}
}

func newRootCommand() *cobra.Command {
	g := new(globals)
	root := &cobra.Command{
		Use:   "stillme",
		Short: "Lock the screen when someone else is typing",
		Long: `stillme learns the rhythm of your typing. When someone else types, it warns in
the tray and locks the screen. It never stores or sends which keys you press.

Start with "stillme run" on a desktop, or "stillme demo" anywhere.`,
		Version:       buildVersion(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %q", err, cmd.CommandPath()+" --help")
	})
	flags := root.PersistentFlags()
	flags.StringVar(&g.data, "data", "", "use a private store in `DIR` in place of the service's")
	flags.StringVar(&g.config, "config", "", "read the policy from this TOML `FILE`")
	flags.StringVar(&g.user, "user", "", "as an administrator of the service, act for the account `NAME`")
	flags.BoolVar(&g.json, "json", false, "print machine-readable output")
	cobra.CheckErr(root.MarkPersistentFlagDirname("data"))
	cobra.CheckErr(root.MarkPersistentFlagFilename("config", "toml"))
	cobra.EnableCommandSorting = false
	group := func(id, title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: id, Title: title})
		for _, command := range commands {
			command.GroupID = id
			root.AddCommand(command)
		}
	}
	group("protect", "Your desktop:", newRunCommand(g), newDemoCommand(g), newEnrollCommand(g), newStatusCommand(g),
		newEventsCommand(g), newReportCommand(g), newPauseCommand(g), newResumeCommand(g), newThatWasMeCommand(g),
		newSettingsCommand(g), newDoctorCommand(g))
	group("data", "Your data:", newExportCommand(g), newForgetCommand(g))
	group("organise", "Classes and fleets:", newJoinCommand(g), newLeaveCommand(g), newConsoleCommand(g), newServiceCommand(g))
	group("measure", "Recordings:", newReplayCommand(g), newEvalCommand(g))
	for _, newCommand := range hiddenCommands {
		root.AddCommand(newCommand(g))
	}
	return root
}

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}

// printJSON writes v as one line of JSON.
func printJSON(w io.Writer, v any) error {
	return json.NewEncoder(w).Encode(v)
}
