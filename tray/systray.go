//go:build !darwin || cgo

package tray

import (
	"context"
	"io"
	"log"
	"log/slog"
	"reflect"
	"runtime"
	"strings"

	"fyne.io/systray"
)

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
	if reflect.DeepEqual(v.menu, old.menu) {
		return
	}
	systray.ResetMenu()
	i.add(v.menu, systray.AddMenuItem, systray.AddSeparator)
	if i.quit != nil {
		onClick(systray.AddMenuItem("Quit, and stop protecting", ""), i.quit)
	}
}

func (i *icon) add(items []item, add func(title, tooltip string) *systray.MenuItem, separate func()) {
	for _, it := range items {
		if it.title == "" {
			separate()
			continue
		}
		entry := add(literal(it.title), "")
		switch {
		case it.children != nil:
			i.add(it.children, entry.AddSubMenuItem, entry.AddSeparator)
		case it.call.method != "":
			onClick(entry, func() { i.do(it.call) })
		default:
			entry.Disable()
		}
	}
}

// onClick calls f for each click until the entry is removed, which closes its channel.
func onClick(entry *systray.MenuItem, f func()) {
	go func() {
		for range entry.ClickedCh {
			f()
		}
	}()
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
