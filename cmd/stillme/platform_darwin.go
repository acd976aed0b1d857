package main

import (
	"context"

	"github.com/stillme/stillme/daemon/api"
	"github.com/stillme/stillme/hook"
	"github.com/stillme/stillme/hook/quartz"
)

func init() { localChecks = append(localChecks, checkSecureInput) }

// checkSecureInput does not wait, as capture does, for a password to be typed.
func checkSecureInput(context.Context) []api.Check {
	if mac, err := quartz.Load(); err == nil && mac.IsSecureEventInputEnabled() {
		if fault := hook.SecureInput(); fault != nil {
			return []api.Check{{Name: "capture", Detail: fault.Cause, Cure: fault.Cure}}
		}
	}
	return nil
}
