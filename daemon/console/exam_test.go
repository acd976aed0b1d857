package console_test

import (
	"bytes"
	"context"
	"encoding/csv"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stillme/stillme/daemon/console"
	. "github.com/stillme/stillme/daemon/console/consoletest"
	"github.com/stillme/stillme/daemon/console/db"
	"github.com/stillme/stillme/daemon/console/db/dbtest"
	"github.com/stillme/stillme/daemon/console/evidence"
	"github.com/stillme/stillme/daemon/console/wire"
	"github.com/stillme/stillme/engine/encoder"
	"github.com/stillme/stillme/engine/key"
	"github.com/stillme/stillme/engine/synth"
)

// TestOnBothDatabases shares one server among the stories that exercise every query.
func TestOnBothDatabases(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, url string) {
		c := Start(t, console.Options{DB: url})
		admin := Admin(t, c.Started)
		for _, story := range []struct {
			name string
			run  func(*testing.T, *Console, *Caller)
		}{
			{"registration", testRegistration}, {"exam", testExam}, {"retries", testRetries}, {"accommodation", testAccommodation},
			{"check-in", testCheckIn}, {"fleet", testFleet}, {"staff", testStaff}, {"retention", testRetention},
		} {
			t.Run(story.name, func(t *testing.T) {
				admin := *admin
				admin.T = t
				story.run(t, c, &admin)
			})
		}
	})
}

type classView struct {
	Students []struct {
		Readiness evidence.Ready
		Twin      string
	}
}

func testRegistration(t *testing.T, c *Console, admin *Caller) {
	class, slips := admin.Class("Registration", 4)
	if again := admin.Import(class, "id;name\n1001;Student 01\n1005;Student 05\n"); len(again) != 1 || again[0].Name != "Student 05" {
		t.Errorf("a second import added %v", again)
	}
	owner := synth.Owner()
	first := Join(t, c.URL, wire.Join{Code: strings.ToLower(slips[0].Code)}).Register(owner)
	first.Sync(first.Number())
	Join(t, c.URL, wire.Join{Code: slips[1].Code}).Register(owner).Sync(wire.Sync{State: "blind", Cause: "no display"})
	Join(t, c.URL, wire.Join{Code: slips[2].Code}).Register(synth.Stranger()).Sync(wire.Sync{State: "protecting"})
	var v classView
	admin.Get("/classes/"+class.ID, &v)
	for i, want := range [][2]string{{"Ready", "Student 02"}, {"Capture fails", "Student 01"}, {"No keys seen yet", ""}, {"Not joined", ""}} {
		if got := [2]string{v.Students[i].Readiness.Label, v.Students[i].Twin}; got != want {
			t.Errorf("student %d: got %q, want %q", i+1, got, want)
		}
	}

	// Neither leaving nor joining from another computer reopens a registration.
	standIn := Registration(synth.Stranger())
	first.Post(Path(wire.LeavePath), nil, nil)
	second := Join(t, c.URL, wire.Join{Code: slips[0].Code})
	second.Refused("POST", Path(wire.RegisterPath), standIn, 409, "Only your proctor")
	admin.Post("/students/"+slips[0].ID+"/reopen", nil, nil)
	second.Refused("POST", Path(wire.RegisterPath), standIn, 409, "")
	standIn.Reopened = second.Sync(second.Number()).Reopened
	second.Post(Path(wire.RegisterPath), standIn, nil)

	late := Join(t, c.URL, wire.Join{Code: slips[3].Code})
	late.Refused("POST", Path(wire.RegisterPath), wire.Register{Encoder: standIn.Encoder, Profile: []byte("null")}, 400, "unusable")
	admin.StartExam(class)
	late.Refused("POST", Path(wire.RegisterPath), Registration(owner), 409, "during an exam")
	admin.Refused("POST", "/students/"+slips[0].ID+"/reopen", nil, 409, "during an exam")
}

func testExam(t *testing.T, c *Console, admin *Caller) {
	class, slips := admin.Class("Exam", 4)
	const hostile = `=HYPERLINK("x")<script>alert(1)</script>`
	slips = append(slips, admin.Import(class, "name\n\""+strings.ReplaceAll(hostile, `"`, `""`)+"\"\n")...)
	typists := []*synth.Typist{synth.Owner(), synth.Stranger(), synth.NewTypist(3), synth.NewTypist(4)}
	var devices []*Device
	for i, typist := range typists {
		devices = append(devices, Join(t, c.URL, wire.Join{Code: slips[i].Code}).Register(typist))
	}
	admin.Post("/classes/"+class.ID+"/verification", Fields{"verified": "supervised", "students": []string{slips[2].ID, slips[0].ID}}, nil)
	exam := admin.StartExam(class)
	devices[0].Sync(devices[0].Windows(exam.ID, typists[0].Type(400)))
	if r := admin.Report(exam, slips[0]); r.Status != evidence.Consistent {
		t.Errorf("before the takeover: %s %v", r.Status, r.Findings)
	}
	for range 3 {
		devices[0].Sync(devices[0].Windows(exam.ID, typists[1].Type(170)))
	}
	devices[1].Sync(devices[1].Windows(exam.ID, typists[1].Type(600)))
	devices[2].Sync(devices[2].Number(wire.Item{Exam: exam.ID, Event: wire.Injection}))
	devices[3].Sync(devices[3].Windows("another exam", typists[3].Type(400)))
	devices[3].Sync(wire.Sync{State: "blind", Cause: "no display"})
	expectBoard(t, admin, exam, "Student 01 flagged", "Student 03 injected", "Student 04 unwatched", hostile+" unregistered", "Student 02 consistent")

	admin.Post("/exams/"+exam.ID+"/extend", Fields{"minutes": 10}, nil)
	queued := devices[1].Windows(exam.ID, typists[1].Type(170))
	before := admin.Report(exam, slips[1]).Keystrokes
	admin.Post("/exams/"+exam.ID+"/end", nil, nil)
	queued.Now = wire.Now()
	if orders := devices[1].Sync(queued); len(orders.Exams) != 0 {
		t.Errorf("orders after the end: %v", orders.Exams)
	}
	if added := admin.Report(exam, slips[1]).Keystrokes - before; added < 150 {
		t.Errorf("%d queued keystrokes were counted after the end, want 150", added)
	}

	student := Student(t, c.URL, slips[0])
	student.Post("/me/exams/"+exam.ID+"/replies", Fields{"text": hostile}, nil)
	if _, page := student.Do("GET", "/me/exams/"+exam.ID, nil); strings.Contains(page, "Student 02") || !strings.Contains(page, "that of a classmate") {
		t.Error("a student's own report must not name a classmate")
	}
	r := admin.Report(exam, slips[0])
	if r.Named != "Student 02" || len(r.Replies) != 1 || r.Student.Verified != "supervised" {
		t.Errorf("report: named %q, replies %v, verified %q", r.Named, r.Replies, r.Student.Verified)
	}
	for _, path := range []string{"/classes/" + class.ID, "/exams/" + exam.ID, "/students/" + slips[4].ID, "/exams/" + exam.ID + "/students/" + slips[0].ID, "/people?q=script"} {
		if _, page := admin.Do("GET", path, nil); strings.Contains(page, "<script>alert") || !strings.Contains(page, "&lt;script&gt;alert") {
			t.Errorf("%s does not show the hostile text as text", path)
		}
	}
	_, text := admin.Do("GET", "/exams/"+exam.ID+"/results.csv", nil)
	lines, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	if err != nil || len(lines) != 6 || !slices.Contains(lines[1], "'"+hostile) || !slices.Contains(lines[1], "Supervised") ||
		!slices.Contains(lines[1], evidence.Caution) || slices.Contains(slices.Concat(lines...), hostile) {
		t.Errorf("CSV: %v\n%s", err, text)
	}

	admin.Post("/students/"+slips[1].ID+"/erase", nil, nil)
	if r := admin.Report(exam, slips[0]); r.Named != "" || r.Status != evidence.Flagged {
		t.Errorf("after erasing the classmate: named %q, %s", r.Named, r.Status)
	}
	devices[1].Refused("POST", Path(wire.SyncPath), devices[1].Number(), 401, "")
	admin.Post("/exams/"+exam.ID+"/erase", nil, nil)
	admin.Post("/classes/"+class.ID+"/erase", nil, nil)
	student.Refused("GET", "/me", nil, 401, "")
}

func expectBoard(t *testing.T, admin *Caller, exam db.Exam, want ...string) {
	t.Helper()
	var board evidence.Board
	admin.Get("/exams/"+exam.ID, &board)
	var got []string
	for _, r := range board.Rows {
		got = append(got, r.Student.Name+" "+string(r.Status))
	}
	if !slices.Equal(got, want) {
		t.Errorf("board:\n got %q\nwant %q", got, want)
	}
}

func testRetries(t *testing.T, c *Console, admin *Caller) {
	class, slips := admin.Class("Retries", 1)
	owner := synth.Owner()
	d := Join(t, c.URL, wire.Join{Code: slips[0].Code}).Register(owner)
	exam := admin.StartExam(class)
	whole := d.Windows(exam.ID, owner.Type(540))
	half := whole
	half.Items = whole.Items[:len(whole.Items)/2]
	var retries sync.WaitGroup
	for _, request := range []wire.Sync{half, whole, half, whole, whole, half} {
		retries.Go(func() { d.Sync(request) })
	}
	retries.Wait()
	if r := admin.Report(exam, slips[0]); r.Keystrokes != 500 || len(r.Windows) != 10 {
		t.Errorf("counted %d keystrokes in %d windows, want 500 in 10", r.Keystrokes, len(r.Windows))
	}
}

func testAccommodation(t *testing.T, c *Console, admin *Caller) {
	class, slips := admin.Class("Accommodation", 1)
	owner := synth.Owner()
	d := Join(t, c.URL, wire.Join{Code: slips[0].Code}).Register(owner)
	admin.Post("/students/"+slips[0].ID+"/accommodation", Fields{"hand": "left", "note": "Sprained wrist"}, nil)
	exam := admin.StartExam(class)
	d.Sync(d.Windows(exam.ID, synth.OneHand(owner.Type(1200), key.Left, 1, 1)))
	if r := admin.Report(exam, slips[0]); r.Flagged != 0 || r.Keystrokes < 300 || r.Student.Accommodation != "Sprained wrist" {
		t.Errorf("the student, one-handed: %s after %d keystrokes", r.Status, r.Keystrokes)
	}
	if orders := d.Sync(d.Number()); orders.View != encoder.Left {
		t.Errorf("the client was asked for view %d", orders.View)
	}
	for _, w := range admin.Report(exam, slips[0]).Windows {
		if w.View != int(encoder.Left) {
			t.Errorf("a window of view %d was judged", w.View)
		}
	}
}

func testCheckIn(t *testing.T, c *Console, admin *Caller) {
	class, slips := admin.Class("Check-in", 2)
	owner, stranger, student := synth.Owner(), synth.Stranger(), Student(t, c.URL, slips[0])
	send := func(typing Fields, want db.Outcome) {
		t.Helper()
		var result struct{ Outcome db.Outcome }
		if student.Post("/me/check-in", typing, &result); result.Outcome != want {
			t.Errorf("got %s, want %s", result.Outcome, want)
		}
	}
	by := func(typist *synth.Typist) Fields { return Fields{"keys": Presses(typist, class.Passage)} }
	student.Refused("POST", "/me/check-in", Fields{"keys": Presses(owner, "v")}, 400, "Pasted text")
	student.Refused("POST", "/me/check-in", Fields{"keys": Presses(owner, strings.Repeat("some other words ", 8))}, 400, "differs too much")
	for range 5 {
		send(by(owner), db.Pattern)
	}
	exam := admin.StartExam(class)
	Student(t, c.URL, slips[1]).Refused("POST", "/me/check-in", by(owner), 409, "during an exam")
	send(by(stranger), db.Mismatch)
	expectBoard(t, admin, exam, "Student 01 door-failed", "Student 02 unregistered")
	honest := by(owner)
	send(honest, db.Verified)
	expectBoard(t, admin, exam, "Student 02 unregistered", "Student 01 door-only")
	send(honest, db.Replayed)
	send(by(stranger), db.Mismatch)
	send(by(stranger), db.Mismatch)
	student.Refused("POST", "/me/check-in", by(owner), 409, "used your tries")
	admin.Post("/students/"+slips[0].ID+"/reopen-check-in", nil, nil)
	var me struct {
		Patterns int `json:"check_in_patterns"`
	}
	if student.Get("/me", &me); me.Patterns != 0 {
		t.Errorf("%d patterns remain", me.Patterns)
	}
}

func testFleet(t *testing.T, c *Console, admin *Caller) {
	token := admin.Token("/fleet/tokens", Fields{"label": "Laptops"})
	good := Join(t, c.URL, wire.Join{FleetToken: token, Host: "host-01", Login: "user-01"})
	lock := good.Number(wire.Item{Event: "alert"}, wire.Item{Event: "lock", Detail: "Locked\x00\xff"})
	good.Sync(lock)
	good.Sync(lock)
	Join(t, c.URL, wire.Join{FleetToken: token, Host: "host-02", Login: "user-02"}).Sync(wire.Sync{State: "blind", Cause: "no keyboard"})
	Join(t, c.URL, wire.Join{FleetToken: token, Host: "host-03", Login: "user-03"})
	good.Refused("POST", Path(wire.RegisterPath), Registration(synth.Owner()), 400, "fleet machine")
	var fleet struct {
		Machines []db.Machine
		Locks    []db.Event `json:"recent_locks"`
		Events   []db.Event
	}
	admin.Get("/fleet", &fleet)
	var states []string
	for _, m := range fleet.Machines {
		states = append(states, m.State)
	}
	if !slices.Equal(states, []string{"blind", "silent", "protecting"}) || len(fleet.Locks) != 1 {
		t.Fatalf("fleet: %+v", fleet)
	}
	if admin.Get("/machines/"+fleet.Machines[2].ID, &fleet); len(fleet.Events) != 2 {
		t.Errorf("events: %v", fleet.Events)
	}
	admin.Get("/people?q=USER-01", &fleet)
	admin.Post("/machines/"+fleet.Machines[0].ID+"/erase", nil, nil)
	if admin.Get("/fleet", &fleet); len(fleet.Machines) != 2 || len(fleet.Locks) != 0 {
		t.Errorf("after erasing: %+v", fleet)
	}
}

func testStaff(t *testing.T, _ *Console, admin *Caller) {
	proctor := admin.Invite("proctor")
	admin.Refused("POST", "/accounts", Fields{"name": "Proctor"}, 409, "already an account")
	class, _ := proctor.Class("Staff", 2)
	var fresh struct{ Students []db.Slip }
	if proctor.Post("/classes/"+class.ID+"/codes", nil, &fresh); len(fresh.Students) != 2 {
		t.Errorf("replaced %v", fresh.Students)
	}
	var classes []db.ClassSummary
	if proctor.Get("/classes", &classes); len(classes) != 1 || classes[0].Students != 2 {
		t.Errorf("classes: %+v", classes)
	}
	var account db.Account
	proctor.Get("/account", &account)
	admin.Post("/classes/"+class.ID+"/proctors/"+account.ID+"/remove", nil, nil)
	proctor.Refused("GET", "/classes/"+class.ID, nil, 404, "")
	proctor.Refused("GET", "/students/%00%ff", nil, 404, "")
	proctor.Post("/signout", nil, nil)
	proctor.Refused("GET", "/classes", nil, 401, "")
}

func testRetention(t *testing.T, c *Console, admin *Caller) {
	store, err := db.Open(context.Background(), c.Options.DB)
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	idle, idleSlips := admin.Class("Idle", 1)
	busy, busySlips := admin.Class("Busy", 1)
	past, running := admin.StartExam(idle), admin.StartExam(busy)
	admin.Post("/exams/"+past.ID+"/end", nil, nil)
	machine := Join(t, c.URL, wire.Join{FleetToken: admin.Token("/fleet/tokens", Fields{"label": "Old"})})
	expire := func(before wire.Time) {
		if err := store.Expire(context.Background(), before, before); err != nil {
			t.Fatal(err)
		}
	}
	expire(wire.Now().Add(-time.Hour))
	admin.Report(past, idleSlips[0])
	machine.Sync(machine.Number())
	expire(wire.Now().Add(time.Second))
	admin.Refused("GET", "/exams/"+past.ID, nil, 404, "")
	admin.Refused("GET", "/students/"+idleSlips[0].ID, nil, 404, "")
	machine.Refused("POST", Path(wire.SyncPath), machine.Number(), 401, "")
	admin.Report(running, busySlips[0])
}

func TestErasingAStudentLeavesNothingOnDisk(t *testing.T) {
	c := Start(t, console.Options{})
	admin := Admin(t, c.Started)
	class, slips := admin.Class("Class", 2)
	owner := synth.Owner()
	registration := Registration(owner)
	d := Join(t, c.URL, wire.Join{Code: slips[0].Code})
	d.Post(Path(wire.RegisterPath), registration, nil)
	exam := admin.StartExam(class)
	d.Sync(d.Windows(exam.ID, owner.Type(200)))
	admin.Post("/exams/"+exam.ID+"/end", nil, nil)
	Student(t, c.URL, slips[0]).Post("/me/exams/"+exam.ID+"/replies", Fields{"text": "I had a cold"}, nil)
	traces := [][]byte{[]byte("Student 01"), []byte(slips[0].ID), []byte("I had a cold"), registration.Profile[200:240]}
	for _, want := range []bool{true, false} {
		disk := onDisk(t, c)
		for _, trace := range traces {
			if bytes.Contains(disk, trace) != want {
				t.Errorf("%q on disk: want %v", trace, want)
			}
		}
		if want {
			admin.Post("/students/"+slips[0].ID+"/erase", nil, nil)
		}
	}
}
