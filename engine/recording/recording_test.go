package recording

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/stillme/stillme/engine/key"
	"github.com/stillme/stillme/engine/stroke"
	"github.com/stillme/stillme/engine/testrig"
)

const (
	head  = "user,session,key,press_ms,release_ms\n"
	clean = head + "a,1,KeyM,0,78\na,1,Space,120,200.5\nb,1,Period,0,90\na,2,KeyM,5,60\n"
	ms    = time.Millisecond
)

func zip(text string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, _ = w.Write([]byte(text))
	w.Close()
	return b.String()
}

func mustRead(t *testing.T, text string) *Recording {
	t.Helper()
	r, err := Read(strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestSavedFormsReadAsTheCleanFile(t *testing.T) {
	const m, period = 50, 52
	want := &Recording{Users: []*User{
		{"a", []*Session{
			{Name: "1", Keystrokes: []stroke.Keystroke{{Key: m, Release: 78 * ms}, {Key: key.Space, Press: 120 * ms, Release: 200*ms + ms/2}}, Rows: []int32{1, 2}},
			{Name: "2", Keystrokes: []stroke.Keystroke{{Key: m, Press: 5 * ms, Release: 60 * ms}}, Rows: []int32{4}},
		}},
		{"b", []*Session{{Name: "1", Keystrokes: []stroke.Keystroke{{Key: period, Release: 90 * ms}}, Rows: []int32{3}}}},
	}}
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for name, text := range map[string]string{
		"clean":           clean,
		"gzip":            zip(clean),
		"CRLF":            strings.ReplaceAll(clean, "\n", "\r\n"),
		"BOM":             "\ufeff" + clean,
		"UTF-16":          utf16,
		"no last newline": strings.TrimSpace(clean),
		"semicolons":      strings.NewReplacer(",", ";", ".", ",").Replace(clean),
		"tabs":            strings.ReplaceAll(clean, ",", "\t"),
		"spaces":          strings.ReplaceAll(clean, ",", " , "),
		"blank rows":      strings.ReplaceAll(clean, "\n", "\n\n,,,,\n"),
		"title":           "Typing \"study\n\nsep=,\n" + clean,
		"upper case":      strings.Replace(clean, head, strings.ToUpper(head), 1),
		"repeated header": strings.Replace(clean, "b,", head+"b,", 1),
		"other names":     "timerelease,keyname,note,timepress,session,user\n78,m,x,0,1,a\n200.5, ,x,120,1,a\n90,period,,0,1,b\n60,M,,5,2,a\n",
	} {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(want, mustRead(t, text)); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestBadFilesNameTheCause(t *testing.T) {
	scaled := func(unit float64) string {
		text := head
		for i := range 20 {
			text += fmt.Sprintf("a,1,a,%f,%f\n", float64(200*i)*unit, float64(200*i+80)*unit)
		}
		return text
	}
	for _, c := range []struct{ text, want string }{
		{"", "empty"},
		{head, "no keystrokes"},
		{"key,press_ms\na,1\n", "release_ms"},
		{"key,key,press_ms,release_ms\n", "two columns"},
		{"PK\x03\x04\x00", "save it as CSV"},
		{zip(clean)[:40], "cut short"},
		{"Title\n" + head + "\na,1,KeyA,x,5\n", `line 4: press_ms "x"`},
		{head + "a,1,KeyA,NaN,5\n", "line 2: press_ms"},
		{head + "a,1,KeyA,0,1e30\n", "too large"},
		{head + "a,1,KeyA,0\n", "line 2: release_ms is empty"},
		{head + "a,1,KeyA,0,5,7\n", "line 2: the row has 6 fields"},
		{head + "a,1,KeyA,9,5\n", "line 2: the release"},
		{head + "a,1,Banana,0,5\n", `line 2: unknown key "Banana"`},
		{head + "a,1,KeyA,0,5\n\"a,1,KeyA,0,5\na,1,KeyA,0,5\n", "line 3: a quotation mark"},
		{head + "a,1,KeyA,\"1,234\",2000\n", "thousands"},
		{head + "a,1,KeyA,0,5\n,1,KeyA,7,9\n", "line 3: some rows name a user"},
		{head + "a,1,KeyA,9000,9050\na,1,KeyA,0,50\n", "line 3: time goes backwards"},
		{head + strings.Repeat("a", 3<<20), "longer than"},
		{scaled(1e-3), "like seconds"},
		{scaled(1e3), "like microseconds"},
	} {
		if _, err := Read(strings.NewReader(c.text)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.80q: got %v, want %q", c.text, err, c.want)
		}
	}
}

func TestLimits(t *testing.T) {
	if _, err := read(strings.NewReader(zip(clean+strings.Repeat("\n", 5000))), 4000, 10); err == nil || !strings.Contains(err.Error(), "larger than") {
		t.Errorf("too many bytes: %v", err)
	}
	if _, err := read(strings.NewReader(clean), 4000, 3); err == nil || !strings.Contains(err.Error(), "more than 3") {
		t.Errorf("too many keystrokes: %v", err)
	}
	if _, err := read(strings.NewReader(clean), int64(len(clean)), 4); err != nil {
		t.Errorf("at both limits: %v", err)
	}
}

func TestRowsInReleaseOrderKeepTheirNumbers(t *testing.T) {
	u, err := mustRead(t, "key,press_ms,release_ms\na,50,90\nshift,0,120\né,200,260\n").Typist()
	if err != nil {
		t.Fatal(err)
	}
	if s := u.Sessions[0]; !slices.Equal(s.Rows, []int32{2, 1, 3}) || s.Keystrokes[0].Key != key.ShiftLeft || s.Keystrokes[2].Key != key.Unidentified {
		t.Errorf("got %+v", s)
	}
}

func TestWrittenRecordingsReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var keystrokes []stroke.Keystroke
		var now time.Duration
		for range rapid.IntRange(1, 30).Draw(t, "length") {
			now += time.Duration(rapid.Int64Range(0, 1e10).Draw(t, "gap"))
			hold := time.Duration(rapid.Int64Range(1e6, 1e9).Draw(t, "hold"))
			keystrokes = append(keystrokes, stroke.Keystroke{Key: key.Key(rapid.IntRange(0, 83).Draw(t, "key")), Press: now, Release: now + hold})
		}
		u := NewUser(rapid.StringMatching(`[a-z"][a-z,;" ]*[a-z]`).Draw(t, "name"), keystrokes)
		u.Sessions[0].Condition = rapid.SampledFrom([]string{"", "left"}).Draw(t, "condition")
		var file bytes.Buffer
		if err := Write(&file, u); err != nil {
			t.Fatal(err)
		}
		got, err := Read(&file)
		if err != nil {
			t.Fatal(err)
		}
		got.Users[0].Sessions[0].Rows = nil
		if diff := cmp.Diff(u, got.Users[0]); diff != "" {
			t.Fatal(diff)
		}
	})
}

func FuzzRead(f *testing.F) {
	f.Add(clean)
	f.Add(zip(clean))
	f.Add("x\nkeyname;timepress;timerelease;condition\n\"a\";1,5;2;Left\n")
	f.Fuzz(func(t *testing.T, text string) {
		r, err := read(strings.NewReader(text), 1<<20, 1000)
		if err != nil {
			return
		}
		for _, s := range r.Sessions() {
			for i, k := range s.Keystrokes {
				if k.Hold() < 0 || i > 0 && k.Press < s.Keystrokes[i-1].Press || s.Rows[i] < 1 {
					t.Fatalf("keystroke %d of %+v", i, s)
				}
			}
		}
	})
}

func BenchmarkRead(b *testing.B) {
	file, err := os.ReadFile(testrig.Shared(b, "data/buffalo-days.csv.gz"))
	if err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		if _, err := Read(bytes.NewReader(file)); err != nil {
			b.Fatal(err)
		}
	}
}
