package recording

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"

	"github.com/stillme/stillme/engine/recording/table"
	"github.com/stillme/stillme/engine/stroke"
)

// The limits of one file. MaxBytes counts after decompression.
const (
	MaxKeystrokes = 20_000_000
	MaxSessions   = 1_000_000
	MaxBytes      = 2 << 30
	maxNameBytes  = 200
)

const (
	userColumn = iota
	sessionColumn
	conditionColumn
	keyColumn
	pressColumn
	releaseColumn
)

var columns = []table.Column{
	userColumn:      {Name: "user", Optional: true, Aliases: []string{"user_id", "username", "subject", "participant"}},
	sessionColumn:   {Name: "session", Optional: true, Aliases: []string{"session_id"}},
	conditionColumn: {Name: "condition", Optional: true},
	keyColumn:       {Name: "key", Aliases: []string{"keyname"}},
	pressColumn:     {Name: "press_ms", Aliases: []string{"timepress", "press", "press_time"}},
	releaseColumn:   {Name: "release_ms", Aliases: []string{"timerelease", "release", "release_time"}},
}

// ReadFile reads a recording from a file, and names the file in its errors.
func ReadFile(path string) (*Recording, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	r, err := Read(f)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return r, nil
}

// Read reads a recording, plain or gzipped, of at least one keystroke. An error
// in a row names its line.
func Read(r io.Reader) (*Recording, error) {
	recording, err := read(r, MaxBytes, MaxKeystrokes)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, errors.New("the gzip file is cut short: copy it again")
	}
	return recording, err
}

// Is reports whether a file has a recording's header.
func Is(path string) bool {
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	_, _, err = openTable(f, MaxBytes)
	return err == nil
}

// openTable also gives the source, whose N falls to 0 past maxBytes.
func openTable(r io.Reader, maxBytes int64) (*table.Reader, *io.LimitedReader, error) {
	buffered := bufio.NewReaderSize(r, 64<<10)
	source := &io.LimitedReader{R: buffered, N: maxBytes + 1}
	if magic, _ := buffered.Peek(2); string(magic) == "\x1f\x8b" {
		unzipped, err := gzip.NewReader(buffered)
		if err != nil {
			return nil, nil, err
		}
		source.R = unzipped
	}
	t, err := table.NewReader(source, columns...)
	return t, source, err
}

func read(r io.Reader, maxBytes int64, maxKeystrokes int32) (*Recording, error) {
	t, source, err := openTable(r, maxBytes)
	if err != nil {
		return nil, err
	}
	b := builder{users: map[string]*User{}, sessions: map[label]*Session{}, unsorted: map[*Session]bool{}}
	fields := newFieldParser(t)
	for t.Next() && source.N > 0 {
		if b.rows == maxKeystrokes {
			return nil, fmt.Errorf("the file has more than %d keystrokes: split it", maxKeystrokes)
		}
		k, err := fields.keystroke()
		if err == nil {
			err = b.add(label{t.Field(userColumn), t.Field(sessionColumn), t.Field(conditionColumn)}, k)
		}
		if err != nil {
			return nil, t.Errorf("%w", err)
		}
	}
	switch {
	case source.N == 0:
		return nil, fmt.Errorf("the file is larger than %d bytes: split it", maxBytes)
	case t.Err() != nil:
		return nil, t.Err()
	case b.rows == 0:
		return nil, errors.New("the file has a header and no keystrokes")
	}
	for s := range b.unsorted {
		sortByPress(s)
	}
	return &b.recording, checkUnit(b.recording.Users[0].Sessions[0].Keystrokes)
}

type label struct{ user, session, condition string }

// A builder sorts rows into users and sessions.
type builder struct {
	recording Recording
	users     map[string]*User
	sessions  map[label]*Session
	unsorted  map[*Session]bool
	rows      int32
	label     label    // of the previous row
	session   *Session // of the previous row
}

func (b *builder) add(l label, k stroke.Keystroke) error {
	if b.session == nil || l != b.label {
		if err := b.open(l); err != nil {
			return err
		}
	}
	s := b.session
	if n := len(s.Keystrokes); n > 0 && k.Press < s.Keystrokes[n-1].Press {
		// Some recorders write a row at each release. A longer step back is a
		// clock that restarted, and sorting would shuffle two sittings together.
		if k.Release < s.Keystrokes[n-1].Press-time.Second {
			return errors.New("time goes backwards: sort the rows by press time, or give each sitting its own session")
		}
		b.unsorted[s] = true
	}
	b.rows++
	s.Keystrokes, s.Rows = append(s.Keystrokes, k), append(s.Rows, b.rows)
	return nil
}

func (b *builder) open(l label) error {
	switch {
	case b.session != nil && (l.user == "") != (b.label.user == ""):
		return errors.New("some rows name a user and others do not: fill in the user column")
	case b.session != nil && l.user == b.label.user && (l.session == "") != (b.label.session == ""):
		return errors.New("some rows name a session and others do not: fill in the session column")
	case max(len(l.user), len(l.session), len(l.condition)) > maxNameBytes:
		return fmt.Errorf("a name is longer than %d bytes", maxNameBytes)
	}
	b.label = l
	l.condition = strings.ToLower(l.condition)
	if b.session = b.sessions[l]; b.session != nil {
		return nil
	}
	if len(b.sessions) == MaxSessions {
		return fmt.Errorf("the file has more than %d sessions: split it", MaxSessions)
	}
	u := b.users[l.user]
	if u == nil {
		u = &User{Name: l.user}
		b.users[l.user] = u
		b.recording.Users = append(b.recording.Users, u)
	}
	b.session = &Session{Name: l.session, Condition: l.condition}
	b.sessions[l] = b.session
	u.Sessions = append(u.Sessions, b.session)
	return nil
}

func sortByPress(s *Session) {
	order := make([]int, len(s.Rows))
	for i := range order {
		order[i] = i
	}
	keystrokes, rows := slices.Clone(s.Keystrokes), slices.Clone(s.Rows)
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(keystrokes[a].Press, keystrokes[b].Press) })
	for to, from := range order {
		s.Keystrokes[to], s.Rows[to] = keystrokes[from], rows[from]
	}
}

// checkUnit catches times in seconds or microseconds, which would otherwise be
// scored as a very strange typist.
func checkUnit(keystrokes []stroke.Keystroke) error {
	const enough = 10
	keystrokes = keystrokes[:min(len(keystrokes), 1000)]
	if len(keystrokes) < enough {
		return nil
	}
	var holds, gaps []time.Duration
	for i, k := range keystrokes[1:] {
		holds, gaps = append(holds, k.Hold()), append(gaps, k.Press-keystrokes[i].Press)
	}
	slices.Sort(holds)
	slices.Sort(gaps)
	switch hold, gap := holds[len(holds)/2], gaps[len(gaps)/2]; {
	case hold > 0 && hold < time.Millisecond && gap < time.Millisecond:
		return errors.New("the times look like seconds: convert them to milliseconds")
	case hold > 10*time.Second:
		return errors.New("the times look like microseconds or finer: convert them to milliseconds")
	}
	return nil
}
