package link

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/stillme/stillme/daemon"
	"github.com/stillme/stillme/daemon/console/secret"
	"github.com/stillme/stillme/daemon/console/wire"
)

// The local API's methods.
const (
	MethodJoin    = "console.join"    // JoinParams → Class
	MethodLeave   = "console.leave"   // LeaveParams → []Class, those left
	MethodClasses = "console.classes" // → []Class
)

// Notice is what a student reads before joining. The verb is the console's URL.
const Notice = `Joining shares this with the proctors and admins of %s:

  - Once, your typing profile: numbers that sum up your rhythm. They are
    biometric data. Only a proctor can replace or erase them afterwards.
  - During exams, and only then, a summary of each 50 keystrokes that you type
    in any program, when you typed them, and any typing at a machine's speed.
    It is compared with your profile and those of your classmates.
  - While you are joined: your operating system's name, and whether stillme is
    running and can see the keyboard.

Which keys you press is never sent. An exam does not change your own profile.
You can read your reports and reply to them. "stillme leave" stops the sharing.`

// JoinParams records the user's agreement to Notice, and joins.
type JoinParams struct {
	URL  string `json:"url"`
	Code string `json:"code"`
}

// LeaveParams names a class or a console. Empty leaves them all.
type LeaveParams struct {
	Class string `json:"class,omitempty"`
}

// A Class is one that the user has joined, and how ready they are for its exams.
type Class struct {
	URL     string `json:"url"`
	Class   string `json:"class"`
	Student string `json:"student"`

	// Connected says that the last report reached the console. If one failed, Trouble says why.
	Connected bool   `json:"connected"`
	Trouble   string `json:"trouble,omitempty"`
	Queued    int    `json:"queued"`
	// Capture is "working", "untested" until a key is seen, or what is wrong.
	Capture    string  `json:"capture"`
	Registered bool    `json:"registered"`
	Progress   float64 `json:"progress"` // of the profile, until it is registered
	// Unfit says why the profile cannot be registered or used.
	Unfit string `json:"unfit,omitempty"`
	Ready bool   `json:"ready"`
	// Exam is the running or next exam, by this machine's clock.
	Exam *wire.Exam `json:"exam,omitempty"`
	// MayLock says that exams will not suspend locks, since the admin's policy does not name this console.
	MayLock bool `json:"may_lock,omitempty"`
}

// The values of Class.Capture that are no fault.
const (
	Working  = "working"
	Untested = "untested"
)

const (
	maxClasses   = 20
	classesShelf = "console/class/"
)

// studentsOf returns a user's classes, reading and starting them the first time. The caller holds l.mu.
func (l *link) studentsOf(u *daemon.User) ([]*student, error) {
	if students, ok := l.students[u]; ok {
		return students, nil
	}
	names, err := u.Names(classesShelf)
	if err != nil {
		return nil, err
	}
	var students []*student
	for _, name := range names {
		s, err := openStudent(l.d, u, strings.TrimPrefix(name, classesShelf))
		if err != nil {
			return nil, err
		}
		students = append(students, s)
	}
	l.students[u] = students
	for _, s := range students {
		l.launch(s)
	}
	return students, nil
}

func (l *link) launch(s *student) {
	if running := l.running; running != nil {
		s.start(running, func(ctx context.Context) {
			if s.run(ctx); running.Err() != nil {
				s.signOff(s.client, s.token)
			}
		})
	}
}

func (l *link) classes(_ context.Context, u *daemon.User, _ json.RawMessage) (any, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	students, err := l.studentsOf(u)
	classes := []Class{}
	for _, s := range students {
		classes = append(classes, s.describe())
	}
	return classes, err
}

func (l *link) join(ctx context.Context, u *daemon.User, params json.RawMessage) (any, error) {
	var p JoinParams
	if err := json.Unmarshal(params, &p); err != nil {
		return nil, err
	}
	if names, err := u.Names(classesShelf); err != nil || len(names) >= maxClasses {
		return nil, errors.Join(err, fmt.Errorf(`you can be in %d classes at most: "stillme leave" one first`, maxClasses))
	}
	client, err := wire.NewClient(p.URL, l.d.Policy().Console.CAFile)
	if err != nil {
		return nil, err
	}
	defer client.Close()
	var joined wire.Joined
	if err := client.Call(ctx, wire.JoinPath, "", wire.Join{Code: p.Code, OS: runtime.GOOS}, &joined); err != nil {
		return nil, err
	}
	if err := u.Agree(); err != nil {
		return nil, err
	}
	s, err := l.add(u, client.URL, joined)
	if err != nil {
		return nil, err
	}
	u.Emit("join", "Joined "+s.Class+" as "+s.Student, map[string]string{"console": s.URL})
	select { // the first reports register the profile, so that the answer says where things stand
	case <-s.settled:
	case <-ctx.Done():
	}
	return s.describe(), nil
}

// add stores a membership. Joining the same class again keeps what was queued.
func (l *link) add(u *daemon.User, url string, joined wire.Joined) (*student, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	students, err := l.studentsOf(u)
	if err != nil {
		return nil, err
	}
	id := fmt.Sprintf("%x", secret.Hash(url + " " + joined.StudentID)[:8])
	if i := slices.IndexFunc(students, func(s *student) bool { return s.id == id }); i >= 0 {
		students[i].stop()
		l.students[u] = slices.Delete(students, i, i+1)
	}
	m := membership{URL: url, Class: wire.Clean(joined.Class), Student: wire.Clean(joined.Student), Agreed: wire.Now()}
	if err := errors.Join(save(u, tokenShelf+id, joined.Token), save(u, classesShelf+id, stored{membership: m})); err != nil {
		return nil, err
	}
	s, err := openStudent(l.d, u, id)
	if err != nil {
		return nil, err
	}
	l.students[u] = append(l.students[u], s)
	if l.launch(s); l.running == nil {
		// A command on a stopped store reports once. A failure shows in its answer.
		s.start(context.Background(), func(ctx context.Context) { _ = s.settle(ctx) })
	}
	return s, nil
}

func (l *link) leave(ctx context.Context, u *daemon.User, params json.RawMessage) (any, error) {
	var p LeaveParams
	if err := json.Unmarshal(params, &p); err != nil {
		return nil, err
	}
	leaving, err := l.remove(u, p.Class)
	left := []Class{}
	for _, s := range leaving {
		c := Class{URL: s.URL, Class: s.Class, Student: s.Student, Connected: true}
		quick, cancel := context.WithTimeout(ctx, 2*farewell)
		if err := s.client.Call(quick, wire.LeavePath, s.token, nil, nil); err != nil && !wire.IsRevoked(err) {
			c.Connected, c.Trouble = false, err.Error()
		}
		cancel()
		s.client.Close()
		u.Emit("leave", "Left "+s.Class, map[string]string{"console": s.URL})
		left = append(left, c)
	}
	return left, err
}

// remove stops and erases the memberships that name matches. It needs no console.
func (l *link) remove(u *daemon.User, name string) (removed []*student, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	students, err := l.studentsOf(u)
	if err != nil {
		return nil, err
	}
	url, _ := wire.ParseURL(name) // empty if name is a class's
	l.students[u] = slices.DeleteFunc(students, func(s *student) bool {
		if name != "" && !strings.EqualFold(name, s.Class) && url != s.URL {
			return false
		}
		s.stop()
		for _, prefix := range []string{classesShelf, queueShelf, tokenShelf, encoderShelf} {
			err = errors.Join(err, u.Save(prefix+s.id, nil))
		}
		removed = append(removed, s)
		return true
	})
	if name != "" && len(removed) == 0 {
		return nil, fmt.Errorf(`you are in no class named %q; "stillme join" lists your classes`, name)
	}
	return removed, err
}
