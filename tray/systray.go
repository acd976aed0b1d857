//go:build !darwin || cgo

package tray

import (
	"context"
	"io"
	"log"
	"log/slog"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"

	"fyne.io/systray"
)

// methodQuit stands for the one item that is no call to the daemon.
const methodQuit = "quit"

// withIcon runs follow with a function that shows a view, and calls do for each click.
func withIcon(ctx context.Context, do func(call), quit func(), follow func(show func(view))) {
	log.SetOutput(io.Discard) // the library logs what Check explains better
	ready, done := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(done)
		icon := icon{do: do, quit: quit}
		follow(func(v view) {
			select {
			case <-ready:
				survive(func() { icon.show(v) })
			case <-ctx.Done():
			}
		})
		survive(systray.Quit)
	}()
	runtime.LockOSThread() // Windows delivers a window's messages to the thread that made it
	defer runtime.UnlockOSThread()
	survive(func() {
		systray.Run(func() {
			systray.SetIcon(iconFile("", 0))
			if runtime.GOOS == "linux" {
				systray.SetTitle("stillme") // macOS would print it beside the icon
			}
			close(ready)
		}, nil)
	})
	<-done
}

// survive keeps the library's panics, which follow the loss of the session bus, from taking down
// the protection that shares this process.
func survive(f func()) {
	defer func() {
		if failure := recover(); failure != nil {
			slog.Debug("the tray icon failed", "error", failure)
		}
	}()
	f()
}

type icon struct {
	do    func(call)
	quit  func()
	shown view
	menu  []*entry
}

func (i *icon) show(v view) {
	old := i.shown
	i.shown = v
	if v.state != old.state || v.steps != old.steps {
		systray.SetIcon(iconFile(v.state, v.steps))
	}
	if v.tooltip != old.tooltip {
		systray.SetTooltip(v.tooltip)
	}
	items := v.menu
	if i.quit != nil {
		items = append(slices.Clip(items), item{title: "Quit, and stop protecting", call: call{method: methodQuit}})
	}
	if !fits(i.menu, items) {
		systray.ResetMenu()
		i.menu = nil
	}
	i.menu = i.fill(i.menu, items, systray.AddMenuItem, systray.AddSeparator)
}

// An entry is an item that is on show.
type entry struct {
	native   *systray.MenuItem
	item     atomic.Pointer[item]
	children []*entry
}

// fits reports whether the entries can become the items by new titles and additions at the end.
// Rebuilding a menu that is open would lose the user's click.
func fits(entries []*entry, items []item) bool {
	kind := func(it *item) [3]bool { return [3]bool{it.title == "", it.call.method == "", it.children == nil} }
	return len(entries) <= len(items) && slices.EqualFunc(entries, items[:len(entries)], func(e *entry, it item) bool {
		return kind(e.item.Load()) == kind(&it) && fits(e.children, it.children)
	})
}

func (i *icon) fill(entries []*entry, items []item, add func(title, tooltip string) *systray.MenuItem, separate func()) []*entry {
	for n, it := range items {
		if n == len(entries) {
			entries = append(entries, i.newEntry(it, add, separate))
		}
		e := entries[n]
		if e.item.Swap(&it).title != it.title {
			e.native.SetTitle(literal(it.title))
		}
		if it.children != nil {
			e.children = i.fill(e.children, it.children, e.native.AddSubMenuItem, e.native.AddSeparator)
		}
	}
	return entries
}

func (i *icon) newEntry(it item, add func(title, tooltip string) *systray.MenuItem, separate func()) *entry {
	e := new(entry)
	if e.item.Store(&it); it.title == "" {
		separate()
		return e
	}
	e.native = add(literal(it.title), "")
	if it.call.method != "" {
		go i.serveClicks(e)
	} else if it.children == nil {
		e.native.Disable()
	}
	return e
}

// serveClicks returns when the entry is removed, which closes its channel.
func (i *icon) serveClicks(e *entry) {
	for range e.native.ClickedCh {
		if c := e.item.Load().call; c.method == methodQuit {
			i.quit()
		} else {
			i.do(c)
		}
	}
}

// literal doubles the character that would otherwise mark a keyboard shortcut.
func literal(title string) string {
	switch runtime.GOOS {
	case "windows":
		return strings.ReplaceAll(title, "&", "&&")
	case "linux":
		return strings.ReplaceAll(title, "_", "__")
	}
	return title
}
