package footprint

import (
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// refuseHugePages stops a kernel that is set to use them always from rounding each part of a small
// heap up to 2 MB.
func refuseHugePages() { _ = unix.Prctl(unix.PR_SET_THP_DISABLE, 1, 0, 0, 0) }

// releaseProgram unmaps the program's clean pages. The binary holds the console and the evaluation
// tools too, and their initialisers touch pages all over it, each of which brings in its
// neighbours. What the daemon does use comes back from the page cache at the next touch.
func releaseProgram() {
	self, _ := os.Executable()
	smaps, _ := os.ReadFile("/proc/self/smaps") // without it nothing is released, which is harmless
	for _, m := range cleanMappings(string(smaps), self) {
		_, _, _ = unix.Syscall(unix.SYS_MADVISE, m.start, m.end-m.start, unix.MADV_DONTNEED)
	}
}

type mapping struct{ start, end uintptr }

// cleanMappings finds the read-only mappings of a file that still equal it. One that was written
// to before it became read-only, as relocations are, would lose those changes.
func cleanMappings(smaps, path string) (clean []mapping) {
	var m mapping
	candidate := false
	for line := range strings.Lines(smaps) {
		name, value, _ := strings.Cut(line, " ")
		switch {
		case !strings.HasSuffix(name, ":"):
			_, err := fmt.Sscanf(name, "%x-%x", &m.start, &m.end)
			candidate = err == nil && strings.HasPrefix(value, "r-") && strings.HasSuffix(value, " "+path+"\n")
		case name == "Anonymous:" || name == "Swap:":
			candidate = candidate && strings.TrimSpace(value) == "0 kB"
		case name == "VmFlags:" && candidate: // the last line of a mapping
			clean = append(clean, m)
		}
	}
	return clean
}
