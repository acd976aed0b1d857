// Package recording reads and writes recorded typing: CSV, plain or gzipped,
// with one keystroke a row.
//
//	user,session,key,press_ms,release_ms
//	u001,1,KeyM,0,78
//
// The user and session columns may be absent, and a condition column may be
// present. The header keyname,timepress,timerelease reads the same.
package recording

import (
	"encoding/csv"
	"fmt"
	"io"
	"slices"
	"strconv"
	"time"

	"github.com/stillme/stillme/engine/stroke"
)

// A Recording holds users in the order of their first rows.
type Recording struct {
	Users []*User
}

// A User holds sessions in the order of their first rows. Name is empty if the
// file has no user column.
type User struct {
	Name     string
	Sessions []*Session
}

// A Session is one sitting, with a clock of its own. Keystrokes holds every
// key, text or not, in press order.
type Session struct {
	Name       string
	Condition  string // in lower case, such as "left"; often empty
	Keystrokes []stroke.Keystroke
	// Rows gives each keystroke's row in the file, counting from 1 and leaving
	// out the header, titles and empty rows.
	Rows []int32
}

// Sessions gives every user's sessions in the order of their first rows.
func (r *Recording) Sessions() []*Session {
	var all []*Session
	for _, u := range r.Users {
		all = append(all, u.Sessions...)
	}
	slices.SortStableFunc(all, func(a, b *Session) int { return slices.Compare(a.Rows, b.Rows) })
	return all
}

// Typist gives the only user, for jobs that must not mix people.
func (r *Recording) Typist() (*User, error) {
	if len(r.Users) != 1 {
		return nil, fmt.Errorf("the recording holds %d users: keep the rows of one", len(r.Users))
	}
	return r.Users[0], nil
}

// Keystrokes gives the keystrokes of each session.
func (u *User) Keystrokes() [][]stroke.Keystroke {
	sessions := make([][]stroke.Keystroke, len(u.Sessions))
	for i, s := range u.Sessions {
		sessions[i] = s.Keystrokes
	}
	return sessions
}

// NewUser makes a user whose sessions are named 1, 2 and so on.
func NewUser(name string, sessions ...[]stroke.Keystroke) *User {
	u := &User{Name: name}
	for i, keystrokes := range sessions {
		u.Sessions = append(u.Sessions, &Session{Name: strconv.Itoa(i + 1), Keystrokes: keystrokes})
	}
	return u
}

// Write writes users as plain CSV. It is for synthetic typing: a recording
// spells out all that was typed.
func Write(w io.Writer, users ...*User) error {
	header := []string{"user", "session", "key", "press_ms", "release_ms", "condition"}
	if !slices.ContainsFunc((&Recording{users}).Sessions(), func(s *Session) bool { return s.Condition != "" }) {
		header = header[:len(header)-1]
	}
	out := csv.NewWriter(w)
	_ = out.Write(header) // The first error stays in out.
	for _, u := range users {
		for _, s := range u.Sessions {
			for _, k := range s.Keystrokes {
				row := [...]string{u.Name, s.Name, k.Key.Name(), formatTime(k.Press), formatTime(k.Release), s.Condition}
				_ = out.Write(row[:len(header)])
			}
		}
	}
	out.Flush()
	return out.Error()
}

func formatTime(t time.Duration) string {
	return strconv.FormatFloat(float64(t)/float64(time.Millisecond), 'f', -1, 64)
}
