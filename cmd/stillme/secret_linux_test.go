package main

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stillme/stillme/daemon/api"
	"github.com/stillme/stillme/engine/key"
	"github.com/stillme/stillme/engine/synth"
)

const password = "vq7zjk2xwhb9fp4m"

var (
	base64Run = regexp.MustCompile(`[A-Za-z0-9+/]{8,}={0,2}`)
	word      = regexp.MustCompile(`[A-Za-z0-9]+`)
)

// trace finds any six keys of the secret in order: as text, hex, bytes or wider integers, as names
// or numbers with a few other fields between them, or as any of those inside base64.
func trace(data []byte) string {
	layers := [][]byte{data}
	for _, run := range base64Run.FindAll(data, -1) {
		if plain, err := base64.StdEncoding.AppendDecode(nil, run); err == nil {
			layers = append(layers, plain)
		}
	}
	data = bytes.Join(layers, []byte{0xff})
	lower, words := bytes.ToLower(data), word.FindAllString(string(data), -1)
	for start := range len(password) - 5 {
		part := password[start : start+6]
		var narrow, wide, wider []byte
		var names, numbers, letters []string
		for _, r := range part {
			k, _ := key.FromRune(r)
			narrow, wide = append(narrow, byte(k)), binary.LittleEndian.AppendUint16(wide, uint16(k))
			wider = binary.LittleEndian.AppendUint32(wider, uint32(k))
			names, numbers, letters = append(names, k.Name()), append(numbers, fmt.Sprint(uint16(k))), append(letters, string(r))
		}
		for _, form := range [][]byte{[]byte(part), hex.AppendEncode(nil, []byte(part)), narrow, hex.AppendEncode(nil, narrow), wide, wider} {
			if bytes.Contains(data, form) || bytes.Contains(lower, form) {
				return fmt.Sprintf("%q", form)
			}
		}
		// Single letters turn up by chance in binary data, so they must stand close.
		if inOrder(words, names, 16) || inOrder(words, numbers, 16) || inOrder(words, letters, 2) {
			return "the keys " + part
		}
	}
	return ""
}

func inOrder(words, want []string, reach int) bool {
	for i, w := range words {
		found := w == want[0]
		for j := 1; found && j < len(want); j++ {
			step := slices.Index(words[i+1:min(len(words), i+1+reach)], want[j])
			found, i = step >= 0, i+1+step
		}
		if found {
			return true
		}
	}
	return false
}

// TestTraceFindsLeaks shows that the search below can fail.
func TestTraceFindsLeaks(t *testing.T) {
	keystrokes := synth.Owner().TypeText(password)
	asJSON, _ := json.Marshal(keystrokes)
	asCSV, _ := os.ReadFile(writeRecording(t, keystrokes))
	var codes []byte
	for _, k := range keystrokes {
		codes = binary.LittleEndian.AppendUint16(codes, uint16(k.Key))
	}
	packed, _ := json.Marshal(codes)
	for _, leak := range [][]byte{[]byte("typed " + strings.ToUpper(password[4:12])), asJSON, asCSV, codes, packed} {
		if trace(leak) == "" {
			t.Errorf("missed the secret in %.60q", leak)
		}
	}
}

func (d *desktop) files(dirs ...string) map[string][]byte {
	files := map[string][]byte{}
	for _, dir := range dirs {
		d.must(filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() {
				files[path], err = os.ReadFile(path)
			}
			return err
		}))
	}
	return files
}

func TestASecretLeavesNoTraceAndForgetErases(t *testing.T) {
	d := newDesktop(t)
	t.Setenv("TMPDIR", os.Getenv("HOME"))
	run := d.run()
	d.awaitState(api.Learning)
	watch := d.start(d.binary, "--data", d.data, "--json", "events", "--follow")
	text := fmt.Sprintf("my password is %s and nobody should learn that it is %[1]s, so i type %[1]s quickly and then go on with my work. ", password)
	d.play(synth.Owner().TypeText(text), never)
	d.await("a window to be stored", func() bool { return d.status().Progress > 0 })

	export := d.stillme("export")
	places := d.files(d.data, os.Getenv("HOME"))
	places["run's output"], places["the watch"], places["export"] = []byte(run.printed()), []byte(watch.printed()), export
	for _, command := range []string{"status", "events", "report"} {
		places[command] = d.stillme(command)
	}
	for place, data := range places {
		if found := trace(data); found != "" {
			t.Errorf("%s holds %s", place, found)
		}
	}

	var held api.Export
	d.must(json.Unmarshal(export, &held))
	var pieces [][]byte
	for _, vector := range base64Run.FindAll(held.State, -1) {
		if len(vector) >= 64 {
			pieces = append(pieces, vector[:16], vector[len(vector)-16:])
		}
	}
	remaining := func() (n int) {
		for _, data := range d.files(d.data, os.Getenv("HOME")) {
			for _, piece := range pieces {
				n += bytes.Count(data, piece)
			}
		}
		return n
	}
	if remaining() == 0 {
		t.Fatal("the profile's bytes were not found before forget, so their absence would show nothing")
	}
	d.stillme("forget")
	d.awaitState(api.Off)
	if n := remaining(); n > 0 {
		t.Errorf("%d pieces of the profile remain after forget", n)
	}
}
