package api

import (
	"maps"
	"slices"
)

// An Action weakens protection or reveals the profile, so the service asks the operating system
// to authenticate the user first.
type Action string

// The actions that need approval.
const (
	ActionEnroll    Action = "enroll"
	ActionExport    Action = "export"
	ActionForget    Action = "forget"
	ActionJoin      Action = "join"
	ActionLeave     Action = "leave"
	ActionPause     Action = "pause"
	ActionReplay    Action = "replay"
	ActionSettings  Action = "settings"
	ActionThatWasMe Action = "that-was-me"
)

var prompts = map[Action]string{
	ActionEnroll:    "Let stillme learn a new typing profile for you",
	ActionExport:    "Export your stillme typing profile and events",
	ActionForget:    "Erase your stillme typing profile and stop protection",
	ActionJoin:      "Share your typing rhythm with a stillme console",
	ActionLeave:     "Leave a stillme console",
	ActionPause:     "Pause stillme's protection",
	ActionReplay:    "Test a recording against your stillme typing profile",
	ActionSettings:  "Change how stillme protects you",
	ActionThatWasMe: "Tell stillme that the typing which follows is yours",
}

// Actions lists every action.
func Actions() []Action { return slices.Sorted(maps.Keys(prompts)) }

// Prompt is the sentence that names the action in the operating system's dialog.
func (a Action) Prompt() string { return prompts[a] }
