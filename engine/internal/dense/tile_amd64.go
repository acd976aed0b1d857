//go:build !purego

package dense

import "golang.org/x/sys/cpu"

// tilers lists what this processor can run, the fastest last.
func tilers() []tiler {
	all := []tiler{tilePortable}
	if cpu.X86.HasAVX2 && cpu.X86.HasFMA {
		all = append(all, tileAVX2)
	}
	if cpu.X86.HasAVX512F {
		all = append(all, tileAVX512)
	}
	return all
}
