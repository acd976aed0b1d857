package api

import (
	"os"
	"path/filepath"
)

// ServiceDir holds the service's store.
func ServiceDir() string { return "/var/db/stillme" }

// AdminPolicy is the administrator's policy file.
func AdminPolicy() string { return "/etc/stillme/policy.toml" }

// PrivateDir holds the user's own store when no other is named.
func PrivateDir() (string, error) {
	support, err := os.UserConfigDir()
	return filepath.Join(support, "stillme"), err
}
