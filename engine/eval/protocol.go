// Package eval measures how well typists are told apart, by stillme's engine
// and by published methods, under one protocol.
package eval

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/stillme/stillme/engine/eval/method"
	"github.com/stillme/stillme/engine/key"
	"github.com/stillme/stillme/engine/recording"
	"github.com/stillme/stillme/engine/stroke"
	"github.com/stillme/stillme/engine/synth"
)

// The limits of one evaluation. A trial is one window against one user. A
// closed set trains a model for every pair of users.
const (
	MaxTrials    = 100_000_000
	MaxClosedSet = 500
	MaxRivals    = 1000
	MinWindow    = 10
)

// UsualRivals is how many recorded rivals to take unless told otherwise.
const UsualRivals = 100

// A Protocol says how recordings are divided and scored. All counts are of
// text keystrokes.
type Protocol struct {
	// Enrol is how many of each user's first keystrokes enrol them, unless
	// EnrolSessions is positive and gives a number of sessions.
	Enrol         int `json:"enroll,omitzero"`
	EnrolSessions int `json:"enroll_sessions,omitzero"`
	// Window is the length of a test window, or 0 for whole sessions.
	Window int `json:"window"`
	// ClosedSet makes the other users each user's rivals.
	ClosedSet bool `json:"closed_set"`
	// Side, unless it is Neither, limits scoring to that side's keys.
	Side key.Side `json:"-"`
	// Simulate, unless it is Neither, rewrites the test sessions as if typed
	// with that hand, at a Strength of which 1 is typical.
	Simulate key.Side `json:"-"`
	Strength float64  `json:"strength,omitzero"`
	// NoSideWeighting scores the whole keyboard even for one-handed typing.
	NoSideWeighting bool `json:"no_side_weighting,omitzero"`
}

// Standard is the protocol of the headline figures.
var Standard = Protocol{Enrol: 1500, Window: 100}

// A Split is users divided into enrolments and test windows.
type Split struct {
	Protocol Protocol
	Users    []User
	Windows  []Window
	Rivals   []method.Enrolment
	// Skipped names the users who typed too little to enrol.
	Skipped []string
}

// A User is one person's enrolment, and the sessions that it did not touch.
type User struct {
	Name      string
	Enrolment method.Enrolment
	Tests     [][]stroke.Keystroke
}

// A Window is one stretch of a test session, with the other keys that fell
// between its text keystrokes.
type Window struct {
	User       int
	Session    string
	Number     int // within the session, from 1
	Condition  string
	Keystrokes []stroke.Keystroke
}

// Split divides users by the protocol.
func (p Protocol) Split(users []*recording.User) (*Split, error) {
	if err := p.check(); err != nil {
		return nil, err
	}
	s := &Split{Protocol: p}
	for _, u := range users {
		s.add(u)
	}
	switch {
	case len(users) < 2:
		return nil, errors.New("the recording holds one user and measuring takes two or more: add a user column, or give a file for each person")
	case len(s.Users) < 2:
		return nil, fmt.Errorf("%d of the %d users typed enough to enrol with %s: lower --enroll or --enroll-sessions", len(s.Users), len(users), p.enrolment())
	case !slices.ContainsFunc(s.Users, func(u User) bool { return len(u.Tests) > 0 }):
		return nil, fmt.Errorf("enrolling with %s leaves no untouched session to test: record a later session, or lower --enroll or --enroll-sessions", p.enrolment())
	case len(s.Windows) == 0:
		return nil, fmt.Errorf("no test session has %d text keystrokes: lower --window", max(p.Window, MinWindow))
	case len(s.Windows)*len(s.Users) > MaxTrials:
		return nil, fmt.Errorf("%d windows against %d users is more than the limit of %d trials: measure fewer users", len(s.Windows), len(s.Users), MaxTrials)
	case p.ClosedSet && len(s.Users) > MaxClosedSet:
		return nil, fmt.Errorf("a closed set holds at most %d users, and this has %d", MaxClosedSet, len(s.Users))
	}
	return s, nil
}

func (p Protocol) check() error {
	switch {
	case p.EnrolSessions <= 0 && p.Enrol < minEnrolment:
		return fmt.Errorf("enrolment takes at least %d keystrokes, or one session", minEnrolment)
	case p.Window != 0 && p.Window < MinWindow:
		return fmt.Errorf("a window takes at least %d keystrokes", MinWindow)
	case p.Simulate != key.Neither && !(p.Strength > 0 && p.Strength <= 10):
		return errors.New("the strength of a simulation must be above 0 and at most 10")
	}
	return nil
}

// minEnrolment is the least that fills one pooled sample of a profile.
const minEnrolment = 50

func (p Protocol) enrolment() string {
	if p.EnrolSessions > 0 {
		return count(p.EnrolSessions, "session")
	}
	return count(p.Enrol, "keystroke")
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

func (s *Split) add(u *recording.User) {
	p := s.Protocol
	enrolment, complete := firstKeystrokes(u.Keystrokes(), p.Enrol)
	if p.EnrolSessions > 0 {
		enrolment = u.Keystrokes()[:min(p.EnrolSessions, len(u.Sessions))]
		complete = len(enrolment) == p.EnrolSessions && textLength(enrolment...) >= minEnrolment
	}
	if !complete {
		s.Skipped = append(s.Skipped, u.Name)
		return
	}
	// A change of condition splits a session, and both parts keep its name.
	touched, numbers := map[string]bool{}, map[string]int{}
	for _, session := range u.Sessions[:len(enrolment)] {
		touched[session.Name] = session.Name != ""
	}
	user := User{Name: u.Name, Enrolment: enrolment}
	for i, session := range u.Sessions[len(enrolment):] {
		if touched[session.Name] {
			continue
		}
		keystrokes, condition := session.Keystrokes, session.Condition
		if p.Simulate != key.Neither {
			keystrokes = synth.OneHand(keystrokes, p.Simulate, p.Strength, uint64(len(s.Users))<<32+uint64(i))
			condition = p.Simulate.String()
		}
		user.Tests = append(user.Tests, keystrokes)
		for _, window := range cut(keystrokes, p.Window) {
			numbers[session.Name]++
			s.Windows = append(s.Windows, Window{len(s.Users), session.Name, numbers[session.Name], condition, window})
		}
	}
	s.Users = append(s.Users, user)
}

// firstKeystrokes gives sessions up to their nth text keystroke, if they have one.
func firstKeystrokes(sessions [][]stroke.Keystroke, n int) (method.Enrolment, bool) {
	for i, session := range sessions {
		for j, k := range session {
			if k.Key.IsText() {
				if n--; n == 0 {
					return append(sessions[:i:i], session[:j+1]), true
				}
			}
		}
	}
	return sessions, false
}

func textLength(sessions ...[]stroke.Keystroke) (n int) {
	for _, session := range sessions {
		for _, k := range session {
			if k.Key.IsText() {
				n++
			}
		}
	}
	return n
}

// cut divides a session from its start, and drops the remainder.
func cut(session []stroke.Keystroke, length int) (windows [][]stroke.Keystroke) {
	if length == 0 {
		length = max(textLength(session), MinWindow)
	}
	for {
		first, ok := firstKeystrokes([][]stroke.Keystroke{session}, length)
		if !ok {
			return windows
		}
		windows, session = append(windows, first[0]), session[len(first[0]):]
	}
}

// TakeRivals enrols up to limit rivals for the open set, each with as many
// keystrokes as a typical user. It passes over anyone who has a user's name,
// since a model must not have met its intruder.
func (s *Split) TakeRivals(candidates []*recording.User, limit int) error {
	if s.Protocol.ClosedSet {
		return errors.New("in a closed set the other users are the rivals: drop --rivals or --closed-set")
	}
	lengths, known := make([]int, len(s.Users)), map[string]bool{}
	for i, u := range s.Users {
		lengths[i], known[u.Name] = textLength(u.Enrolment...), true
	}
	slices.Sort(lengths)
	length := lengths[len(lengths)/2]
	s.Rivals = nil
	for _, u := range candidates {
		if len(s.Rivals) == limit {
			break
		}
		if enrolment, _ := firstKeystrokes(u.Keystrokes(), length); !known[u.Name] && textLength(enrolment...) >= min(length, Standard.Enrol) {
			s.Rivals = append(s.Rivals, enrolment)
		}
	}
	if len(s.Rivals) < 2 {
		return fmt.Errorf("rivals must be two or more people who are not among the users and typed %d keystrokes each: found %d", min(length, Standard.Enrol), len(s.Rivals))
	}
	return nil
}

// String describes the split in a line.
func (s *Split) String() string {
	p := s.Protocol
	windows := count(len(s.Windows), "whole session")
	if p.Window > 0 {
		windows = fmt.Sprintf("%s of %d keystrokes", count(len(s.Windows), "window"), p.Window)
	}
	set := "open set"
	if p.ClosedSet {
		set = "closed set"
	} else if len(s.Rivals) > 0 {
		set += " with " + count(len(s.Rivals), "recorded rival")
	}
	text := fmt.Sprintf("%d users enrolled with %s, %s, %s", len(s.Users), p.enrolment(), windows, set)
	if p.Side != key.Neither {
		text += fmt.Sprintf(", %s keys only", p.Side)
	}
	if p.Simulate != key.Neither {
		text += ", " + p.Simulation()
	}
	if p.NoSideWeighting {
		text += ", no side weighting"
	}
	return text
}

// Simulation describes the simulated typing, if there is any.
func (p Protocol) Simulation() string {
	if p.Simulate == key.Neither {
		return ""
	}
	return fmt.Sprintf("simulated %s-handed typing at strength %g", p.Simulate, p.Strength)
}

// sideFor gives the side on which a method scores a window.
func (p Protocol) sideFor(m method.Method, w Window) key.Side {
	if !m.ToldTheHand || p.NoSideWeighting {
		return p.Side
	}
	return cmp.Or(p.Side, ParseSide(w.Condition))
}

// ParseSide reads "left" and "right". Anything else is Neither.
func ParseSide(name string) key.Side {
	for _, side := range []key.Side{key.Left, key.Right} {
		if name == side.String() {
			return side
		}
	}
	return key.Neither
}
