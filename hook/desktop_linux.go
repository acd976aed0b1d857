package hook

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/stillme/stillme/hook/x11"
)

// Desktop gives the source for this process's own desktop. It needs no rights
// beyond the user's, and so works on X11 alone.
func Desktop() Source { return X11(os.Getenv) }

// X11 gives the source for the display that an environment names.
func X11(getenv func(string) string) Source { return x11Source(getenv) }

type x11Source func(string) string

const useService = "install the system service with `sudo stillme service install`, which reads the keyboard itself"

func (getenv x11Source) Run(ctx context.Context, sink Sink) error {
	if x11.UnderWayland(getenv) {
		sink.Health(&Fault{"Wayland does not show one program the keys typed into another", useService})
		<-ctx.Done()
		return nil
	}
	display := getenv("DISPLAY")
	if display == "" {
		return &Fault{"there is no display, as DISPLAY is not set", "run this in a desktop session, or try `stillme demo`, which needs none"}
	}
	fault := record(ctx, display, x11.Authority(getenv), sink)
	if ctx.Err() != nil {
		return nil
	}
	return fault
}

func record(ctx context.Context, display, authority string, sink Sink) *Fault {
	conn, err := x11.Dial(ctx, display, authority)
	if err != nil {
		return &Fault{fmt.Sprintf("cannot open display %s (%v)", display, err), "run this in a desktop session, with its DISPLAY and XAUTHORITY"}
	}
	defer conn.Close()
	var held Held
	err = conn.Record(func() { sink.Health(nil) }, func(k x11.Key) {
		if held.Change(k.Code, k.Down) {
			sink.Key(Event{Key: k.Code, Down: k.Down, Time: k.Time, Injected: k.Fake})
		}
	})
	if errors.Is(err, x11.ErrNoRecord) {
		return &Fault{err.Error(), "enable it in xorg.conf, or " + useService}
	}
	return &Fault{fmt.Sprintf("the X server on display %s went away (%v)", display, err), "log in to the desktop and start stillme again"}
}
