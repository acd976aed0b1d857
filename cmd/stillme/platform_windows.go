package main

import (
	"context"

	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/registry"

	"github.com/stillme/stillme/daemon/api"
)

func init() {
	localChecks = append(localChecks, checkLockAllowed)
	// The classic console prints the progress bar's escapes unless it is told
	// otherwise. Both calls fail where there is no console.
	var mode uint32
	if windows.GetConsoleMode(windows.Stderr, &mode) == nil {
		_ = windows.SetConsoleMode(windows.Stderr, mode|windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING)
	}
}

func checkLockAllowed(context.Context) []api.Check {
	for _, root := range []registry.Key{registry.CURRENT_USER, registry.LOCAL_MACHINE} {
		key, err := registry.OpenKey(root, `Software\Microsoft\Windows\CurrentVersion\Policies\System`, registry.QUERY_VALUE)
		if err != nil {
			continue
		}
		disabled, _, _ := key.GetIntegerValue("DisableLockWorkstation")
		key.Close()
		if disabled != 0 {
			return []api.Check{{
				Name:   "locking",
				Detail: `the group policy "Remove Lock Computer" is on, so stillme can only disconnect the session`,
				Cure:   "turn it off under User Configuration > Administrative Templates > System > Ctrl+Alt+Del Options",
			}}
		}
	}
	return nil
}
