// Package policy reads the TOML files that say how stillme protects, and follows changes to them.
package policy

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"reflect"
	"runtime"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// The modes.
const (
	Monitor = "monitor" // record what would have happened, and trouble nobody
	Alert   = "alert"   // warn, but never lock
	Lock    = "lock"
)

// The sensitivities.
const (
	Low    = "low"
	Normal = "normal"
	High   = "high"
)

// maxFileSize is far above any real policy.
const maxFileSize = 1 << 20

// Policy is what the files say, over the defaults. Mode and Sensitivity are empty when the files
// leave them to the user.
type Policy struct {
	Mode            string   `toml:"mode"`
	Sensitivity     string   `toml:"sensitivity"`
	LockCommand     []string `toml:"-"`
	LockWhenBlind   bool     `toml:"lock_when_blind"`
	AllowThatWasMe  bool     `toml:"allow_that_was_me"`
	MaxPauseMinutes int      `toml:"max_pause_minutes"`
	EventDays       int      `toml:"event_days"`
	Console         Console  `toml:"console"`
}

// Console names the organisation's console.
type Console struct {
	URL    string `toml:"url"`
	Token  string `toml:"token"`
	CAFile string `toml:"ca_file"`
	// ExamURLs are further consoles whose exams may suspend locks under the service.
	ExamURLs []string `toml:"exam_urls"`
}

// Names reports whether the policy trusts the console at url to suspend locks during an exam.
func (c Console) Names(url string) bool {
	same := func(named string) bool {
		return named != "" && strings.TrimRight(named, "/") == strings.TrimRight(url, "/")
	}
	return same(c.URL) || slices.ContainsFunc(c.ExamURLs, same)
}

// A File is a policy file. Unless it is Required, it need not exist.
type File struct {
	Path     string
	Required bool
}

// Default is the policy when no file says otherwise.
func Default() Policy {
	return Policy{AllowThatWasMe: true, MaxPauseMinutes: 60, EventDays: 90}
}

// Load reads the files in order. A key in a later file overrides the same key in an earlier one.
func Load(files ...File) (Policy, error) {
	p := Default()
	for _, f := range files {
		text, err := read(f.Path)
		if errors.Is(err, fs.ErrNotExist) && !f.Required {
			continue
		}
		if err != nil {
			return Policy{}, fmt.Errorf("reading the policy: %w", err)
		}
		if p, err = p.apply(text); err != nil {
			return Policy{}, fmt.Errorf("policy %s: %w", f.Path, err)
		}
	}
	return p, nil
}

// read returns the file as UTF-8. Windows editors and PowerShell write a byte order mark or UTF-16.
func read(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(f, unicode.BOMOverride(transform.Nop)), maxFileSize+1))
	if len(text) > maxFileSize {
		return nil, fmt.Errorf("%s is larger than 1 MiB", path)
	}
	return text, err
}

// document is a policy as it is written, where lock_command has two forms.
type document struct {
	Policy
	Command any `toml:"lock_command"`
}

func (p Policy) apply(text []byte) (Policy, error) {
	doc := document{Policy: p}
	if err := toml.NewDecoder(bytes.NewReader(text)).DisallowUnknownFields().Decode(&doc); err != nil {
		return p, explain(err)
	}
	p = doc.Policy
	p.Mode, p.Sensitivity = strings.ToLower(p.Mode), strings.ToLower(p.Sensitivity)
	var err error
	if doc.Command != nil {
		if p.LockCommand, err = command(doc.Command); err != nil {
			return p, err
		}
	}
	switch {
	case p.MaxPauseMinutes < 0 || p.MaxPauseMinutes > 24*60:
		return p, fmt.Errorf("max_pause_minutes is %d; use 0 to 1440", p.MaxPauseMinutes)
	case p.EventDays < 1 || p.EventDays > 3650:
		return p, fmt.Errorf("event_days is %d; use 1 to 3650", p.EventDays)
	case p.Console.Token != "" && p.Console.URL == "":
		return p, errors.New("console.token is set but console.url is not")
	}
	return p, CheckChoices(p.Mode, p.Sensitivity)
}

// CheckChoices reports an unknown mode or sensitivity. Either may be empty.
func CheckChoices(mode, sensitivity string) error {
	if !slices.Contains([]string{"", Monitor, Alert, Lock}, mode) {
		return fmt.Errorf("mode is %q; use monitor, alert or lock", mode)
	}
	if !slices.Contains([]string{"", Low, Normal, High}, sensitivity) {
		return fmt.Errorf("sensitivity is %q; use low, normal or high", sensitivity)
	}
	return nil
}

// command turns a line for the shell, or a list of arguments, into arguments.
func command(value any) (args []string, err error) {
	wrong := errors.New(`lock_command must be a string, or a list of strings such as ["i3lock", "-n"]`)
	switch value := value.(type) {
	case string:
		switch {
		case strings.TrimSpace(value) == "":
			return nil, nil
		case runtime.GOOS == "windows":
			return []string{"cmd.exe", "/C", value}, nil
		}
		return []string{"/bin/sh", "-c", value}, nil
	case []any:
		for _, item := range value {
			arg, ok := item.(string)
			if !ok {
				return nil, wrong
			}
			args = append(args, arg)
		}
		return args, nil
	}
	return nil, wrong
}

// explain adds the line to the parser's error, and for an unknown key the known ones.
func explain(err error) error {
	if strict, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		first := strict.Errors[0]
		line, _ := first.Position()
		return fmt.Errorf("line %d: unknown key %q; the keys are %s", line, strings.Join(first.Key(), "."),
			strings.Join(keys(reflect.TypeFor[document](), ""), ", "))
	}
	if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := syntax.Position()
		if strings.Contains(err.Error(), "cannot decode") { // the parser would name Go types
			return fmt.Errorf("line %d: %s has the wrong type; only text takes quotes", line, strings.Join(syntax.Key(), "."))
		}
		return fmt.Errorf("line %d: %w", line, err)
	}
	return err
}

func keys(t reflect.Type, prefix string) (names []string) {
	for _, field := range reflect.VisibleFields(t) {
		switch name := field.Tag.Get("toml"); {
		case name == "" || name == "-":
		case field.Type.Kind() == reflect.Struct:
			names = append(names, keys(field.Type, name+".")...)
		default:
			names = append(names, prefix+name)
		}
	}
	return names
}
