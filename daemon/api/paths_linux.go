package api

import (
	"os"
	"path/filepath"
)

// ServiceDir holds the service's store.
func ServiceDir() string { return "/var/lib/stillme" }

// AdminPolicy is the administrator's policy file.
func AdminPolicy() string { return "/etc/stillme/policy.toml" }

// PrivateDir holds the user's own store when no other is named.
func PrivateDir() (string, error) {
	if dir := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(dir) {
		return filepath.Join(dir, "stillme"), nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".local", "state", "stillme"), err
}
