package daemon

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/stillme/stillme/daemon/api"
)

// A method is a call of the local API, and the approval that it needs.
type method struct {
	action api.Action
	handle Handler
}

// none is the parameter of a method that has none.
type none struct{}

// builtinMethods is all that a caller can do, besides watch and doctor. None of them takes a key.
// Those with no action only read, or restore protection.
func builtinMethods() map[string]method {
	return map[string]method{
		api.MethodStatus:    {"", query(func(u *User, _ none) (api.Status, error) { return u.Status(), nil })},
		api.MethodEvents:    {"", query(func(u *User, p api.EventsParams) ([]api.Event, error) { return u.events(p.Limit) })},
		api.MethodReport:    {"", query(func(u *User, _ none) (api.Report, error) { return u.report() })},
		api.MethodResume:    {"", command(func(u *User, _ none) error { return u.try(func() error { u.resume("user"); return nil }) })},
		api.MethodEnroll:    {api.ActionEnroll, command((*User).enrollAndSettle)},
		api.MethodPause:     {api.ActionPause, command(func(u *User, p api.PauseParams) error { return u.beginPause(p.Duration) })},
		api.MethodSettings:  {api.ActionSettings, command((*User).applySettings)},
		api.MethodThatWasMe: {api.ActionThatWasMe, command(func(u *User, _ none) error { return u.beginThatWasMe() })},
		api.MethodUndo:      {api.ActionSettings, command(func(u *User, _ none) error { return u.undoThatWasMe() })},
		api.MethodForget:    {api.ActionForget, command(func(u *User, _ none) error { return u.forget() })},
		api.MethodExport:    {api.ActionExport, query(func(u *User, _ none) (api.Export, error) { return u.export() })},
		api.MethodProfile:   {api.ActionReplay, query(func(u *User, _ none) (api.Profile, error) { return u.profile() })},
	}
}

// query makes a Handler of a function with typed parameters.
func query[P, R any](f func(*User, P) (R, error)) Handler {
	return func(_ context.Context, u *User, raw json.RawMessage) (any, error) {
		var params P
		if raw != nil {
			if err := json.Unmarshal(raw, &params); err != nil {
				return nil, fmt.Errorf("bad parameters: %w", err)
			}
		}
		return f(u, params)
	}
}

// command makes a Handler that answers with the new status.
func command[P any](f func(*User, P) error) Handler {
	return query(func(u *User, params P) (api.Status, error) {
		err := f(u, params)
		return u.Status(), err
	})
}
