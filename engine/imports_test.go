package engine_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stillme/stillme/engine/testrig"
)

// The engine is a library for others to use, and capture knows nothing of scoring.
func TestImportsRunOneWay(t *testing.T) {
	const module = "github.com/stillme/stillme/"
	may := map[string][]string{
		"engine": {"engine"},
		"hook":   {"hook", "engine/testrig"},
		"daemon": {"daemon", "hook", "engine"},
		"tray":   {"tray", "daemon/api"},
	}
	list := exec.Command(testrig.Program(t, "go"), "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...")
	list.Dir = testrig.Root(t)
	out, err := list.Output()
	if err != nil {
		t.Fatal(err)
	}
	checked := 0
	for line := range strings.Lines(string(out)) {
		paths := strings.Fields(line)
		top, _, _ := strings.Cut(strings.TrimPrefix(paths[0], module), "/")
		for _, imported := range paths[1:] {
			ours, isOurs := strings.CutPrefix(imported, module)
			if !isOurs || may[top] == nil {
				continue
			}
			checked++
			if !slices.ContainsFunc(may[top], func(prefix string) bool { return strings.HasPrefix(ours, prefix) }) {
				t.Errorf("%s imports %s", paths[0], ours)
			}
		}
	}
	if checked == 0 {
		t.Error("no imports were found")
	}
}
