package e2e

import (
	"cmp"
	"database/sql"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"

	"github.com/stillme/stillme/daemon/console"
	"github.com/stillme/stillme/daemon/console/checkin"
	"github.com/stillme/stillme/daemon/console/consoletest"
	"github.com/stillme/stillme/daemon/console/db"
	"github.com/stillme/stillme/daemon/console/wire"
	"github.com/stillme/stillme/engine/synth"
)

// TestEveryPage fills a console with synthetic typists, and visits each page as its reader would.
func TestEveryPage(t *testing.T) {
	b := startBrowser(t)
	c := consoletest.Start(t, console.Options{})
	admin := consoletest.Admin(t, c.Started)
	class, slips := admin.Class("History 101", 16)
	admin.Class("Statistics, evening section", 3)
	exam := stageExam(t, c, admin, class, slips)
	stageFleet(t, c, admin)

	b.open(c.URL)
	b.fill("[name=name]", "admin")
	b.fill("[name=password]", "not the password")
	b.follow(".primary")
	b.look("signin", "do not match")
	b.fill("[name=password]", consoletest.Password)
	b.follow(".primary")
	b.look("classes", "Exam in progress")
	b.follow("a.card")
	b.look("board", "resembles that of Student 01")
	run(b, chromedp.SendKeys(chromedp.CSS("[data-filter]"), "nt 12"))
	if shown := b.texts(".sitting:not([hidden]) strong"); len(shown) != 1 {
		t.Errorf("the filter leaves %q", shown)
	}
	for _, page := range [][3]string{
		{"report", "/exams/" + exam.ID + "/students/" + slips[4].ID, "How often this method is wrong"},
		{"class", "/classes/" + class.ID, "Not joined"},
		{"verification", "/classes/" + class.ID + "/verification", "Student 15"},
		{"student", "/students/" + slips[4].ID, "Profile registered"},
		{"problem", "/classes/unknown", "nothing here"},
		{"account", "/account", "API tokens"},
		{"people", "/people?q=07", "Student in History 101"},
		{"invitation", "/invitation/" + admin.Token("/accounts", consoletest.Fields{"name": "proctor@example.edu"}), "proctor@example.edu"},
		{"fleet", "/fleet", "Recent locks"},
	} {
		b.open(c.URL + page[1])
		b.look(page[0], page[2])
	}
	b.fill("[name=label]", "Desktops")
	b.follow("aside .inline button")
	b.look("secret", "[console]")
	b.open(c.URL + "/fleet?state=blind")
	b.follow("td a")
	b.look("machine", "no keyboard")

	admin.Post("/exams/"+exam.ID+"/end", nil, nil)
	b.open(c.URL + "/me")
	b.fill("[name=code]", strings.ToLower(slips[4].Code))
	b.look("code", "Enter your code")
	b.follow(".primary")
	b.look("me", "Read your report")
	b.follow(".rows a")
	b.fill("[name=text]", "I borrowed a keyboard.\nMine broke that morning.")
	b.follow("form .primary")
	b.look("my-report", "Mine broke")
	if pdf := run(b, chromedp.PrintToPDF()); *screenshots != "" {
		must(t, os.WriteFile(filepath.Join(*screenshots, "report.pdf"), pdf, 0o644))
	}
	testCheckIn(b, c.URL)

	b.open(c.URL + "/classes/" + class.ID)
	b.fill("aside [name=name]", "Final")
	b.fill("[data-zoned]", "2100-06-01T09:00")
	b.follow("aside .primary")
	var scheduled struct{ Exam db.Exam }
	admin.Get("/exams/"+path.Base(run(b, chromedp.Location())), &scheduled)
	if got := scheduled.Exam.Starts.UTC().Local().Format("2006-01-02T15:04"); got != "2100-06-01T09:00" {
		t.Errorf("scheduled for %s", got)
	}
}

// stageExam makes an exam that is 40 minutes old. Its clients have been heard
// throughout, which takes a clock that only the database can wind back.
func stageExam(t *testing.T, c *consoletest.Console, admin *consoletest.Caller, class db.Class, slips []db.Slip) db.Exam {
	cast := map[int]*synth.Typist{0: synth.Stranger(), 4: synth.Owner()}
	var typists []*synth.Typist
	var devices []*consoletest.Device
	for i, slip := range slips[:len(slips)-1] {
		typists = append(typists, cmp.Or(cast[i], synth.NewTypist(uint64(i))))
		devices = append(devices, consoletest.Join(t, c.URL, wire.Join{Code: slip.Code}).Register(typists[i]))
	}
	admin.Post("/students/"+slips[4].ID+"/verification", consoletest.Fields{"verified": "supervised"}, nil)
	exam := admin.StartExam(class)
	const age = 40 * time.Minute
	raw, err := sql.Open("sqlite", c.Options.DB+"?_busy_timeout=10000")
	must(t, err)
	defer raw.Close()
	exam.Starts = exam.Starts.Add(-age)
	_, err = raw.Exec(fmt.Sprintf(`UPDATE exams SET starts = %d; UPDATE classes SET orders_rev = orders_rev + 1;
		UPDATE students SET registered = registered - 600000000 WHERE registered > 0; UPDATE history SET happened = happened - 600000000`, exam.Starts))
	must(t, err)
	for i, d := range devices {
		if i != 10 { // who was offline until now
			_, err = raw.Exec(`INSERT INTO sittings (exam_id, student_id, tally) VALUES ($1, $2, $3)`, exam.ID, slips[i].ID,
				fmt.Appendf(nil, `{"v":1,"heard":%d,"state":"protecting"}`, wire.Now()))
			must(t, err)
		}
		request := d.Windows(exam.ID, typists[i].Type(900+40*i))
		switch i {
		case 4:
			request.Items = slices.Concat(request.Items, d.Windows(exam.ID, typists[0].Type(500)).Items)
		case 7:
			request.Items = slices.Concat(request.Items, d.Number(wire.Item{Exam: exam.ID, Event: wire.Injection}).Items)
		}
		for n := range request.Items {
			request.Items[n].At = exam.Starts.Add(age * time.Duration(n+1) / time.Duration(len(request.Items)+1))
		}
		request.Now = wire.Now()
		d.Sync(request)
	}
	return exam
}

func stageFleet(t *testing.T, c *consoletest.Console, admin *consoletest.Caller) {
	token := admin.Token("/fleet/tokens", consoletest.Fields{"label": "Laptops"})
	for i, state := range []string{"protecting", "blind", "protecting", "learning", "", "protecting", "protecting", "paused"} {
		d := consoletest.Join(t, c.URL, wire.Join{FleetToken: token, Host: fmt.Sprintf("laptop-%02d", i+1), Login: fmt.Sprintf("user%02d", i+1), OS: "linux"})
		request := d.Number(wire.Item{Event: "enrolled", Detail: "The profile is complete"})
		if request.State = state; i < 2 {
			request.Items = append(request.Items, d.Number(wire.Item{Event: "lock", Detail: "The screen was locked"}).Items...)
		}
		if state == "blind" {
			request.Cause = "no keyboard is attached; plug one in"
		}
		if state != "" {
			d.Sync(request)
		}
	}
}

// typePassage sends real key events, stamped with the typist's times rather than waiting for them.
func typePassage(b *browser, presses []checkin.Press) {
	b.t.Helper()
	var events []input.DispatchKeyEventParams
	start := float64(time.Now().UnixMilli()) - presses[0].Down
	for _, p := range presses {
		events = append(events,
			input.DispatchKeyEventParams{Type: "keyDown", Code: p.Code, Key: p.Char, Text: p.Char, Timestamp: input.TimeSinceEpoch((start + p.Down) / 1000)},
			input.DispatchKeyEventParams{Type: "keyUp", Code: p.Code, Key: p.Char, Timestamp: input.TimeSinceEpoch((start + p.Up) / 1000)})
	}
	slices.SortStableFunc(events, func(a, b input.DispatchKeyEventParams) int { return cmp.Compare(a.Timestamp, b.Timestamp) })
	for _, e := range events {
		b.key(e)
	}
}

func testCheckIn(b *browser, url string) {
	owner := synth.Owner()
	send := func(presses []checkin.Press, answer string) {
		b.t.Helper()
		typePassage(b, presses)
		b.key(input.DispatchKeyEventParams{Type: "keyDown", Code: "Enter", Key: "Enter"})
		b.await(answer)
	}
	b.open(url + "/me/check-in")
	send(consoletest.Presses(owner, "my password"), "nothing was sent")
	b.key(input.DispatchKeyEventParams{Type: "keyDown", Commands: []string{"selectAll", "cut"}})
	b.key(input.DispatchKeyEventParams{Type: "keyDown", Commands: []string{"paste"}})
	b.await("Pasting is not accepted")
	var last []checkin.Press
	for _, answer := range []string{"1 of 5", "2 of 5", "3 of 5", "4 of 5", "You are registered"} {
		last = consoletest.Presses(owner, checkin.DefaultPassage)
		if answer == "3 of 5" {
			typePassage(b, last[:60])
			b.look("checkin", "2 of 5")
			run(b, chromedp.Click(chromedp.CSS("[type=reset]")))
		}
		send(last, answer)
	}
	b.open(url + "/me/check-in")
	send(last, "exact copy")
	send(consoletest.Presses(synth.Stranger(), checkin.DefaultPassage), "did not match")
	send(consoletest.Presses(owner, checkin.DefaultPassage), "You are checked in")
}
