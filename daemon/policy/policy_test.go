package policy

import (
	"context"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
)

func write(t *testing.T, path, text string) File {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return File{Path: path}
}

func load(t *testing.T, texts ...string) (Policy, error) {
	var files []File
	for _, text := range texts {
		files = append(files, write(t, filepath.Join(t.TempDir(), "policy.toml"), text))
	}
	return Load(files...)
}

func TestTheShippedFileNamesEveryKeyWithItsDefault(t *testing.T) {
	text, err := os.ReadFile("policy.toml")
	if err != nil {
		t.Fatal(err)
	}
	if p, err := load(t, string(text)); err != nil || !reflect.DeepEqual(p, Default()) {
		t.Errorf("as shipped it gives %+v, %v", p, err)
	}
	uncommented := regexp.MustCompile(`(?m)^#(\w)`).ReplaceAllString(string(text), "$1")
	want := Default()
	want.Mode, want.Sensitivity, want.Console.ExamURLs = Lock, Normal, []string{}
	if p, err := load(t, uncommented); err != nil || !reflect.DeepEqual(p, want) {
		t.Errorf("uncommented it gives %+v, %v", p, err)
	}
	for _, key := range keys(reflect.TypeFor[document](), "") {
		if !strings.Contains(uncommented, "\n"+strings.TrimPrefix(key, "console.")+" = ") {
			t.Errorf("it lacks %s", key)
		}
	}
}

func TestALaterFileOverridesKeyByKey(t *testing.T) {
	p, err := load(t, "mode = 'monitor'\nsensitivity = 'low'\nlock_command = ['a', 'b c']", "mode = 'lock'")
	if err != nil || p.Mode != Lock || p.Sensitivity != Low || !reflect.DeepEqual(p.LockCommand, []string{"a", "b c"}) {
		t.Errorf("got %+v, %v", p, err)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "mode = \"alert\"\nevent_days = 7\n"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for _, text := range []string{clean, "\ufeff" + clean, utf16, strings.ReplaceAll(clean, "\n", "\r\n"), strings.ToUpper(clean)} {
		if p, err := load(t, text); err != nil || p.Mode != Alert || p.EventDays != 7 {
			t.Errorf("%q gives %+v, %v", text, p, err)
		}
	}
}

func TestMistakesAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		"\nmdoe = 'lock'":          `line 2: unknown key "mdoe"; the keys are mode, `,
		"[console]\nmode = 'lock'": `line 2: unknown key "console.mode"`,
		"mode = 'block'":           "use monitor, alert or lock",
		"sensitivity = 'medium'":   "use low, normal or high",
		"mode = lock":              "line 1: ",
		"\nevent_days = 'ninety'":  "line 2: event_days has the wrong type",
		"event_days = 0":           "use 1 to 3650",
		"max_pause_minutes = -1":   "use 0 to 1440",
		"lock_command = [1]":       "must be a string, or a list",
		"console.token = 'x'":      "console.url is not",
		strings.Repeat("#", 2<<20): "larger than 1 MiB",
	} {
		if _, err := load(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q gives %v, want %q", text, err, want)
		}
	}
}

func FuzzApply(f *testing.F) {
	f.Add("mode = 'lock'\nlock_command = ['a']\n[console]\nurl = 'x'")
	f.Fuzz(func(t *testing.T, text string) {
		if p, err := Default().apply([]byte(text)); err == nil && (CheckChoices(p.Mode, p.Sensitivity) != nil || p.EventDays < 1) {
			t.Errorf("accepted %+v", p)
		}
	})
}

func TestWatchFollowsEveryWayOfSaving(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "not", "yet")
	file := File{Path: filepath.Join(dir, "policy.toml")}
	modes := make(chan string, 100)
	ctx, stop := context.WithCancel(t.Context())
	var watching sync.WaitGroup
	defer watching.Wait()
	defer stop()
	watching.Go(func() {
		if err := Watch(ctx, []File{file}, func() { p, _ := Load(file); modes <- p.Mode }); err != nil {
			t.Error(err)
		}
	})
	await := func(want string, err error) {
		t.Helper()
		for got := "none"; got != want; {
			select {
			case got = <-modes:
			case <-time.After(time.Minute):
				t.Fatalf("never saw the mode %q (%v)", want, err)
			}
		}
	}
	await("", nil)
	err := os.MkdirAll(dir, 0o700)
	write(t, file.Path, "mode = 'alert'")
	await(Alert, err)
	write(t, file.Path, "mode = 'monitor'")
	await(Monitor, nil)
	await(Lock, os.Rename(write(t, file.Path+"~", "mode = 'lock'").Path, file.Path))
	await("", os.Remove(file.Path))
}
