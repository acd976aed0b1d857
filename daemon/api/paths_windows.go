package api

import (
	"path/filepath"

	"golang.org/x/sys/windows"
)

// ServiceDir holds the service's store.
func ServiceDir() string { return filepath.Join(adminDir(), "data") }

// AdminPolicy is the administrator's policy file.
func AdminPolicy() string { return filepath.Join(adminDir(), "policy.toml") }

// adminDir is under Program Files, not ProgramData, where any user could make
// the folder first and plant a policy or a profile in it.
func adminDir() string {
	programs, err := windows.KnownFolderPath(windows.FOLDERID_ProgramFiles, 0)
	if err != nil {
		programs = `C:\Program Files`
	}
	return filepath.Join(programs, "stillme")
}

// PrivateDir holds the user's own store when no other is named. It does not roam.
func PrivateDir() (string, error) {
	local, err := windows.KnownFolderPath(windows.FOLDERID_LocalAppData, 0)
	return filepath.Join(local, "stillme"), err
}
