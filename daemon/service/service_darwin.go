package service

import (
	"context"
	_ "embed"
	"errors"
	"os"
	"strings"
	"sync"

	kardianos "github.com/kardianos/service"

	"github.com/stillme/stillme/daemon/api"
	"github.com/stillme/stillme/hook/quartz"
)

// The package ships these same files.
var (
	//go:embed macos/io.github.stillme.plist
	launchDaemon string
	//go:embed macos/io.github.stillme.tray.plist
	launchAgent []byte
	//go:embed macos/Info.plist
	bundleInfo []byte
)

const (
	// bundle is not in /Applications, where an administrator can write with no password.
	bundle          = "/Library/Application Support/stillme/stillme.app/Contents/"
	trayPath        = bundle + "MacOS/stillme-tray"
	launchAgentPath = "/Library/LaunchAgents/io.github.stillme.tray.plist"
	commandLink     = "/usr/local/bin/stillme"
)

func platformConfig(c *kardianos.Config) {
	c.Name, c.Executable = "io.github.stillme", bundle+"MacOS/stillme"
	c.Option["LaunchdConfig"] = launchDaemon
}

func beforeInstall(c *kardianos.Config) error {
	copied, err := placePrograms(c.Executable, trayPath, copyProgram)
	if copied && err == nil {
		err = put(bundle+"Info.plist", bundleInfo, 0o644)
	}
	if err != nil {
		return err
	}
	if _, err := os.Stat(trayPath); err == nil {
		if err := put(launchAgentPath, launchAgent, 0o644); err != nil {
			return err
		}
	}
	if err := errors.Join(os.MkdirAll("/usr/local/bin", 0o755), os.RemoveAll(commandLink)); err != nil {
		return err
	}
	return os.Symlink(c.Executable, commandLink)
}

func afterUninstall() error {
	return errors.Join(os.RemoveAll(launchAgentPath), os.RemoveAll(commandLink), os.RemoveAll("/Library/Application Support/stillme"))
}

// host has little to add, since launchd stops a service by the signal that ends ctx.
func host(ctx context.Context, _ *kardianos.Config, run func(context.Context) error) error {
	if os.Geteuid() != 0 {
		return errors.New("the service runs as root: use `sudo stillme service install`, or `stillme run` for this desktop alone")
	}
	return logFailure(run(ctx))
}

// syslog is the C library's. Go's log/syslog reaches no log from macOS 12 on.
var syslog = sync.OnceValue(func() (f func(priority int32, format string)) {
	if quartz.Bind("/usr/lib/libSystem.B.dylib", map[string]any{"syslog": &f}) != nil {
		return func(int32, string) {}
	}
	return f
})

// Info is logged as a notice, the lowest level that the unified log keeps on disk.
var priorities = map[api.Severity]int32{api.Info: 5, api.Warning: 4, api.Error: 3}

func toSystemLog(e api.Event) {
	// The line is the format, because purego cannot pass variadic arguments on Apple silicon.
	syslog()(priorities[e.Severity], strings.ReplaceAll(logLine(e), "%", "%%"))
}
