package service

import (
	_ "embed"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	kardianos "github.com/kardianos/service"
)

// The packages ship these same files.
var (
	//go:embed linux/stillme.service
	unit string
	//go:embed linux/io.github.stillme.policy
	polkitActions []byte
	//go:embed linux/stillme-tray.desktop
	autostart []byte
)

const (
	packagedUnit  = "/usr/lib/systemd/system/stillme.service"
	polkitPath    = "/usr/share/polkit-1/actions/io.github.stillme.policy"
	autostartPath = "/etc/xdg/autostart/stillme-tray.desktop"
	// binDir takes a copy of the programs. Run as root from where it was built,
	// the service could be replaced by whoever may write there.
	binDir = "/usr/local/bin/"
)

func init() { ownInstallation = notPackaged }

// platformConfig replaces the library's unit, which has no sandbox and waits
// two minutes before a restart.
func platformConfig(c *kardianos.Config) {
	c.Executable = binDir + "stillme"
	c.Option["SystemdScript"] = strings.ReplaceAll(unit, "/usr/bin/stillme", c.Executable)
}

func notPackaged() error {
	if _, err := os.Stat(packagedUnit); err == nil {
		return errors.New("it came in a package, so use apt or dnf to upgrade or remove it")
	}
	return nil
}

func beforeInstall(c *kardianos.Config) error {
	if _, err := os.Stat("/run/systemd/system"); err != nil {
		return errors.New("this system does not run systemd; `stillme run` protects an X11 desktop without it")
	}
	if err := notPackaged(); err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	if err := copyProgram(self, c.Executable); err != nil {
		return err
	}
	if err := put(polkitPath, polkitActions, 0o644); err != nil {
		return err
	}
	err = copyProgram(filepath.Join(filepath.Dir(self), "stillme-tray"), binDir+"stillme-tray")
	if err != nil && !errors.Is(err, fs.ErrNotExist) { // the entry is ignored until there is a tray
		return err
	}
	return put(autostartPath, autostart, 0o644)
}

// afterUninstall leaves the programs, as one of them is running.
func afterUninstall() error {
	return errors.Join(os.RemoveAll(polkitPath), os.RemoveAll(autostartPath))
}
