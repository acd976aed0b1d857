package service

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	kardianos "github.com/kardianos/service"
	"golang.org/x/sys/windows/registry"

	"github.com/stillme/stillme/daemon/api"
)

const runKey = `Software\Microsoft\Windows\CurrentVersion\Run`

func init() { ownInstallation = notPackaged }

func installed(name string) string { return filepath.Join(filepath.Dir(api.ServiceDir()), name) }

func platformConfig(c *kardianos.Config) { c.Executable = installed("stillme.exe") }

// notPackaged looks for the key that the MSI writes.
func notPackaged() error {
	key, err := registry.OpenKey(registry.LOCAL_MACHINE, `Software\stillme`, registry.QUERY_VALUE)
	if err != nil {
		return nil
	}
	defer key.Close()
	if _, _, err := key.GetStringValue("Version"); err != nil {
		return nil
	}
	return errors.New("it came in an MSI, so use msiexec to upgrade or remove it")
}

func beforeInstall(c *kardianos.Config) error {
	if err := notPackaged(); err != nil {
		return err
	}
	tray := installed("stillme-tray.exe")
	if _, err := placePrograms(c.Executable, tray, replaceProgram); err != nil {
		return err
	}
	if _, err := os.Stat(tray); err != nil {
		return nil
	}
	return withRunKey(func(key registry.Key) error { return key.SetStringValue("stillme", `"`+tray+`"`) })
}

// replaceProgram first moves the old program aside, which is all that Windows
// allows while it runs.
func replaceProgram(from, to string) error {
	if _, err := os.Stat(from); err != nil {
		return err
	}
	if err := os.Rename(to, to+".old"); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return copyProgram(from, to)
}

// afterUninstall leaves the programs, as one of them may be running.
func afterUninstall() error {
	return withRunKey(func(key registry.Key) error {
		if err := key.DeleteValue("stillme"); !errors.Is(err, registry.ErrNotExist) {
			return err
		}
		return nil
	})
}

func withRunKey(change func(registry.Key) error) error {
	key, _, err := registry.CreateKey(registry.LOCAL_MACHINE, runKey, registry.SET_VALUE)
	if err != nil {
		return err
	}
	defer key.Close()
	return change(key)
}
