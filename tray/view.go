package tray

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/stillme/stillme/daemon/api"
)

// lineWidth is the most characters in a menu item.
const lineWidth = 72

// A view is all that the tray shows.
type view struct {
	state   api.State
	steps   int // of learning, out of progressSteps
	tooltip string
	menu    []item
}

// An item is a line of the menu. One with no title is a separator, and one with neither a call
// nor children only informs.
type item struct {
	title    string
	call     call
	children []item
}

// A call is a request to the daemon.
type call struct {
	method string
	params any
}

func viewOf(s api.Status, events []api.Event) view {
	v := view{state: s.State, tooltip: "stillme: " + s.Summary(), menu: lines(s.Summary())}
	if s.State == api.Learning {
		v.steps = int(s.Progress * progressSteps)
	}
	invite := s.Service && !s.Agreed
	if s.Problem != nil && !invite {
		v.menu = append(v.menu, lines(sentence(s.Problem.Cure))...)
	}
	for _, w := range s.Warnings {
		v.menu = append(v.menu, lines("Warning: "+w.Cause)...)
	}
	v.menu = append(v.menu, item{})
	if invite {
		v.menu = append(v.menu, item{title: "Turn stillme on", children: consentItems()})
	}
	if s.Agreed {
		v.menu = append(v.menu, controlItems(s)...)
		v.menu = append(v.menu, item{title: "Recent events", children: eventItems(events)})
	}
	return v
}

// consentItems put the whole notice above the item that agrees to it.
func consentItems() (items []item) {
	for paragraph := range strings.SplitSeq(api.Notice, "\n  - ") {
		items = append(append(items, lines(paragraph)...), item{})
	}
	return append(items, item{title: "I agree: start learning", call: call{api.MethodEnroll, api.EnrollParams{}}})
}

func controlItems(s api.Status) (items []item) {
	if s.State == api.Paused {
		items = append(items, item{title: "Resume", call: call{method: api.MethodResume}})
	} else if minutes := min(int(api.DefaultPause.Minutes()), s.MaxPauseMins); minutes > 0 {
		items = append(items, item{title: fmt.Sprintf("Pause for %d min", minutes), call: call{method: api.MethodPause}})
	}
	learning := !s.ThatWasMeUntil.IsZero()
	if s.Enrolled && s.AllowThatWasMe && !learning {
		items = append(items, item{title: "That was me: learn how I type now", call: call{method: api.MethodThatWasMe}})
	}
	if learning || s.Conditions > 1 {
		items = append(items, item{title: `Undo "That was me"`, call: call{method: api.MethodUndo}})
	}
	return items
}

func eventItems(events []api.Event) []item {
	if len(events) == 0 {
		return []item{{title: "None yet"}}
	}
	items := make([]item, len(events))
	for i, e := range events {
		items[len(events)-1-i].title = fmt.Sprintf("%s   %.*s", e.Time.Local().Format("Jan 2 15:04"), lineWidth, e.Message)
	}
	return items
}

// lines wraps text into items, since a menu does not.
func lines(text string) (items []item) {
	for word := range strings.FieldsSeq(text) {
		if last := len(items) - 1; last >= 0 && len(items[last].title)+len(word) < lineWidth {
			items[last].title += " " + word
		} else {
			items = append(items, item{title: word})
		}
	}
	return items
}

// sentence gives a phrase its capital and full stop.
func sentence(phrase string) string {
	if first, size := utf8.DecodeRuneInString(phrase); size > 0 && !strings.HasPrefix(phrase, "stillme") {
		phrase = string(unicode.ToUpper(first)) + phrase[size:]
	}
	return strings.TrimSuffix(phrase, ".") + "."
}
