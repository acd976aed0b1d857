package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/stillme/stillme/daemon"
	"github.com/stillme/stillme/daemon/api"
	"github.com/stillme/stillme/daemon/footprint"
	"github.com/stillme/stillme/daemon/policy"
	"github.com/stillme/stillme/daemon/polkit"
	"github.com/stillme/stillme/daemon/store"
)

// extensions are added to every daemon. A command's file adds its own from init.
var extensions = []daemon.Extension{keepSmall}

func keepSmall(d *daemon.Daemon) func(context.Context) {
	return func(ctx context.Context) { footprint.Keep(d.Subscribe(ctx)) }
}

// daemonConfig fills in the store, the policy files and the extensions, for the service or for a
// private daemon.
func (g *globals) daemonConfig(service bool) (daemon.Config, error) {
	c := daemon.Config{
		Dir: g.data, PolicyFiles: g.policyFiles(service), Extensions: extensions,
		Log: slog.New(slog.NewTextHandler(os.Stderr, nil)),
	}
	var err error
	switch {
	case c.Dir != "":
	case service:
		c.Dir = api.ServiceDir()
	default:
		c.Dir, err = api.PrivateDir()
	}
	return c, err
}

// policyFiles puts the administrator's file last, so that it overrides the user's. The service
// never reads a user's file, which an intruder could edit.
func (g *globals) policyFiles(service bool) []policy.File {
	if g.config != "" {
		return []policy.File{{Path: g.config, Required: true}}
	}
	var files []policy.File
	if dir, err := os.UserConfigDir(); err == nil && !service {
		files = append(files, policy.File{Path: filepath.Join(dir, "stillme", "policy.toml")})
	}
	return append(files, policy.File{Path: api.AdminPolicy()})
}

// running returns a client of the daemon that is running and its status, or api.ErrNotRunning.
func (g *globals) running(cmd *cobra.Command) (*api.Client, api.Status, error) {
	client := api.Find(g.data)
	if g.user != "" && g.data == "" {
		client = api.NewClient(api.ServiceAddress())
	}
	client.User = g.user
	ctx, cancel := context.WithTimeout(cmd.Context(), 20*time.Second)
	defer cancel()
	status, err := client.Status(ctx)
	if errors.Is(err, context.DeadlineExceeded) {
		err = errors.New("stillme is running but does not answer, so it is not protecting you; restart it")
	}
	return client, status, err
}

// connect returns a client for a command that may need approval or make a store. It reaches the
// running daemon, or else opens the private store inside this process until done is called.
func (g *globals) connect(cmd *cobra.Command) (client *api.Client, done func(), err error) {
	return g.open(cmd, access{prompts: true, creates: true})
}

// access is what a command needs of its connection.
type access struct {
	prompts bool // the service may ask for a password
	creates bool // a missing store is to be made
}

func (g *globals) open(cmd *cobra.Command, need access) (client *api.Client, done func(), err error) {
	client, status, err := g.running(cmd)
	switch {
	case err == nil && status.Service && need.prompts:
		return client, polkit.TerminalPrompt(), nil
	case !errors.Is(err, api.ErrNotRunning):
		return client, func() {}, err
	case g.user != "":
		return nil, nil, errors.New("--user needs the system service, which is not running")
	}
	config, err := g.daemonConfig(false)
	if err != nil {
		return nil, nil, err
	}
	if _, err := os.Stat(api.ServiceDir()); err == nil && g.data == "" {
		cmd.PrintErrf("The stillme service is not running, so this concerns only your private store in %s.\n", config.Dir)
	}
	scratch := ""
	if _, err := os.Stat(filepath.Join(config.Dir, store.FileName)); errors.Is(err, fs.ErrNotExist) && !need.creates {
		// An empty store gives the right answers, and asking leaves nothing behind.
		if scratch, err = os.MkdirTemp("", "stillme"); err != nil {
			return nil, nil, err
		}
		config.Dir = scratch
	}
	d, err := daemon.Open(config)
	if errors.Is(err, store.ErrInUse) {
		if client, _, err := g.running(cmd); err == nil { // it was only just starting
			return client, func() {}, nil
		}
	}
	if err != nil {
		_ = os.RemoveAll(scratch)
		return nil, nil, err
	}
	return d.Client(), func() {
		if err := d.Close(); err != nil {
			cmd.PrintErrln("stillme:", err)
		}
		_ = os.RemoveAll(scratch) // holds nothing of the user's
	}, nil
}

// ask makes one call.
func (g *globals) ask(cmd *cobra.Command, need access, method string, params, result any) error {
	client, done, err := g.open(cmd, need)
	if err != nil {
		return err
	}
	defer done()
	return client.Call(cmd.Context(), method, params, result)
}

// order makes a call that answers with a status, and prints that.
func (g *globals) order(cmd *cobra.Command, need access, method string, params any) error {
	var status api.Status
	if err := g.ask(cmd, need, method, params, &status); err != nil {
		return err
	}
	return g.printStatus(cmd, status)
}

// print writes v as JSON under --json, and otherwise a line of text.
func (g *globals) print(cmd *cobra.Command, v any, format string, args ...any) error {
	if g.json {
		return printJSON(cmd.OutOrStdout(), v)
	}
	_, err := fmt.Fprintf(cmd.OutOrStdout(), format+"\n", args...)
	return err
}
