package daemon

import (
	"bufio"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stillme/stillme/daemon/api"
	"github.com/stillme/stillme/daemon/lock"
	"github.com/stillme/stillme/daemon/session"
	"github.com/stillme/stillme/engine/stroke"
	"github.com/stillme/stillme/engine/synth"
	"github.com/stillme/stillme/engine/testrig"
	"github.com/stillme/stillme/hook"
)

// A typing is a source that runs a function, on a screen that never locks.
type typing func(ctx context.Context, play func(*synth.Typist, int))

func (f typing) Run(ctx context.Context, sink hook.Sink) error {
	sink.Health(nil)
	f(ctx, func(typist *synth.Typist, n int) {
		for _, e := range stroke.Events(typist.Type(n)) {
			sink.Key(hook.Event{Key: uint16(e.Key), Down: e.Down, Time: e.Time})
		}
	})
	return nil
}

func (typing) Ways([]string) []lock.Way    { return nil }
func (typing) Locked(context.Context) bool { return false }
func (typing) Watch(ctx context.Context, _ func(bool)) error {
	<-ctx.Done()
	return nil
}

// enrolUntilKilled is the child process of TestKillDuringEnrolment. It prints each progress shown.
func enrolUntilKilled(t *testing.T, dir string) {
	d, err := Open(Config{Dir: dir})
	if err != nil {
		t.Fatal(err)
	}
	updates := d.Subscribe(t.Context())
	fmt.Println(0)
	go func() {
		for u := range updates {
			if u.Status != nil {
				fmt.Println(u.Status.Progress)
			}
		}
	}()
	if err := d.user(api.User{}).Agree(); err != nil {
		t.Fatal(err)
	}
	source := typing(func(ctx context.Context, play func(*synth.Typist, int)) {
		for owner := synth.Owner(); ctx.Err() == nil; time.Sleep(2 * time.Millisecond) {
			play(owner, 50)
		}
	})
	t.Fatal(d.ProtectOnce(t.Context(), session.Session{Source: source, Screen: source}))
}

func TestKillDuringEnrolment(t *testing.T) {
	if dir := os.Getenv("STILLME_TEST_STORE"); dir != "" {
		enrolUntilKilled(t, dir)
	}
	random := rand.New(rand.NewPCG(1, 2))
	dir, partway := t.TempDir(), 0
	for range 30 {
		child := exec.Command(os.Args[0], "-test.run=^TestKillDuringEnrolment$")
		child.Env = append(os.Environ(), "STILLME_TEST_STORE="+dir)
		out, _ := child.StdoutPipe()
		if err := child.Start(); err != nil {
			t.Fatal(err)
		}
		shown, reports := 0.0, 1+random.IntN(8)
		for lines := bufio.NewScanner(out); lines.Scan(); {
			progress, err := strconv.ParseFloat(lines.Text(), 64)
			if err != nil {
				t.Errorf("the daemon printed %q", lines.Text())
			}
			shown = max(shown, progress)
			if reports--; reports == 0 || shown == 1 {
				time.Sleep(time.Duration(random.IntN(6000)) * time.Microsecond)
				_ = child.Process.Kill()
			}
		}
		_ = child.Wait()

		d, err := Open(Config{Dir: dir})
		if err != nil {
			t.Fatal(err)
		}
		s, err := d.Client().Status(t.Context())
		if d.Close(); err != nil || s.State != api.Off || s.Progress < shown {
			t.Fatalf("%v was shown, and after the kill the status is %+v, %v", shown, s, err)
		}
		if s.Enrolled {
			dir = t.TempDir()
		} else if s.Progress > 0 {
			partway++
		}
	}
	if partway == 0 {
		t.Error("no kill came in the middle of enrolment")
	}
}

func TestAFullDiskStopsNothingAndLosesNothing(t *testing.T) {
	disk := t.TempDir()
	if err := syscall.Mount("tmpfs", disk, "tmpfs", 0, "size=16m"); err != nil {
		testrig.Missing(t, "needs the right to mount a small disk: "+err.Error())
	}
	defer func() { _ = syscall.Unmount(disk, syscall.MNT_DETACH) }()
	service(t, func(r *rig) {
		r.config.Dir = filepath.Join(disk, "data")
		r.restart()
		d := r.owner()
		filler := filepath.Join(disk, "filler")
		r.fails(os.WriteFile(filler, make([]byte, 16<<20), 0o600), "no space")

		d.locksOut(d.stranger)
		if got := r.drain(); !slices.Equal(got, []string{api.EventAlert, api.EventStoreFailed, api.EventLock}) {
			t.Errorf("events are %q", got)
		}
		if w := d.status().Warnings; len(w) != 1 || !strings.Contains(w[0].Cause, "the disk is full") {
			t.Errorf("the warnings are %v", w)
		}
		r.fails(r.call(alice, api.MethodEnroll, api.EnrollParams{Replace: true}), "the disk is full")

		r.must(os.Remove(filler))
		time.Sleep(2 * lazySave)
		stored, err := r.store.Events(alice.User.ID, 1)
		if s := d.status(); err != nil || stored[0].Name != api.EventLock || len(s.Warnings) > 0 || !s.Enrolled {
			t.Errorf("with space again, the last event is %v (%v) and the status %+v", stored, err, s)
		}
	})
}

// BenchmarkKeystroke times the daemon's whole path for a keystroke, the making of synthetic typing
// included, and reports how much the live heap grew. -benchtime 10000000x is the soak test.
func BenchmarkKeystroke(b *testing.B) {
	d, err := Open(Config{Dir: b.TempDir()})
	if err != nil {
		b.Fatal(err)
	}
	defer d.Close()
	if err := d.Client().Call(b.Context(), api.MethodEnroll, api.EnrollParams{State: ownerState()}, nil); err != nil {
		b.Fatal(err)
	}
	heap := func() float64 {
		var m runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&m)
		return float64(m.HeapAlloc) / 1000
	}
	source := typing(func(_ context.Context, play func(*synth.Typist, int)) {
		owner := synth.Owner()
		play(owner, 5000)
		before := heap()
		b.ResetTimer()
		for left := b.N; left > 0; left -= 1000 {
			play(owner, min(left, 1000))
		}
		b.StopTimer()
		b.ReportMetric(heap()-before, "kB-grown")
		b.ReportMetric(before, "kB-heap")
	})
	_ = d.ProtectOnce(b.Context(), session.Session{Source: source, Screen: source}) // ends with the typing
}
