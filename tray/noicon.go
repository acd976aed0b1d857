//go:build darwin && !cgo

package tray

import "context"

// withIcon shows no icon, because the macOS menu bar needs cgo. Notifications still work.
func withIcon(_ context.Context, _ func(call), _ func(), follow func(show func(view))) {
	follow(func(view) {})
}
