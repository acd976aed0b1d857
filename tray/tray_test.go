package tray

import (
	"image"
	"image/draw"
	"image/png"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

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
