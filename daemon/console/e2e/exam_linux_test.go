package e2e

import (
	"bytes"
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/stillme/stillme/daemon/console/consoletest"
	"github.com/stillme/stillme/daemon/console/db/dbtest"
	"github.com/stillme/stillme/daemon/console/evidence"
	"github.com/stillme/stillme/engine/recording"
	"github.com/stillme/stillme/engine/stroke"
	"github.com/stillme/stillme/engine/synth"
	"github.com/stillme/stillme/hook"
	"github.com/stillme/stillme/hook/xtest"
)

// A desk is a student's own X server, with "stillme run" on it.
type desk struct {
	t      *testing.T
	x      *xtest.Server
	data   string
	typist *synth.Typist
}

func (d desk) stillme(input string, args ...string) (string, error) {
	cmd := stillme(d.t, append(args, "--data", d.data)...)
	cmd.Stdin = strings.NewReader(input)
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func (d desk) expect(want, input string, args ...string) {
	d.t.Helper()
	if out, err := d.stillme(input, args...); !strings.Contains(out, want) {
		d.t.Fatalf("stillme %v: %v\n%s\nwant %q", args, err, out, want)
	}
}

func newDesk(t *testing.T, typist *synth.Typist) desk {
	d := desk{t, xtest.Start(t), t.TempDir(), typist}
	var typed bytes.Buffer
	must(t, recording.Write(&typed, recording.NewUser("student", typist.Type(2000))))
	file := filepath.Join(t.TempDir(), "typing.csv")
	must(t, os.WriteFile(file, typed.Bytes(), 0o600))
	if out, err := d.stillme("", "enroll", "--agree", "--from", file); err != nil {
		t.Fatal(out)
	}
	daemon := stillme(t, "run", "--data", d.data)
	daemon.Env = append(os.Environ(), d.x.Env()...)
	launch(t, daemon)
	consoletest.Eventually(t, "the daemon runs", func() bool {
		out, _ := d.stillme("", "status", "--json")
		return strings.Contains(out, `"state":"protecting"`)
	})
	return d
}

// write types at the typist's real pace.
func (d desk) write(typist *synth.Typist, keystrokes int) {
	var events []hook.Event
	for _, e := range stroke.Events(typist.Type(keystrokes)) {
		events = append(events, hook.Event{Key: uint16(e.Key), Down: e.Down, Time: e.Time})
	}
	d.x.Play(events)
}

// TestExamInABrowser is a proctor's day, with real students' daemons on real X servers.
func TestExamInABrowser(t *testing.T) {
	b := startBrowser(t)
	p := startConsole(t, "127.0.0.1:0", dbtest.SQLite(t))
	b.open(p.Setup)
	b.fill("[name=name]", "proctor")
	b.fill("[name=password]", consoletest.Password)
	b.look("setup", "Create the first account")
	b.follow(".primary")
	b.look("classes-empty", "Three steps")
	b.fill("[name=name]", "History 101")
	b.follow(".primary")
	b.look("class-empty", "Import the roster")
	class := run(b, chromedp.Location())
	roster := filepath.Join(t.TempDir(), "roster.csv")
	must(t, os.WriteFile(roster, []byte("Name;ID\r\nStudent 01;1001\r\nStudent 02;1002\r\nStudent 03;1003\r\n"), 0o600))
	run(b, chromedp.SetUploadFiles(chromedp.CSS("[name=file]"), []string{roster}))
	b.follow(".primary")
	b.look("slips", "3 new codes")

	desks := []desk{newDesk(t, synth.NewTypist(3)), newDesk(t, synth.Owner()), newDesk(t, synth.NewTypist(4))}
	for i, code := range b.texts(".slip .code") {
		desks[i].expect("nothing was started", "no\n", "join", p.URL, code)
		desks[i].expect("ok    profile  registered", "yes\n", "join", p.URL, code)
		desks[i].expect("no key seen yet", "", "join")
		desks[i].write(desks[i].typist, 2)
		desks[i].expect("stillme sees your keyboard", "", "join")
	}
	b.open(class)
	b.await("3 of 3 ready")
	b.fill("aside [name=name]", "Midterm")
	b.follow("aside .primary")
	b.await("Nobody needs your attention")
	for _, d := range desks {
		consoletest.Eventually(t, "the daemon knows of the exam", func() bool {
			out, _ := d.stillme("", "status")
			return strings.Contains(out, "no locks during the exam")
		})
	}

	var typing sync.WaitGroup
	defer typing.Wait()
	ctx, pensDown := context.WithTimeout(t.Context(), 4*time.Minute)
	defer pensDown()
	for i, d := range desks {
		typing.Go(func() {
			d.write(d.typist, 100)
			if i == 1 {
				d.typist = synth.Stranger()
			}
			for ctx.Err() == nil {
				d.write(d.typist, 10)
			}
		})
	}
	const flagged = `[data-status=flagged] strong`
	for len(b.texts(flagged)) == 0 && ctx.Err() == nil {
		time.Sleep(50 * time.Millisecond)
	}
	shown := time.Now()
	pensDown()
	typing.Wait()
	if names := b.texts(".attention strong"); !slices.Equal(names, []string{"Student 02"}) || len(b.texts(flagged)) != 1 {
		t.Fatalf("the board shows %q", b.texts(".sitting"))
	}

	proctor := consoletest.NewCaller(t, p.URL)
	proctor.Post("/signin", consoletest.Fields{"name": "proctor", "password": consoletest.Password}, nil)
	var board evidence.Board
	proctor.Get("/exams/"+path.Base(run(b, chromedp.Location())), &board)
	delay := shown.Sub(board.Rows[0].Flagged.UTC())
	if t.Logf("the board showed the flag %v after the deciding window was typed", delay); delay > 2*time.Second {
		t.Error("that is over 2 s")
	}
	for _, honest := range board.Rows[1:] {
		if honest.Keystrokes < 150 {
			t.Errorf("%s was judged on only %d keystrokes", honest.Student.Name, honest.Keystrokes)
		}
	}
	if out, _ := desks[1].stillme("", "events", "--json"); strings.Contains(out, `"event":"lock`) {
		t.Errorf("the exam tried to lock the screen:\n%s", out)
	}
	run(b, chromedp.Evaluate[chromedp.Void]("window.confirm = () => true"))
	b.follow("#end")
	b.await("The exam has ended")
	desks[0].expect("Left History 101", "", "leave")
	desks[0].expect("You are in no class", "", "join")
}
