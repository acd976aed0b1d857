// Package consoletest drives a console through its JSON API, for tests.
package consoletest

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/cookiejar"
	"path"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stillme/stillme/daemon/console"
	"github.com/stillme/stillme/daemon/console/db"
	"github.com/stillme/stillme/daemon/console/db/dbtest"
	"github.com/stillme/stillme/daemon/console/evidence"
)

// Password is every test account's.
const Password = "a long enough password"

// A Console runs inside the test's process.
type Console struct {
	console.Started
	Options console.Options
	// Stop ends it early.
	Stop func()
}

// Start runs a console on loopback until the test ends, on a new SQLite file unless o names a database.
func Start(t testing.TB, o console.Options) *Console {
	t.Helper()
	o.Listen, o.DB = cmp.Or(o.Listen, "127.0.0.1:0"), cmp.Or(o.DB, dbtest.SQLite(t))
	o.EventDays, o.ExamDays = cmp.Or(o.EventDays, 90), cmp.Or(o.ExamDays, 365)
	o.Log = slog.New(slog.NewTextHandler(t.Output(), nil))
	ctx, cancel := context.WithCancel(context.Background())
	started, ended := make(chan console.Started, 1), make(chan error, 1)
	go func() { ended <- console.Run(ctx, o, func(s console.Started) { started <- s }) }()
	c := &Console{Options: o}
	select {
	case c.Started = <-started:
	case err := <-ended:
		t.Fatal(err)
	}
	c.Options.Listen = c.Address // so that it can be started again in the same place
	c.Stop = sync.OnceFunc(func() {
		cancel()
		if err := <-ended; err != nil {
			t.Error(err)
		}
	})
	t.Cleanup(c.Stop)
	return c
}

// A Caller is one person's cookies or token.
type Caller struct {
	T      testing.TB
	URL    string
	Header http.Header
	Client *http.Client
}

// NewCaller returns a stranger to the console at url.
func NewCaller(t testing.TB, url string) *Caller {
	jar, _ := cookiejar.New(nil) // fails only with options
	return &Caller{t, url, http.Header{}, &http.Client{Jar: jar, Timeout: time.Minute}}
}

// Admin makes the first account, named admin.
func Admin(t testing.TB, s console.Started) *Caller {
	t.Helper()
	c := NewCaller(t, strings.Split(s.Setup, "/setup/")[0])
	c.Post("/setup/"+path.Base(s.Setup), Fields{"name": "admin", "password": Password}, nil)
	return c
}

// Fields are a request's JSON object.
type Fields map[string]any

// Do sends a string as it is, and anything else as JSON, to a path that is not prefixed.
func (c *Caller) Do(method, path string, body any) (status int, reply string) {
	c.T.Helper()
	text, ok := body.(string)
	if !ok && body != nil {
		encoded, err := json.Marshal(body)
		c.must(err)
		text = string(encoded)
	}
	r, err := http.NewRequest(method, c.URL+path, strings.NewReader(text))
	c.must(err)
	r.Header = c.Header.Clone()
	response, err := c.Client.Do(r)
	c.must(err)
	defer response.Body.Close()
	var out bytes.Buffer
	_, err = io.Copy(&out, response.Body)
	c.must(err)
	return response.StatusCode, out.String()
}

func (c *Caller) must(err error) {
	c.T.Helper()
	if err != nil {
		c.T.Fatal(err)
	}
}

func (c *Caller) call(method, path string, body, into any) {
	c.T.Helper()
	status, reply := c.Do(method, "/api/v1"+path, body)
	if status != http.StatusOK {
		c.T.Fatalf("%s %s: %d %s", method, path, status, reply)
	}
	if into != nil {
		c.must(json.Unmarshal([]byte(reply), into))
	}
}

// Get makes an API call that must succeed.
func (c *Caller) Get(path string, into any) { c.T.Helper(); c.call("GET", path, nil, into) }

// Post makes an API call that must succeed.
func (c *Caller) Post(path string, body, into any) { c.T.Helper(); c.call("POST", path, body, into) }

// Refused makes an API call that must fail with a status and a message that contains reason.
func (c *Caller) Refused(method, path string, body any, status int, reason string) {
	c.T.Helper()
	if got, reply := c.Do(method, "/api/v1"+path, body); got != status || !strings.Contains(reply, reason) {
		c.T.Errorf("%s %s: got %d %.200s; want %d %q", method, path, got, reply, status, reason)
	}
}

// Invite has an admin make a proctor, and returns the proctor signed in.
func (c *Caller) Invite(name string) *Caller {
	c.T.Helper()
	proctor := NewCaller(c.T, c.URL)
	proctor.Post("/invitation/"+c.Token("/accounts", Fields{"name": name}), Fields{"password": Password}, nil)
	return proctor
}

// Token makes a call that shows a secret, and returns it.
func (c *Caller) Token(path string, body Fields) string {
	c.T.Helper()
	var shown struct{ Token string }
	c.Post(path, body, &shown)
	return shown.Token
}

// Class makes a class of n students, named from "Student 01".
func (c *Caller) Class(name string, n int) (class db.Class, slips []db.Slip) {
	c.T.Helper()
	c.Post("/classes", Fields{"name": name}, &class)
	var roster strings.Builder
	roster.WriteString("name,id\n")
	for i := range n {
		fmt.Fprintf(&roster, "Student %02d,%d\n", i+1, 1001+i)
	}
	return class, c.Import(class, roster.String())
}

// Import adds a roster to a class.
func (c *Caller) Import(class db.Class, roster string) []db.Slip {
	c.T.Helper()
	var imported struct{ Students []db.Slip }
	c.Post("/classes/"+class.ID+"/roster", roster, &imported)
	return imported.Students
}

// StartExam begins an hour's exam.
func (c *Caller) StartExam(class db.Class) (e db.Exam) {
	c.T.Helper()
	c.Post("/classes/"+class.ID+"/exams", Fields{"name": "Midterm", "minutes": 60}, &e)
	return e
}

// Report reads a student's report.
func (c *Caller) Report(e db.Exam, student db.Slip) (r evidence.Report) {
	c.T.Helper()
	c.Get("/exams/"+e.ID+"/students/"+student.ID, &r)
	return r
}

// Student signs in with a code.
func Student(t testing.TB, url string, slip db.Slip) *Caller {
	t.Helper()
	c := NewCaller(t, url)
	c.Post("/student", Fields{"code": slip.Code}, nil)
	return c
}

// Eventually waits for a condition, with room for a busy machine.
func Eventually(t testing.TB, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !condition(); time.Sleep(25 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("timed out waiting until " + what)
		}
	}
}
