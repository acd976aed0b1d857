//go:build !cgo

package tray

import "github.com/stillme/stillme/daemon/api"

func init() {
	menuBarProblem = &api.Problem{
		Cause: "this build has no menu bar icon",
		Cure:  `protection, notifications and "stillme status" work without one; build stillme on a Mac, with cgo, to have it`,
	}
}
