package hook

import (
	"context"
	"testing"
	"time"

	"github.com/stillme/stillme/hook/winloop"
)

// rightControl is harmless to press on the desktop that runs the test.
const rightControl = 97

func sendRightControl(down bool) {
	flags := uintptr(1) // KEYEVENTF_EXTENDEDKEY
	if !down {
		flags |= 2
	}
	// With no scan code, as many remote desktops send it.
	winloop.Do(user32.NewProc("keybd_event"), 0xA3, 0, flags, 0)
}

func capture(t *testing.T) (keys chan Event, health chan *Fault) {
	keys, health = make(chan Event, 100), make(chan *Fault, 100)
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan error, 1)
	go func() {
		done <- Desktop().Run(ctx, Funcs{OnKey: func(e Event) { keys <- e }, OnHealth: func(f *Fault) { health <- f }})
	}()
	select {
	case <-health:
	case err := <-done:
		t.Fatal(err)
	}
	t.Cleanup(func() {
		cancel()
		if err := <-done; err != nil {
			t.Error(err)
		}
	})
	return keys, health
}

func receive[T any](t *testing.T, from chan T) T {
	t.Helper()
	select {
	case v := <-from:
		return v
	case <-time.After(20 * time.Second):
		t.Fatal("nothing came")
		panic("unreachable")
	}
}

func TestAHeldKeyIsOnePressOnTheFineClock(t *testing.T) {
	keys, _ := capture(t)
	before := Now()
	for range 5 {
		sendRightControl(true)
	}
	time.Sleep(30 * time.Millisecond)
	sendRightControl(false)
	press, release := receive(t, keys), receive(t, keys)
	if press.Key != rightControl || !press.Down || !press.Injected || release.Key != rightControl || release.Down {
		t.Errorf("got %+v and %+v", press, release)
	}
	if press.Time < before || release.Time < press.Time+10*time.Millisecond || release.Time > Now() {
		t.Errorf("pressed at %v and released at %v, starting at %v", press.Time, release.Time, before)
	}
}

func TestCaptureComesBackAfterWindowsRemovesTheHook(t *testing.T) {
	keys, health := capture(t)
	if winloop.Do(unhookWindows, running.Load().handle) == 0 {
		t.Fatal("the hook was not removed")
	}
	time.Sleep(2 * deafAfter)
	sendRightControl(true) // lost, but raw input sees it
	if fault := receive(t, health); fault != nil {
		t.Fatal(fault)
	}
	sendRightControl(false)
	sendRightControl(true)
	sendRightControl(false)
	if press, release := receive(t, keys), receive(t, keys); !press.Down || release.Down {
		t.Errorf("got %+v and %+v", press, release)
	}
}

func TestAStalledSinkHoldsUpNoKeyAndHearsOfTheLoss(t *testing.T) {
	stall, heard := make(chan struct{}), make(chan bool, 2*relayRoom)
	r := newRelay(Funcs{OnKey: func(Event) { <-stall }, OnHealth: func(*Fault) { heard <- true }})
	for i := range 3 * relayRoom {
		r.key(Event{Key: 30, Down: i%2 == 0})
	}
	close(stall)
	for len(r.queue) > 0 {
		time.Sleep(time.Millisecond)
	}
	r.key(Event{Key: 31, Down: true})
	r.close()
	if len(heard) != 1 {
		t.Errorf("the sink heard of the loss %d times", len(heard))
	}
}
