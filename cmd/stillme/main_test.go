package main

import (
	"bytes"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/stillme/stillme/engine/recording"
	"github.com/stillme/stillme/engine/stroke"
	"github.com/stillme/stillme/engine/synth"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"stillme": main}) }

// TestScripts runs testdata/script, where "typing FILE owner|stranger N..." writes a recording
// with a session for each pair.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: filepath.Join("testdata", "script"),
		Setup: func(env *testscript.Env) error {
			env.Setenv("HOME", env.WorkDir)
			// Keep away from the buses of the desktop where the tests run.
			env.Setenv("DBUS_SESSION_BUS_ADDRESS", "unix:path="+filepath.Join(env.WorkDir, "nobus"))
			env.Setenv("DBUS_SYSTEM_BUS_ADDRESS", env.Getenv("DBUS_SESSION_BUS_ADDRESS"))
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"typing": func(ts *testscript.TestScript, _ bool, args []string) {
				typists := map[string]*synth.Typist{"owner": synth.Owner(), "stranger": synth.Stranger()}
				var sessions [][]stroke.Keystroke
				for i := 1; i < len(args); i += 2 {
					n, err := strconv.Atoi(args[i+1])
					ts.Check(err)
					sessions = append(sessions, typists[args[i]].Type(n))
				}
				ts.Check(saveRecording(ts.MkAbs(args[0]), sessions...))
			},
		},
	})
}

func saveRecording(path string, sessions ...[]stroke.Keystroke) error {
	var csv bytes.Buffer
	if err := recording.Write(&csv, recording.NewUser("typist", sessions...)); err != nil {
		return err
	}
	return os.WriteFile(path, csv.Bytes(), 0o600)
}
