package tray

import (
	"context"
	"image"
	"image/draw"
	"image/png"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stillme/stillme/daemon/api"
)

var states = []api.State{api.Off, api.Learning, api.Protecting, api.Suspicious, api.Paused, api.Blind}

// TestIconsDifferWithoutColour compares them as clear, white and inked pixels alone.
func TestIconsDifferWithoutColour(t *testing.T) {
	ink := func(img *image.NRGBA, i int) int {
		if c := img.NRGBAAt(i%iconSize, i/iconSize); c.A > 0 && min(c.R, c.G, c.B) < 200 {
			return 1
		}
		return 0
	}
	sheet := image.NewNRGBA(image.Rect(0, 0, len(states)*2*iconSize, iconSize))
	for n, a := range states {
		first := drawIcon(a, progressSteps/3)
		draw.Draw(sheet, first.Rect.Add(image.Pt(n*2*iconSize+iconSize/2, 0)), first, image.Point{}, draw.Src)
		for _, b := range states[:n] {
			second, differing := drawIcon(b, progressSteps/3), 0
			for i := range iconSize * iconSize {
				differing += ink(first, i) ^ ink(second, i)
			}
			if differing < iconSize*iconSize/6 {
				t.Errorf("%s and %s differ in only %d pixels", a, b, differing)
			}
		}
	}
	if dir := os.Getenv("STILLME_SCREENSHOTS"); dir != "" {
		f, _ := os.Create(filepath.Join(dir, "icons.png"))
		defer f.Close()
		if err := png.Encode(f, sheet); err != nil {
			t.Error(err)
		}
	}
}

func methods(items []item) (all []string) {
	for _, it := range items {
		if it.call.method != "" {
			all = append(all, it.call.method)
		}
		all = append(all, methods(it.children)...)
	}
	return all
}

func TestTheMenuOffersWhatIsAllowed(t *testing.T) {
	for _, c := range []struct {
		status api.Status
		want   []string
	}{
		{unreachable, nil},
		{api.Status{State: api.Off, Service: true}, []string{api.MethodEnroll}},
		{api.Status{State: api.Learning, Agreed: true, MaxPauseMins: 5, AllowThatWasMe: true}, []string{api.MethodPause}},
		{api.Status{State: api.Paused, Agreed: true, MaxPauseMins: 5}, []string{api.MethodResume}},
		{api.Status{State: api.Protecting, Agreed: true, Enrolled: true, Conditions: 1}, nil},
		{api.Status{State: api.Protecting, Agreed: true, Enrolled: true, Conditions: 2, AllowThatWasMe: true}, []string{api.MethodThatWasMe, api.MethodUndo}},
	} {
		if got := methods(viewOf(c.status, nil).menu); !slices.Equal(got, c.want) {
			t.Errorf("%+v offers %q, want %q", c.status, got, c.want)
		}
	}
}

func TestAgreeingComesAfterTheWholeNotice(t *testing.T) {
	var shown []string
	for _, it := range consentItems() {
		shown = append(shown, strings.Fields(it.title)...)
	}
	notice := strings.Join(strings.Fields(strings.ReplaceAll(api.Notice, "  - ", "")), " ")
	if got := strings.Join(shown, " "); !strings.HasPrefix(got, notice+" I agree") {
		t.Errorf("the menu reads %q", got)
	}
}

func TestNotifications(t *testing.T) {
	var titles []string
	tr := &tray{show: func(view) {}, notify: func(n notification) error { titles = append(titles, n.Title); return nil }}
	step := func(u api.Update, want ...string) {
		t.Helper()
		titles = nil
		if tr.update(u); !slices.Equal(titles, want) {
			t.Errorf("notified %q, want %q", titles, want)
		}
	}
	status := func(s api.Status) api.Update { return api.Update{Status: &s} }
	event := func(name string) api.Update { return api.Update{Event: &api.Event{Name: name}} }

	step(status(api.Status{State: api.Off, Service: true}), "stillme is installed, but off")
	step(status(api.Status{State: api.Suspicious, Agreed: true, Mode: "monitor"}))
	step(event(api.EventAlert))
	step(event(api.EventWouldLock))
	step(event(api.EventBlind), "stillme is not protecting you")
	step(status(api.Status{State: api.Suspicious, Agreed: true, Mode: "lock"}))
	step(event(api.EventAlert), "Is this still you?")
	step(status(api.Status{State: api.Suspicious, Agreed: true, OfferThatWasMe: true, ScreenLocked: true}))
	step(status(api.Status{State: api.Protecting, Agreed: true, OfferThatWasMe: true}), "Locked twice in ten minutes")
	step(status(api.Status{State: api.Protecting, Agreed: true, OfferThatWasMe: true, Trust: .5}))
	for range 3 * recentEvents {
		step(event(api.EventUnlock))
	}
	if len(tr.events) != recentEvents {
		t.Errorf("%d events are kept", len(tr.events))
	}
}

func TestAMissingDaemonIsShownAndARestartIsNotAnnounced(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var up atomic.Bool
		shown, titles := make(chan api.State, 1000), make(chan string, 10)
		client := &api.Client{Dial: func(context.Context) (io.ReadWriteCloser, error) {
			if !up.Load() {
				return nil, api.ErrNotRunning
			}
			// This daemon answers once and dies.
			near, far := net.Pipe()
			go func() {
				defer far.Close()
				_, _ = far.Read(make([]byte, 1000))
				_, _ = io.WriteString(far, `{"result":{"status":{"state":"protecting","agreed":true}}}`)
			}()
			return near, nil
		}}
		tr := &tray{client: client, show: func(v view) { shown <- v.state }, notify: func(n notification) error { titles <- n.Title; return nil }}
		go tr.follow(t.Context())
		time.Sleep(time.Minute)
		up.Store(true)
		time.Sleep(time.Minute)
		if first := <-shown; first != api.Blind || len(titles) != 2 || <-titles != "stillme is not running" {
			t.Errorf("first showed %s, with %d notifications left", first, len(titles))
		}
	})
}
