package store

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stillme/stillme/daemon/api"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func account(id string) Account {
	return Account{User: api.User{ID: id, Name: "name-" + id}, Consent: api.Consent{Time: time.Unix(1e9, 0).UTC(), Notice: 1}}
}

func profile(state string) *Profile {
	return &Profile{State: []byte(state), Encoders: map[string][]byte{"e1": []byte("weights")}}
}

func TestAStoreIsPrivateWhateverItsPath(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "my data #1 100%&é")
	check(t, os.Mkdir(dir, 0o755))
	s := must(Open(dir))
	defer s.Close()
	check(t, s.Save(account("1"), profile("state"), nil))
	if !bytes.Contains(must(os.ReadFile(filepath.Join(dir, FileName))), []byte("name-1")) {
		t.Error("the data went elsewhere")
	}
	for _, path := range append(must(filepath.Glob(filepath.Join(dir, "*"))), dir) {
		if mode := must(os.Stat(path)).Mode(); mode&0o077 != 0 && runtime.GOOS != "windows" {
			t.Errorf("%s has mode %v", path, mode)
		}
	}
}

func TestOneProcessAtATime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		first := must(Open(dir))
		if _, err := Open(dir); !errors.Is(err, ErrInUse) {
			t.Errorf("a second Open gave %v", err)
		}
		time.AfterFunc(busyWait/2, func() { first.Close() })
		check(t, must(Open(dir)).Close())
	})
}

// TestForgetLeavesNoByte churns the pages first, since that is when SQLite leaves copies behind.
func TestForgetLeavesNoByte(t *testing.T) {
	dir := t.TempDir()
	s := must(Open(dir))
	defer s.Close()
	random := rand.New(rand.NewPCG(3, 4))
	for i := range 120 {
		user := []string{"gone", "kept"}[random.IntN(2)]
		filler := func(most int) string { return strings.Repeat("<"+user+">", 1+random.IntN(most)) }
		check(t, s.Save(account(user), profile(filler(3000)), []api.Event{{Time: time.Now(), Message: filler(50)}}))
		check(t, s.SetItem(user, fmt.Sprint(i%17), []byte(filler(200))))
	}
	kept := must(s.State("kept"))
	check(t, s.Forget("gone"))
	for _, entry := range must(os.ReadDir(dir)) {
		if data, _ := os.ReadFile(filepath.Join(dir, entry.Name())); bytes.Contains(data, []byte("gone")) {
			t.Errorf("%s still names the user", entry.Name())
		}
	}
	if !bytes.Equal(must(s.State("kept")), kept) || string(must(s.Encoder("e1"))) != "weights" {
		t.Error("the other user lost something")
	}
}

func TestDamageIsNamedAndLeftAlone(t *testing.T) {
	for name, damage := range map[string]func([]byte) []byte{
		"header":    func(b []byte) []byte { clear(b[:16]); return b },
		"truncated": func(b []byte) []byte { return b[:len(b)/2] },
		"page":      func(b []byte) []byte { clear(b[4096:8192]); return b },
		"one bit":   func(b []byte) []byte { b[bytes.Index(b, []byte("precious"))] ^= 1; return b },
	} {
		dir := t.TempDir()
		s := must(Open(dir))
		check(t, errors.Join(s.Save(account("1"), profile("precious"), nil), s.Close()))
		path := filepath.Join(dir, FileName)
		damaged := damage(must(os.ReadFile(path)))
		check(t, os.WriteFile(path, damaged, 0o600))
		s, err := Open(dir)
		if err == nil {
			_, err = s.State("1")
			s.Close()
		}
		if err == nil || !strings.Contains(err.Error(), "is damaged") || !bytes.Equal(must(os.ReadFile(path)), damaged) {
			t.Errorf("%s: got %v, or the file changed", name, err)
		}
	}
}

func TestMigrations(t *testing.T) {
	dir := t.TempDir()
	s := must(Open(dir))
	check(t, s.Save(account("1"), profile("state"), nil))
	next := `ALTER TABLE users ADD COLUMN later TEXT`
	if err := s.migrate(slices.Concat(migrations, []string{next + `; nonsense`})); err == nil {
		t.Error("a bad step passed")
	}
	check(t, s.migrate(slices.Concat(migrations, []string{next}))) // so the bad one left nothing half done
	if got := must(s.Accounts()); !slices.Equal(got, []Account{account("1")}) {
		t.Errorf("after migrating, the accounts are %v", got)
	}
	check(t, s.Close())
	if _, err := Open(dir); err == nil || !strings.Contains(err.Error(), "upgrade stillme") {
		t.Errorf("opening a newer schema gave %v", err)
	}
}

func TestEventsAreBoundedAndKeepTheirOrderWhenTheClockGoesBack(t *testing.T) {
	s := must(Open(t.TempDir()))
	defer s.Close()
	events := make([]api.Event, maxEvents+5)
	for i := range events {
		events[i] = api.Event{Name: fmt.Sprint(i), Time: time.Unix(int64(1e9-i), 0)}
	}
	check(t, s.Save(account("1"), nil, events))
	var count int
	check(t, s.db.QueryRow(`SELECT count(*) FROM events`).Scan(&count))
	if last := must(s.Events("1", 2)); count != maxEvents || last[1].Name != fmt.Sprint(maxEvents+4) {
		t.Errorf("%d events, ending %v", count, last)
	}
}
