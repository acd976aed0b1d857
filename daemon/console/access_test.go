package console_test

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stillme/stillme/daemon/console"
	. "github.com/stillme/stillme/daemon/console/consoletest"
	"github.com/stillme/stillme/daemon/console/db"
	"github.com/stillme/stillme/daemon/console/secret"
	"github.com/stillme/stillme/daemon/console/wire"
)

// onDisk returns every byte of a console's SQLite files. The console must have stopped, or be idle.
func onDisk(t *testing.T, c *Console) (all []byte) {
	t.Helper()
	names, _ := filepath.Glob(c.Options.DB + "*")
	for _, name := range names {
		content, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, content...)
	}
	return all
}

func TestSetupLinkWorksOnce(t *testing.T) {
	first := Start(t, console.Options{})
	first.Stop()
	c := Start(t, first.Options)
	stranger := NewCaller(t, c.URL)
	stranger.Refused("POST", "/setup/"+path.Base(c.Setup), Fields{"name": "admin", "password": "short"}, 400, "10 to 1000")
	Admin(t, c.Started)
	for _, link := range []string{c.Setup, first.Setup} {
		stranger.Refused("POST", "/setup/"+path.Base(link), Fields{"name": "other", "password": Password}, 404, "has been used")
	}
	c.Stop()

	c.Options.Invite = "Admin"
	c = Start(t, c.Options)
	if c.Setup != "" {
		t.Error("a setup link was printed although an account exists")
	}
	stranger.Post("/invitation/"+path.Base(c.Invitation), Fields{"password": "a replacement password"}, nil)
	stranger.Refused("POST", "/signin", Fields{"name": "admin", "password": Password}, 401, "do not match")
	stranger.Post("/signin", Fields{"name": " ADMIN", "password": "a replacement password"}, nil)
}

func TestEachRoleSeesOnlyItsOwn(t *testing.T) {
	c := Start(t, console.Options{})
	admin := Admin(t, c.Started)
	owner, other := admin.Invite("owner"), admin.Invite("other")
	class, slips := owner.Class("Private", 2)
	exam := owner.StartExam(class)
	otherClass, otherSlips := other.Class("Other", 1)
	otherExam := other.StartExam(otherClass)
	student, device := Student(t, c.URL, slips[0]), Join(t, c.URL, wire.Join{Code: slips[0].Code})

	for prefix, calls := range map[string]string{
		"/classes/" + class.ID:     "GET |POST /roster|POST /codes|GET /verification|POST /verification|POST /proctors|POST /proctors/x/remove|POST /exams|POST /erase",
		"/students/" + slips[0].ID: "GET |POST /verification|POST /accommodation|POST /reopen|POST /reopen-check-in|POST /code|POST /erase",
		"/exams/" + exam.ID:        "GET |GET /results.csv|GET /students/" + slips[0].ID + "|POST /extend|POST /end|POST /erase",
	} {
		for call := range strings.SplitSeq(calls, "|") {
			method, rest, _ := strings.Cut(call, " ")
			other.Refused(method, prefix+rest, nil, 404, "not yours")
			for _, outsider := range []*Caller{NewCaller(t, c.URL), student, device.Caller} {
				outsider.Refused(method, prefix+rest, nil, 401, "Sign in")
			}
		}
		admin.Get(prefix, nil)
	}
	other.Refused("GET", "/exams/"+otherExam.ID+"/students/"+slips[0].ID, nil, 404, "")
	other.Refused("GET", "/exams/"+exam.ID+"/students/"+otherSlips[0].ID, nil, 404, "")
	student.Refused("GET", "/me/exams/"+otherExam.ID, nil, 404, "")
	student.Refused("GET", "/me/exams/"+exam.ID, nil, 409, "when the exam has ended")
	for call := range strings.SplitSeq("GET /fleet|GET /people|GET /machines/x|POST /accounts|POST /fleet/tokens|POST /accounts/x/invitation|POST /accounts/x/erase", "|") {
		method, rest, _ := strings.Cut(call, " ")
		owner.Refused(method, rest, nil, 403, "Only an admin")
	}

	var classes []db.Class
	if other.Get("/classes", &classes); len(classes) != 1 {
		t.Errorf("a proctor's list holds %v", classes)
	}
	owner.Post("/classes/"+class.ID+"/proctors", Fields{"name": "other"}, nil)
	other.Get("/exams/"+exam.ID, nil)
}

func TestSecretsAreHashedAndRevocable(t *testing.T) {
	c := Start(t, console.Options{})
	admin := Admin(t, c.Started)
	proctor := admin.Invite("proctor")
	_, slips := proctor.Class("Class", 1)
	api, fleet := proctor.Token("/account/tokens", Fields{"label": "script"}), admin.Token("/fleet/tokens", Fields{"label": "laptops"})
	script := NewCaller(t, c.URL)
	script.Header.Set("Authorization", "Bearer "+api)
	student, device := Student(t, c.URL, slips[0]), Join(t, c.URL, wire.Join{Code: slips[0].Code})
	machine := Join(t, c.URL, wire.Join{FleetToken: fleet, Host: "host-01"})
	disk := onDisk(t, c)
	if !bytes.Contains(disk, []byte("Student 01")) {
		t.Fatal("the search of the database cannot find anything")
	}
	for _, s := range []string{Password, api, fleet, slips[0].Code, device.Secret} {
		if bytes.Contains(disk, []byte(s)) {
			t.Errorf("%q is stored in the clear", s)
		}
	}

	script.Post("/students/"+slips[0].ID+"/code", nil, nil)
	student.Refused("GET", "/me", nil, 401, "")
	device.Refused("POST", Path(wire.SyncPath), device.Number(), 401, "")
	student.Refused("POST", "/student", Fields{"code": slips[0].Code}, 401, "not known")

	var account, tokens struct {
		ID     string
		Tokens []db.Token
	}
	proctor.Get("/account", &account)
	admin.Refused("POST", "/account/tokens/"+account.Tokens[0].ID+"/revoke", nil, 404, "")
	proctor.Post("/account/tokens/"+account.Tokens[0].ID+"/revoke", nil, nil)
	script.Refused("GET", "/classes", nil, 401, "")

	admin.Get("/fleet", &tokens)
	admin.Post("/fleet/tokens/"+tokens.Tokens[0].ID+"/revoke", nil, nil)
	machine.Refused("POST", Path(wire.SyncPath), machine.Number(), 401, "")
	machine.Refused("POST", Path(wire.JoinPath), wire.Join{FleetToken: fleet}, 401, "revoked")

	elsewhere := NewCaller(t, c.URL)
	elsewhere.Post("/signin", Fields{"name": "proctor", "password": Password}, nil)
	proctor.Post("/account/password", Fields{"current": Password, "password": "another long password"}, nil)
	elsewhere.Refused("GET", "/classes", nil, 401, "")
	proctor.Get("/classes", nil)
	admin.Post("/accounts/"+account.ID+"/erase", nil, nil)
	proctor.Refused("GET", "/classes", nil, 401, "")
}

func TestOtherSitesCannotActForAProctor(t *testing.T) {
	c := Start(t, console.Options{})
	admin := Admin(t, c.Started)
	for header, value := range map[string]string{"Sec-Fetch-Site": "same-site", "Origin": "https://elsewhere.example"} {
		admin.Header = http.Header{header: {value}, "Content-Type": {"application/x-www-form-urlencoded"}}
		for _, path := range []string{"/classes", "/api/v1/classes", "/signin"} {
			if status, _ := admin.Do("POST", path, "name=forged"); status != http.StatusForbidden {
				t.Errorf("%s with %s: got %d", path, header, status)
			}
		}
	}
}

func TestGuessingIsLimited(t *testing.T) {
	c := Start(t, console.Options{Proxies: []string{"127.0.0.1"}})
	_, slips := Admin(t, c.Started).Class("Class", 1)
	from := func(forwardedFor string) *Caller {
		caller := NewCaller(t, c.URL)
		caller.Header.Set("X-Forwarded-For", forwardedFor)
		return caller
	}
	stopped := func(most int, path string, guess func() any) {
		t.Helper()
		for i := range most {
			// The guesser writes the first address, and the proxy adds the true one.
			if status, _ := from(fmt.Sprintf("198.51.100.%d, 192.0.2.1", i)).Do("POST", path, guess()); status == http.StatusTooManyRequests {
				return
			}
		}
		t.Errorf("%d guesses at %s were all answered", most, path)
	}
	stopped(60, wire.JoinPath, func() any { return wire.Join{Code: secret.Code()} })
	stopped(15, "/api/v1/signin", func() any { return Fields{"name": "admin", "password": secret.Token()} })
	from("192.0.2.1").Refused("POST", "/signin", Fields{"name": "admin", "password": Password}, 429, "Too many")
	from("192.0.2.2").Post("/student", Fields{"code": slips[0].Code}, nil)
	from("192.0.2.2").Post("/signin", Fields{"name": "admin", "password": Password}, nil)
}

func TestBadRequestsNameTheCause(t *testing.T) {
	c := Start(t, console.Options{})
	admin := Admin(t, c.Started)
	class, slips := admin.Class("Class", 1)
	at := "/classes/" + class.ID
	admin.Refused("POST", "/classes", Fields{"name": " "}, 400, "name is missing")
	admin.Refused("POST", "/classes", "{", 400, "could not be read")
	admin.Refused("POST", "/classes", Fields{"name": strings.Repeat("x", 100_000)}, 413, "64 KiB")
	admin.Refused("POST", at+"/roster", strings.Repeat("x", 2<<20+1), 413, "2048 KiB")
	admin.Refused("POST", at+"/roster", "name,id\nStudent 02,1\nStudent 03,1\n", 400, "Nothing was imported: line 3")
	admin.Refused("POST", at+"/exams", Fields{"name": "Exam", "minutes": 721}, 400, "1 to 720")
	admin.Refused("POST", at+"/exams", Fields{"name": "Exam", "minutes": 5, "starts": "2100-01-02 09:00"}, 400, "with its zone")
	admin.Refused("POST", at+"/exams", Fields{"name": "Exam", "minutes": 5, "starts": "2001-01-02T09:00:00Z"}, 400, "in the past")
	admin.StartExam(class)
	admin.Refused("POST", at+"/exams", Fields{"name": "Exam", "minutes": 5}, 409, "already has an exam")

	d := Join(t, c.URL, wire.Join{Code: slips[0].Code})
	d.Refused("POST", Path(wire.SyncPath), d.Number(make([]wire.Item, wire.MaxItems+1)...), 400, "too many items")
	d.Refused("POST", Path(wire.SyncPath), wire.Sync{State: "off", Items: []wire.Item{{Seq: 2}, {Seq: 2}}}, 400, "rising order")
	d.Refused("POST", Path(wire.RegisterPath), wire.Register{Encoder: "unknown", Profile: []byte("{}")}, 409, "Install the version")
}

func TestMetricsAreNotPublic(t *testing.T) {
	c := Start(t, console.Options{})
	admin := Admin(t, c.Started)
	Join(t, c.URL, wire.Join{FleetToken: admin.Token("/fleet/tokens", Fields{"label": "a"})}).Sync(wire.Sync{State: "blind"})
	stranger := NewCaller(t, c.URL)
	if _, text := stranger.Do("GET", "/metrics", nil); !strings.Contains(text, `stillme_console_machines{state="blind"} 1`) {
		t.Errorf("metrics on this machine:\n%s", text)
	}
	stranger.Header.Set("X-Forwarded-For", "192.0.2.1")
	admin.Header = stranger.Header
	for caller, want := range map[*Caller]int{stranger: 401, admin: 200} {
		if status, _ := caller.Do("GET", "/metrics", nil); status != want {
			t.Errorf("metrics through a proxy: got %d, want %d", status, want)
		}
	}
	if status, text := stranger.Do("GET", "/healthz", nil); status != 200 || text != "ok\n" {
		t.Errorf("healthz: %d %q", status, text)
	}
}
