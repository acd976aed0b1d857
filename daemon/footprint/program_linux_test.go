package footprint

import (
	"fmt"
	"slices"
	"testing"
)

func TestOnlyUnchangedPagesOfTheProgramAreReleased(t *testing.T) {
	entry := func(at int, permissions, path string, anonymous, swapped int) string {
		return fmt.Sprintf("%x000-%x000 %s 00000000 fe:00 12    %s\nAnonymous:  %d kB\nSwap:  %d kB\nVmFlags: rd\n",
			at, at+1, permissions, path, anonymous, swapped)
	}
	const self = "/opt/my tools/stillme"
	smaps := entry(1, "r-xp", self, 0, 0) + entry(2, "r--p", self, 0, 0) + entry(3, "r--p", self, 4, 0) +
		entry(4, "r--p", self, 0, 4) + entry(5, "rw-p", self, 0, 0) + entry(6, "r-xp", "/lib/libc.so", 0, 0) + entry(7, "r--p", "", 0, 0)
	if got, want := cleanMappings(smaps, self), []mapping{{0x1000, 0x2000}, {0x2000, 0x3000}}; !slices.Equal(got, want) {
		t.Errorf("got %x, want %x", got, want)
	}
}
